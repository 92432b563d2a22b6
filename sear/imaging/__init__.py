"""Pixels as tensors and arrays, the proxy that stands in for a photo, and blur kernels."""
