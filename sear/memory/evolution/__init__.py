"""Improving the remembered workflows offline, on stored cases."""
