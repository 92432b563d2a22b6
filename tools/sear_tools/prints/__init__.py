"""The damage of old prints: fading, dust and scratches, textured paper, and negatives."""
