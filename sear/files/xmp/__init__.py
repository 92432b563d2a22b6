"""Keeping XMP true of a picture that has been turned or enlarged, or has lost its video or gain map.

A packet that needs no change keeps its bytes.
"""

import re
from dataclasses import dataclass
from xml.dom import minidom

from sear.files import geometry
from sear.files.geometry import Move
from sear.files.xmp import positions
from sear.files.xmp.positions import CAMERA_RAW, PANORAMA
from sear.files.xmp.tree import GOOGLE, fields_of, named, parsed, remove, serialised, text_of

_RDF = "http://www.w3.org/1999/02/22-rdf-syntax-ns#"
_CONTAINER = GOOGLE + "container/"
_ITEM = _CONTAINER + "item/"

# Patterns for a property's namespace followed by its name.
_THUMBNAILS = r"http://ns\.adobe\.com/xap/1\.0/Thumbnails"
_VIDEO = GOOGLE + "camera/(MotionPhoto|MicroVideo).*"
_GAIN_MAP = r"http://ns\.(adobe\.com/hdr-gain-map|apple\.com/HDRGainMap)/.*"
_HISTORY = (
    r"http://darktable\.sf\.net/(?!colorlabels).*",
    r"http://ns\.adobe\.com/camera-raw-[a-z-]+/1\.0/(?!Crop|HasCrop|Version).*",
    r"http://ns\.acdsee\.com/iptc/1\.0/rpp",
    r"http://www\.bibblelabs\.com/.*",
)
_LOCAL_EDITS = CAMERA_RAW + "(.*BasedCorrections|Retouch(Areas|Info)|RedEyeInfo)"
_PLACES = (".*/(Regions|RegionInfo|ImageRegion)", CAMERA_RAW + "(Has)?Crop.*", PANORAMA + ".*", _LOCAL_EDITS)
_ORIENTATION = re.compile(rb"""(tiff:Orientation\s*(?:=\s*["']|>)\s*)([1-8])""")


@dataclass(frozen=True)
class Item:
    """One of the files that a motion photo or an HDR photo consists of. `padding` follows it."""

    semantic: str
    mime: str
    length: int = 0
    padding: int = 0


def refreshed(packet: bytes, move: Move, items: list[Item], notes: list[str], *, developed: bool) -> bytes:
    """The packet for the moved picture, in a file that consists of `items`. developed: it was a RAW's."""
    if move.turn > 1:
        packet = _ORIENTATION.sub(rb"\g<1>1", packet)
    if (root := parsed(packet)) is None:
        return packet
    before = serialised(root)
    _follow(root, move, notes, developed)
    _declare(root, items)
    return packet if serialised(root) == before else serialised(root)


def for_sidecar(packet: bytes, move: Move, notes: list[str], *, developed: bool, turned: bool) -> bytes:
    """Its orientation may be one that the user gave the photo, so it is kept, less the turn that was made.

    turned: the format turns its pictures itself, so an orientation of 1 says nothing of the stored pixels.
    """

    def remaining(found: re.Match[bytes]) -> bytes:
        said = int(found[2])
        rest = 1 if turned and said == 1 else geometry.composed(geometry.inverse(move.turn), said)
        return found[1] + b"%d" % rest

    if (root := parsed(packet := _ORIENTATION.sub(remaining, packet))) is None:
        if developed or move.moves:
            raise ValueError("it is damaged, and cannot be brought up to date")
        return packet
    before = serialised(root)
    _follow(root, move, notes, developed)
    return packet if serialised(root) == before else serialised(root)


def without_places(packet: bytes, notes: list[str]) -> bytes:
    """For a part of the picture, of which no region, crop or local edit holds."""
    root = parsed(packet)
    if root is None or not (places := named(root, *_PLACES)):
        return packet
    remove(root, places)
    notes.append("the regions and crops in the XMP are left out: they are of the whole scan")
    return serialised(root)


def depends_on_pixels(packet: bytes) -> bool:
    """Whether `for_sidecar` may have anything to change."""
    return bool(
        re.search(
            rb"Region|GPano|Orientation|Dimension|ImageWidth|camera-raw|darktable|acdsee|bibble", packet
        )
    )


def written_for(packet: bytes) -> str:
    """The suffix of the photo that a sidecar says it belongs to, or nothing."""
    found = re.search(rb"""(?:SidecarForExtension\s*[=>]["'\s]*|DerivedFrom=["'][^"']*\.)(\w+)""", packet)
    return f".{found[1].decode().lower()}" if found else ""


def is_damaged(packet: bytes) -> bool:
    """Whether it has something that `refreshed` would have to update, and cannot."""
    return bool(re.search(rb"Region|GPano|MotionPhoto|MicroVideo|hdrgm", packet)) and not parsed(packet)


def is_full_circle(packet: bytes | None) -> bool:
    """Whether it describes a panorama of 360 degrees, whose left and right edges meet."""
    root = packet and PANORAMA.encode() in packet and parsed(packet)
    if not root:
        return False
    said = {
        name: text_of(field)
        for element in root.getElementsByTagName("*")
        for name, field in fields_of(element, PANORAMA).items()
    }
    shown, full = said.get("CroppedAreaImageWidthPixels"), said.get("FullPanoWidthPixels")
    return shown == full and bool(full or said.get("ProjectionType") == "equirectangular")


def _follow(root: minidom.Document, move: Move, notes: list[str], developed: bool) -> None:
    if developed and (history := named(root, *_HISTORY)):
        remove(root, [*history, *named(root, ".*/SidecarForExtension")])
        notes.append(
            "a RAW developer's settings are left out of the XMP: they would ruin a developed picture"
        )
    if move.turn > 1 and (edits := named(root, _LOCAL_EDITS)):
        remove(root, edits)
        notes.append("Lightroom's local edits are left out of the XMP: they do not fit the turned picture")
    positions.follow(root, move)


def _declare(root: minidom.Document, items: list[Item]) -> None:
    """Remove thumbnails and every claim to what the file lacks, and list what it has."""
    present = {item.semantic for item in items}
    stale = (
        [_THUMBNAILS] + [_VIDEO] * ("MotionPhoto" not in present) + [_GAIN_MAP] * ("GainMap" not in present)
    )
    if len(items) == 1:
        stale.append(_CONTAINER + "Directory")
    remove(root, named(root, *stale))
    for listing in root.getElementsByTagNameNS(_CONTAINER, "Directory"):
        listing.childNodes[:] = []
        listing.appendChild(root.importNode(_listing(items), True))


def _listing(items: list[Item]) -> minidom.Element:
    rows = "".join(
        f'<rdf:li rdf:parseType="Resource"><Container:Item Item:Mime="{item.mime}" Item:Semantic='
        f'"{item.semantic}" Item:Length="{item.length}" Item:Padding="{item.padding}"/></rdf:li>'
        for item in items
    )
    names = f'xmlns:rdf="{_RDF}" xmlns:Container="{_CONTAINER}" xmlns:Item="{_ITEM}"'
    return minidom.parseString(f"<rdf:Seq {names}>{rows}</rdf:Seq>").getElementsByTagName("*")[0]
