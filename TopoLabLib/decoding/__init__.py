"""From connection scores to labels, in numpy alone."""
