"""Low resolution."""
