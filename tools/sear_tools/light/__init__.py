"""Light and colour: exposure, haze and white balance."""
