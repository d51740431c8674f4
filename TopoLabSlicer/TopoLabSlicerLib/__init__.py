"""TopoLab inside 3D Slicer. It loads only packages that Slicer bundles; the rest runs in the worker."""
