"""Pretrained weights: the catalogue, fetching and installing them, and reading them safely.

Nothing here is a tool or a scorer. Those are plugins, which find their weights among the installed models.
"""
