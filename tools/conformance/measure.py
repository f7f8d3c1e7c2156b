"""Running one op's samples on both sides, and judging the outcome."""

import warnings
from dataclasses import dataclass, field
from typing import Any

import jax
import torch

import functorch_lite as fl
from tools.conformance import results, scope
from tools.conformance.samples import CHECKS, Check, Sample, Settings, draw
from tools.conformance.sides import Library, PyTorch, Side, Tensors

OURS, THEIRS = Library(), PyTorch()


@dataclass
class Score:
    """How one op did under one check."""

    op: str
    check: str
    samples: int = 0
    failures: dict[str, str] = field(default_factory=dict)  # by the label of each sample


class DoesNotCount(Exception):
    """PyTorch has no answer to compare with."""


def _derivative(side: Side, sample: Sample, check: Check, seed: int) -> Tensors:
    """The check's derivative, along random directions that are the same for both sides."""

    def parts(side: Side, tensors: list[Any]) -> Tensors:
        return results.unique_parts(sample, side.call(sample, tensors, constrained=True))

    # A run of PyTorch tells which outputs have derivatives.
    trial = parts(THEIRS, [x.contiguous().clone() for x in sample.tensors])
    outputs = [i for i, y in enumerate(trial) if torch.is_tensor(y) and y.requires_grad]
    inputs = [i for i, x in enumerate(sample.tensors) if x.requires_grad]
    if not outputs:
        raise DoesNotCount
    generator = torch.Generator().manual_seed(seed)

    def random_like(x: torch.Tensor) -> Any:
        return side.copy(torch.randn(x.shape, dtype=x.dtype, generator=generator))

    copies = [side.copy(x) for x in sample.tensors]
    point = tuple(copies[i] for i in inputs)
    tangents = tuple(random_like(sample.tensors[i]) for i in inputs)
    cotangents = tuple(random_like(trial[i]) for i in outputs)

    def f(*variables: Any) -> Tensors:
        tensors = list(copies)
        for i, variable in zip(inputs, variables):
            tensors[i] = variable
        every_part = parts(side, tensors)
        return tuple(every_part[i] for i in outputs)

    def backward(*point_and_cotangents: Any) -> Tensors:
        count = len(point)
        return side.pull_back(f, point_and_cotangents[:count], point_and_cotangents[count:])

    if check.name == "jvp":
        return side.push_forward(f, point, tangents)
    if check.name == "grad":
        return side.pull_back(f, point, cotangents)
    return side.pull_back(backward, point + cotangents, tangents)


def _answer(side: Side, sample: Sample, check: Check, seed: int) -> Tensors:
    if check.is_derivative:
        return _derivative(side, sample, check, seed)
    tensors = [side.copy(x) for x in sample.tensors]
    if check.name == "jit":
        run = side.compiled(lambda *xs: results.unique_parts(sample, side.call(sample, xs)))
        return run(*tensors)
    result = side.call(sample, tensors)
    return *results.unique_parts(sample, result), results.field_names(result)


def _described(error: Exception) -> str:
    return f"{type(error).__name__}: {str(error).splitlines()[0] if str(error) else ''}"


def _wrong_answer(sample: Sample, check: Check, seed: int) -> str | None:
    try:
        theirs = _answer(THEIRS, sample, check, seed)
    except Exception as error:
        raise DoesNotCount from error
    try:
        return results.difference(_answer(OURS, sample, check, seed), theirs, sample)
    except Exception as error:
        return f"raises {_described(error)}"


def _refusal(side: Side, sample: Sample) -> Exception | None:
    try:
        side.call(sample, [side.copy(x) for x in sample.tensors])
    except Exception as error:
        return error
    return None


def _wrong_refusal(sample: Sample) -> str | None:
    theirs = _refusal(THEIRS, sample)
    if theirs is None:  # the mistake lay in overlapping memory, which copies do not have
        raise DoesNotCount
    ours = _refusal(OURS, sample)
    if ours is None:
        return f"accepts what PyTorch refuses with {_described(theirs)}"
    if isinstance(ours, fl.Error) or type(ours) is type(theirs) is TypeError:
        return None
    return f"raises {_described(ours)}, which is no fl.Error"


def _score(op: str, check: Check, settings: Settings) -> Score:
    score = Score(op, check.name)
    for samples in draw(op, check, settings):
        enough = score.samples + (settings.limit or len(samples))
        for sample in samples:
            if score.samples == enough:
                break
            if not scope.counts(sample, check):
                continue
            try:
                if check.name == "errors":
                    fault = _wrong_refusal(sample)
                else:
                    fault = _wrong_answer(sample, check, settings.seed)
            except DoesNotCount:
                continue
            score.samples += 1
            if fault:
                score.failures[sample.label] = fault
    return score


def measure(op: str, checks: list[str], settings: Settings) -> list[Score]:
    """The op's score under each check."""
    torch.set_num_threads(1)
    with jax.enable_x64(), warnings.catch_warnings(action="ignore"):
        scores = [_score(op, CHECKS[name], settings) for name in checks]
    jax.clear_caches()  # each program holds memory maps, which the kernel limits
    return scores
