"""`nn.modules`, where PyTorch defines its layers. Some code imports them from there."""

from collections.abc import Callable, Iterable
from types import ModuleType
from typing import Any

from functorch_lite._tensor.absent import importable
from functorch_lite.nn._layers.convolution import _ConvNd
from functorch_lite.nn._layers.losses import _Loss
from functorch_lite.nn._layers.normalization import _BatchNorm, _InstanceNorm

_FILES = """activation batchnorm container conv dropout flatten instancenorm linear loss module
    normalization padding pixelshuffle pooling rnn sparse transformer upsampling"""


def _ntuple(n: int) -> Callable[[Any], tuple[Any, ...]]:
    return lambda x: tuple(x) if isinstance(x, Iterable) else (x,) * n


def modules_package(names: dict[str, Any]) -> ModuleType:
    """The package, each of whose files offers all the classes among `names`."""
    root = "functorch_lite.nn.modules"
    layers = {name: x for name, x in names.items() if isinstance(x, type)}
    bases = {cls.__name__: cls for cls in (_BatchNorm, _ConvNd, _InstanceNorm, _Loss)}
    files = {name: importable(f"{root}.{name}", layers | bases) for name in _FILES.split()}
    sizes = dict(zip(["_single", "_pair", "_triple", "_quadruple"], map(_ntuple, range(1, 5))))
    files["utils"] = importable(f"{root}.utils", sizes | {"_ntuple": _ntuple})
    return importable(root, layers | files)
