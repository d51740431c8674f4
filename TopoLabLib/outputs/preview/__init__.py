"""preview.png: the tree from three angles, drawn with numpy and pillow, so no display is needed."""
