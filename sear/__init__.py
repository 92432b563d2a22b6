"""SEAR restores photos with several faults at once."""
