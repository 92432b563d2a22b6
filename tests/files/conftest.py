import imagecodecs
import numpy as np
import pytest
import tifffile
from PIL import Image
from PIL.ExifTags import Base

from sear.files import colour, read_photo
from tests.files.writing import write_photo


@pytest.fixture(autouse=True)
def private_home(tmp_path, monkeypatch):
    monkeypatch.setenv("SEAR_HOME", str(tmp_path / "home"))


@pytest.fixture(scope="session")
def scene():
    """A smooth picture with no symmetry. One channel gives H x W."""

    def make(channels=3, dtype=np.uint8, height=24, width=40):
        y, x = np.mgrid[:height, :width] / 40
        planes = [0.5 + 0.45 * np.sin((2 + c) * x + (3 - c) * y + c) for c in range(channels)]
        samples = (np.dstack(planes) * np.iinfo(dtype).max).astype(dtype)
        return samples[..., 0] if channels == 1 else samples

    return make


@pytest.fixture
def saved(tmp_path, scene):
    """A file written by Pillow or imagecodecs, in the format that its name says."""

    def save(name, pixels=None, mode=None, **options):
        if name.endswith(".heic"):
            pytest.importorskip("pillow_heif").register_heif_opener()
        image = Image.fromarray(scene() if pixels is None else pixels)
        if name.endswith(".jxl"):
            (tmp_path / name).write_bytes(
                imagecodecs.jpegxl_encode(np.asarray(image), options.get("quality"))
            )
            return tmp_path / name
        (image.convert(mode) if mode else image).save(tmp_path / name, **options)
        return tmp_path / name

    return save


@pytest.fixture
def rewrite(tmp_path):
    """Read a file and write its negative, or `change` of it. Gives the new path and the notes."""

    def run(path, change=np.invert, **options):
        photo, output = read_photo(path), tmp_path / "out" / path.name
        return output, write_photo(output, photo, change(photo.pixels), **options)

    return run


@pytest.fixture
def dng(tmp_path, scene):
    """A preview, and below it a Bayer mosaic from a camera that sees linear sRGB."""

    def make(name, turn=1, stops=0, spared=None, more=()):
        light = colour.linear_from_srgb(scene(3, np.uint16, 64, 96) / 65535)
        y, x = np.mgrid[:64, :96]
        mosaic = (light[y, x, y % 2 + x % 2] * 65535 / 2 ** (stops if spared is None else spared)).astype(
            np.uint16
        )
        matrix = [3241, -1537, -499, -969, 1876, 42, 56, -204, 1057]
        first = [
            (50706, 1, 4, b"\1\4\0\0"),
            (50721, 10, 9, [part for value in matrix for part in (value, 1000)]),
            (50728, 5, 3, [1] * 6),
            (50730, 10, 1, (stops * 100, 100)),
            *more,
            (Base.Make, 2, 0, "Pinhole"),
            (Base.Model, 2, 0, "Mark II"),
            (Base.Orientation, 3, 1, turn),
        ]
        with tifffile.TiffWriter(tmp_path / name) as tiff:
            tiff.write(scene(3, np.uint8, 8, 12), subfiletype=1, subifds=1, extratags=first, metadata=None)
            pattern = [(33421, 3, 2, (2, 2)), (33422, 1, 4, b"\0\1\1\2")]
            tiff.write(mosaic, photometric="cfa", extratags=pattern, metadata=None)
        return tmp_path / name

    return make
