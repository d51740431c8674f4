"""Reads volumes, and reads and writes a case."""
