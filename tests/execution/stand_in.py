"""A GPU that is really the CPU. Its tensors say that they are there, and it refuses as the real one does."""

import traceback
from pathlib import Path

import torch
from torch import Tensor
from torch.overrides import TorchFunctionMode
from torch.utils._pytree import tree_leaves, tree_map

CPU = torch.device("cpu")
_MIXING = ("to", "copy_", "__set__", "__getitem__", "__setitem__", "_has_compatible_shallow_copy_type")
_SHAPES = ("expand_as", "view_as", "reshape_as")


class StandIn(TorchFunctionMode):
    """refusals: each with the line of SEAR that earned it. Unless it is `strict`, the work goes on."""

    def __init__(self, name, *, strict=True):
        super().__init__()
        self.device, self.strict, self.refusals, self.operations = torch.device(name), strict, set(), 0

    def objection(self, name, arguments, options, results):
        """To an operation on the device."""
        raise NotImplementedError

    def __torch_function__(self, function, types, arguments=(), options=None):
        name, options = getattr(function, "__name__", ""), options or {}
        leaves = tree_leaves((arguments, options))
        tensors = [leaf for leaf in leaves if isinstance(leaf, Tensor)]
        there = [tensor for tensor in tensors if self._holds(tensor)]
        if name in ("device", "_parse_to") or not (there or any(map(self._is_named, leaves))):
            return function(*arguments, **options)
        if name == "__get__":
            said = {"device": self.device, "is_cpu": False, f"is_{self.device.type}": True}
            return said.get(function.__self__.__name__) or self._mark(function(*arguments), there)
        leaving = name == "cpu" or CPU in [leaf for leaf in leaves if isinstance(leaf, torch.device)]
        leaving |= any(leaf == "cpu" for leaf in leaves if isinstance(leaf, str))
        leaving |= name == "to" and len(tensors) == 2 and not self._holds(tensors[1])
        plain = tree_map(lambda leaf: CPU if self._is_named(leaf) else leaf, (arguments, options))
        result = function(*plain[0], **plain[1])
        if name in ("to", "cpu", "as_tensor") and tensors and self._holds(tensors[0]) == leaving:
            result = result.clone()
        if leaving or (
            name in ("copy_", "__setitem__", "__getitem__", *_SHAPES) and not self._holds(tensors[0])
        ):
            return result
        self.operations += 1
        results = [leaf for leaf in tree_leaves(result) if isinstance(leaf, Tensor)]
        if name in ("numpy", "__array__"):
            self._refuse("a tensor on the device cannot become an array")
        elif name not in _MIXING + _SHAPES and any(t.ndim and not self._holds(t) for t in tensors) and there:
            self._refuse(f"{name} got tensors on two devices")
        elif objection := self.objection(name, arguments, options, results):
            self._refuse(objection)
        return self._mark(result, results)

    def _is_named(self, leaf):
        return isinstance(leaf, str | torch.device) and str(leaf).startswith(self.device.type)

    def _holds(self, tensor):
        return getattr(tensor.untyped_storage(), "stands_in", False)

    def _mark(self, result, tensors):
        for tensor in tensors:
            tensor.untyped_storage().stands_in = True
        return result

    def _refuse(self, reason):
        own = [
            line
            for line in traceback.extract_stack()
            if {"sear", "sear_tools"} & set(Path(line.filename).parts[-4:])
        ]
        self.refusals.add(
            f"{Path(own[-1].filename).as_posix()}:{own[-1].lineno}: {reason}" if own else reason
        )
        if self.strict:
            raise RuntimeError(reason)


class Mps(StandIn):
    """It has no float64. Pooling to a size that does not divide fails, or for maxima gives wrong values."""

    def __init__(self, **options):
        super().__init__("mps", **options)

    def objection(self, name, arguments, options, results):
        if any(result.dtype in (torch.float64, torch.complex128) for result in results):
            return "MPS does not support float64"
        if name.startswith("adaptive_") or (name == "interpolate" and options.get("mode") == "area"):
            sides = list(zip(arguments[0].shape, results[0].shape, strict=True))
            if any(old % new for old, new in sides) and any(new % old for old, new in sides):
                return "Adaptive pool MPS: input sizes must be divisible by output sizes"
        return None


class OldCard(StandIn):
    """PyTorch finds it, and can copy to it, but has no code that it could run."""

    def __init__(self):
        super().__init__("cuda")

    def objection(self, name, arguments, options, results):
        return (
            name != "to"
            and results
            and "CUDA error: no kernel image is available for execution on the device"
        )
