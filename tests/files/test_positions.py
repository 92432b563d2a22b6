"""Regions and panorama sizes follow the pixels."""

import re

import numpy as np
import pytest
from PIL import Image
from PIL.ExifTags import IFD, Base

import sear
from sear.files import read_photo

NAMESPACES = {
    "rdf": "http://www.w3.org/1999/02/22-rdf-syntax-ns#",
    "mwg-rs": "http://www.metadataworkinggroup.com/schemas/regions/",
    "stArea": "http://ns.adobe.com/xmp/sType/Area#",
    "stDim": "http://ns.adobe.com/xap/1.0/sType/Dimensions#",
    "MPReg": "http://ns.microsoft.com/photo/1.2/t/Region#",
    "Iptc4xmpExt": "http://iptc.org/std/Iptc4xmpExt/2008-02-29/",
    "crs": "http://ns.adobe.com/camera-raw-settings/1.0/",
    "tiff": "http://ns.adobe.com/tiff/1.0/",
    "darktable": "http://darktable.sf.net/",
    "xmp": "http://ns.adobe.com/xap/1.0/",
    "GPano": "http://ns.google.com/photos/1.0/panorama/",
}
# Columns 4 to 12 and rows 6 to 18 of 40 x 24, in three vocabularies.
FACE = """<mwg-rs:Regions><mwg-rs:AppliedToDimensions stDim:w="40" stDim:h="24"/>
<mwg-rs:Area stArea:w="0.2" stArea:h="0.5"><stArea:x>0.2</stArea:x><stArea:y>0.5</stArea:y></mwg-rs:Area>
</mwg-rs:Regions><MPReg:Rectangle>0.1, 0.25, 0.2, 0.5</MPReg:Rectangle>
<Iptc4xmpExt:RegionBoundary Iptc4xmpExt:rbUnit="pixel" Iptc4xmpExt:rbX="4" Iptc4xmpExt:rbY="6"
Iptc4xmpExt:rbW="8" Iptc4xmpExt:rbH="12"/>"""


def packet(body):
    names = " ".join(f'xmlns:{prefix}="{name}"' for prefix, name in NAMESPACES.items())
    return f"<rdf:RDF {names}><rdf:Description>{body}</rdf:Description></rdf:RDF>".encode()


def panorama(shown, full):
    sizes = {"CroppedAreaImageWidthPixels": shown, "FullPanoWidthPixels": full, "CroppedAreaTopPixels": 5}
    return packet("".join(f"<GPano:{name}>{value}</GPano:{name}>" for name, value in sizes.items()))


def values(xmp, *names):
    return [float(re.search(rf'{name}(?:="|>)([\d.]+)', xmp.decode())[1]) for name in names]


def doubled(pixels):
    return pixels.repeat(2, 0).repeat(2, 1)


def turned(turn):
    tags = Image.Exif()
    tags[Base.Orientation] = turn
    tags[IFD.Exif] = {0x9214: (8, 12, 8, 12)}
    return tags.tobytes()


@pytest.mark.parametrize(("suffix", "turn"), [("heic", 6), *(("jpg", turn) for turn in range(1, 9))])
def test_regions_stay_on_the_face(saved, rewrite, suffix, turn):
    pixels = np.zeros((24, 40, 3), np.uint8)
    pixels[6:18, 4:12] = 255
    photo = read_photo(rewrite(saved(f"a.{suffix}", pixels, exif=turned(turn), xmp=packet(FACE)), doubled)[0])
    rows, columns = np.nonzero(photo.pixels[..., 1] > 127)
    corner, size = np.array([columns.min(), rows.min()]), np.array([np.ptp(columns), np.ptp(rows)]) + 1
    xmp, sides = photo.metadata.xmp, np.array(photo.pixels.shape[1::-1])
    assert values(xmp, "stDim:w", "stDim:h") == list(sides)
    assert np.allclose(values(xmp, "stArea:x", "stArea:y") * sides, corner + size / 2, atol=0.01)
    assert np.allclose(values(xmp, "stArea:w", "stArea:h") * sides, size, atol=0.01)
    assert np.allclose(values(xmp, "rbX", "rbY", "rbW", "rbH"), [*corner, *size])
    rectangle = np.float64(re.search(rb"Rectangle>([^<]+)", xmp)[1].split(b","))
    assert np.allclose(rectangle * [*sides, *sides], [*corner, *size], atol=0.01)
    tags = Image.Exif()
    tags.load(photo.metadata.exif)
    assert tags.get_ifd(IFD.Exif)[0x9214] == (*(corner + size / 2), *size)


def test_panorama_sizes_are_enlarged_with_it(saved, rewrite):
    xmp = read_photo(rewrite(saved("a.jpg", xmp=panorama(40, 100)), doubled)[0]).metadata.xmp
    assert values(xmp, "CroppedAreaImageWidthPixels", "FullPanoWidthPixels", "CroppedAreaTopPixels") == [
        80,
        200,
        10,
    ]


@pytest.mark.parametrize("scale", [1, 2])
def test_the_ends_of_a_full_panorama_still_meet(saved, scale):
    def tilt(pixels, call):
        ramp = pixels.new_ones(pixels.shape[-1]).cumsum(0) / pixels.shape[-1]
        return (pixels + 0.1 * ramp).repeat_interleave(scale, -1).repeat_interleave(scale, -2)

    tool = sear.Tool(name="tilt", task="dark" if scale == 1 else "low_resolution", apply=tilt, scale=scale)
    row = 120 + 60 * np.cos(np.linspace(0, 2 * np.pi, 256, endpoint=False))
    pixels = np.tile(row.astype(np.uint8), (32, 1))
    with sear.Restorer(sear.Settings(steps=("tilt",), no_memory=True), tools=[tool]) as restorer:
        full, part = (
            restorer.restore(saved("a.webp", pixels, lossless=True, xmp=panorama(256, n))) for n in (256, 400)
        )
    assert full.image.shape == part.image.shape == (32 * scale, 256 * scale)
    assert np.abs(full.image - np.roll(full.image, 1, axis=1).astype(int)).max() < 5
    assert np.abs(part.image - np.roll(part.image, 1, axis=1).astype(int)).max() > 20
    assert np.abs(full.image[::scale, ::scale].astype(int) - pixels).max() < 27


def crop_of(xmp, size):
    """The four corners of Lightroom's crop, in pixels."""
    said = {name: float(value) for name, value in re.findall(r"crs:Crop(\w+)>([-\d.]+)", xmp.decode())}
    first, second = (
        complex(said[x] * size[0], said[y] * size[1]) for x, y in (("Left", "Top"), ("Right", "Bottom"))
    )
    tilt = np.exp(1j * np.radians(said["Angle"]))
    sides = (second - first) / tilt
    assert sides.real > 0 and sides.imag > 0
    return np.array([first, first + sides.real * tilt, second, second - sides.real * tilt])


@pytest.mark.parametrize("angle", [0, 12])
@pytest.mark.parametrize("turn", range(2, 9))
def test_lightrooms_crop_stays_on_the_same_part(saved, rewrite, turn, angle):
    crop = {"Left": 0.2, "Top": 0.15, "Right": 0.6, "Bottom": 0.8, "Angle": angle}
    xmp = packet("".join(f"<crs:Crop{name}>{value}</crs:Crop{name}>" for name, value in crop.items()))
    pixels = np.zeros((240, 400), np.uint8)
    for corner in crop_of(xmp, (400, 240)):
        pixels[int(corner.imag) - 2 :, int(corner.real) - 2 :][:5, :5] = 255
    photo = read_photo(rewrite(saved("a.jpg", pixels, exif=turned(turn), xmp=xmp), doubled)[0])
    corners = crop_of(photo.metadata.xmp, photo.pixels.shape[1::-1])
    assert all(photo.pixels[int(corner.imag), int(corner.real)] > 127 for corner in corners)
