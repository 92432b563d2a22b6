"""Recipes for the shipped weights. See docs/training.md."""
