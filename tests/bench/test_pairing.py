from pathlib import Path

import pytest

from sear.bench.pairing import match


def paired(inputs, offered, shared=True):
    names = [Path(name) for name in inputs.split()]
    found = match(names, map(Path, reversed(offered.split())), shared=shared)
    return " ".join(found[name].as_posix() if name in found else "-" for name in names)


@pytest.mark.parametrize(
    ("inputs", "truths"),
    [
        ("1.png 2.png 10.png", "1.png 2.png 10.png"),
        ("A.JPG b.jpg", "a.png B.png"),
        ("0801x4.png 0802x4.png", "0801.png 0802.png"),
        ("babyx4.png birdx4.png", "baby.png bird.png"),
        ("baby_LRBI_x4.png bird_LRBI_x4.png", "baby_HR.png bird_HR.png"),
        ("01_outdoor_hazy.jpg 02_outdoor_hazy.jpg", "01_outdoor_GT.jpg 02_outdoor_GT.jpg"),
        ("img_001_SRF_4_LR.png img_002_SRF_4_LR.png", "img_001_SRF_4_HR.png img_002_SRF_4_HR.png"),
        ("rain-001.png rain-002.png", "norain-001.png norain-002.png"),
        ("rain-1_rainy.png", "rain-1_gt.png"),
        ("1400_1.png 1400_2.png 1401_0.8_0.2.png", "1400.png 1400.png 1401.png"),
        ("a.png b.png", "a.png.png b.png.png"),
        ("a.png b.png", "a_SwinIR_x4.png b_SwinIR_x4.png"),
        ("haze/1.png low_haze/1.png", "1.png 1.png"),
        ("x/1.png y/1.png", "x/1.png y/1.png"),
        ("rainy/1.png rainy/2.png", "part1/1.png part2/2.png"),
        ("d2/rain+haze/1.png d2/motion_blur+dark/1.png", "GroupA/rain_haze/1.png GroupA/motion+dark/1.png"),
        ("a/rain/1.png b/rain/1.png", "pictures/a/rain/1.png pictures/b/rain/1.png"),
        ("caf\u00e9.png", "cafe\u0301.png"),
    ],
)
def test_the_namings_that_papers_ship(inputs, truths):
    assert paired(inputs, " ".join(dict.fromkeys(truths.split()))) == truths


@pytest.mark.parametrize(
    ("inputs", "offered", "expected"),
    [
        ("1.png 2.png", "1.png 21.png", "1.png -"),
        ("img_1.png", "img_2.png", "-"),
        ("cat.png cat_2.png dog.png", "cat.png dog.png", "cat.png - dog.png"),
        ("red_car.png sky.png", "red_bus.png sea.png", "- -"),
        ("1_lq.png 2_lq.png preview.png", "1_gt.png 2_gt.png", "1_gt.png 2_gt.png -"),
        ("1.png 2.png", "1_in.png 1_out.png 2_in.png 2_out.png", "- -"),
        ("1.png 2.png", "1.png 1_in.png 2.png 2_in.png", "1.png 2.png"),
        ("1.png 2.bmp", "1.png 1.jpg 2.png 2.jpg", "1.png -"),
        ("x/1.png y/1.png", "x/1.png", "x/1.png -"),
        ("s1/1.png s2/1.png", "s2/1.png s3/1.png", "- s2/1.png"),
        ("x/sea/1.png x/town/1.png", "x/town/1.png x/wood/1.png", "- x/town/1.png"),
        ("s1/1.png", "s3/1.png", "-"),
        ("rain+haze/1.png", "dark+noise/1.png", "-"),
    ],
)
def test_it_leaves_a_file_unpaired_rather_than_guess(inputs, offered, expected):
    assert paired(inputs, offered) == expected


def test_one_result_does_not_serve_two_inputs():
    assert paired("x/1.png y/1.png y/2.png", "1.png 2.png", shared=False) == "- - 2.png"
