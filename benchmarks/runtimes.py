"""Time the denoiser in other layouts, precisions and inference runtimes, and write results/runtimes.md.

OpenVINO takes part if it is installed.
"""

import copy
import importlib.util
import os
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import torch
from skimage import data
from torch import Tensor, nn

from benchmarks.harness import table
from sear import Proxy
from sear.bench.damage import degrade
from sear.execution import machine
from sear.imaging.pixels import to_tensor
from sear_tools.networks import unet
from sear_tools.networks.store import load

RESULTS = Path(__file__).parent / "results" / "runtimes.md"
Pass = Callable[[Tensor], Tensor]


class _Denoiser(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.network = copy.deepcopy(load(unet.cleaner, torch.device("cpu")))

    def forward(self, pixels: Tensor) -> Tensor:
        return self.network(pixels, torch.tensor([unet.CLEANER_MODES.index("noise")]))


def _channels_first() -> Pass:
    denoiser = _Denoiser()
    for parameter in denoiser.parameters():
        parameter.data = parameter.data.contiguous()
    for module in denoiser.modules():
        if isinstance(module, nn.Conv2d):
            module.register_forward_pre_hook(lambda _, given: (given[0].contiguous(),))
    return denoiser


def _onnx_runtime(model: Path) -> Pass:
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    import onnxruntime

    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = torch.get_num_threads()
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    session = onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])
    return lambda pixels: torch.from_numpy(session.run(None, {"pixels": pixels.contiguous().numpy()})[0])


def _openvino(model: Path) -> Pass:
    sys.modules["openvino.tools.ovc"] = None  # type: ignore[assignment]  # Importing it reports usage.
    import openvino

    compiled = openvino.Core().compile_model(model, "CPU", {"INFERENCE_NUM_THREADS": torch.get_num_threads()})
    return lambda pixels: torch.from_numpy(compiled(pixels.contiguous().numpy())[0])


def _seconds(run: Pass, pixels: Tensor) -> float:
    started = time.perf_counter()
    run(pixels)
    return time.perf_counter() - started


@torch.no_grad()
def main() -> None:
    machine.reuse_freed_memory()
    photo = to_tensor(degrade(data.astronaut(), "noise", np.random.default_rng(0)))
    inputs, plain = (Proxy.of(photo).crops, photo), _Denoiser().eval()
    with tempfile.TemporaryDirectory() as folder:
        model = Path(folder, "denoiser.onnx")
        free = {"pixels": {0: "count", 2: "height", 3: "width"}}
        torch.onnx.export(plain, (photo,), model, input_names=["pixels"], dynamic_axes=free, dynamo=False)
        variants: dict[str, Pass] = {
            "PyTorch, float32, channels last": plain,
            "PyTorch, float32, channels first": _channels_first(),
            "PyTorch, bfloat16, channels last": torch.autocast("cpu", torch.bfloat16)(plain.forward),
            "ONNX Runtime": _onnx_runtime(model),
        }
        if importlib.util.find_spec("openvino"):
            variants["OpenVINO"] = _openvino(model)
    # The variants take turns, so that a busy moment costs them alike.
    rounds = [[[_seconds(run, pixels) for pixels in inputs] for run in variants.values()] for _ in range(5)]
    best, wanted = np.min(rounds, 0), plain(photo)
    rows = [
        (
            name,
            *(f"{ratio:.2f}" for ratio in times / best[0]),
            f"{255 * (run(photo) - wanted).abs().max():.2f}",
        )
        for (name, run), times in zip(variants.items(), best, strict=True)
    ]
    headings = ("Run by", "Time on the proxy", "Time at 512 px", "Largest difference, in 8-bit steps")
    native = "with" if torch.cpu._is_avx512_bf16_supported() else "without"
    text = table("The denoiser, against the first row", headings, rows) + (
        f"Cores: {machine.cores()} ({torch.backends.cpu.get_cpu_capability()}, {native} native bfloat16); "
        f"threads: {torch.get_num_threads()}; PyTorch {torch.__version__}.\n"
    )
    RESULTS.write_text(text, "utf-8")
    print(text)


if __name__ == "__main__":
    main()
