"""Measurements of quality and robustness. See docs/benchmarks.md."""
