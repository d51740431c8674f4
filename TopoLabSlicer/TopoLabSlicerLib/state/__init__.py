"""What the user has chosen, opened and selected, and the actions on it. There are no widgets here."""
