"""One model's outputs and gradients, here and in PyTorch."""

import contextlib
import copy
import io
import traceback
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from unittest import mock

import jax
import numpy as np
import torch

import functorch_lite as fl

TOLERANCE = 1e-3
_HUGE = 1e30  # models mark what is masked with an infinity, or with the largest float


def summary(error: BaseException) -> str:
    frames = [x for x in traceback.extract_tb(error.__traceback__) if "/models/" in x.filename]
    place = f" [{Path(frames[-1].filename).name}:{frames[-1].lineno}]" if frames else ""
    return f"{type(error).__name__}: {' '.join(str(error).split())[:400]}{place}"


def tensors_in(value: Any, path: str = "") -> dict[str, Any]:
    """All the tensors of a result, by their paths."""
    if isinstance(value, torch.Tensor | fl.Tensor):
        return {path: value}
    if not isinstance(value, Mapping | list | tuple):
        return {}
    items = value.items() if isinstance(value, Mapping) else enumerate(value)
    return {k: x for key, item in items for k, x in tensors_in(item, f"{path}.{key}").items()}


def _batch_norm(*args: Any, original: Any = torch.nn.functional.batch_norm, **kwargs: Any) -> Any:
    """PyTorch 2.13's backward misreads a transposed cotangent for a batch of one, so copy it."""
    output = original(*args, **kwargs)
    if output.requires_grad:
        output.register_hook(lambda x: x.clone(memory_format=torch.contiguous_format))
    return output


def _outputs(model: Any, inputs: dict[str, Any]) -> dict[str, Any]:
    with mock.patch("torch.nn.functional.batch_norm", _batch_norm):
        return tensors_in(model(**inputs))


class Reference:
    """PyTorch's outputs for some inputs, random cotangents for them, and its gradients."""

    def __init__(self, model: Any, inputs: dict[str, Any]) -> None:
        self.inputs, state = inputs, torch.get_rng_state()
        outputs = _outputs(model, inputs)
        if not model.training and not torch.equal(state, torch.get_rng_state()):
            again = tensors_in(model(**inputs))
            if not all(torch.equal(x, again[key]) for key, x in outputs.items()):
                raise ValueError("PyTorch's own results are random")
        floats = {key: x for key, x in outputs.items() if x.is_floating_point()}
        self.cotangents = {k: torch.randn_like(x) * (x.abs() < _HUGE) for k, x in floats.items()}
        self.outputs = {key: x.numpy(force=True).copy() for key, x in outputs.items()}
        self.grads = self._grads(model, outputs)
        if any(np.isnan(x).any() for x in self.outputs.values()):
            raise ValueError("PyTorch's own outputs have a NaN")
        if not 0 < sum(np.abs(x).sum() for x in self.grads.values()) < np.inf:
            raise ValueError("PyTorch's own gradients are zero or not finite")

    def _grads(self, model: Any, outputs: dict[str, Any]) -> dict[str, Any]:
        pairs = [(outputs[key], x) for key, x in self.cotangents.items()]
        pairs = [(output, x.to(output.dtype)) for output, x in pairs if output.requires_grad]
        if not pairs:
            raise ValueError("no output has a gradient in PyTorch")
        model.zero_grad()
        torch.autograd.backward(*zip(*pairs))
        return {
            name: (torch.zeros_like(x) if x.grad is None else x.grad.to_dense()).numpy()
            for name, x in model.named_parameters()
            if x.requires_grad
        }

    def refine(self, model: Any) -> None:
        """Take the gradients in float64, since rounding can change which of two is the maximum."""
        wide = copy.deepcopy(model).double()
        inputs = jax.tree.map(lambda x: x.double() if x.is_floating_point() else x, self.inputs)
        self.grads = self._grads(wide, _outputs(wide, inputs))

    def error_of(self, converted: Any) -> float:
        """The larger of the errors in the outputs and in the gradients, under `jit`."""

        def both(model: Any, inputs: dict[str, Any], cotangents: dict[str, Any]) -> Any:
            def forward(model: Any) -> Any:
                outputs = tensors_in(fl.nn.stateful_call(model, **inputs)[0])
                return {key: outputs[key] for key in cotangents}, outputs

            _, pull_back, outputs = fl.vjp(forward, model, has_aux=True)
            return outputs, dict(pull_back(cotangents)[0].named_parameters())

        arguments = jax.tree.map(lambda x: fl.tensor(x.numpy()), (self.inputs, self.cotangents))
        outputs, grads = fl.jit(both)(converted, *arguments)
        if outputs.keys() != self.outputs.keys():
            return np.inf
        return float(np.max([_distance(outputs, self.outputs), _distance(grads, self.grads)]))


def _distance(ours: dict[str, Any], theirs: dict[str, Any]) -> float:
    """The relative norm of the difference, over all floats together. The rest must be equal."""
    difference = size = 0.0
    for key, wanted in theirs.items():
        found, is_float = np.asarray(ours[key].array), wanted.dtype.kind == "f"
        is_exact = np.abs(wanted) >= _HUGE if is_float else np.True_
        if found.shape != wanted.shape or (is_exact & (found != wanted)).any():
            return np.inf
        if is_float:
            if is_exact.any():
                found, wanted = (np.where(is_exact, 0, x) for x in (found, wanted))
            difference += np.square(found - wanted, dtype=np.float64).sum()
            size += np.square(wanted, dtype=np.float64).sum()
    return float(np.sqrt(difference / size))


@dataclass
class Case:
    model: Any
    references: list[Reference]
    note: str = ""

    def error(self) -> float:
        converted = fl.from_torch(self.model)
        return float(np.max([each.error_of(converted) for each in self.references]))

    def can_export(self) -> bool:
        """Whether `torch.export` takes the model at the first shape, with its cache turned off."""
        for module in self.model.modules():
            if getattr(getattr(module, "config", None), "use_cache", None):
                module.config.use_cache = False
        with contextlib.suppress(Exception), contextlib.redirect_stderr(io.StringIO()):
            return bool(torch.export.export(self.model, (), self.references[0].inputs))
        return False
