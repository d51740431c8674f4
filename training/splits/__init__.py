"""Decides which cases train, validate and test, so that no patient is on two sides."""
