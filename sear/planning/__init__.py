"""Choosing a sequence of steps. Only `agenda` knows what the steps are."""
