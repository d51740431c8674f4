"""Names the coronary arteries in a segmentation. All positions are LPS millimetres."""
