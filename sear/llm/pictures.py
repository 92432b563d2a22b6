"""What the model sees. Each picture is encoded afresh from the proxy, so it holds pixels and nothing else."""

import base64
import io

from PIL import Image
from torch import Tensor

from sear.imaging.pixels import to_image
from sear.imaging.proxy import Proxy

_DETAILS = 512  # The details share a square of at most this side: servers reduce larger pictures.
_SMALLEST = 64  # Some models reject a side of under 28 pixels.
_GAP = 4
_GREY = (128, 128, 128)


def sheet(proxy: Proxy) -> str:
    """The overview, and to its right the crops at native resolution, as a data URL."""
    overview, crops = to_image(proxy.overview[0]), proxy.inner(proxy.crops)
    columns = 1 if len(crops) == 1 else 2
    details = [to_image(_middle(crop, _DETAILS // columns)) for crop in crops]
    across, down = (side + _GAP for side in details[0].size)
    width = overview.width + columns * across
    height = max(overview.height, -(-len(details) // columns) * down - _GAP)
    page = Image.new("RGB", (max(width, _SMALLEST), max(height, _SMALLEST)), _GREY)
    page.paste(overview)
    for i, detail in enumerate(details):
        page.paste(detail, (overview.width + _GAP + i % columns * across, i // columns * down))
    return _data_url(page)


def blank() -> str:
    return _data_url(Image.new("RGB", (_SMALLEST, _SMALLEST), _GREY))


def _middle(pixels: Tensor, side: int) -> Tensor:
    top, left = (max(0, length - side) // 2 for length in pixels.shape[-2:])
    return pixels[:, top : top + side, left : left + side]


def _data_url(image: Image.Image) -> str:
    """PNG, since JPEG would add one of the very faults in question."""
    buffer = io.BytesIO()
    image.save(buffer, "PNG", compress_level=3)
    return "data:image/png;base64," + base64.b64encode(buffer.getvalue()).decode("ascii")
