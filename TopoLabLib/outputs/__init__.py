"""Formats that are only written."""
