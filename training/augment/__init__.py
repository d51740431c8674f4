"""Random variations of a labelled heart that keep its labels right."""
