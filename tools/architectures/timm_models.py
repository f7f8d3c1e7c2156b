"""One small model of each of timm's families, without the blocks that only repeat others."""

import functools
import importlib.util
import re
import sys
from typing import Any
from unittest import mock

import torch

from tools.architectures.comparing import Case, Reference, summary
from tools.architectures.models import NotBuilt, disturbed

_SIZES = "^test_ zepto atto femto pico nano xxs xxt micro tiny _ti _t(_|$) xs mini small _s(_|$)"


@functools.cache
def _timm() -> Any:
    """timm imports torchvision, which no model calls, and which would bring its own PyTorch."""
    parts = ["", ".datasets", ".ops", ".ops.misc", ".transforms", ".transforms.functional"]
    missing = [] if importlib.util.find_spec("torchvision") else parts
    stand_ins = {f"torchvision{part}": mock.MagicMock() for part in missing}
    if stand_ins:
        stand_ins["torchvision.ops.misc"].FrozenBatchNorm2d = type("FrozenBatchNorm2d", (), {})
    sys.modules.update(stand_ins)
    try:
        return importlib.import_module("timm")
    finally:
        for name in stand_ins:
            del sys.modules[name]


def families() -> list[str]:
    return _timm().list_modules()


def _smallest(family: str) -> str:
    """As far as the names tell."""

    def size(name: str) -> tuple[Any, ...]:
        own = name.removeprefix(family)
        ranks = [i for i, word in enumerate(_SIZES.split()) if re.search(word, own)]
        is_large = bool(re.search("large|huge|giant|_l$|xl", own))
        return is_large, ranks[:1] or [99], [int(x) for x in re.findall(r"\d+", own)], len(name)

    return min(_timm().list_models(module=family), key=size)


def _drop_repeats(model: Any, images: torch.Tensor) -> None:
    """Remove each block that keeps its input's shape, if a block of the same layers stays."""
    keeps_shape = set()

    def note(module: Any, args: Any, output: Any) -> None:
        pairs = zip(args, output if isinstance(output, tuple) else [output])
        if args and all(torch.is_tensor(y) and getattr(x, "shape", 0) == y.shape for x, y in pairs):
            keeps_shape.add(module)

    with torch.no_grad(), torch.nn.modules.module.register_module_forward_hook(note):
        model(images)
    seen = set()

    def visit(parent: Any) -> None:
        for name, child in list(parent.named_children()):
            kind = frozenset(map(type, child.modules())) - {torch.nn.Identity}
            is_listed = isinstance(parent, torch.nn.Sequential | torch.nn.ModuleList)
            is_block = is_listed and child in keeps_shape and len(kind) > 2
            if is_block and kind in seen:
                setattr(parent, name, _Skip())
            else:
                seen.update([kind] if is_listed else [])
                visit(child)

    visit(model)


class _Skip(torch.nn.Module):
    def forward(self, x: Any, *args: Any, **kwargs: Any) -> Any:
        return x


def case_for(family: str) -> Case:
    name, errors = _smallest(family), []
    settings = _timm().get_pretrained_cfg(name)
    usual = settings.input_size[-1] if settings else 224
    fixed = {"img_size": 64} if settings is None or settings.fixed_input_size else {}
    for size, options, drops in [(64, fixed, True), (usual, {}, True), (usual, {}, False)]:
        try:
            torch.manual_seed(0)
            model = _timm().create_model(name, num_classes=5, **options).eval()
            if drops:
                _drop_repeats(model, torch.randn(1, 3, size, size))
            disturbed(model)
            batches = [{"x": torch.randn(n, 3, size, size)} for n in (2, 1)]
            return Case(model, [Reference(model, batch) for batch in batches], name)
        except Exception as error:
            errors.append(summary(error))
    raise NotBuilt(" | ".join(errors))
