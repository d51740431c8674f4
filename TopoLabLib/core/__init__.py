"""Plain data: lines, trees, graphs, the class scheme and the limits."""
