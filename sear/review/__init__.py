"""A local page on which to look at a run's results, and overrule them."""

from sear.review.server import Server

__all__ = ["Server"]
