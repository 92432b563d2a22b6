"""Motion photos, gain maps and spatial photos."""

import base64
import hashlib
import io
import json
import re
import struct
from xml.etree import ElementTree

import numpy as np
import pytest
from PIL import Image

from sear.files import read_photo, segments
from sear.files.formats import boxes
from tests.command import sear

GOOGLE = "http://ns.google.com/photos/1.0/"
CLIP = boxes.make(b"ftyp", b"isom\0\0\2\0isom") + boxes.make(b"mdat", b"moving pictures" * 9)
MOTION, HDR = 'GCamera:MotionPhoto="1" GCamera:MotionPhotoVersion="1"', 'hdrgm:Version="1.0"'


def packet(claims, **lengths):
    items = "".join(
        f'<rdf:li rdf:parseType="Resource"><Container:Item Item:Semantic="{key}" Item:Length="{n}"/></rdf:li>'
        for key, n in {"Primary": 0, **lengths}.items()
    )
    listing = f"<Container:Directory><rdf:Seq>{items}</rdf:Seq></Container:Directory>" if lengths else ""
    return (
        '<x:xmpmeta xmlns:x="adobe:ns:meta/"><rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">'
        f'<rdf:Description xmlns:GCamera="{GOOGLE}camera/" xmlns:Container="{GOOGLE}container/" '
        f'xmlns:Item="{GOOGLE}container/item/" xmlns:hdrgm="http://ns.adobe.com/hdr-gain-map/1.0/" '
        f'xmlns:dc="http://purl.org/dc/elements/1.1/" dc:source="two&#xA;lines" {claims}>{listing}'
        "</rdf:Description></rdf:RDF></x:xmpmeta>"
    ).encode()


def listed(path):
    """The parts that its XMP declares after the picture, cut from the end of the file as viewers do."""
    data, parts = path.read_bytes(), {}
    items = list(ElementTree.fromstring(read_photo(path).metadata.xmp).iter(f"{{{GOOGLE}container/}}Item"))
    for item in reversed(items[1:]):
        length = int(item.get(f"{{{GOOGLE}container/item/}}Length"))
        data, parts[item.get(f"{{{GOOGLE}container/item/}}Semantic")] = data[:-length], data[-length:]
    return parts


def append(path, tail):
    path.write_bytes(path.read_bytes() + tail)
    return path


def samsung(value):
    field = b"\0\0\x30\x0a\x10\0\0\0MotionPhoto_Data" + value
    return field + b"SEFH" + struct.pack("<II2xHIII", 107, 1, 0xA30, len(field), len(field), 24) + b"SEFT"


def sharpened(pixels):
    return pixels ^ 1


@pytest.fixture
def hdr(saved, scene):
    def make(turn=1, video=b"", pixels=None):
        gain_map = saved("map.jpg", scene(1), xmp=packet(HDR), quality=95).read_bytes()
        lengths = {"GainMap": len(gain_map)} | ({"MotionPhoto": len(video)} if video else {})
        tags = Image.Exif()
        tags[274] = turn
        claims = f"{HDR} {MOTION if video else ''}"
        return append(saved("a.jpg", pixels, xmp=packet(claims, **lengths), exif=tags), gain_map + video)

    return make


@pytest.mark.parametrize("suffix", ["jpg", "heic", "avif"])
def test_the_video_is_carried_over_or_no_longer_claimed(saved, rewrite, suffix):
    path = saved(f"a.{suffix}", xmp=packet(MOTION, MotionPhoto=len(CLIP)))
    append(path, CLIP if suffix == "jpg" else boxes.make(b"mpvd", CLIP))
    for format in (None, "jpeg"):
        output, notes = rewrite(path, format=format)
        assert (listed(output), notes) == ({"MotionPhoto": CLIP}, ())
    for options in ({"format": "png"}, {"strip_metadata": True}):
        output, notes = rewrite(path, **options)
        assert "video" in notes[0]
        assert not re.search(b"Motion|Container|moving", output.read_bytes())
    assert b'"two&#xA;lines"' in rewrite(path, format="png")[0].read_bytes()


def test_older_motion_photos(saved, rewrite):
    path = append(saved("a.jpg", xmp=packet(f'GCamera:MicroVideoOffset="{len(CLIP)}"')), CLIP)
    assert rewrite(path)[0].read_bytes().endswith(CLIP)
    assert b"MicroVideo" not in rewrite(path, format="webp")[0].read_bytes()
    assert rewrite(append(saved("b.jpg"), samsung(CLIP)))[0].read_bytes().endswith(samsung(CLIP))


def test_samsungs_pointer_to_the_video_follows_it(saved, rewrite):
    path = saved("a.heic")
    pointer = b"mpv2" + struct.pack(">II", path.stat().st_size + 8, len(CLIP))
    append(path, boxes.make(b"mpvd", CLIP) + boxes.make(b"sefd", samsung(pointer)))
    data = rewrite(path, quality=90)[0].read_bytes()
    at, length = struct.unpack_from(">II", data, data.index(b"mpv2") + 4)
    assert data[at : at + length] == CLIP


@pytest.mark.parametrize("turn", [1, 6])
def test_a_gain_map_outlives_a_change_of_detail_and_size(hdr, rewrite, scene, turn):
    output, notes = rewrite(hdr(turn, CLIP), lambda pixels: sharpened(pixels).repeat(2, 0).repeat(2, 1))
    parts = listed(output)
    assert (notes, parts["MotionPhoto"]) == ((), CLIP)
    with Image.open(output) as image, Image.open(io.BytesIO(parts["GainMap"])) as gain_map:
        entry = image._getmp()[0xB002][1]
        assert (
            output.read_bytes()[image.info["mpoffset"] + entry["DataOffset"] :][: entry["Size"]]
            == parts["GainMap"]
        )
        assert HDR.encode() in image.info["xmp"]
        assert HDR.encode() in gain_map.info["xmp"]
        assert np.abs(np.asarray(gain_map, int) - np.rot90(scene(1), -(turn == 6))).mean() < 2


def test_a_gain_map_that_no_longer_fits_is_neither_kept_nor_claimed(hdr, rewrite):
    for change, format in ((lambda pixels: pixels // 10 * 9, None), (sharpened, "webp")):
        output, notes = rewrite(hdr(), change, format=format)
        assert "gain map" in notes[0]
        assert not re.search(b"hdrgm|GainMap|MPF", output.read_bytes())
    assert listed(rewrite(hdr(video=CLIP))[0]) == {"MotionPhoto": CLIP}


def test_a_spatial_heic_gives_its_primary_picture(saved, rewrite, scene):
    eyes = [Image.new("RGB", (16, 16))] * 2
    path = saved("a.heic", save_all=True, append_images=eyes)
    data = path.read_bytes()
    top, meta = dict(boxes.split(data)), boxes.meta(data)
    meta[b"grpl"] = boxes.make(b"ster", struct.pack(">5I", 0, 99, 2, 2, 3))
    # The new description goes to the end, so that no offset changes.
    described = boxes.make(b"meta", top[b"meta"][:4] + b"".join(boxes.make(*box) for box in meta.items()))
    path.write_bytes(data.replace(b"meta", b"free", 1) + described)
    output, notes = rewrite(path)
    assert "spatial" in notes[0]
    assert np.abs(read_photo(output).pixels.astype(int) - ~scene()).mean() < 8


@pytest.mark.parametrize(
    "more", ["", 'GCamera:hdrp_makernote="' + "kept" * 20_000 + '"'], ids=["alone", "beside"]
)
def test_pictures_in_extended_xmp_are_left_out_and_the_rest_is_kept(saved, rewrite, more):
    names = f'xmlns:GImage="{GOOGLE}image/" xmlns:GDepth="{GOOGLE}depthmap/" xmlns:n="http://ns.adobe.com/xmp/note/"'
    original = base64.b64encode(saved("original.jpg").read_bytes() * 60).decode()
    extension = packet(f'{names} GImage:Data="{original}" GDepth:Data="iVBORw0KGgoAAAA" {more}')
    extension = extension.replace(b'dc:source="two&#xA;lines"', b"")
    checksum, prefix = hashlib.md5(extension).hexdigest().upper(), b"http://ns.adobe.com/xmp/extension/\0"
    path = saved(
        "a.jpg",
        xmp=packet(f'{names} GImage:Mime="image/jpeg" GDepth:Near="0.3" n:HasExtendedXMP="{checksum}"'),
    )
    pieces = (
        segments.make(
            0xE1,
            prefix + checksum.encode() + struct.pack(">II", len(extension), at) + extension[at:][:60_000],
        )
        for at in range(0, len(extension), 60_000)
    )
    path.write_bytes(b"\xff\xd8" + b"".join(pieces) + path.read_bytes()[2:])
    output, (note,) = rewrite(path)
    data = output.read_bytes()
    assert "depth map" in note and not re.search(rb"GImage|GDepth|/9j/", data)
    kept = b"".join(part.payload[75:] for part in segments.split(data) if part.is_a(0xE1, prefix))
    assert kept.count(b"kept") == more.count("kept")
    pointers = re.findall(rb'HasExtendedXMP="(\w+)', data)
    assert pointers == [hashlib.md5(kept).hexdigest().upper().encode()] * bool(more)


@pytest.mark.parametrize(("steps", "dropped"), [("gamma", True), ("lanczos-x2", False)])
def test_a_dry_run_tells_what_the_run_will_leave_out(hdr, scene, tmp_path, steps, dropped):
    command = ("restore", hdr(pixels=scene() // 4), "-o", tmp_path / "out", "--steps", steps, "--json")
    foreseen, done = (json.loads(sear(*command, *flag).stdout)["notes"] for flag in (["--dry-run"], []))
    assert foreseen == [f"once written, {note}" for note in done]
    assert ["gain map" in note for note in done] == [True] * dropped
