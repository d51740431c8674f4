"""The step in which the reader checks and corrects the open case."""
