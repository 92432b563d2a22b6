"""Drawn pictures, which no folder of photos holds: lettering, screenshots, wires, ropes and stars."""

import functools
import string

import cv2
import numpy as np
from numpy.random import Generator
from PIL import Image, ImageDraw, ImageFont

from sear.imaging import from_bytes, smooth_field, to_bytes

_LETTERS = np.array(list(string.ascii_lowercase * 3 + string.ascii_uppercase + string.digits + " " * 18))
_font = functools.cache(ImageFont.load_default)


def _colour(rng: Generator, level: float, spread: float = 25) -> tuple[int, ...]:
    return tuple(int(v) for v in (level + rng.normal(0, spread, 3) * (rng.random() < 0.5)).clip(0, 255))


def _write(page: Image.Image, box: tuple[int, ...], size: int, ink: tuple[int, ...], rng: Generator) -> None:
    left, top, right, bottom = box
    draw, bold = ImageDraw.Draw(page), int(size > 18 and rng.random() < 0.4)
    for line in range(top, bottom, round(size * rng.uniform(1.15, 1.9))):
        words = "".join(rng.choice(_LETTERS, max(1, round((right - left) / size * rng.uniform(1, 2)))))
        draw.text((left, line), words, ink, _font(size), stroke_width=bold)


def lettered(image: np.ndarray, rng: Generator, sizes: tuple[int, int] = (18, 70)) -> np.ndarray:
    """With lines of text over it, or on a plain sign."""
    page, (height, width) = Image.fromarray(to_bytes(image)), image.shape[:2]
    top = int(rng.integers(height // 3 + 1))
    box = (int(rng.integers(-20, width // 4 + 1)), top, width, top + int(height * rng.uniform(0.4, 1)))
    paper = float(image.mean()) * 255
    if rng.random() < 0.6:
        paper = rng.uniform(0, 255)
        ImageDraw.Draw(page).rectangle(box, _colour(rng, paper, 50))
    ink = _colour(rng, rng.uniform(0, 50) if paper > 125 else rng.uniform(205, 255), 50)
    _write(page, box, int(rng.integers(*sizes)), ink, rng)
    return from_bytes(np.asarray(page))


def screenshot(photo: np.ndarray, rng: Generator) -> np.ndarray:
    """A light or a dark page of panels, text, shapes and perhaps a piece of `photo`, at its size."""
    height, width = photo.shape[:2]
    dark = rng.random() < 0.5
    paper = rng.uniform(0, 50) if dark else rng.uniform(190, 270)
    page = Image.new("RGB", (width, height), _colour(rng, paper, 12))
    draw = ImageDraw.Draw(page)
    for _ in range(rng.integers(2, 12)):
        left, top = int(rng.integers(-20, width - 8)), int(rng.integers(-20, height - 8))
        box = (
            left,
            top,
            left + int(rng.integers(24, width + 25)),
            top + int(rng.integers(12, height // 2 + 13)),
        )
        ink = _colour(rng, rng.uniform(110, 255) if dark else rng.uniform(0, 130), 45)
        kind = rng.random()
        if kind < 0.6:
            draw.rectangle(box, _colour(rng, paper + rng.normal(0, 14), 10), ink if kind < 0.15 else None)
            _write(page, box, int(rng.integers(8, 20)), ink, rng)
        elif kind < 0.72:
            draw.line(rng.integers(0, max(height, width), 6).tolist(), ink, int(rng.integers(1, 4)))
        elif kind < 0.88:
            side = int(rng.integers(8, width // 4 + 9))
            shape = (draw.ellipse, draw.rectangle)[rng.integers(2)]
            shape((left, top, left + side, top + side), _colour(rng, rng.uniform(60, 220), 70), ink)
        else:
            piece = Image.fromarray(to_bytes(photo)).resize((width // 3 + 1, height // 3 + 1))
            page.paste(piece, (left, top))
    return from_bytes(np.asarray(page))


def wired(image: np.ndarray, rng: Generator) -> np.ndarray:
    """With a few sagging wires side by side, which show against whatever is bright."""
    side = len(image)
    drawn, along = np.zeros((3 * side, 3 * side), np.uint8), np.linspace(-1, 1, 20)
    heading, sag, width = np.exp(1j * rng.normal(0, 0.5)), rng.uniform(0, 0.15), int(rng.integers(1, 6))
    for offset in rng.normal(0, 0.15) + rng.normal(0, rng.uniform(0.05, 0.3), rng.integers(2, 7)):
        path = heading * (along + 1j * (offset + rng.normal(0, 0.03) * along - sag * along**2))
        points = 3 * side * (np.stack([path.real, path.imag], 1) + 0.5)
        cv2.polylines(drawn, [points.astype(np.int32)], False, 255, width)
    wires = cv2.GaussianBlur(
        from_bytes(cv2.resize(drawn, (side, side), interpolation=cv2.INTER_AREA)), (0, 0), 0.5
    )
    return image - (image - rng.uniform(0.1, 0.4)).clip(0) * wires[..., None]


def rigged(image: np.ndarray, rng: Generator) -> np.ndarray:
    """A square picture with ropes, poles or a net, in its own light. Nearer things hide parts of them.

    Unlike a scratch they are round, so one side is shaded, and they are seldom the lightest thing there.
    """
    side = len(image)
    place: np.ndarray = (
        np.arange(side, dtype=np.float32) + 1j * np.arange(side, dtype=np.float32)[:, None]
    ) - side / 2
    is_net, heading = rng.random() < 0.3, rng.uniform(0, np.pi)
    radius = rng.uniform(0.3, 1) if is_net else np.exp(rng.uniform(-0.5, 1.6))
    tint = 1 - rng.uniform(0, 0.4) * np.array([0, 0.4, 1]) if rng.random() < 0.6 else rng.uniform(0.75, 1, 3)
    colour = tint * np.clip(np.quantile(image, 0.98) + rng.uniform(-0.1, 0.5), 0.5, 1)
    colour *= rng.uniform(0.1, 0.4) if rng.random() < 0.2 else 1
    plane, drawn = cv2.GaussianBlur(image.mean(2), (0, 0), 1.5), image
    for _ in range(2 if is_net else rng.integers(1, 5)):
        heading += rng.uniform(1, 2) if is_net else rng.normal(0, 0.4)
        turned = (place - complex(*rng.normal(0, side / 5, 2))) * np.exp(1j * heading)
        along, across = turned.real, turned.imag + rng.normal(0, 0.1) * turned.real**2 / side
        if is_net:
            pitch = rng.uniform(5, 22)
            across = (across + 4 * smooth_field(image.shape, 4, rng)) % pitch - pitch / 2
        twist = np.sin((along + across) * rng.uniform(0.8, 2) / max(1, radius)) * rng.uniform(0, 0.2)
        shade = 1 - rng.uniform(0.15, 0.55) * (across / (2 * radius + 0.5) + 0.4).clip(0, 1) + twist
        cover = (radius + 0.5 - np.abs(across)).clip(0, 1)[..., None]
        drawn = drawn + (colour * shade[..., None] - drawn) * cover
    shown = np.ones_like(plane)
    if rng.random() < 0.5:
        shown = (0.5 + 30 * (plane - np.quantile(plane, rng.uniform(0.2, 0.8))) * rng.choice((-1, 1))).clip(
            0, 1
        )
    change = cv2.GaussianBlur((drawn - image) * shown[..., None], (0, 0), rng.uniform(0.3, 0.9))
    return (image + change).astype(np.float32)


def bordered(image: np.ndarray, rng: Generator) -> np.ndarray:
    """A square picture with a print's margin along one side, and perhaps a ruled line or the lid beyond."""
    y, x = np.indices(image.shape[:2], np.float32)
    beyond = np.atleast_3d(len(image) * rng.uniform(0.02, 0.35) - x + rng.normal(0, 0.02) * y)
    for _ in range(rng.integers(1, 4)):
        tone = rng.uniform(0.8, 1) if rng.random() < 0.6 else rng.uniform(0, 0.5)
        image = image + (tone - image) * (beyond * rng.uniform(0.4, 1)).clip(0, 1)
        beyond = beyond - rng.uniform(2, 10)
    return np.ascontiguousarray(np.rot90(image, int(rng.integers(4))), np.float32)


def striped(image: np.ndarray, rng: Generator) -> np.ndarray:
    """With the nearly upright, evenly spaced lines of panelling, a fence or hatching on a part of it."""
    y, x = np.indices(image.shape[:2], np.float32)
    across = x + rng.normal(0, 0.08) * y + rng.uniform(0, 4) * smooth_field(image.shape, 6, rng)
    phase = across / rng.uniform(3.5, 14) * (1 + rng.uniform(-0.2, 0.5) * x / x.max())
    lines = ((0.5 + 0.5 * np.cos(2 * np.pi * phase)) ** rng.uniform(1, 5)).astype(np.float32)
    worn = (1.3 - rng.uniform(0, 1.2) * smooth_field(image.shape, int(rng.integers(20, 150)), rng)).clip(0, 1)
    part = (12 * (smooth_field(image.shape, 4, rng) - rng.uniform(0, 0.5))).clip(0, 1)
    cover = lines * worn * part * rng.uniform(0.25, 0.9)
    return image + (float(rng.random() < 0.3) - image) * cover[..., None]


def starry(image: np.ndarray, rng: Generator, *, falling: bool = False) -> np.ndarray:
    """A night sky with stars or their trails, above a skyline that `image` fills dimly.

    `falling` ones are many and nearly upright, as seen towards the east or the west.
    """
    height, width = image.shape[:2]
    down = np.linspace(0, 1, height, dtype=np.float32)[:, None, None]
    glow = np.array([rng.uniform(0.3, 1), rng.uniform(0.5, 1), 1], np.float32) * rng.uniform(0, 0.62) ** 2
    trails = rng.random() < 0.5 or falling
    density = rng.uniform(-7, -4.8) if falling else rng.uniform(-8.5, -5.3 if trails else -4.5)
    count = int(height * width * np.exp(density)) + 1
    places = (1.2 * rng.random(count) - 0.1) * width + 1j * (1.2 * rng.random(count) - 0.1) * height
    pole = complex(*rng.normal(0.5, 2 if rng.random() < 0.5 else 20, 2)) * width
    if falling:
        pole = rng.choice((-1, 1)) * rng.uniform(2, 40) * width * np.exp(1j * rng.normal(0, 0.3))
    turn = (rng.uniform(10, 80) if trails else 1) / (abs(pole - complex(width, height) / 2) + width / 2)
    paths = pole + (places[:, None] - pole) * np.exp(1j * turn * np.linspace(0, 1, 5))
    brightness = rng.random(count) ** rng.uniform(1, 4) + rng.uniform(0.03, 0.2)
    colours = 255 * brightness[:, None] * rng.uniform(rng.uniform(0.6, 1), 1, (count, 3))
    drawn, thick = np.zeros(image.shape, np.uint8), rng.uniform(0.3, 1.3)
    for path, colour, bright in zip(paths, colours.tolist(), brightness.tolist(), strict=True):
        points = (16 * np.stack([path.real, path.imag], 1)).astype(np.int32)
        cv2.polylines(drawn, [points], False, colour, 1 + (bright > thick), cv2.LINE_AA, 4)
    stars = cv2.GaussianBlur(from_bytes(drawn), (0, 0), rng.uniform(0.2, 1)) * rng.uniform(
        0.6, 1.2 if trails else 3
    )
    skyline = cv2.resize(rng.random((1, 9), np.float32), (width, 1))[..., None] * 0.25 + rng.uniform(
        0.55, 1.2
    )
    ground = image * rng.uniform(0, 0.35)
    return np.where(down > skyline, ground, glow * (0.5 + down) + stars).clip(0, 1).astype(np.float32)


def lamplit(image: np.ndarray, rng: Generator) -> np.ndarray:
    """A square picture at dusk or at night, with strings of lamps and rows of lit windows."""
    side, along = len(image), np.linspace(-1, 1, 200)
    lamps, things = np.zeros((2, 3 * side, 3 * side), np.uint8)
    for _ in range(rng.integers(1, 5)):
        middle, ink = 3 * side * complex(*rng.random(2)), rng.uniform(110, 255)
        if rng.random() < 0.6:
            heading = np.exp(1j * rng.normal(0, 0.45 if rng.random() < 0.7 else 3))
            path = middle + 3 * side * heading * (along - 1j * rng.uniform(0, 0.3) * along**2)
            points, radius = np.c_[path.real, path.imag].astype(np.int32), int(rng.integers(2, 8))
            cv2.polylines(things, [points], False, int(rng.integers(256)), int(rng.integers(1, 6)))
            post = int(rng.integers(10, 90)) * (rng.random() < 0.4)
            for x, y in (
                (points + rng.normal(0, 1.5, points.shape))[:: rng.integers(5, 18)].astype(int).tolist()
            ):
                cv2.line(things, (x, y), (x, y + post), 200, 2)
                cv2.circle(lamps, (x, y), radius, ink * rng.uniform(0.6, 1), -1)
        else:
            pitch, (left, top) = rng.integers(7, 24, 2), (int(middle.real) - 40, int(middle.imag) - 40)
            lit = rng.random(rng.integers(2, 12, 2)) < rng.uniform(0.15, 0.8)
            cv2.rectangle(things, (left - 6, top - 6, *(pitch * lit.shape + 8).tolist()), 160, -1)
            pane = (pitch * rng.uniform(0.4, 1, 2)).astype(int).tolist()
            for place in (np.argwhere(lit) * pitch + (left, top)).tolist():
                cv2.rectangle(lamps, (*place, *pane), ink * rng.uniform(0.4, 1), -1)
    softness = rng.uniform(0.4, 1.1)
    light, cover = (
        cv2.GaussianBlur(
            from_bytes(cv2.resize(one, (side, side), None, 0, 0, cv2.INTER_AREA)), (0, 0), softness
        )
        for one in (lamps, things)
    )
    light = light + cv2.GaussianBlur(light, (0, 0), rng.uniform(1.5, 4)) * rng.uniform(0.2, 1.5)
    scene = image * rng.uniform(0.1, 0.6) + rng.uniform(0, 0.2)
    scene = scene + (rng.uniform(0, 0.45) - scene) * cover[..., None]
    colour = np.array([1, rng.uniform(0.7, 1), rng.uniform(0.4, 1)]) * rng.uniform(0.6, 1.4)
    return (scene + light[..., None] * colour).clip(0, 1).astype(np.float32)
