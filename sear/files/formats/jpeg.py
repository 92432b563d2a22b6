"""JPEG, with its CMYK, multi-picture (MPO), HDR and motion kinds."""

import functools
import io
import struct
from typing import IO

import cv2
import numpy as np
from PIL import Image, JpegImagePlugin

from sear.files import attachments, colour, exif, geometry, segments
from sear.files.formats import pillow, scans
from sear.files.photo import Extra, GainMap, Metadata, Picture, SizeCheck
from sear.files.segments import APP0, APP1, APP2, APP13, APP14, COMMENT, START
from sear.files.xmp.embedded import EXTENSION

XMP_PREFIX = b"http://ns.adobe.com/xap/1.0/\0"
_ICC_PREFIX, _JFIF, _INDEX = b"ICC_PROFILE\0", b"JFIF\0", b"MPF\0"
_EXTRAS = (
    ("IPTC", APP13, b""),
    ("comments", COMMENT, b""),
    ("extended XMP", APP1, EXTENSION),
)
_CHROMA = {(1, 1): "444", (2, 1): "422", (1, 2): "440", (2, 2): "420"}
_UNBLUR = np.array([0.035, -0.24, 1.41, -0.24, 0.035])  # the inverse of that blur, 1/8, 3/4, 1/8
_LUMA = np.array([0.114, 0.587, 0.299])


def decode(file: IO[bytes], check: SizeCheck) -> Picture:
    header = JpegImagePlugin.JpegImageFile(file)
    block, icc = exif.bare(header.info.get("exif")), header.info.get("icc_profile")
    turn = exif.orientation(block)
    check(*header.size[:: -1 if turn > 4 else 1])
    file.seek(0)
    data, samples = scans.whole(file.read())
    image, parts, notes = JpegImagePlugin.JpegImageFile(io.BytesIO(data)), list(segments.split(data)), []
    end = parts[-1].end
    video = attachments.find_video(data, end)
    version = next((part.payload for part in parts if part.is_a(APP2, attachments.ISO_GAIN_MAP)), None)
    gain_map, others = attachments.find_gain_map(
        data[end : video.at - len(video.lead) if video else None], version
    )
    if others:
        notes.append(
            "only the main picture is kept, not the others in the file (stereo view, depth or preview)"
        )
    if image.mode == "CMYK":
        image.load()
        samples, note = colour.from_cmyk(np.asarray(image), icc)
        icc = colour.SRGB
        notes.append(note)
    elif samples is None:
        samples = pillow.to_samples(image)
    extras = tuple(
        Extra(label, code, part.payload)
        for part in parts
        for label, code, prefix in _EXTRAS
        if part.is_a(code, prefix)
    )
    dpi = image.info.get("dpi") if image.info.get("jfif_unit") else None  # Pillow invents one otherwise.
    metadata = Metadata(icc, block, image.info.get("xmp"), dpi, extras=extras, gain_map=gain_map, video=video)
    return Picture(
        samples,
        metadata,
        turn,
        lossy=True,
        notes=tuple(notes),
        quality=quality_of(image),
        chroma=chroma_of(image),
    )


def turn_of(file: IO[bytes]) -> int:
    return exif.orientation(exif.bare(JpegImagePlugin.JpegImageFile(file).info.get("exif")))


def quality_of(image: JpegImagePlugin.JpegImageFile) -> int:
    """The quality on libjpeg's scale whose luma table is most like this file's."""
    table = np.maximum(image.quantization[image.layer[0][3]], 1)
    return 1 + int(np.square(np.log(_standard_tables() / table)).mean(axis=1).argmin())


def chroma_of(image: JpegImagePlugin.JpegImageFile) -> str:
    if image.mode != "RGB":
        return "444"
    (_, across, down, _), (_, chroma_across, chroma_down, _) = image.layer[:2]
    return _CHROMA.get((across // chroma_across, down // chroma_down), "420")


@functools.cache
def _standard_tables() -> np.ndarray:
    files = (pillow.save(Image.new("L", (1, 1)), "JPEG", quality=quality) for quality in range(1, 101))
    return np.array([JpegImagePlugin.JpegImageFile(io.BytesIO(file)).quantization[0] for file in files])


def encode(picture: Picture) -> bytes:
    metadata = picture.metadata
    assert picture.quality
    coded = _coded(picture.samples, picture.quality, picture.chroma)
    head = START + _header(metadata)
    return head + _with_gain_map(len(head), coded, metadata.gain_map) if metadata.gain_map else head + coded


def stripped(data: bytes, metadata: Metadata) -> bytes:
    """The same compressed picture, with only the way up and the profile and resolution of `metadata`."""
    image = JpegImagePlugin.JpegImageFile(io.BytesIO(data))
    turn = turn_of(io.BytesIO(data))
    parts = list(segments.split(data := scans.whole(data)[0]))
    icc = image.info.get("icc_profile") if image.mode == "CMYK" else metadata.icc
    dpi = (metadata.dpi[1], metadata.dpi[0]) if metadata.dpi and turn > 4 else metadata.dpi
    # JFIF declares YCbCr, so a file that stores other colours must not get it.
    jfif = "jfif" in image.info or (dpi and image.mode != "CMYK" and image.info.get("adobe_transform") != 0)
    block = exif.essentials(turn, None if jfif else dpi)
    head = _header(Metadata(icc, block, dpi=dpi), jfif=bool(jfif))
    kept = (part for part in parts if not part.is_metadata or part.is_a(APP14, b"Adobe"))
    return START + head + b"".join(data[part.start : part.end] for part in kept)


def turned(gain_map: GainMap, turn: int) -> GainMap:
    """The gain map of a picture that has been turned upright."""
    if turn == 1:
        return gain_map
    data = gain_map.jpeg
    samples = geometry.upright(pillow.to_samples(JpegImagePlugin.JpegImageFile(io.BytesIO(data))), turn)
    head = b"".join(
        data[part.start : part.end]
        for part in segments.split(data)
        if part.is_metadata and part.marker != APP14 and not part.is_a(APP1, exif.PREFIX)
    )
    return GainMap(START + head + _coded(samples, 95, "444"), gain_map.version)


def _coded(samples: np.ndarray, quality: int, chroma: str) -> bytes:
    """From the tables to the end marker. Unlike Pillow, OpenCV writes 4:4:0, a 4:2:2 turned upright."""
    sampling = getattr(cv2, f"IMWRITE_JPEG_SAMPLING_FACTOR_{chroma}")
    options = [cv2.IMWRITE_JPEG_QUALITY, quality, cv2.IMWRITE_JPEG_SAMPLING_FACTOR, sampling]
    planes = (
        _for_subsampling(cv2.cvtColor(samples, cv2.COLOR_RGB2BGR), chroma)
        if samples.shape[2] == 3
        else samples
    )
    data = cv2.imencode(".jpg", planes, [*options, cv2.IMWRITE_JPEG_OPTIMIZE, 1])[1].tobytes()
    return data[next(part.start for part in segments.split(data) if not part.is_metadata) :]


def _for_subsampling(bgr: np.ndarray, chroma: str) -> np.ndarray:
    """Subsampling and interpolation blur the colour anew at each saving, so it is sharpened first."""
    if chroma == "444":
        return bgr
    across, down = next(steps for steps, name in _CHROMA.items() if name == chroma)
    height, width = bgr.shape[:2]
    even = cv2.copyMakeBorder(bgr, 0, -height % down, 0, -width % across, cv2.BORDER_REPLICATE)
    small = cv2.resize(even, None, fx=1 / across, fy=1 / down, interpolation=cv2.INTER_AREA)
    sideways, upwards = (_UNBLUR if step > 1 else np.ones(1) for step in (across, down))
    detail = cv2.sepFilter2D(small, cv2.CV_16S, sideways, upwards) - small
    colour_only = cv2.transform(detail, np.eye(3) - _LUMA)
    boost = cv2.resize(colour_only, even.shape[1::-1], interpolation=cv2.INTER_NEAREST)
    return cv2.add(even, boost, dtype=cv2.CV_8U)[:height, :width]


def _header(metadata: Metadata, *, jfif: bool = True) -> bytes:
    density = (1, *map(round, metadata.dpi)) if metadata.dpi else (0, 1, 1)
    parts = [(APP0, _JFIF + struct.pack(">BBBHH2x", 1, 1, *density))] if jfif else []
    for prefix, block in ((exif.PREFIX, metadata.exif), (XMP_PREFIX, metadata.xmp)):
        if block:
            parts.append((APP1, prefix + block))
    icc, room = metadata.icc or b"", segments.ROOM - len(_ICC_PREFIX) - 2
    pieces = [icc[at : at + room] for at in range(0, len(icc), room)]
    parts += [(APP2, _ICC_PREFIX + bytes([n, len(pieces)]) + piece) for n, piece in enumerate(pieces, 1)]
    parts += [(extra.code, extra.data) for extra in metadata.extras]
    return b"".join(segments.make(*part) for part in parts)


def _with_gain_map(at: int, coded: bytes, gain_map: GainMap) -> bytes:
    """The rest of a file from the offset `at`: an index of its two pictures (CIPA DC-007), and both."""
    version = segments.make(APP2, gain_map.version) if gain_map.version else b""

    def index(length: int) -> bytes:
        offset = max(0, length - at - len(version) - 8)  # from the index's own TIFF header
        tags = struct.pack(">HHI4sHHIIHHII", 0xB000, 7, 4, b"0100", 0xB001, 4, 1, 2, 0xB002, 7, 32, 50)
        rows = struct.pack(">III4xIII4x", 0x30000, length, 0, 0, len(gain_map.jpeg), offset)
        return segments.make(APP2, _INDEX + b"MM\0*\0\0\0\x08\0\x03" + tags + bytes(4) + rows)

    return version + index(at + len(version) + len(index(0)) + len(coded)) + coded + gain_map.jpeg
