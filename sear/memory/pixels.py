"""What memory keeps of a photo's pixels: its crops, and its tones in a few numbers."""

import io
import zipfile

import numpy as np
import torch

from sear.imaging.proxy import Proxy


def packed(source: Proxy) -> bytes:
    """The untouched proxy at 8 bits, for `unpacked`."""
    file = io.BytesIO()
    crops, overview = ((255 * p).round().byte().cpu().numpy() for p in (source.crops, source.overview))
    np.savez(file, crops=crops, overview=overview, windows=source.windows.cpu().numpy(), margin=source.margin)
    return file.getvalue()


def look_of(proxy: Proxy) -> tuple[float, ...]:
    """The frame's tones in eight numbers: five quantiles of brightness, two tints and the saturation."""
    red, green, blue = pixels = proxy.overview[0].flatten(1).cpu().numpy()
    quantiles = np.quantile(pixels.mean(0), [0.02, 0.25, 0.5, 0.75, 0.98])
    colours = np.mean([red - green, blue - green, np.ptp(pixels, axis=0)], axis=1)
    return tuple(round(float(value), 3) for value in (*quantiles, *2 * colours))


def unpacked(data: bytes) -> Proxy | None:
    """None if the file is damaged."""
    try:
        with np.load(io.BytesIO(data), allow_pickle=False) as arrays:
            crops, overview = (torch.from_numpy(arrays[name]) / 255 for name in ("crops", "overview"))
            return Proxy(crops, torch.from_numpy(arrays["windows"]), overview, crops, int(arrays["margin"]))
    except (ValueError, KeyError, EOFError, OSError, zipfile.BadZipFile):
        return None
