"""The damage of old prints: fading, colour casts, dust and scratches."""
