"""A reader's actions on a case."""
