"""Starting from trained weights: what is carried over, what must not be lost, and whether it paid."""
