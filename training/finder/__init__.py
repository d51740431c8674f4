"""Trains the tree finder, on skeletons of masks that are drawn from labelled trees."""
