import numpy as np
from PIL import Image

from sear.files.previews import SIDE, read_header, read_preview


def test_a_raw_tells_its_camera_and_gives_a_preview(dng):
    header = read_header(path := dng("a.dng"))
    assert (header.format, header.size, header.camera[0]) == ("raw", (96, 64), b"Pinhole\0")
    preview = read_preview(path, "raw", 250)
    assert preview.shape[1] / preview.shape[0] == 1.5 and preview.std() > 1


def test_a_preview_is_small_and_heeds_the_limit_on_pixels(tmp_path):
    Image.new("RGB", (2000, 1000), (90, 90, 90)).save(path := tmp_path / "a.jpg")
    assert np.array_equal(read_preview(path, "jpeg", 250), np.full((SIDE // 2, SIDE), 90))
    assert read_preview(path, "jpeg", 1) is None
