"""A second process that holds torch and the network, so that Slicer loads neither and stays responsive."""
