"""Where things went since a release, so that its pickles of modules and Plans still load.

A pickle names each class and function by its private module. That includes any op that a module
holds, such as `self.activation = F.relu`. Importing an old module's name gives a stand-in that
looks each name up in the new place. `tests/test_frozen.py` fails when an entry is missing here.
"""

import importlib
import sys
from functools import partial
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

from functorch_lite._recording.operations import Call
from functorch_lite._rules.arguments import AS_GIVEN, Arguments, Slot, pack
from functorch_lite._tensor.absent import ImportHints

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
            "_module _construction _layout _buffers _nested _replace _updates _functional_call"
        ),
        "_layers": (
            "_activations _attention _containers _convolution _dropout _embedding _layer:base "
            "_linear _losses _normalization _padding _pooling _recurrent _reshaping"
        ),
    },
    "_transforms": {"crossing": "trees objects point boundary"},
    "graph": {
        "_debug": "_explain _flow",
        "_display": "_drawing _listing",
        "_format": "_recipe",
    },
}
_OTHERS = {
    "_ops._axes": "_ops.reducing._axes",
    "_rules.operations": "_recording.operations",
}
# For each of the release's modules, the names that changed, or that left it by themselves.
_NAMES = {
    "_rules.operations": {"Call": "_moved._OldCall", "Slot": "_moved._OldSlot"},
    "graph._network": {"tag": "_transforms.tags.tag"},
    "graph._parameters": {"Layout": "graph._parameters.ParameterIndex"},
    "nn._buffers": {"Role": "nn._core.buffers.LeafRole"},
    "nn._layout": {"Slot": "nn._core.layout.LeafPlace"},
}
_PREFIX = f"{__package__}."


class _OldSlot:
    form: str


class _OldCall:
    """Turns into a `Call` as it loads. The release kept the arguments as they were written."""

    def __setstate__(self, state: dict[str, Any]) -> None:
        recipes = tuple(pack(_with_new_slots(x), AS_GIVEN, []) for x in state["arguments"])
        arguments = Arguments(recipes, state.pop("keywords"))
        vars(self).update(state, arguments=arguments)
        self.__class__ = Call  # type: ignore[assignment]


def _with_new_slots(value: Any) -> Any:
    if isinstance(value, slice):
        return slice(*_with_new_slots((value.start, value.stop, value.step)))
    if isinstance(value, list | tuple):
        return type(value)(map(_with_new_slots, value))
    return Slot(value.form) if isinstance(value, _OldSlot) else value


def _new_modules() -> dict[str, str]:
    found = dict(_OTHERS)
    for package, folders in _FOLDERS.items():
        for folder, files in folders.items():
            for old, _, new in (file.partition(":") for file in files.split()):
                found[f"{package}.{old}"] = f"{package}.{folder}.{new or old.lstrip('_')}"
    return found


_MODULES = _new_modules()


def _find(old: str, name: str) -> Any:
    """What the release called `name` in the module `old`."""
    if name in _NAMES.get(old, ()):
        home, _, name = _NAMES[old][name].rpartition(".")
    elif old in _MODULES:
        home = _MODULES[old]
    else:
        raise AttributeError(f"module {_PREFIX + old!r} has no attribute {name!r}")
    return getattr(importlib.import_module(_PREFIX + home), name)


def _add_old_names(module: ModuleType) -> None:
    vars(module)["__getattr__"] = partial(_find, module.__name__.removeprefix(_PREFIX))


class _OldModules:
    """An import hook, which Python asks only after it has found no file of that name."""

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        is_old = name.startswith(_PREFIX) and name.removeprefix(_PREFIX) in _MODULES
        return ModuleSpec(name, self) if is_old else None  # type: ignore[arg-type]

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        _add_old_names(module)


def install() -> None:
    """Call this once, when the package's own modules have been imported."""
    sys.meta_path.extend([_OldModules(), ImportHints()])
    for still_there in _NAMES.keys() - _MODULES.keys():
        _add_old_names(importlib.import_module(_PREFIX + still_there))
