from collections import Counter
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from skimage.color import rgb2ycbcr
from skimage.metrics import peak_signal_noise_ratio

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


def test_the_metrics_agree_with_scikit_image(photo, damaged):
    noisy = damaged("noise")
    assert metrics.psnr(noisy, photo) == pytest.approx(peak_signal_noise_ratio(photo, noisy))
    assert np.allclose(metrics.luma(photo), rgb2ycbcr(photo)[..., 0], atol=1e-3)


def test_a_sample_covers_every_mix_and_spreads_over_the_photos():
    chosen = cases.synthetic([Path(f"{i}.png") for i in range(24)], per_mix=6)
    assert set(Counter(case.mix for case in chosen).values()) == {6}
    assert len({case.path for case in chosen}) == 24
