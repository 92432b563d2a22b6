"""Keeping XMP true of a picture that has been turned or enlarged, or has lost its video or gain map.

A packet that needs no change keeps its bytes.
"""

import contextlib
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from xml.dom import minidom
from xml.parsers.expat import ExpatError

from sear.files.geometry import Move

_RDF = "http://www.w3.org/1999/02/22-rdf-syntax-ns#"
_GOOGLE = "http://ns.google.com/photos/1.0/"
_CONTAINER, _PANORAMA = _GOOGLE + "container/", _GOOGLE + "panorama/"
_ITEM = _CONTAINER + "item/"
_TIFF, _EXIF = "http://ns.adobe.com/tiff/1.0/", "http://ns.adobe.com/exif/1.0/"
_IPTC = "http://iptc.org/std/Iptc4xmpExt/2008-02-29/"

# Patterns for a property's namespace followed by its name.
_THUMBNAILS = r"http://ns\.adobe\.com/xap/1\.0/Thumbnails"
_VIDEO = _GOOGLE + "camera/(MotionPhoto|MicroVideo).*"
_GAIN_MAP = r"http://ns\.(adobe\.com/hdr-gain-map|apple\.com/HDRGainMap)/.*"
_TURNED = rb"""(tiff:Orientation\s*(?:=\s*["']|>)\s*)[2-8]"""
_LINE_BREAK = "\U0010fffd"  # Stands in for &#xA;, which minidom would lose from an attribute.

Property = minidom.Attr | minidom.Element


@dataclass(frozen=True)
class Item:
    """One of the files that a motion photo or an HDR photo consists of. `padding` follows it."""

    semantic: str
    mime: str
    length: int = 0
    padding: int = 0


def refreshed(packet: bytes, move: Move, items: list[Item] | None = None) -> bytes:
    """The packet for the moved picture, in a file that consists of `items`.

    Without `items` it is a sidecar's, and only what describes the geometry changes.
    """
    if move.turn > 1:
        packet = re.sub(_TURNED, rb"\g<1>1", packet)
    root = _parsed(packet)
    if root is None:
        return packet
    before = _serialised(root)
    if move.moves:
        for element in root.getElementsByTagName("*"):
            with contextlib.suppress(ValueError, ArithmeticError):  # What makes no sense stays as it is.
                _follow(element, move)
    if items is not None:
        _declare(root, items)
    return packet if _serialised(root) == before else _serialised(root)


def has_positions(packet: bytes) -> bool:
    return bool(re.search(rb"Region|GPano|" + _TURNED, packet))


def is_damaged(packet: bytes) -> bool:
    """Whether it has something that `refreshed` would have to update, and cannot."""
    return bool(re.search(rb"Region|GPano|MotionPhoto|MicroVideo|hdrgm", packet)) and not _parsed(packet)


def is_full_circle(packet: bytes | None) -> bool:
    """Whether it describes a panorama of 360 degrees, whose left and right edges meet."""
    root = packet and _PANORAMA.encode() in packet and _parsed(packet)
    if not root:
        return False
    said = {
        name: _text(field)
        for element in root.getElementsByTagName("*")
        for name, field in _fields(element, _PANORAMA).items()
    }
    shown, full = said.get("CroppedAreaImageWidthPixels"), said.get("FullPanoWidthPixels")
    return shown == full and bool(full or said.get("ProjectionType") == "equirectangular")


def _follow(element: minidom.Element, move: Move) -> None:
    width, height = move.after
    for namespace, sizes in (
        (_TIFF, {"ImageWidth": width, "ImageLength": height}),
        (_EXIF, {"PixelXDimension": width, "PixelYDimension": height}),
    ):
        _update(_fields(element, namespace), sizes)
    for name, field in _fields(element, _PANORAMA).items():
        if name.endswith("Pixels"):
            _set(field, round(float(_text(field)) * move.scale))
    if rectangle := _fields(element, "http://ns.microsoft.com/photo/1.2/t/Region#").get("Rectangle"):
        left, top, across, down = map(float, _text(rectangle).split(","))
        _set(rectangle, ", ".join(f"{value:.6f}" for value in move.box(left, top, across, down)))
    if element.localName == "Regions":
        _follow_areas(element, move)
    if (element.namespaceURI, element.localName) == (_IPTC, "RegionBoundary"):
        _follow_boundary(element, move)


def _follow_areas(regions: minidom.Element, move: Move) -> None:
    """The regions of the Metadata Working Group, and ACDSee's: a centre and a size, as fractions."""
    parts = regions.getElementsByTagName("*")
    for size in filter(None, (_fields(part, ".*/Dimensions#") for part in parts)):
        stated = [float(_text(size[name])) for name in "wh" if name in size]
        if (
            len(stated) == 2
            and move.turn > 4
            and (stated[0] - stated[1]) * (move.after[0] - move.after[1]) > 0
        ):
            move = Move(1, move.before, move.after)  # Some programs mark the upright picture.
        _update(size, dict(zip("wh", move.after, strict=True)))
    for area in filter(None, (_fields(part, ".*/Area#") for part in parts)):
        x, y, across, down = (float(_text(area[name])) if name in area else 0 for name in "xywh")
        left, top, across, down = move.box(x - across / 2, y - down / 2, across, down)
        _update(area, {"x": left + across / 2, "y": top + down / 2, "w": across, "h": down})


def _follow_boundary(boundary: minidom.Element, move: Move) -> None:
    """IPTC's regions: a rectangle, a circle or the corners of a polygon, as fractions or in pixels."""
    shapes = [_fields(part, _IPTC) for part in (boundary, *boundary.getElementsByTagName("*"))]
    in_pixels = any(_text(shape["rbUnit"]) == "pixel" for shape in shapes if "rbUnit" in shape)
    old, new = (move.stored, move.after) if in_pixels else ((1, 1), (1, 1))
    names = ("rbX", "rbY", "rbW", "rbH")
    for shape in shapes:
        box = [float(_text(shape[n])) / old[i % 2] if n in shape else 0 for i, n in enumerate(names)]
        _update(shape, {names[i]: value * new[i % 2] for i, value in enumerate(move.box(*box))})
        if "rbRx" in shape:  # As a fraction, it is one of the width.
            factor = move.scale if in_pixels else move.stored[0] / move.before[0]
            _set(shape["rbRx"], float(_text(shape["rbRx"])) * factor)


def _declare(root: minidom.Document, items: list[Item]) -> None:
    """Remove thumbnails and every claim to what the file lacks, and list what it has."""
    present = {item.semantic for item in items}
    stale = (
        [_THUMBNAILS] + [_VIDEO] * ("MotionPhoto" not in present) + [_GAIN_MAP] * ("GainMap" not in present)
    )
    if len(items) == 1:
        stale.append(_CONTAINER + "Directory")
    emptied = set()
    for element in root.getElementsByTagName("*"):
        for field in list(_properties(element)):
            if re.fullmatch("|".join(stale), f"{field.namespaceURI}{field.localName}"):
                emptied |= {field.namespaceURI, _ITEM}
                _remove(element, field)
    for listing in root.getElementsByTagNameNS(_CONTAINER, "Directory"):
        listing.childNodes[:] = []
        listing.appendChild(root.importNode(_listing(items), True))
    elements = root.getElementsByTagName("*")
    emptied -= {field.namespaceURI for element in elements for field in _properties(element)}
    for element in elements:
        for name, value in element.attributes.items():
            if name.startswith("xmlns:") and value in emptied:
                element.removeAttribute(name)


def _listing(items: list[Item]) -> minidom.Element:
    rows = "".join(
        f'<rdf:li rdf:parseType="Resource"><Container:Item Item:Mime="{item.mime}" Item:Semantic='
        f'"{item.semantic}" Item:Length="{item.length}" Item:Padding="{item.padding}"/></rdf:li>'
        for item in items
    )
    names = f'xmlns:rdf="{_RDF}" xmlns:Container="{_CONTAINER}" xmlns:Item="{_ITEM}"'
    return minidom.parseString(f"<rdf:Seq {names}>{rows}</rdf:Seq>").getElementsByTagName("*")[0]


def _parsed(packet: bytes) -> minidom.Document | None:
    try:
        return minidom.parseString(re.sub(rb"&#(xA|xa|10);", _LINE_BREAK.encode(), packet.strip(b"\0 \r\n")))
    except (ExpatError, ValueError, LookupError):
        return None


def _serialised(root: minidom.Document) -> bytes:
    return "\n".join(node.toxml() for node in root.childNodes).replace(_LINE_BREAK, "&#xA;").encode()


def _properties(element: minidom.Element) -> Iterator[Property]:
    """XMP may write a property as an attribute or as an element."""
    for node in (*element.attributes.values(), *element.childNodes):
        if isinstance(node, Property):
            yield node


def _fields(element: minidom.Element, namespace: str) -> dict[str, Property]:
    return {
        str(p.localName): p for p in _properties(element) if re.fullmatch(namespace, p.namespaceURI or "")
    }


def _text(field: Property) -> str:
    return "".join(node.nodeValue or "" for node in field.childNodes).strip()


def _set(field: Property, value: float | str) -> None:
    text = value if isinstance(value, str) else f"{value:.6f}".rstrip("0").rstrip(".")
    if isinstance(field, minidom.Attr):
        field.value = text
    elif field.firstChild:
        field.firstChild.nodeValue = text


def _update(fields: dict[str, Property], values: Mapping[str, float]) -> None:
    for name in fields.keys() & values.keys():
        _set(fields[name], values[name])


def _remove(element: minidom.Element, field: Property) -> None:
    if isinstance(field, minidom.Attr):
        element.removeAttributeNode(field)
    else:
        element.removeChild(field)
