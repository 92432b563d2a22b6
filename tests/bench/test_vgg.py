import sys
from unittest import mock

import cv2
import huggingface_hub
import pytest
import torch
from safetensors.torch import save_file
from torchvision.models.vgg import cfgs, make_layers

from sear.bench import vgg
from sear.errors import PhotoError

COMMAND = ("set/LQ", "--truth", "set/HQ", "--no-restore", "--mixes", "rain+haze", "--metrics")


@pytest.fixture
def hub(monkeypatch):
    """Stands for the hub's download, with nothing cached."""
    download = mock.Mock()
    monkeypatch.setattr(huggingface_hub, "try_to_load_from_cache", lambda *_: None)
    monkeypatch.setattr(huggingface_hub, "hf_hub_download", download)
    vgg.load.cache_clear()
    yield download
    vgg.load.cache_clear()


def test_both_rank_methods_without_pyiqa(hub, mio, bench, tmp_path, monkeypatch):
    """The heads are the authors' and the backbone is random: this checks the way in, not the figures."""
    torch.manual_seed(0)
    hub.return_value = str(tmp_path / "vgg")
    save_file(make_layers(cfgs["D"]).state_dict(prefix="features."), hub.return_value)
    monkeypatch.setitem(sys.modules, "pyiqa", None)
    run = bench(*COMMAND, "lpips-vgg,dists", "--results", "out/near", "--json")
    for key in ("lpips_vgg", "dists"):
        assert all(0 < row["methods"]["near"][key] < row[f"input_{key}"] for row in run.rows)
    assert run.rows and "VGG-16" in " ".join(run.last["notes"])


def test_a_refused_or_damaged_backbone_is_named_before_any_work(hub, mio, bench, tmp_path):
    hub.side_effect = OSError("403")
    assert f"hf download {vgg.BACKBONE}" in bench(*COMMAND, "dists", "-o", "run", status=2).stderr
    (tmp_path / "cut").write_bytes(b"short")
    hub.side_effect, hub.return_value = None, str(tmp_path / "cut")
    assert "--force-download" in bench(*COMMAND, "lpips-vgg", "-o", "run", status=2).stderr
    assert not (tmp_path / "run").exists()


def test_pictures_that_are_too_small_or_too_large_are_refused(photo, monkeypatch):
    with pytest.raises(PhotoError, match="16 pixels"):
        vgg.distance("lpips-vgg", photo[:15], photo[:15])
    monkeypatch.setattr("psutil.virtual_memory", lambda: mock.Mock(available=1e6))
    with pytest.raises(PhotoError, match="more than is free"):
        vgg.distance("dists", photo, photo)


@pytest.mark.parametrize("name", ["lpips-vgg", "dists"])
def test_with_the_real_backbone_blur_counts_for_more_than_brightness(photo, name):
    if not isinstance(huggingface_hub.try_to_load_from_cache(vgg.BACKBONE, "model.safetensors"), str):
        pytest.skip("VGG-16 has not been downloaded")
    truth = photo[60:124, 90:154] // 2 + 40
    images = (truth, truth + 12, *(cv2.GaussianBlur(truth, (0, 0), sigma) for sigma in (1.5, 3)))
    same, brighter, soft, softer = (vgg.distance(name, image, truth) for image in images)
    assert abs(same) < 1e-5 < brighter < soft < softer < 1
