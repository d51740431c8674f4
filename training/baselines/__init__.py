"""Two of the networks that the TopoLab paper compares itself with, rebuilt from their descriptions."""
