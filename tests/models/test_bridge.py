import numpy as np
import pytest
import torch

import sear
from benchmarks import big_models, stand_ins
from sear import PhotoError, Tool
from sear.plugins.registry import Registry
from sear.settings import home

pytestmark = pytest.mark.skipif(not stand_ins.find_spec("basicsr"), reason="BasicSR needs Python under 3.13")
EDSR = {"type": "EDSR", "num_in_ch": 3, "num_out_ch": 3, "num_feat": 4, "num_block": 1, "upscale": 2}


@pytest.fixture
def options():
    stand_ins.write_basicsr("edsr", home() / "basicsr", "low_resolution", 2, EDSR)
    return home() / "basicsr" / "edsr.yml"


def test_an_options_file_joins_the_search_and_gives_basicsrs_own_output(options, photo):
    assert big_models.search_with("edsr", "low_resolution", 2, "fast")[0] > 0

    import basicsr

    network, image = basicsr.build_network(EDSR), photo[:16, :24].astype(np.float32) / 255
    network.load_state_dict(torch.load(options.with_suffix(".pth"))["params"])
    expected = network(torch.from_numpy(image).permute(2, 0, 1)[None])[0].permute(1, 2, 0).clamp(0, 1)
    assert np.allclose(sear.restore(image, steps=("edsr",)).image, expected.detach(), atol=1e-5)


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("task:", "tusk:", "task is missing"),
        ("\nscale: 2", "\nscale: two", "must be a number"),
        ("edsr.pth", "gone.pth", "gone.pth is not a file"),
        ("task:", "[task:", "bad.yml"),
    ],
)
def test_a_wrong_options_file_is_named_and_spares_the_others(options, caplog, old, new, cause):
    options.with_name("bad.yml").write_text(options.read_text().replace(old, new))
    assert {"bad", "edsr"} & {tool.name for tool in Registry(Tool)} == {"edsr"}
    assert cause in caplog.text


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [("EDSR", "EDRS", "it has .*EDSR"), ("num_feat: 4", "num_feat: 8", "does not fit")],
)
def test_a_network_that_cannot_be_built_says_why(options, photo, old, new, cause):
    options.write_text(options.read_text().replace(old, new))
    with pytest.raises(PhotoError, match=cause):
        sear.restore(photo[:16, :16], steps=("edsr",))
