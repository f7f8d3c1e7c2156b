"""The ops in scope, and the calls that PyTorch's database (OpInfo) offers for each."""

import random
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from torch.testing._internal.common_methods_invocations import op_db
from torch.testing._internal.common_utils import set_rng_seed
from torch.testing._internal.opinfo.core import OpInfo, SampleInput
from torch.utils._pytree import tree_leaves

DATABASE = {info.full_name: info for info in op_db}
TIERS = {
    tier: Path(__file__).with_name(f"{tier}.txt").read_text().split()
    for tier in ("core", "extended")
}
_RANKING = ("argsort", "kthvalue", "median", "mode", "msort", "nanmedian", "sort", "topk")


@dataclass(frozen=True)
class Check:
    """One row of the table."""

    name: str
    dtypes: tuple[torch.dtype, ...] = ()
    is_derivative: bool = False
    needs: str | None = None  # what PyTorch's op must support, as an attribute of its OpInfo


_USUAL = (torch.float32, torch.int64)
_OTHERS = (torch.bool, torch.uint8, torch.bfloat16, torch.float64, torch.complex64)
CHECKS = {
    check.name: check
    for check in [
        Check("value", _USUAL),
        Check("dtypes", _OTHERS),
        Check("grad", (torch.float64,), is_derivative=True),
        Check("jvp", (torch.float64,), is_derivative=True, needs="supports_forward_ad"),
        Check("gradgrad", (torch.float64,), is_derivative=True, needs="supports_gradgrad"),
        Check("jit", _USUAL),
        Check("errors"),
    ]
}


@dataclass(frozen=True)
class Settings:
    """How samples are drawn."""

    seed: int = 0
    limit: int = 8  # samples that count, for each op, check and dtype; 0 for all
    reference: bool = False  # use the database's larger set, where no derivative is taken


class Sample:
    """The arguments of one call of an op."""

    def __init__(self, info: OpInfo, label: str, given: SampleInput) -> None:
        self.info, self.label = info, label
        self.name = info.name.rpartition(".")[2]
        self.args: tuple[Any, ...] = (given.input, *given.args)
        self.kwargs: dict[str, Any] = {
            key: value
            for key, value in given.kwargs.items()
            if key != "requires_grad" and value is not torch.preserve_format
        }
        self.leaves = tree_leaves((self.args, self.kwargs))
        self.tensors = [leaf for leaf in self.leaves if torch.is_tensor(leaf)]

    @property
    def has_ties(self) -> bool:
        """Whether the op ranks equal elements, in an order that PyTorch does not promise."""
        if self.name not in _RANKING or self.kwargs.get("stable"):
            return False
        elements = self.args[0].nan_to_num()
        return len(elements.unique()) < elements.numel()


def _dtypes(info: OpInfo, check: Check) -> list[torch.dtype]:
    if check.is_derivative and not info.supports_autograd:
        return []
    if check.needs and not getattr(info, check.needs):
        return []
    supports = info.supported_backward_dtypes if check.is_derivative else info.supported_dtypes
    supported, wanted = supports("cpu"), list(check.dtypes)
    if all(dtype.is_complex for dtype in supported):
        stand_ins = {torch.float32: torch.complex64, torch.float64: torch.complex128}
        wanted = [stand_ins.get(dtype, dtype) for dtype in wanted]
    return [dtype for dtype in wanted if dtype in supported]


def draw(name: str, check: Check, settings: Settings) -> Iterator[list[Sample]]:
    """An op's samples for a check: a shuffled list for each dtype. No other op affects them."""
    info = DATABASE[name]
    inputs_seed = zlib.crc32(f"{settings.seed} {name}".encode())

    def shuffled(prefix: str, inputs: Iterator[SampleInput]) -> list[Sample]:
        samples = [Sample(info, f"{prefix} #{i}", given) for i, given in enumerate(inputs)]
        random.Random(f"{settings.seed} {name}").shuffle(samples)
        return samples

    if check.name == "errors" and info.error_inputs_func:
        set_rng_seed(inputs_seed)
        mistakes = info.error_inputs("cpu", set_seed=False)
        yield shuffled("mistake", (mistake.sample_input for mistake in mistakes))
    is_large = settings.reference and not check.is_derivative
    source = info.reference_inputs if is_large else info.sample_inputs
    for dtype in _dtypes(info, check):
        set_rng_seed(inputs_seed)
        inputs = source("cpu", dtype, requires_grad=check.is_derivative, set_seed=False)
        yield shuffled(str(dtype).removeprefix("torch."), inputs)
