"""Camera RAW, developed by LibRaw. It is only read: its output is a TIFF."""

import contextlib
import io
import struct
from pathlib import Path
from typing import IO, Any

import numpy as np
from PIL import JpegImagePlugin

from sear.files import colour, directory, exif
from sear.files.photo import Metadata, Picture, SizeCheck

_PHOTOMETRIC, _SUB_PICTURES, _XMP, _DNG_VERSION = 262, 330, 700, 50706
_SENSOR = (32803, 34892)  # a colour filter array, and linear RAW
_TURNS = (1, 2, 4, 3, 5, 8, 6, 7)  # EXIF's, by LibRaw's
_MAX_GAIN = 2.0  # Cameras leave about a stop above white. More would turn night into day.
_BASELINE_EXPOSURE, _MAX_STOPS = 50730, 8
_HEADER = 1 << 20  # bytes
_SHOULDER = 0.6  # of white, in linear light


def is_in_tiff(file: IO[bytes]) -> bool:
    """Whether a TIFF holds a sensor's data. Its first picture is then often a small preview."""
    with contextlib.suppress(ValueError):
        root = directory.read(file)
        listed = root.entries.get(_SUB_PICTURES)
        offsets = np.frombuffer(listed.value, root.order + "u4")[:16].tolist() if listed else []
        pages = (directory.read(file, offset) for offset in (None, *offsets))
        return _DNG_VERSION in root.entries or any(page.number(_PHOTOMETRIC) in _SENSOR for page in pages)
    return False


def decode(file: IO[bytes], check: SizeCheck) -> Picture:
    import rawpy

    data = file.read()
    try:
        with rawpy.imread(io.BytesIO(data)) as raw:
            turn = _TURNS[raw.sizes.flip & 7]
            check(*(raw.sizes.width, raw.sizes.height)[:: -1 if turn > 4 else 1])
            linear = raw.postprocess(
                use_camera_wb=True, no_auto_bright=True, gamma=(1, 1), output_bps=16, user_flip=0
            )
            root = _tags(data) or _preview_tags(raw)
    except rawpy.LibRawError as error:
        raise ValueError(
            *(part.decode() if isinstance(part, bytes) else part for part in error.args)
        ) from error
    curve = _curve(max(1.0, float(np.quantile(linear[::4, ::4], 0.999))) / 65535, _baseline(root))
    samples = np.atleast_3d((curve * 65535).round().astype(np.uint16)[linear])
    notes = ["camera RAW was developed to 16-bit sRGB, with the camera's white balance"]
    if root is None:
        notes.append("the EXIF of this kind of RAW cannot be read: left out")
    packet = root and root.entries.get(_XMP)
    icc = colour.SRGB if samples.shape[2] == 3 else None
    metadata = Metadata(icc, exif.descriptive(root) if root else None, packet.value if packet else None)
    return Picture(samples, metadata, turn, 16, notes=tuple(notes))


def turn_of(file: IO[bytes]) -> int:
    import rawpy

    with rawpy.imread(io.BytesIO(file.read())) as raw:
        return _TURNS[raw.sizes.flip & 7]


def size_and_tags(path: Path) -> tuple[tuple[int, int], directory.Directory | None]:
    """From the start of the file alone."""
    import rawpy

    with path.open("rb") as file, rawpy.imread(str(path)) as raw:
        return (raw.sizes.width, raw.sizes.height), _tags(file.read(_HEADER)) or _preview_tags(raw)


def preview(path: Path) -> np.ndarray | bytes:
    """The camera's own, as pixels or a JPEG; or else the sensor's data, developed at half the size."""
    import rawpy

    with rawpy.imread(str(path)) as raw, contextlib.suppress(rawpy.LibRawError):
        return raw.extract_thumb().data
    with rawpy.imread(str(path)) as raw:
        return raw.postprocess(half_size=True, use_camera_wb=True, no_auto_bright=True, user_flip=0)


def _baseline(root: directory.Directory | None) -> float:
    """The stops by which a DNG asks to be brightened, because it was exposed to spare the highlights."""
    entry = root.entries.get(_BASELINE_EXPOSURE) if root else None
    if root is None or entry is None or len(entry.value) != 8:
        return 0
    stops, divisor = struct.unpack(root.order + "ii", entry.value)
    return min(max(stops / divisor, -_MAX_STOPS), _MAX_STOPS) if divisor else 0


def _curve(brightest: float, stops: float) -> np.ndarray:
    """From each 16-bit level of light to sRGB. What `stops` lift above white is rolled off, not clipped."""
    gain = max(2**stops, min(_MAX_GAIN * 2 ** min(stops, 0), 1 / brightest))
    light = np.linspace(0, gain, 65536)
    if (top := gain * brightest) > 1:
        over = (light - _SHOULDER).clip(0) / (1 - _SHOULDER)
        squeeze = (top - 1) / (top - _SHOULDER)
        light = np.minimum(light, _SHOULDER) + (1 - _SHOULDER) * over / (1 + squeeze * over)
    return colour.srgb_from_linear(light.clip(0, 1))


def _tags(data: bytes) -> directory.Directory | None:
    """Most RAW files are TIFFs, some under another signature. Canon's CR3 has a TIFF for each directory."""
    if data[4:12] != b"ftypcrx ":
        return exif.parse({b"II": b"II*\0", b"MM": b"MM\0*"}.get(data[:2], b"") + data[4:])
    root, camera, place = (exif.parse(data.partition(box)[2]) for box in (b"CMT1", b"CMT2", b"CMT4"))
    if camera:
        camera.entries.pop(directory.INTEROP, None)  # It would point nowhere.
    if root:
        root.children = {
            tag: part for tag, part in ((directory.EXIF, camera), (directory.GPS, place)) if part
        }
    return root


def _preview_tags(raw: Any) -> directory.Directory | None:
    """Fujifilm keeps the EXIF in the preview."""
    with contextlib.suppress(Exception):  # There may be no preview, or one that is no JPEG.
        preview = JpegImagePlugin.JpegImageFile(io.BytesIO(raw.extract_thumb().data))
        return exif.parse(exif.bare(preview.info.get("exif")))
    return None
