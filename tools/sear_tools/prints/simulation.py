"""The damage of old prints for `sear bench`, on H x W x 3 float32 arrays in 0..1.

It shares no code and no shape with the damage that the networks were trained on.
"""

import cv2
import numpy as np
from numpy.random import Generator

_GAMMA = 2.2
_SHIFT = 4  # bits of a drawn point's fraction


def fading(image: np.ndarray, rng: Generator) -> np.ndarray:
    """Each dye decays exponentially, one far faster than the others, and the paper yellows."""
    rates = rng.uniform(0.1, 0.45, 3)
    rates[rng.choice(3, p=(0.6, 0.15, 0.25))] = 1
    density = -np.log10(0.004 + 0.996 * image**_GAMMA) * np.exp(-rates * rng.uniform(0.35, 1.1))
    density += rng.uniform(0.02, 0.2) * np.array([0.3, 0.5, 1])
    return (10 ** (-density / _GAMMA)).astype(np.float32)


def scratches(image: np.ndarray, rng: Generator) -> np.ndarray:
    """Specks and hairs, light and dark, and up to three creases. Sizes are those of a scan of 600 pixels."""
    size, unit = np.array(image.shape[1::-1]), max(1.0, max(image.shape) / 600)
    light, dark = np.zeros((2, *image.shape[:2]), np.uint8)

    def draw(points: np.ndarray, width: float, layer: np.ndarray) -> None:
        path, ink = (points * 2**_SHIFT).astype(np.int32), int(rng.integers(150, 256))
        cv2.polylines(layer, [path], False, ink, max(1, round(width * unit)), cv2.LINE_AA, _SHIFT)

    for _ in range(rng.integers(40, 160)):
        speck = rng.random(2) * size + rng.normal(0, unit, (3, 2))
        draw(speck, rng.uniform(1, 3), light if rng.random() < 0.7 else dark)
    along = np.linspace(0, 1, 24)[:, None]
    for _ in range(rng.integers(2, 7)):
        a, b, c, d = rng.random(2) * size + rng.normal(0, 22 * unit, (4, 2))
        hair = a * (1 - along) ** 3 + 3 * along * (1 - along) * (b * (1 - along) + c * along) + d * along**3
        draw(hair, 1, light if rng.random() < 0.6 else dark)
    for _ in range(rng.integers(1, 4)):
        ends = np.array([[0, rng.random()], [1, rng.random()]])
        crease = (ends if rng.random() < 0.5 else ends[:, ::-1]) * size
        for level in range(6):  # Each piece is broken at its middle, less and less.
            middles = (crease[1:] + crease[:-1]) / 2 + rng.normal(
                0, 12 * unit / 1.7**level, (len(crease) - 1, 2)
            )
            crease = np.insert(crease, range(1, len(crease)), middles, 0)
        draw(crease, rng.uniform(1, 3.4), light)
    image = image * (1 - dark[..., None] / np.float32(270))
    return image + (np.array([0.98, 0.97, 0.93], np.float32) - image) * (light[..., None] / np.float32(255))
