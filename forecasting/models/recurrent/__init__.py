"""Cells, windows and training, shared by every TensorFlow model."""
