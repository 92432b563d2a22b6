"""Convert the pretrained MobileNetV3-Large of timm (Apache-2.0) into the judges' backbone."""

import timm
from torch import nn

from sear_tools.judging.backbone import backbone
from training.loop import Run, export
from training.perceptual import folded

SOURCE = "mobilenetv3_large_100.ra_in1k"


def main(run: Run) -> None:
    network, source = backbone(), folded(timm.create_model(SOURCE, pretrained=True).eval())
    own, theirs = (
        [part for part in one.modules() if isinstance(part, nn.Conv2d)] for one in (network, source)
    )
    # Their last convolution belongs to the classifier.
    for layer, pretrained in zip(own, theirs[:-1], strict=True):
        layer.load_state_dict(pretrained.state_dict())
    export("backbone", network, run, source=f"timm/{SOURCE}")


if __name__ == "__main__":
    main(Run.from_command_line(__doc__, steps=0))
