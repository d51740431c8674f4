"""A folder of cases, and the files that leave Slicer."""
