import imagecodecs
import numpy as np
import pytest
from PIL import Image

from sear.files import read_photo, write_photo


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
