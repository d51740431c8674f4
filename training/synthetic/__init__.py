"""Labelled coronary trees grown on a heart-shaped surface."""
