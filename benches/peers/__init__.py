"""Times ONNX Runtime, LiteRT, OpenCV and NumPy on the cases of `speed`."""
