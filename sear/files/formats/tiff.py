"""TIFF, through tifffile, which keeps 16-bit colour."""

import io
from typing import IO

import cv2
import numpy as np
import tifffile
from tifffile import EXTRASAMPLE, PHOTOMETRIC

from sear.errors import PhotoError
from sear.files import alpha, colour, directory, exif, photoshop
from sear.files.formats import refusals
from sear.files.photo import Extra, Metadata, Picture, SizeCheck

_DESCRIPTION, _ORIENTATION, _X_RESOLUTION, _XMP = 270, 274, 282, 700
_ICC, _LAYERS = 34675, 37724
_EXTRAS = {33723: "IPTC", photoshop.TIFF_TAG: "Photoshop resources"}
_ALPHA = (EXTRASAMPLE.ASSOCALPHA, EXTRASAMPLE.UNASSALPHA)
_CHANNELS = {
    PHOTOMETRIC.MINISWHITE: 1,
    PHOTOMETRIC.MINISBLACK: 1,
    PHOTOMETRIC.PALETTE: 1,
    PHOTOMETRIC.RGB: 3,
    PHOTOMETRIC.YCBCR: 3,
    PHOTOMETRIC.CIELAB: 3,
    PHOTOMETRIC.SEPARATED: 4,
}


def decode(file: IO[bytes], check: SizeCheck) -> Picture:
    root = directory.read(file)
    _refuse_all_but_one_page(file, root)
    turn = root.number(_ORIENTATION) or 1
    size = file.seek(0, io.SEEK_END)
    file.seek(0)
    with tifffile.TiffFile(file, name="photo") as tiff:
        page = tiff.pages.first
        check(*(page.imagewidth, page.imagelength)[:: -1 if 4 < turn <= 8 else 1])
        _check_layout(page, size)
        planes = page.asarray(squeeze=False, maxworkers=1)[:, 0]  # planes x H x W x samples in a plane
        stored = planes[0] if len(planes) == 1 else planes[..., 0].transpose(1, 2, 0)
        if page.is_shaped:  # Such a description is tifffile's note of the size, which may change.
            root.entries.pop(_DESCRIPTION, None)
        tags = {tag: entry.value for tag, entry in root.entries.items()}
        samples, others, icc, notes = _interpret(page, stored, tags.get(_ICC))
        dpi = (
            page.get_resolution(tifffile.RESUNIT.INCH)
            if _X_RESOLUTION in tags and page.resolutionunit > 1
            else None
        )
    if _LAYERS in tags:
        notes.append("Photoshop layers are not kept, only the flattened picture")
    extras = tuple(Extra(label, tag, tags[tag]) for tag, label in _EXTRAS.items() if tag in tags)
    metadata = Metadata(icc, exif.descriptive(root), tags.get(_XMP), dpi, extras=extras)
    return Picture(
        samples, metadata, turn if turn <= 8 else 1, 8 * samples.itemsize, notes=tuple(notes), others=others
    )


def encode(picture: Picture) -> bytes:
    metadata, channels = picture.metadata, picture.samples.shape[2]
    original = exif.parse(metadata.exif)
    described = original and exif.parse(exif.descriptive(original))
    samples = picture.samples if picture.others is None else np.dstack([picture.samples, picture.others])
    meanings = ["unassalpha"] * (1 - channels % 2) + ["unspecified"] * (samples.shape[2] - channels)
    file = io.BytesIO()
    tifffile.imwrite(
        file,
        samples[..., 0] if samples.shape[2] == 1 else samples,
        byteorder=">" if described and described.order == ">" else "<",
        bigtiff=False,
        photometric="minisblack" if channels < 3 else "rgb",
        planarconfig="contig" if samples.shape[2] > 1 else None,
        extrasamples=meanings or None,
        compression="adobe_deflate",
        predictor=True,
        resolution=metadata.dpi,
        resolutionunit="inch" if metadata.dpi else None,
        iccprofile=metadata.icc,
        software=False,
        metadata=None,
        maxworkers=1,
    )
    root = directory.read(file)  # tifffile cannot write EXIF, so its directory is replaced by a fuller one.
    if described:
        root.entries |= described.entries
        root.children = described.children
    root.entries |= {extra.code: directory.Entry(7, extra.data) for extra in metadata.extras}
    if metadata.xmp:
        root.entries[_XMP] = directory.Entry(1, metadata.xmp)
    directory.attach(file, root)
    return file.getvalue()


def _refuse_all_but_one_page(file: IO[bytes], root: directory.Directory) -> None:
    """Previews do not count as pages. A chain that breaks is damage, where tifffile would just stop."""
    pages, seen, page = 1, set(), root
    while page.next and page.next not in seen:
        seen.add(page.next)
        page = directory.read(file, page.next)
        pages += not ((page.number(254) or 0) & 1 or page.number(255) == 2)
    if pages > 1:
        raise refusals.several(pages, "pages")


def _check_layout(page: tifffile.TiffPage, size: int) -> None:
    if page.sampleformat != tifffile.SAMPLEFORMAT.UINT or page.bitspersample not in range(1, 17):
        raise PhotoError(f"its samples are {page.dtype}, and SEAR reads unsigned ones of up to 16 bits")
    needed = _CHANNELS.get(PHOTOMETRIC(page.photometric))
    if needed is None or not needed <= page.samplesperpixel <= needed + 4 or page.imagedepth > 1:
        kind = PHOTOMETRIC(page.photometric).name
        raise PhotoError(f"SEAR cannot read this kind of TIFF ({kind}, {page.samplesperpixel} channels)")
    if page.tilewidth * page.tilelength > max(4096**2, 4 * page.imagewidth * page.imagelength):
        raise ValueError("its tiles are far larger than the picture")
    pieces = list(zip(page.dataoffsets, page.databytecounts, strict=True))
    # tifffile fills a missing strip with black.
    if len(pieces) < np.prod(page.chunked) or any(not (at and n and at + n <= size) for at, n in pieces):
        raise EOFError("part of the picture is missing")


def _interpret(
    page: tifffile.TiffPage, stored: np.ndarray, icc: bytes | None
) -> tuple[np.ndarray, np.ndarray | None, bytes | None, list[str]]:
    """Grey or RGB with any alpha, the other channels, the profile that now applies, and notes."""
    kind, bits, notes = PHOTOMETRIC(page.photometric), page.bitspersample, []
    stored = stored.view(np.uint8) if stored.dtype == bool else stored
    scaled = colour.rescale(stored, bits, 8 if bits <= 8 else 16)
    samples, others = np.split(scaled, [_CHANNELS[kind]], axis=2)
    if kind == PHOTOMETRIC.MINISWHITE:
        samples = ~samples
    elif kind == PHOTOMETRIC.PALETTE:
        palette = np.asarray(page.colormap).T
        palette = colour.rescale(palette >> 8 if palette.max() > 255 else palette, 8, 8 * others.itemsize)
        samples = colour.grey_if_neutral(palette[stored[..., 0]], icc)
    elif kind == PHOTOMETRIC.YCBCR and page.compression not in (6, 7):  # The JPEG decoder converts by itself.
        samples = cv2.cvtColor(samples[..., [0, 2, 1]], cv2.COLOR_YCrCb2RGB)
    elif kind in (PHOTOMETRIC.SEPARATED, PHOTOMETRIC.CIELAB):
        samples, note = (
            colour.from_lab(samples) if kind == PHOTOMETRIC.CIELAB else colour.from_cmyk(samples, icc)
        )
        icc = colour.SRGB
        notes.append(note)
    # Only a channel that says so is alpha. An unspecified one is a scanner's infrared, or a saved selection.
    meanings = list(page.extrasamples[: others.shape[2]])
    at = next((at for at, meaning in enumerate(meanings) if meaning in _ALPHA), None)
    if at is not None:
        samples, others = np.dstack([samples, others[..., at]]), np.delete(others, at, axis=2)
        if meanings[at] == EXTRASAMPLE.ASSOCALPHA:
            samples = alpha.unpremultiply(samples)
    return samples, others if others.size else None, icc, notes
