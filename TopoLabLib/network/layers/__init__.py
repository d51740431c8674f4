"""The networks themselves, defined in torch. Labelling with an ONNX file needs none of this."""
