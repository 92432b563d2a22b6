"""Faces: finding them, restoring them with others' models, and red eyes. All of it needs the detector."""
