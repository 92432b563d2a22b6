import copy
import math
import socket
from dataclasses import replace
from unittest import mock

import numpy as np
import open_clip
import pytest
import timm
import torch
from pyiqa.default_model_configs import DEFAULT_CONFIGS

import sear
from benchmarks import big_models
from sear import Proxy, Scorer, UsageError
from sear.imaging.pixels import to_tensor
from sear.models import installed as models
from sear.models.catalogue import catalogue
from sear.plugins.registry import Registry
from sear.reward.hybrid import Reward
from sear.settings.values import PRESETS
from sear_tools.judging.perceptual import SCORERS, hps, views

_TEXT = {"width": 64, "heads": 1, "layers": 1}
_CLIPS = {
    "RN50": {"embed_dim": 16, "vision_cfg": {"layers": [1] * 4, "width": 4}, "text_cfg": _TEXT},
    "ViT-H-14": {
        "embed_dim": 16,
        "vision_cfg": {"layers": 1, "width": 80, "head_width": 80, "patch_size": 14},
        "text_cfg": _TEXT,
    },
}


@pytest.fixture
def installed(monkeypatch):
    """Installs a scorer's real architecture at a small size. No connection can be opened."""
    monkeypatch.setattr(socket.socket, "connect", mock.Mock(side_effect=AssertionError))
    monkeypatch.setattr(open_clip, "get_model_config", lambda name: copy.deepcopy(_CLIPS[name]))
    create, small = timm.create_model, {"embed_dim": 8, "num_heads": 1, "depth": 10}
    monkeypatch.setattr(timm, "create_model", lambda name, pretrained: create(name, pretrained, **small))
    for name, options in {
        "maniqa": {"embed_dim": 8, "dim_mlp": 8, "num_tab": 0},
        "musiq": {"hidden_size": 12, "mlp_dim": 8, "num_layers": 1, "longer_side_lengths": [32]},
    }.items():
        monkeypatch.setitem(
            DEFAULT_CONFIGS[name], "metric_opts", DEFAULT_CONFIGS[name]["metric_opts"] | options
        )

    def install(name):
        if name == "pyiqa-niqe" and not big_models.stand_ins.find_spec("basicsr"):
            pytest.skip("NIQE's statistics come with BasicSR")
        big_models.install_stand_in(catalogue()[name], small=True)
        return Registry(Scorer)[name]

    return install


@pytest.mark.parametrize("name", PRESETS["paper"])
def test_each_scorer_leads_a_search_and_is_safe_on_flat_and_tiny_pictures(installed, name, photo):
    scorer, result = installed(name), big_models.scored_by(name)
    assert (result.route, result.scorers) == ("search", (name,))

    picture = Proxy.of(to_tensor(photo[:33, :47]))
    flat = picture.like(torch.zeros(1, 3, 33, 47))
    assert math.isfinite(scorer.score(picture, flat))
    assert scorer.score(flat, picture) == scorer.score(flat, flat)
    tiny = Proxy.of(torch.rand(1, 3, 1, 3))
    assert scorer.score(tiny, tiny) == 0


def test_a_scorer_is_installed_only_while_its_weights_and_its_package_are_there(installed, monkeypatch):
    def ready():
        return [scorer.name for scorer in Registry(Scorer) if scorer.installed and scorer.installed()]

    assert ready() == []
    installed("musiq")
    assert ready() == ["musiq"]
    with monkeypatch.context() as patch:
        patch.setattr("sear.models.catalogue.find_spec", lambda name: None)
        assert ready() == []
    models.weights("musiq").write_bytes(b"cut short")
    assert ready() == []


def test_niqe_prefers_a_clean_photo(installed, photo, damaged):
    scorer, clean = installed("pyiqa-niqe"), Proxy.of(to_tensor(photo))
    reward = Reward([(scorer, 1)], clean)
    assert all(reward(clean.like(to_tensor(damaged(mix)))) < -0.2 for mix in ("noise", "defocus"))


def test_hps_is_open_clips_cosine_on_a_padded_picture(installed):
    installed("hpsv2")
    reference = open_clip.CLIP(**_CLIPS["ViT-H-14"]).eval()
    reference.load_state_dict(torch.load(models.weights("hpsv2"))["state_dict"])
    pictures = torch.rand(2, 3, 101, 224)
    square = torch.zeros(2, 3, 224, 224)
    square[..., 61:162, :] = pictures
    mean, deviation = (
        torch.tensor(v)[:, None, None] for v in (open_clip.OPENAI_DATASET_MEAN, open_clip.OPENAI_DATASET_STD)
    )
    with torch.no_grad():
        seen = reference.encode_image((square - mean) / deviation, normalize=True)
        said = reference.encode_text(open_clip.get_tokenizer("ViT-H-14")([hps.PROMPT]), normalize=True)[0]
        assert torch.allclose(hps.load(models.weights("hpsv2"))(pictures), seen @ said, atol=1e-4)


def test_crops_go_as_one_batch_and_tone_and_detail_count_once(installed, photo):
    installed("musiq")
    batches, source = [], Proxy.of(to_tensor(photo) / 2)
    scorer = views.scorer("musiq", lambda _: lambda x: batches.append(len(x)) or x, unit=1, sees_tone=True)
    reward, lifted = Reward([(scorer, 1)], source), source.crops + 0.1
    assert reward(replace(source, crops=lifted)) == pytest.approx(0.1, abs=1e-4)
    toned = replace(source, crops=lifted, plain=lifted, overview=source.overview + 0.1)
    assert reward(toned) == pytest.approx(0.1, abs=1e-4)
    assert batches == [len(source.crops), 1, len(source.crops), 1]


def test_the_preset_is_twice_4kagents_mix():
    weights = {s.name: PRESETS["paper"][s.name] / s.unit * (1 if s.higher_is_better else -1) for s in SCORERS}
    mix = {"hpsv2": 1, "clipiqa": 1 / 4, "maniqa": 1 / 4, "musiq": 1 / 400, "pyiqa-niqe": -1 / 40}
    assert weights == pytest.approx({name: 2 * weight for name, weight in mix.items()})


def test_the_critic_overrules_a_scorer_that_gives_harm_its_top_mark(photo):
    source = Proxy.of(to_tensor(photo))
    fooled = replace(Registry(Scorer)["clipiqa"], score=lambda s, c: float(c is not s))
    reward = Reward([(Registry(Scorer)["critic"], 1), (fooled, 1)], source)
    washed = source.like(to_tensor(photo) ** 0.6)
    grainy = replace(source, crops=(source.crops + 0.05 * torch.randn_like(source.crops)).clamp(0, 1))
    with torch.no_grad():
        assert max(reward(washed), reward(grainy)) < 0


def test_a_scorer_that_cannot_load_says_how_to_get_it(installed, monkeypatch):
    image = np.zeros((8, 8), np.uint8)
    with pytest.raises(UsageError, match="`sear models pull hpsv2`"):
        sear.restore(image, scorers="paper")
    installed("musiq")
    models.weights("musiq").write_bytes(bytes(models.record("musiq").size))
    with pytest.raises(UsageError, match=r"damaged.*sear models pull musiq"):
        sear.restore(image, scorers="musiq")
    monkeypatch.setattr("sear.models.catalogue.find_spec", lambda name: None)
    with pytest.raises(UsageError, match=r"pip install --no-deps pyiqa.* && sear models pull maniqa"):
        sear.restore(image, scorers="maniqa")
