"""Contact sheets: rows of captioned pictures."""

from collections.abc import Sequence

import numpy as np
from PIL import Image, ImageDraw, ImageFont, ImageOps

_CAPTION = 22
_GAP = 6


def contact_sheet(rows: Sequence[Sequence[tuple[str, np.ndarray]]], width: int, height: int) -> np.ndarray:
    """Each 8-bit picture is fitted into `width` x `height`, with its caption above it."""
    step_x, step_y = width + _GAP, height + _CAPTION + _GAP
    sheet = Image.new("RGB", (max(map(len, rows)) * step_x + _GAP, len(rows) * step_y), "white")
    font = ImageFont.load_default(13)
    for y, row in enumerate(rows):
        for x, (caption, pixels) in enumerate(row):
            cell = Image.new("RGB", (width, height + _CAPTION), "white")
            ImageDraw.Draw(cell).text((0, 4), caption, "black", font)
            cell.paste(ImageOps.contain(Image.fromarray(pixels), (width, height)), (0, _CAPTION))
            sheet.paste(cell, (_GAP + x * step_x, y * step_y))
    return np.asarray(sheet)
