"""Darkness and haze."""
