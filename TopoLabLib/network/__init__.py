"""The TopoLab network, its inputs and its checkpoints. Importing these modules loads torch."""
