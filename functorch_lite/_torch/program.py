"""What one call of a PyTorch module did, as plain data that holds nothing of PyTorch's."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any, NamedTuple

from functorch_lite._tensor.tensor import Var


def is_trained(leaf: Any) -> bool:
    """Whether a parameter requires grad. A plain tensor in its place may be differentiated."""
    return not isinstance(leaf, Var) or leaf.requires_grad


@dataclass(frozen=True)
class Slot:
    """The place of one tensor, with the shape and the dtype that PyTorch gave it."""

    number: int
    shape: tuple[int, ...]
    dtype: str


class Line(NamedTuple):
    file: str
    number: int
    function: str

    def __str__(self) -> str:
        return f"{self.file}:{self.number}"


@dataclass
class Instruction:
    line: Line
    arguments: Any = None  # (args, kwargs), with a Slot for each tensor
    result: Any = None
    has_grad: bool = True  # False inside `torch.no_grad`
    last_uses: list[int] = field(default_factory=list)  # the slots that nothing later reads


@dataclass
class Apply(Instruction):
    """One of PyTorch's functions, by a name such as "Tensor.add" or "F.linear"."""

    name: str = ""
    is_copy: bool = False  # its result shares no memory with an argument


@dataclass
class Assert(Instruction):
    """A check of the model's own, that all of a boolean tensor is true."""


@dataclass
class Block:
    """Instructions, with the slots that they are given and those that they return."""

    given: Any = None
    body: list[Instruction] = field(default_factory=list)
    returned: Any = None


@dataclass
class Call(Instruction):
    """A call of a submodule. One that was put in by `replace` has no block, and runs itself."""

    path: str = ""
    block: Block | None = None


@dataclass
class Map(Instruction):
    """A call of a function from `torch.vmap`. Its `arguments` are the tensors that are mapped."""

    block: Block = field(default_factory=Block)
    in_dims: tuple[int, ...] = ()
    out_dim: int = 0
    randomness: str = "error"


@dataclass
class Function(Instruction):
    """The end of an `autograd.Function`, whose forward pass has just run without gradients.

    Its `arguments` are the differentiable inputs, the outputs, and what else `backward` reads.
    """

    name: str = ""
    backward: Block | str = ""  # or why it could not be traced


@dataclass
class Program:
    block: Block
    leaves: dict[int, Slot]  # by their positions in the module
    updates: dict[str, Slot]  # the new values of buffers, by path
    written: set[int]  # the positions of the buffers that it changes in place
    has_writes: bool
