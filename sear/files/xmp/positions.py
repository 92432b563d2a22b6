"""The sizes, regions and crops in XMP, which follow the pixels when those are turned or enlarged."""

import contextlib
from xml.dom import minidom

import numpy as np

from sear.files.geometry import Move
from sear.files.xmp.tree import GOOGLE, Property, assign, fields_of, text_of, update

PANORAMA = GOOGLE + "panorama/"
CAMERA_RAW = "http://ns.adobe.com/camera-raw-settings/1.0/"
_TIFF, _EXIF = "http://ns.adobe.com/tiff/1.0/", "http://ns.adobe.com/exif/1.0/"
_IPTC = "http://iptc.org/std/Iptc4xmpExt/2008-02-29/"


def follow(root: minidom.Document, move: Move) -> None:
    for element in root.getElementsByTagName("*") if move.moves else ():
        with contextlib.suppress(ValueError, ArithmeticError):  # What makes no sense stays as it is.
            _follow(element, move)


def _follow(element: minidom.Element, move: Move) -> None:
    width, height = move.after
    for namespace, sizes in (
        (_TIFF, {"ImageWidth": width, "ImageLength": height}),
        (_EXIF, {"PixelXDimension": width, "PixelYDimension": height}),
    ):
        update(fields_of(element, namespace), sizes)
    for name, field in fields_of(element, PANORAMA).items():
        if name.endswith("Pixels"):
            assign(field, round(float(text_of(field)) * move.scale))
    if rectangle := fields_of(element, "http://ns.microsoft.com/photo/1.2/t/Region#").get("Rectangle"):
        left, top, across, down = map(float, text_of(rectangle).split(","))
        assign(rectangle, ", ".join(f"{value:.6f}" for value in move.box(left, top, across, down)))
    if move.turn > 1:
        _follow_crop(fields_of(element, CAMERA_RAW), move)
    if element.localName == "Regions":
        _follow_areas(element, move)
    if (element.namespaceURI, element.localName) == (_IPTC, "RegionBoundary"):
        _follow_boundary(element, move)


def _follow_areas(regions: minidom.Element, move: Move) -> None:
    """The regions of the Metadata Working Group, and ACDSee's: a centre and a size, as fractions."""
    parts = regions.getElementsByTagName("*")
    for size in filter(None, (fields_of(part, ".*/Dimensions#") for part in parts)):
        stated = [float(text_of(size[name])) for name in "wh" if name in size]
        if (
            len(stated) == 2
            and move.turn > 4
            and (stated[0] - stated[1]) * (move.after[0] - move.after[1]) > 0
        ):
            move = Move(1, move.before, move.after)  # Some programs mark the upright picture.
        update(size, dict(zip("wh", move.after, strict=True)))
    for area in filter(None, (fields_of(part, ".*/Area#") for part in parts)):
        x, y, across, down = (float(text_of(area[name])) if name in area else 0 for name in "xywh")
        left, top, across, down = move.box(x - across / 2, y - down / 2, across, down)
        update(area, {"x": left + across / 2, "y": top + down / 2, "w": across, "h": down})


def _follow_boundary(boundary: minidom.Element, move: Move) -> None:
    """IPTC's regions: a rectangle, a circle or the corners of a polygon, as fractions or in pixels."""
    shapes = [fields_of(part, _IPTC) for part in (boundary, *boundary.getElementsByTagName("*"))]
    in_pixels = any(text_of(shape["rbUnit"]) == "pixel" for shape in shapes if "rbUnit" in shape)
    old, new = (move.stored, move.after) if in_pixels else ((1, 1), (1, 1))
    names = ("rbX", "rbY", "rbW", "rbH")
    for shape in shapes:
        box = [float(text_of(shape[n])) / old[i % 2] if n in shape else 0 for i, n in enumerate(names)]
        update(shape, {names[i]: value * new[i % 2] for i, value in enumerate(move.box(*box))})
        if "rbRx" in shape:  # As a fraction, it is one of the width.
            factor = move.scale if in_pixels else move.stored[0] / move.before[0]
            assign(shape["rbRx"], float(text_of(shape["rbRx"])) * factor)


def _follow_crop(crop: dict[str, Property], move: Move) -> None:
    """Lightroom's: opposite corners of a rectangle that may be tilted, as fractions of the stored sides."""
    names = ("CropLeft", "CropTop", "CropRight", "CropBottom")
    if not crop.keys() >= set(names):
        return
    first, second = np.reshape([float(text_of(crop[name])) for name in names], (2, 2))
    angle = float(text_of(crop["CropAngle"])) if "CropAngle" in crop else 0
    sides = _axes(angle) @ ((second - first) * move.stored)
    angle = 0 - angle if move.mirrors else angle
    diagonal = sides[:: -1 if move.turn > 4 else 1] @ _axes(angle) / move.before
    x, y = (first + second) / 2
    centre = np.array(move.box(x, y, 0, 0)[:2])
    corners = np.concatenate([centre - diagonal / 2, centre + diagonal / 2]).clip(0, 1)
    update(crop, {**dict(zip(names, corners, strict=True)), "CropAngle": angle})
    if move.turn > 4 and crop.keys() >= {"CropWidth", "CropHeight"}:
        update(
            crop,
            {
                "CropWidth": float(text_of(crop["CropHeight"])),
                "CropHeight": float(text_of(crop["CropWidth"])),
            },
        )


def _axes(degrees: float) -> np.ndarray:
    """The directions of a tilted rectangle's sides, as rows."""
    cosine, sine = np.cos(np.radians(degrees)), np.sin(np.radians(degrees))
    return np.array([[cosine, sine], [-sine, cosine]])
