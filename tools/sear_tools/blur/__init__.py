"""Motion blur and defocus."""
