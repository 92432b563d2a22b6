"""Synthetic damage and the measurement of restorations against ground truth."""
