"""The regions that were found in a photo, as the user's brush has corrected them."""

from dataclasses import replace

import numpy as np
import torch

from sear.execution.frame import Frame
from sear.files.inputs import Input
from sear.files.strokes import Strokes, painted
from sear.imaging.proxy import Proxy
from sear.plugins.detection import located
from sear.plugins.registry import degradations


def brushed(proxy: Proxy, frame: Frame, given: Input, strokes: Strokes) -> Proxy:
    """`proxy` is of the frame's picture. What no stroke touches stays exactly as it was found."""
    width, height = given.size
    for task, kind in degradations().items():
        own = [stroke for stroke in strokes if stroke.task == task]
        if own and kind.locate and (region := located(kind, proxy)):
            marks = painted(np.ones((height, width), np.uint8), own, given.photo.turn if given.photo else 1)
            inner = frame.interior.cut(
                torch.from_numpy(np.pad(marks, ((0, 0), (given.overlap,) * 2), "wrap"))
            )
            mask = region.mask.masked_fill(inner == 255, 1).masked_fill_(inner == 0, 0)
            proxy = proxy.knowing(kind.locate, replace(region, mask=mask))
    return proxy
