"""What the model sees. Each picture is encoded afresh from the proxy, so it holds pixels and nothing else."""

import base64
import io

from PIL import Image
from torch import Tensor

from sear.imaging.pixels import to_image
from sear.imaging.proxy import Proxy

_SIDE = 512  # OpenAI charges for each tile of this side, and other servers reduce larger pictures.
_SMALLEST = 64  # Some models reject a side of under 28 pixels.
_GAP = 4
_GREY = (128, 128, 128)


def sheet(proxy: Proxy) -> str:
    """The overview, and to its right the crops at native resolution, as a data URL."""
    overview, crops = to_image(proxy.overview[0]), proxy.inner(proxy.crops)
    left, down = overview.width + _GAP, (_SIDE + _GAP) // len(crops)
    details = [to_image(_middle(crop, down - _GAP, _SIDE - left)) for crop in crops]
    down = details[0].height + _GAP
    width, height = left + details[0].width, max(overview.height, len(details) * down - _GAP)
    page = Image.new("RGB", (max(width, _SMALLEST), max(height, _SMALLEST)), _GREY)
    page.paste(overview)
    for i, detail in enumerate(details):
        page.paste(detail, (left, i * down))
    return _data_url(page)


def blank() -> str:
    return _data_url(Image.new("RGB", (_SMALLEST, _SMALLEST), _GREY))


def _middle(pixels: Tensor, height: int, width: int) -> Tensor:
    top, left = max(0, pixels.shape[-2] - height) // 2, max(0, pixels.shape[-1] - width) // 2
    return pixels[:, top : top + height, left : left + width]


def _data_url(image: Image.Image) -> str:
    """PNG, since JPEG would add one of the very faults in question."""
    buffer = io.BytesIO()
    image.save(buffer, "PNG", compress_level=3)
    return "data:image/png;base64," + base64.b64encode(buffer.getvalue()).decode("ascii")
