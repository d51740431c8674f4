# Slicer's own file sets up compilers and packaging, which the tests leave out.
