"""A second process that thins masks and runs the network, so that Slicer stays responsive."""
