"""Assessing candidates without a reference: the hybrid reward, the chance of harm, and the tournament."""
