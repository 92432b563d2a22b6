import shutil
import socket
import sys
from types import SimpleNamespace
from unittest import mock

import cv2
import numpy as np
import pyiqa
import pytest
import scipy.io
import timm
import torch
import torchvision
from skimage.color import rgb2ycbcr
from skimage.metrics import peak_signal_noise_ratio, structural_similarity

from benchmarks import big_models
from sear.bench import learned, look
from sear.bench.catalogue import METRICS
from sear.bench.metrics import Convention
from sear.imaging.pixels import to_tensor
from sear.models import installed
from sear.models.catalogue import catalogue
from tests.execution.stand_in import Mps

CPU = torch.device("cpu")


def figures(convention, image, truth):
    names = ("psnr-y", "psnr-rgb", "ssim-y", "ssim-rgb")
    return [METRICS[name].rate(convention, CPU, image, truth) for name in names]


def agree(ours, theirs):
    return ours[:2] == pytest.approx(theirs[:2], abs=0.01) and ours[2:] == pytest.approx(
        theirs[2:], abs=0.001
    )


@pytest.fixture(params=["noise", "motion+dark", "rain+haze", "defocus+jpeg"])
def pair(request, photo, damaged):
    return damaged(request.param)[60:160, 90:220], photo[60:160, 90:220]


@pytest.mark.parametrize("border", [0, 4])
def test_psnr_and_ssim_agree_with_scikit_image(pair, border):
    rgb = [image[border : 100 - border, border : 130 - border] for image in pair]
    y = [rgb2ycbcr(image)[..., :1] for image in rgb]
    wang = {"data_range": 255, "gaussian_weights": True, "use_sample_covariance": False, "channel_axis": 2}
    theirs = [peak_signal_noise_ratio(*planes, data_range=255) for planes in (y, rgb)]
    theirs += [structural_similarity(*planes, **wang) for planes in (y, rgb)]
    assert agree(figures(Convention(border=border), *pair), theirs)


@pytest.mark.parametrize(
    ("library", "options"), [("pyiqa", {}), ("pyiqa-ycbcr", {"color_space": "ycbcr", "crop_border": 4})]
)
def test_psnr_and_ssim_agree_with_pyiqa(pair, library, options):
    metrics = [
        pyiqa.create_metric(name, device=CPU, **options) for name in ("psnry", "psnr", "ssim", "ssimc")
    ]
    theirs = [float(metric(*map(to_tensor, pair))) for metric in metrics]
    assert agree(figures(Convention(library=library, border=options.get("crop_border", 0)), *pair), theirs)


@pytest.mark.parametrize("paper", ["AgenticIR", "4KAgent", "CDD-11"])
def test_a_papers_convention_reports_what_its_own_code_would(pair, paper, save, bench, tmp_path):
    for folder, pixels in zip(("LQ", "HQ"), pair, strict=True):
        save(tmp_path / folder / "a.png", pixels)
    if paper == "CDD-11":
        theirs = [peak_signal_noise_ratio(*pair), structural_similarity(*pair, channel_axis=2)]
    else:
        options = {"test_y_channel": True, "color_space": "ycbcr"} if paper == "4KAgent" else {}
        metrics = [pyiqa.create_metric(name, device=CPU, **options) for name in ("psnr", "ssim")]
        theirs = [float(metric(*map(to_tensor, pair))) for metric in metrics]
    command = (tmp_path / "LQ", "--truth", tmp_path / "HQ", "--no-restore", "--table", "markdown")
    table = bench(*command, "--convention", paper).stdout
    psnr, ssim = map(float, table.splitlines()[2].strip("| ").split(" | ")[3:])
    assert (psnr, ssim) == (pytest.approx(theirs[0], abs=0.01), pytest.approx(theirs[1], abs=0.0002))
    assert f"as in {paper}" in table


def test_the_look_distance_grows_with_blur_and_minds_brightness_less_than_psnr_does(photo):
    truth = photo[60:156, 90:186] // 2 + 40
    soft, softer = (cv2.GaussianBlur(truth, (0, 0), sigma) for sigma in (1.5, 3))
    distances = [look.look_distance(image, truth) for image in (truth, truth + 12, soft, softer)]
    assert 0 == distances[0] < distances[1] < distances[2] < distances[3] < 2
    assert Convention().psnr_y(truth + 12, truth) < Convention().psnr_y(soft, truth)


@pytest.fixture
def hub(tmp_path, monkeypatch):
    """An empty folder for pyiqa's weights. No download can start."""
    refuse = mock.Mock(side_effect=OSError("no network"))
    monkeypatch.setattr(socket, "getaddrinfo", refuse)
    monkeypatch.setattr(socket.socket, "connect", refuse)
    monkeypatch.setenv("TORCH_HOME", str(tmp_path))
    monkeypatch.setattr("pyiqa.utils.download_util.DEFAULT_CACHE_DIR", str(tmp_path / "hub" / "pyiqa"))
    (tmp_path / "hub" / "pyiqa").mkdir(parents=True)
    learned.load.cache_clear()
    yield tmp_path / "hub"
    learned.load.cache_clear()


@pytest.mark.parametrize("name", ["niqe", "clipiqa"])
def test_missing_weights_are_named_with_their_place_before_any_work(hub, mio, bench, name):
    run = bench("set/LQ", "--truth", "set/HQ", "--metrics", name, "--no-restore", "-o", "run", status=2)
    assert "no network" in run.stderr
    assert f"as {hub / learned.CHECKPOINTS[name][0]}" in run.stderr
    assert not (hub.parent / "run").exists()


def test_missing_packages_and_backbones_say_how_to_get_them(hub, mio, bench, monkeypatch):
    command = ("set/LQ", "--truth", "set/HQ", "--no-restore", "--metrics")
    monkeypatch.setitem(sys.modules, "pyiqa", None)
    assert "pip install --no-deps pyiqa" in bench(*command, "paper", status=2).stderr
    look.network.cache_clear()
    monkeypatch.setattr(timm, "create_model", mock.Mock(side_effect=FileNotFoundError))
    assert "hf download timm/resnet18.a1_in1k" in bench(*command, "look", status=2).stderr
    assert "did you mean lpips" in bench(*command, "lpip", status=2).stderr


def test_the_checkpoints_named_are_those_that_pyiqa_loads():
    from pyiqa.archs import lpips_arch, maniqa_arch, musiq_arch, niqe_arch

    learned.import_clip()
    from pyiqa.archs import clip_model

    theirs = {
        "lpips": [
            lpips_arch.default_model_urls["0.1_alex"],
            torchvision.models.AlexNet_Weights.IMAGENET1K_V1.url,
        ],
        "maniqa": [maniqa_arch.default_model_urls["koniq"]],
        "clipiqa": [clip_model._MODELS["RN50"]],
        "musiq": [musiq_arch.default_model_urls["koniq10k"]],
        "niqe": [niqe_arch.default_model_urls["url"]],
    }
    assert {
        name: list(map(learned.origin_of, files)) for name, files in learned.CHECKPOINTS.items()
    } == theirs


def test_niqe_rates_a_real_set_and_says_what_it_could_not_rate(hub, bench, save, photo, damaged):
    if not big_models.stand_ins.find_spec("basicsr"):
        pytest.skip("NIQE's statistics come with BasicSR")
    big_models.install_stand_in(catalogue()["pyiqa-niqe"], small=True)
    shutil.copy(installed.weights("pyiqa-niqe"), hub / learned.CHECKPOINTS["niqe"][0])
    for name, pixels in {"a": photo, "b": damaged("noise"), "tiny": photo[:20, :20]}.items():
        save(hub / "photos" / f"{name}.png", pixels)
    run = bench(hub / "photos", "--metrics", "niqe", "--no-restore", "--json")
    clean, noisy, tiny = (row["methods"]["Input"] for row in run.rows)
    assert 1 < clean["niqe"] < noisy["niqe"] - 3
    assert "niqe" in tiny["unmeasured"]
    notes = " ".join(run.last["notes"])
    assert "niqe_modelparameters.mat" in notes and "niqe for Input on 1" in notes


def test_lpips_loads_its_head_from_pyiqas_folder_and_runs_no_code_in_it(hub, mio, bench, monkeypatch):
    """The backbone and the head are random: this checks the way in, not the figures."""
    with torch.device("meta"):
        layers = torchvision.models.alexnet().features
    for layer in layers.to_empty(device=CPU):
        getattr(layer, "reset_parameters", lambda: None)()
    monkeypatch.setattr(torchvision.models, "alexnet", lambda weights: SimpleNamespace(features=layers))
    head, command = hub / learned.CHECKPOINTS["lpips"][0], ("set/LQ", "--truth", "set/HQ", "--no-restore")
    torch.save({"code": SimpleNamespace()}, head)
    assert "Weights only" in bench(*command, "--metrics", "lpips", status=2).stderr
    widths = (64, 192, 384, 256, 256)
    torch.save({f"lin{i}.model.1.weight": torch.ones(1, n, 1, 1) for i, n in enumerate(widths)}, head)
    run = bench(*command, "--results", "out/near", "--metrics", "lpips", "--mixes", "rain+haze", "--json")
    assert all(0 < row["methods"]["near"]["lpips"] < row["input_lpips"] for row in run.rows)
    assert np.sign(run.last["summary"]["overall"]["all"]["methods"]["near"]["lpips_diff"]) == -1


def test_niqe_asks_for_no_float64_on_mps(hub, photo):
    statistics = {"mu_prisparam": np.zeros((1, 36)), "cov_prisparam": np.eye(36)}
    scipy.io.savemat(hub / learned.CHECKPOINTS["niqe"][0], statistics)
    with Mps():
        assert learned.rate("niqe", torch.device("mps"), photo[:200, :200]) > 0
