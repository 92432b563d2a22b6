"""What `restore` takes, and what a result can be saved as."""

import io
import os
import stat

import numpy as np
import pytest
from PIL import Image

import sear
from sear.files import colour, read_photo

NEGATIVE = sear.Tool(name="negative", task="dark", apply=lambda pixels, call: 1 - pixels)
DOUBLE = sear.Tool(
    name="double",
    task="low_resolution",
    scale=2,
    apply=lambda pixels, call: pixels.repeat_interleave(2, -1).repeat_interleave(2, -2),
)


@pytest.fixture(scope="module")
def restore():
    with sear.Restorer(
        sear.Settings(steps=("negative",), no_memory=True), tools=[NEGATIVE, DOUBLE]
    ) as restorer:
        yield restorer.restore


@pytest.fixture
def path(saved, scene):
    tags = Image.Exif()
    tags.update({274: 6, 315: "Timbuktu"})
    return saved("a.png", scene(4), exif=tags, icc_profile=colour.ADOBE_RGB, dpi=(300, 300))


class Stream:
    def __init__(self, data):
        self.read = io.BytesIO(data).read


def test_every_kind_of_source_gives_the_file_that_the_command_line_writes(restore, rewrite, path):
    data, upload = path.read_bytes(), io.BytesIO()
    upload.write(data)
    with path.open("rb") as file, Image.open(path) as image:
        for source in (
            path,
            str(path),
            data,
            bytearray(data),
            memoryview(data),
            upload,
            Stream(data),
            file,
            image,
        ):
            assert restore(source).encode() == rewrite(path)[0].read_bytes()
        assert not file.closed


@pytest.mark.parametrize("dtype", ["u1", ">u2", "f2", "f8"])
@pytest.mark.parametrize("channels", [1, 2, 4])
def test_an_array_comes_back_in_its_layout_with_its_alpha(restore, scene, dtype, channels):
    white = colour.white(np.dtype(dtype))
    array = (np.atleast_3d(scene(channels)) / 255 * white).astype(dtype)
    array[:4, :, -1] = 0
    before, result = array.copy(), restore(array)
    assert np.array_equal(array, before)
    assert (result.image.shape, result.image.dtype.str[1:]) == (array.shape, dtype[-2:])
    assert np.allclose(result.image[4:, :, 0], white - array[4:, :, 0], atol=white / 500)
    assert np.array_equal(result.image[..., -1], array[..., -1]) == (channels > 1)
    assert restore(array, steps=("double",)).image.shape == (48, 80, channels)
    assert np.array_equal(restore(array, dry_run=True).image, array)
    with Image.open(io.BytesIO(result.encode())) as image:
        assert (image.format, image.has_transparency_data) == ("PNG", channels > 1)


@pytest.mark.parametrize("mode", ["1", "L", "LA", "P", "RGBa", "RGBX", "CMYK", "YCbCr", "HSV"])
def test_the_modes_of_pillow(restore, scene, mode):
    image = Image.fromarray(scene(4)).convert("RGBA" if "a" in mode.lower() else "RGB").convert(mode)
    shown = np.asarray((image.convert("RGBA") if mode == "RGBa" else image).convert("RGB"))
    result = np.atleast_3d(restore(image).image)
    assert np.abs(result[..., 0].astype(int) - ~shown[..., 0]).max() <= 1
    assert (result.shape[2] % 2 == 0) == image.has_transparency_data


@pytest.mark.filterwarnings("ignore::PendingDeprecationWarning")
def test_wrong_input_raises_a_sear_error(restore, path, scene):
    grey, closed, cut = scene(1) / 255, io.BytesIO(), path.read_bytes()[:-60]
    closed.close()
    arrays = [
        np.matrix(grey),
        np.ma.masked_invalid(grey * np.nan),
        grey * 2,
        grey > 0,
        grey + 0j,
        grey[0],
        grey[:0],
    ]
    arrays += [np.array(0.5), scene().T, grey.astype(object), np.broadcast_to(0.5, (10**5, 10**5))]
    files = [b"", b"text", cut, closed, io.StringIO("text"), "no\0name", Image.open(io.BytesIO(cut))]
    for source in (*arrays, *files, Image.new("RGB", (0, 0)), None, 3, [path], grey.tolist()):
        with pytest.raises(sear.PhotoError):
            restore(source)


def test_saving(restore, path, tmp_path):
    path.chmod(0o600)
    os.utime(path, (10**9, 10**9))
    path.with_suffix(".xmp").write_text("<rating/>")
    result, output = restore(path), tmp_path / "new" / "b.TIF"
    assert result.save(output) == ()
    photo, status = read_photo(output), output.stat()
    assert (photo.format, photo.metadata.icc, status.st_mtime) == ("tiff", colour.ADOBE_RGB, 10**9)
    assert np.array_equal(photo.alpha, read_photo(path).alpha)
    assert stat.S_IMODE(status.st_mode) == stat.S_IMODE(path.stat().st_mode)
    assert output.with_suffix(".xmp").read_text() == "<rating/>"
    assert "transparency" in result.save(io.BytesIO(), format="jpg")[0]
    assert len(result.encode("jpeg", quality=10)) < len(result.encode("jpeg"))
    data = restore(path, format="webp", strip_metadata=True).encode()
    assert (data[8:12], b"Timbuktu" in data) == (b"WEBP", False)


def test_saving_wrongly_raises_a_sear_error_and_writes_nothing(restore, path, tmp_path):
    result, before = restore(path), path.read_bytes()
    for target in (path, tmp_path / "b.pdf", path / "b.png", tmp_path, None, io.StringIO()):
        with pytest.raises(sear.SearError):
            result.save(target)
    with pytest.raises(sear.UsageError, match="quality"):
        result.encode(quality=0)
    assert (list(tmp_path.iterdir()), path.read_bytes()) == ([path], before)


def test_a_dry_run_has_no_picture_to_save_until_it_is_carried_out(path, tmp_path):
    with sear.Restorer(sear.Settings(steps=("Lanczos-X2",), dry_run=True)) as restorer:
        result = restorer.restore(path)
        for write in (result.encode, lambda: result.save(tmp_path / "b.png")):
            with pytest.raises(sear.UsageError, match="dry run"):
                write()
        assert (list(tmp_path.iterdir()), result.trajectory) == ([path], ("lanczos-x2",))
        restorer.carry_out(path, result.ranking).save(tmp_path / "b.png")
    assert len(read_photo(tmp_path / "b.png").pixels) == 2 * len(read_photo(path).pixels)
