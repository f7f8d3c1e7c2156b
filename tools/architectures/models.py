"""Tiny, random models, each with inputs of two shapes on which PyTorch runs it."""

import functools
import inspect
import re
import sys
import time
from collections.abc import Iterator
from types import ModuleType
from typing import Any

import torch
import transformers
from transformers.models.auto import modeling_auto

from tools.architectures.comparing import Case, Reference, summary
from tools.architectures.configs import RECIPES, Recipe, tiny_config
from tools.architectures.inputs import Guesses

SHAPES = (2, 8), (3, 5)  # batch sizes and lengths
LARGEST = 30_000_000  # parameters
PATIENCE = 1.5


class NotBuilt(Exception):
    """No tiny model, or no input, was found that PyTorch itself runs."""


@functools.cache
def classes() -> dict[str, str]:
    """The class for each model type: `AutoModel`'s, or else that of the first task that has it."""
    found: dict[str, str] = {}
    for name, table in vars(modeling_auto).items():
        if re.fullmatch(r"MODEL_\w*MAPPING_NAMES", name):
            for kind, names in table.items():
                found.setdefault(kind, names if isinstance(names, str) else names[0])
    return dict(sorted(found.items()))


def disturbed(model: Any) -> Any:
    """With noise on every weight and running statistic, since zeros and ones hide mistakes."""
    with torch.no_grad():
        for weight in model.parameters():
            if weight.is_floating_point() and weight.numel():
                fan = weight.numel() // len(weight) if weight.ndim > 1 else 1
                weight.add_(torch.randn_like(weight), alpha=min(0.05, 0.5 * fan**-0.5))
        for name, buffer in model.named_buffers():
            if name.endswith(("running_mean", "running_var")):
                buffer.add_(0.1 * torch.rand_like(buffer))
    return model.float().eval()


def tiny_model(kind: str, auto: Any = None, recipe: Recipe = RECIPES[0], **changes: Any) -> Any:
    config = tiny_config(kind, recipe, **changes)
    build = auto.from_config if auto else getattr(transformers, classes()[kind])._from_config
    sizes = []

    def count(module: Any, name: str, weight: Any) -> None:
        sizes.append(0 if weight is None else weight.numel())
        if sum(sizes) > LARGEST:
            raise NotBuilt(f"it is too large, at {type(module).__name__} {list(weight.shape)}")

    torch.manual_seed(0)
    with torch.nn.modules.module.register_module_parameter_registration_hook(count):
        model = build(config)
    for file in {sys.modules[type(module).__module__] for module in model.modules()}:
        _shorten_chunks(file)
    return disturbed(model)


def _shorten_chunks(file: ModuleType) -> None:
    """Linear attention loops over a chunk of 64 in Python, and no setting changes that size."""
    for name, function in vars(file).items():
        if "chunk" in name and isinstance(function, torch.nn.Module):  # `kernels` has wrapped it
            function = inspect.getclosurevars(type(function).forward).nonlocals.get("func")
        if "chunk" in name and inspect.isfunction(function):
            inner = inspect.unwrap(function)
            if "chunk_size" in inspect.signature(inner).parameters and inner.__defaults__:
                inner.__defaults__ = tuple(4 if x == 64 else x for x in inner.__defaults__)


def _cases(kind: str, errors: list[str]) -> Iterator[Case]:
    start = time.process_time()
    for recipe in RECIPES:
        if time.process_time() - start > PATIENCE:
            return
        try:
            if recipe is RECIPES[1] and "depths" not in vars(transformers.CONFIG_MAPPING[kind]):
                continue  # it is the same as the first
            model = tiny_model(kind, recipe=recipe)
            guesses = Guesses(model)
            for make, note in guesses.makers():
                try:
                    yield Case(model, [Reference(model, make(*shape)) for shape in SHAPES], note)
                except Exception as error:
                    guesses.last_error = str(error)
                    errors.append(summary(error))
                    if time.process_time() - start > 2 * PATIENCE:
                        return
        except Exception as error:
            errors.append(summary(error))


def case_for(kind: str) -> Case:
    """The smallest that runs with an image or a sound, if it takes one, or else with text alone."""
    errors: list[str] = []
    partial = None
    for case in _cases(kind, errors):
        if not case.note:
            return case
        partial = partial or case
    reasons = " | ".join(list(dict.fromkeys(errors))[:3]) or "its inputs are unknown"
    if partial is None:
        raise NotBuilt(reasons)
    partial.note += f", since {reasons}"
    return partial
