"""The files that TopoLab reads and writes."""
