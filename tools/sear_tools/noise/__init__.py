"""Noise, JPEG artefacts and rain: fine patterns that one cleaning network removes."""
