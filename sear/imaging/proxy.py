"""The small stand-in for a photo on which diagnosis and search run, whatever the photo's size.

Pixels, here and everywhere inside SEAR, are float32 tensors of N x 3 x H x W: RGB, in 0..1.
"""

import dataclasses
import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import cv2
import torch
import torch.nn.functional as F
from torch import Tensor

from sear.imaging import detail
from sear.imaging.places import CROP, GRID, informative_boxes
from sear.imaging.region import Box, Locator, Region, boxes_of, cut
from sear.imaging.samples import averaged, floats

OVERVIEW = 256
_MARGIN = 16
_ON_DAMAGE = 2  # more crops, for each region
_SURVEYED, _SURVEYED_A_SIDE = 96, 6


@dataclass(frozen=True)
class Proxy:
    """A photo as some sequence of steps has left it.

    crops: a few pieces at native resolution.
    windows: where they lie, as N x (left, top, right, bottom) in shares of the frame.
    overview: the whole frame, reduced. Only global tools change it, and those that act on a region.
    plain: the crops with the global steps alone, and plainly enlarged; so `crops - plain` is what
        the local steps did.
    margin: the width of the crops' rim, where tools lacked context and scorers should not look.
    original: the crops before any step. By default, `crops`.
    expected: the degradations that the user has said are likely. A detector may need less evidence of them.
    reduction: how many of the photo's pixels a side make one of its own; see `reduced`.
    """

    crops: Tensor
    windows: Tensor
    overview: Tensor
    plain: Tensor
    margin: int
    original: Tensor = None  # type: ignore[assignment]
    expected: frozenset[str] = frozenset()
    _picture: Tensor | None = None
    _regions: dict[Locator, Region] = dataclasses.field(default_factory=dict)
    reduction: int = 1
    _subjects: Sequence[Box] = ()
    _smaller: list["Proxy | None"] = dataclasses.field(default_factory=list)  # once it is known

    def __post_init__(self) -> None:
        if self.original is None:
            object.__setattr__(self, "original", self.crops)

    @classmethod
    def of(cls, pixels: Tensor, subjects: Sequence[Box] = ()) -> "Proxy":
        """`subjects` are the places that people look at first, such as faces."""
        height, width = pixels.shape[-2:]
        if height * width <= 3 * CROP * CROP:
            boxes, margin = [(0, 0, width, height)], 0
        else:
            boxes, margin = informative_boxes(pixels, subjects), _MARGIN if min(height, width) >= CROP else 0
        crops = _cut(pixels, boxes)
        windows, overview = _windows(pixels, boxes), _overview(pixels)
        return cls(crops, windows, overview, crops, margin, _picture=pixels, _subjects=subjects)

    def reduced(self) -> "Proxy | None":
        """The proxy of the untouched photo at the size at which it has detail, if that is a smaller one."""
        if self._picture is None or self.reduction > 1:
            return None
        if not self._smaller:
            smaller = None
            if (factor := detail.reduction_for(self._picture)) > 1:
                subjects = [
                    (a // factor, b // factor, c // factor, d // factor) for a, b, c, d in self._subjects
                ]
                smaller = Proxy.of(detail.reduced(self._picture, factor), subjects).to(self.crops.device)
            self._smaller.append(smaller and replace(smaller, reduction=factor))
        return self._smaller[0] and replace(self._smaller[0], expected=self.expected)

    @property
    def picture(self) -> Tensor | None:
        """The samples of the whole photo before any step, if it is at hand."""
        return self._picture

    def region(self, locate: Locator) -> Region:
        """What `locate` finds in the whole photo before any step. It is asked once.

        Where the photo itself is not at hand, as with crops that memory has stored, it sees each crop.
        """
        if locate not in self._regions:
            if self._picture is not None:
                picture = floats(self._picture)
                self._regions[locate] = _checked(locate(picture, self.crops.device), picture)
            else:
                extent = (self.windows[0, 2:] - self.windows[0, :2]).flip(0).cpu()
                size = (torch.tensor(self.original.shape[-2:]) / extent).round().long().tolist()
                mask = torch.zeros(1, 1, *size, dtype=torch.half)
                for crop, box in zip(self.original.split(1), boxes_of(self.windows, mask), strict=True):
                    cut(mask, box).copy_(_checked(locate(crop.cpu(), crop.device), crop).mask)
                self._regions[locate] = Region(mask)
        return self._regions[locate]

    def knowing(self, locate: Locator, region: Region) -> "Proxy":
        """The same with `region` in place of what `locate` finds."""
        return replace(self, _regions=self._regions | {locate: region})

    def view(self, area: int) -> Tensor:
        """The whole photo before any step, reduced to `area` pixels. Without it at hand, the overview."""
        if self._picture is None:
            return self.overview
        factor = math.sqrt(area / self._picture[0, 0].numel())
        return _reduced(self._picture, factor).to(self.overview.device)

    def including(self, region: Region) -> "Proxy":
        """The untouched proxy with more crops after its own, where the region is densest."""
        if self.is_whole or self._picture is None:
            return self
        boxes = region.worst_boxes(self.crops.shape[-2], self.crops.shape[-1], GRID, _ON_DAMAGE)
        if not boxes:
            return self
        crops = torch.cat([self.crops, _cut(self._picture, boxes).to(self.crops)])
        windows = torch.cat([self.windows, _windows(self._picture, boxes).to(self.windows)])
        return replace(self, crops=crops, plain=crops, original=crops, windows=windows)

    def first(self, count: int) -> "Proxy":
        """With no more than so many crops."""
        if count >= len(self.crops):
            return self
        parts = {name: getattr(self, name)[:count] for name in ("crops", "plain", "original", "windows")}
        return replace(self, **parts)

    def afresh(self) -> "Proxy":
        """What the steps have left, as a photo of its own."""
        return replace(self, plain=self.crops, original=self.crops, _picture=None, _regions={}, _smaller=[])

    def surveying(self, pixels: Tensor) -> "Proxy":
        """The proxy of the same `pixels` with many small crops, spread evenly over the frame."""
        height, width = (min(_SURVEYED, side) for side in pixels.shape[-2:])
        tops, lefts = (
            torch.linspace(0, side - part, min(_SURVEYED_A_SIDE, -(-side // part))).long().tolist()
            for side, part in zip(pixels.shape[-2:], (height, width), strict=True)
        )
        boxes = [(left, top, left + width, top + height) for top in tops for left in lefts]
        crops = _cut(pixels, boxes)
        return Proxy(crops, _windows(pixels, boxes), self.overview, crops, 0).to(self.crops.device)

    def crops_of(self, pixels: Tensor) -> Tensor:
        """Another picture of the same frame, cut at the same places."""
        return _cut(pixels, boxes_of(self.windows, pixels))

    def like(self, pixels: Tensor) -> "Proxy":
        """The proxy of another picture of the same frame, cut at the same places."""
        crops = self.crops_of(pixels)
        overview = resize(_overview(pixels), *self.overview.shape[-2:])
        margin = self.margin * crops.shape[-1] // self.crops.shape[-1]
        return replace(replace(self, crops=crops, overview=overview, margin=margin).afresh(), _picture=pixels)

    def to(self, device: torch.device) -> "Proxy":
        tensors = ("crops", "windows", "overview", "plain", "original")
        return replace(self, **{name: getattr(self, name).to(device) for name in tensors})

    def enlarged(self, scale: int) -> "Proxy":
        """The same after plain resampling."""
        height, width = (side * scale for side in self.crops.shape[-2:])
        crops = resize(self.crops, height, width)
        plain = crops if torch.equal(self.plain, self.crops) else resize(self.plain, height, width)
        return replace(self, crops=crops, plain=plain, margin=self.margin * scale)

    def towards(self, other: "Proxy", share: float) -> "Proxy":
        """`share` of the way from this to `other`, at the size of `other`."""
        start = self.enlarged(other.crops.shape[-1] // self.crops.shape[-1])
        return replace(
            other,
            crops=start.crops.lerp(other.crops, share),
            plain=start.plain.lerp(other.plain, share),
            overview=start.overview.lerp(other.overview, share),
        )

    @property
    def megapixels(self) -> float:
        """Of the picture that it stands for."""
        window = self.windows[0]
        return self.crops[0, 0].numel() / float((window[2:] - window[:2]).prod()) / 1e6

    @property
    def is_whole(self) -> bool:
        """Whether the photo is so small that its one crop is all of it."""
        return self.windows.tolist() == [[0, 0, 1, 1]]

    def inner(self, crops: Tensor) -> Tensor:
        """`crops` without the rim."""
        return crops[
            ..., self.margin : crops.shape[-2] - self.margin, self.margin : crops.shape[-1] - self.margin
        ]


def resize(pixels: Tensor, height: int, width: int) -> Tensor:
    """Plain resampling: averaging on the way down, bicubic on the way up."""
    if pixels.shape[-2:] == (height, width):
        return pixels
    if height <= pixels.shape[-2] and width <= pixels.shape[-1]:
        # MPS pools only by whole factors.
        source = pixels.cpu() if pixels.device.type == "mps" else pixels
        return F.adaptive_avg_pool2d(source, (height, width)).to(pixels.device)
    return bicubic(pixels, height, width).clamp_(0, 1)


def bicubic(pixels: Tensor, height: int, width: int) -> Tensor:
    if pixels.device.type != "cpu" or pixels.requires_grad or pixels.dtype != torch.float32:
        return F.interpolate(pixels, (height, width), mode="bicubic")
    # OpenCV has the same kernel, at several times the speed.
    large = pixels.new_empty(len(pixels), height, width, pixels.shape[1])
    for small, target in zip(pixels.permute(0, 2, 3, 1).contiguous().numpy(), large.numpy(), strict=True):
        cv2.resize(small, (width, height), target, interpolation=cv2.INTER_CUBIC)
    return large.permute(0, 3, 1, 2)


def luma(pixels: Tensor) -> Tensor:
    return 0.299 * pixels[:, :1] + 0.587 * pixels[:, 1:2] + 0.114 * pixels[:, 2:]


def sample(field: Tensor, windows: Tensor, like: Tensor) -> Tensor:
    """The parts of a small whole-frame `field` that lie in `windows`, at the size of `like`."""
    left, top, right, bottom = (edge[:, None, None] for edge in windows.unbind(1))
    down, across = ((torch.arange(side, device=like.device) + 0.5) / side for side in like.shape[-2:])
    grid = torch.stack(
        torch.broadcast_tensors(left + (right - left) * across, top + (bottom - top) * down[:, None]), -1
    )
    return F.grid_sample(
        field.expand(len(windows), -1, -1, -1), 2 * grid - 1, padding_mode="border", align_corners=False
    )


def _checked(region: Region, pixels: Tensor) -> Region:
    if not isinstance(region, Region) or region.mask.shape != (1, 1, *pixels.shape[-2:]):
        raise ValueError(
            f"it must return a sear.Region whose mask has the shape {(1, 1, *pixels.shape[-2:])}"
        )
    return region


def _overview(pixels: Tensor) -> Tensor:
    return _reduced(pixels, OVERVIEW / max(pixels.shape[-2:]))


def _reduced(pixels: Tensor, factor: float) -> Tensor:
    (height, width), factor = pixels.shape[-2:], min(1.0, factor)
    size = max(1, round(height * factor)), max(1, round(width * factor))
    return resize(pixels, *size) if pixels.is_floating_point() else averaged(pixels, *size)


def _windows(pixels: Tensor, boxes: list[Box]) -> Tensor:
    height, width = pixels.shape[-2:]
    return (torch.tensor(boxes) / torch.tensor([width, height, width, height])).to(pixels.device)


def _cut(pixels: Tensor, boxes: list[Box]) -> Tensor:
    return torch.cat([floats(cut(pixels, box)) for box in boxes])
