"""Training and evaluation of the TopoLab network. It runs from a clone and is not in the wheel."""
