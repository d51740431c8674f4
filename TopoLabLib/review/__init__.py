"""Correcting a case, and working through a folder of them."""
