"""Where things went since a release, so that its pickles of tensors and modules still load.

A pickle names each class and function by its private module. That includes any op that a module
holds, such as `self.activation = F.relu`. Importing an old module's name gives a stand-in that
looks each name up in the new place.
"""

import importlib
import sys
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

# For each package, its folders, and the files that went into each: `old`, or `old:new` if the name
# changed by more than a leading underscore.
_FOLDERS = {
    "_ops": {
        "elementwise": (
            "arithmetic bessel_functions bounds comparisons complex_numbers division "
            "error_functions exponentials gamma_functions logic powers rounding signs "
            "trigonometry"
        ),
        "reducing": (
            "reductions:sums extrema moments order_statistics scans sorting histograms searching"
        ),
        "shaping": "views joining repeating diagonals padding rearrange slicing boxes",
        "indexing": "gathering lookup masks subscripts",
        "creating": "factories ranges conversion promotion metadata",
        "sampling": "random distributions",
        "linalg": "products einsum",
        "signal": "fourier short_time signal_windows:windows calculus",
        "neural": (
            "activations gelu softmax attention attention_multi_head embedding embedding_bag "
            "normalization normalization_steps dropout"
        ),
        "spatial": "convolution pooling adaptive_pooling power_pooling interpolation grids patches",
        "loss": "losses:pointwise class_losses:classes margin_losses:margins ctc",
    },
    "nn": {
        "_core": (
            "_module _construction _layout _buffers _nested _replace _updates "
            "_functional_call"
        ),
        "_layers": (
            "_activations _attention _containers _convolution _dropout _embedding _layer:base "
            "_linear _losses _normalization _padding _pooling _recurrent _reshaping"
        ),
    },
}
_OTHERS = {
    "graph._explain": "graph._debug.explain",
    "graph._flow": "graph._debug.flow",
}
_RENAMED = {
    "nn._buffers": {"Role": "LeafRole"},
    "nn._layout": {"Slot": "LeafPlace"},
}


def _new_modules() -> dict[str, str]:
    found = dict(_OTHERS)
    for package, folders in _FOLDERS.items():
        for folder, files in folders.items():
            for old, _, new in (file.partition(":") for file in files.split()):
                found[f"{package}.{old}"] = f"{package}.{folder}.{new or old.lstrip('_')}"
    return found


class _OldModules:
    """An import hook, which Python asks only after it has found no file of that name."""

    prefix, new_modules = f"{__package__}.", _new_modules()

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        is_old = name.startswith(self.prefix) and name.removeprefix(self.prefix) in self.new_modules
        return ModuleSpec(name, self) if is_old else None  # type: ignore[arg-type]

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        old = module.__name__.removeprefix(self.prefix)
        new, renamed = (
            importlib.import_module(self.prefix + self.new_modules[old]),
            _RENAMED.get(old, {}),
        )
        vars(module)["__getattr__"] = lambda name: getattr(new, renamed.get(name, name))


sys.meta_path.append(_OldModules())
