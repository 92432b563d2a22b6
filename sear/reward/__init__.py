"""Judging candidates without a reference: the hybrid reward, then the tournament."""
