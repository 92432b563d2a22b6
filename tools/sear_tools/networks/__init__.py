"""The architectures behind the files in `weights/`."""
