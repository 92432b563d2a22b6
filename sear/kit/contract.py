"""What the search and the runner rely on in a tool, checked on real pictures."""

import math
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any

import torch
from torch import Tensor

from sear.errors import SearError
from sear.execution import runner
from sear.imaging.pixels import to_tensor
from sear.imaging.proxy import Proxy, resize
from sear.kit.samples import samples
from sear.plugins.degradation import Degradation
from sear.plugins.detection import detected
from sear.plugins.registry import task_called
from sear.plugins.tool import Call, Step, Tool
from sear.reward.relief import relief

_CPU = torch.device("cpu")
_SIZES = ((1, 1), (3, 70), (37, 29))
_SEAMLESS = 50  # dB
# Sharpening overshoots a little, here and there, and the runner clamps that.
_OVERSHOOT, _SHARE_OVERSHOT = 0.1, 0.02
_TONE_CHANGE = 0.1


@torch.no_grad()
def check_tool(tool: Tool, degradation: Degradation | None = None) -> list[str]:
    """Each way in which the tool breaks the contract, as "check: reason". A sound tool gives none.

    Given the degradation of its task, which need not be installed, its detector is checked too.
    """
    if degradation and degradation.name != tool.task:
        return [f"task: the tool is for {tool.task}, and the degradation is named {degradation.name}"]
    try:
        kind = degradation or task_called(tool.task)
        pairs = [(to_tensor(damaged), to_tensor(truth)) for damaged, truth in samples(tool, kind)]
    except SearError as error:
        return [f"task: {error}"]
    damaged, truth = pairs[0]
    checks = CHECKS | ({"detection": lambda *_: _detection(tool, degradation, pairs)} if degradation else {})
    pictures = [damaged, resize(truth, *damaged.shape[-2:])]
    breaches = []
    for name, check in checks.items():
        try:
            reason = next(check(tool, kind, pictures), None)
        except SearError as error:
            reason = str(error)
        if reason:
            breaches.append(f"{name}: {reason}")
            if name == "shape":  # The others would only repeat it.
                break
    return breaches


def run_once(
    tool: Tool, kind: Degradation, pixels: Tensor, strength: float | None = None, tile: int | None = None
) -> Tensor:
    """As `--steps` would."""
    step = Step(tool, strength or tool.strengths[0])
    return runner.run_in_tiles(step, runner.fit(tool, Proxy.of(pixels), kind), pixels, _CPU, tile)


def _watched(tool: Tool, kind: Degradation, pixels: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """The tool's argument before and after a call, and its answer before the runner clamps it."""
    seen = []

    def apply(given: Tensor, call: Call) -> Any:
        before = given.clone()
        seen.append((before, given, tool.apply(given, call)))
        return seen[-1][2]

    run_once(replace(tool, apply=apply), kind, pixels)
    return seen[0] if seen else (pixels,) * 3  # It is not called where its region is empty.


def _shape(tool: Tool, kind: Degradation, pictures: list[Tensor]) -> Iterator[str]:
    """The runner's own checks, at each strength and on a batch of crops."""
    proxy = Proxy.of(pictures[0])
    fitted = runner.fit(tool, proxy, kind)
    for strength in tool.strengths:
        try:
            runner.run_on_proxy(Step(tool, strength), fitted, proxy)
        except runner.ToolError as error:
            yield f"on a batch of {len(proxy.crops)} at strength {strength:g}, {error}"
    run_once(tool, kind, pictures[0])


def _range(tool: Tool, kind: Degradation, pictures: list[Tensor]) -> Iterator[str]:
    for pixels in pictures:
        output = _watched(tool, kind, pixels)[2]
        if ((output - 0.5).abs() > 0.5 + _OVERSHOOT).float().mean() > _SHARE_OVERSHOT:
            yield f"it returned values from {output.min():.3g} to {output.max():.3g}, and pixels lie in 0..1"


def _sizes(tool: Tool, kind: Degradation, pictures: list[Tensor]) -> Iterator[str]:
    for height, width in _SIZES:
        piece = pictures[0][..., :height, :width]
        for shade, pixels in (("", piece), ("black ", piece * 0), ("white ", piece * 0 + 1)):
            try:
                run_once(tool, kind, pixels)
            except runner.ToolError as error:
                hint = "" if shade else "; if it needs sides of a certain multiple, declare `multiple`"
                yield f"on a {shade}picture of {width} x {height}, {error}{hint}"


def _determinism(tool: Tool, kind: Degradation, pictures: list[Tensor]) -> Iterator[str]:
    first, second = (run_once(tool, kind, pictures[0]) for _ in range(2))
    if not torch.equal(first, second):
        yield f"two runs differ by up to {(first - second).abs().max():.3g}; seed what is random"


def _input(tool: Tool, kind: Degradation, pictures: list[Tensor]) -> Iterator[str]:
    before, after, _ = _watched(tool, kind, pictures[0])
    if not torch.equal(before, after):
        yield "`apply` modified its input; work on a copy"
    proxy, untouched = Proxy.of(pictures[0].clone()), Proxy.of(pictures[0])
    runner.fit(tool, proxy, kind)
    if not (torch.equal(proxy.crops, untouched.crops) and torch.equal(proxy.overview, untouched.overview)):
        yield "`fit` modified its input; work on a copy"


def _tiling(tool: Tool, kind: Degradation, pictures: list[Tensor]) -> Iterator[str]:
    pixels = pictures[0] if tool.scale == 1 else resize(pictures[0], 160, 160)
    whole, tiled = (run_once(tool, kind, pixels, tile=pixels.shape[-1] // parts) for parts in (1, 2))
    closeness = -10 * math.log10(float((whole - tiled).square().mean()) + 1e-12)
    if closeness < _SEAMLESS:
        yield (
            f"in tiles the result is {closeness:.0f} dB from the whole one, and {_SEAMLESS} hides a seam; "
            f"move what it measures into `fit`, or raise `reach` from {tool.reach}"
        )


def _tone(tool: Tool, kind: Degradation, pictures: list[Tensor]) -> Iterator[str]:
    if not tool.is_global and tool.scale == 1:
        change = float(resize(run_once(tool, kind, pictures[0]) - pictures[0], 4, 4).abs().mean())
        if change > _TONE_CHANGE:
            yield f"it moves brightness or colour by {change:.2f}, which is judged only with `is_global=True`"


def _detection(tool: Tool, kind: Degradation, pairs: list[tuple[Tensor, Tensor]]) -> Iterator[str]:
    """Without each of these the search would not reach the tool, or not choose it."""
    for height, width in _SIZES:
        for pixels in (pairs[0][1], pairs[0][1] * 0):
            detected(kind, Proxy.of(pixels[..., :height, :width]))
    for damaged, truth in pairs:
        before = Proxy.of(damaged)
        if detected(kind, Proxy.of(truth)).severity:
            yield f"`detect` finds {kind.label} in a clean photo"
        if kind.simulate and not detected(kind, before).severity:
            yield f"`detect` misses the {kind.label} that `simulate` adds"
        cures = (before.like(run_once(tool, kind, damaged, strength)) for strength in tool.strengths)
        if kind.simulate and not kind.scored and not any(relief(kind, before, after) > 0 for after in cures):
            yield f"`{'judge' if kind.judge else 'detect'}` finds no less {kind.label} after the tool"


CHECKS: dict[str, Callable[[Tool, Degradation, list[Tensor]], Iterator[str]]] = {
    "shape": _shape,
    "range": _range,
    "odd and tiny sizes": _sizes,
    "determinism": _determinism,
    "unmodified input": _input,
    "tiling": _tiling,
    "tone": _tone,
}
