from collections import Counter
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from skimage import data

from sear import Degradation
from sear.bench import cases, damage, metrics


@pytest.mark.parametrize("mix", damage.MIXES)
def test_each_mix_is_seeded_and_does_damage(photo, damaged, mix):
    image = damaged(mix)
    assert np.array_equal(image, damaged(mix))
    assert image.shape == ((80, 80, 3) if "lowres" in mix else photo.shape)
    assert metrics.psnr(np.asarray(Image.fromarray(image).resize((320, 320))), photo) < 28


def test_reduction_is_pillows_bicubic(photo, damaged):
    theirs = np.asarray(Image.fromarray(photo).resize((80, 80), Image.Resampling.BICUBIC))
    assert metrics.psnr(damaged("lowres")[2:-2, 2:-2], theirs[2:-2, 2:-2]) == metrics.PSNR_CAP


def test_a_sample_covers_every_mix_and_spreads_over_the_photos():
    chosen = cases.synthetic([Path(f"{i}.png") for i in range(24)], per_mix=6)
    assert set(Counter(case.mix for case in chosen).values()) == {6}
    assert len({case.path for case in chosen}) == 24


def test_a_seed_gives_the_inputs_that_it_gave_in_the_first_release(tmp_path, save):
    """The figures are 0.1.0's: each input's mean, plus the root mean square of its rows' differences."""
    save(tmp_path / "a.png", data.astronaut()[100:166, 200:271])
    inputs = [case.load()[0].astype(float) for case in cases.synthetic([tmp_path / "a.png"], seed=3)]
    first = [202.06, 187.99, 166.12, 173.02, 189.56, 202.86, 132.24, 217.75]
    first += [175.37, 227.63, 180.1, 106.49, 189.59, 197.17, 142.97, 231.84]
    figures = [image.mean() + np.square(np.diff(image, axis=0)).mean() ** 0.5 for image in inputs]
    assert figures == pytest.approx(first, abs=0.05)


def test_a_mix_may_name_any_degradation_that_can_be_simulated(mio, bench, monkeypatch):
    kinds = [
        Degradation(name="negative", detect=None, simulate=lambda image, rng: 1 - image),
        Degradation(name="mould", detect=None),
    ]
    known = {**damage.degradations(), **{kind.name: kind for kind in kinds}}
    monkeypatch.setattr(damage, "degradations", lambda: known)
    run = bench(
        "set/HQ", "--mixes", "negative,motion_blur+dark negative+jpeg", "--no-restore", "-o", "made", "--json"
    )
    assert list(run.last["summary"]["mixes"]) == ["motion+dark", "negative", "negative+jpeg"]
    assert list(run.last["summary"]["groups"]) == ["A", "other"]
    assert np.array_equal(cases.read_rgb(Path("made/inputs/negative/002.png")), 255 - mio["002"])
    assert "how to simulate" in bench("set/HQ", "--mixes", "mould+noise", status=2).stderr
    assert "no degradation is named 'nosie'" in bench("set/HQ", "--mixes", "nosie", status=2).stderr
