"""Recurrent layers, which run on `scan`, and their cells."""

import dataclasses
import functools
from collections.abc import Callable
from typing import Any, NamedTuple

import jax

from functorch_lite._ops.creating.factories import zeros, zeros_like
from functorch_lite._ops.shaping.joining import cat, stack
from functorch_lite._tensor.tensor import Tensor
from functorch_lite._transforms.control_flow import scan
from functorch_lite.dtypes import promote_types
from functorch_lite.dtypes._types import DType, float32
from functorch_lite.errors import ArgumentError, DTypeError, ShapeError
from functorch_lite.nn import functional as F
from functorch_lite.nn._core.module import Module
from functorch_lite.nn._layers.base import changed_settings, parameter
from functorch_lite.nn._layers.linear import fill_uniformly
from functorch_lite.nn.utils.rnn import PackedSequence

State = tuple[Tensor, ...]  # (h,), or (h, c) for an LSTM
Update = Callable[[Tensor, Tensor, State], State]


# An update gets the input's and the hidden state's contributions to the gates, and the old state.


def _tanh_update(from_input: Tensor, from_hidden: Tensor, state: State) -> State:
    return ((from_input + from_hidden).tanh(),)


def _relu_update(from_input: Tensor, from_hidden: Tensor, state: State) -> State:
    return ((from_input + from_hidden).relu(),)


def _lstm_update(from_input: Tensor, from_hidden: Tensor, state: State) -> State:
    admit, keep, candidate, emit = (from_input + from_hidden).chunk(4, -1)
    cell = keep.sigmoid() * state[1] + admit.sigmoid() * candidate.tanh()
    return emit.sigmoid() * cell.tanh(), cell


def _gru_update(from_input: Tensor, from_hidden: Tensor, state: State) -> State:
    input_reset, input_keep, input_new = from_input.chunk(3, -1)
    hidden_reset, hidden_keep, hidden_new = from_hidden.chunk(3, -1)
    candidate = (input_new + (input_reset + hidden_reset).sigmoid() * hidden_new).tanh()
    return (candidate + (input_keep + hidden_keep).sigmoid() * (state[0] - candidate),)


_UPDATES: dict[str, Update] = {
    "RNN_TANH": _tanh_update,
    "RNN_RELU": _relu_update,
    "LSTM": _lstm_update,
    "GRU": _gru_update,
}
_GATES = {"RNN_TANH": 1, "RNN_RELU": 1, "LSTM": 4, "GRU": 3}


class _Weights(NamedTuple):
    """One layer's tensors for one direction, under PyTorch's names and in its order."""

    weight_ih: Tensor
    weight_hh: Tensor
    bias_ih: Tensor | None
    bias_hh: Tensor | None
    weight_hr: Tensor | None  # an LSTM's projection


def _in(dtype: DType, x: Tensor) -> Tensor:
    return x if x.dtype == dtype else x.to(dtype)


def _step(mode: str, weights: _Weights, from_input: Tensor, state: State) -> State:
    """The next state. The products are in the input's dtype, and the gates in the state's."""
    narrow, wide = from_input.dtype, state[0].dtype
    from_hidden = F.linear(_in(narrow, state[0]), weights.weight_hh, weights.bias_hh)
    hidden, *rest = _UPDATES[mode](_in(wide, from_input), _in(wide, from_hidden), state)
    if weights.weight_hr is not None:
        hidden = _in(wide, F.linear(_in(narrow, hidden), weights.weight_hr))
    return hidden, *rest


# Compiled, so that a call outside `jit` does not compile the loop again.
@functools.partial(jax.jit, static_argnames=("mode", "reverse"))
def _recur(
    mode: str, weights: _Weights, input: Tensor, present: Tensor | None, state: State, reverse: bool
) -> tuple[State, Tensor]:
    """The last state and every output. Where `present` is false, a step keeps the old state."""

    def advance(old: State, item: tuple[Tensor, Tensor | None]) -> tuple[State, Tensor]:
        from_input, is_present = item
        new = _step(mode, weights, from_input, old)
        if is_present is not None:
            new = tuple(a.where(is_present[:, None], b) for a, b in zip(new, old))
        return new, _in(input.dtype, new[0])

    from_inputs = F.linear(input, weights.weight_ih, weights.bias_ih)
    # A carry keeps its type, so it has to start out sharded as the batch is.
    # The state and its gradient are sums over many steps, which half precision could not hold.
    start = zeros_like(from_inputs[0, ..., :1], dtype=promote_types(input.dtype, float32))
    state = tuple(part + start for part in state)
    state, outputs = scan(advance, state, (from_inputs, present), reverse=reverse)
    return tuple(_in(input.dtype, part) for part in state), outputs


def _rnn_mode(nonlinearity: str) -> str:
    if nonlinearity not in ("tanh", "relu"):
        raise ArgumentError(f'nonlinearity must be "tanh" or "relu", not {nonlinearity!r}.')
    return f"RNN_{nonlinearity.upper()}"


class _Recurrent(Module):
    proj_size = 0

    def __init__(self, mode: str, input_size: int, hidden_size: int, bias: bool) -> None:
        super().__init__()
        self.mode, self.bias = mode, bias
        self.input_size, self.hidden_size = input_size, hidden_size

    def _add_weights(self, suffix: str, inputs: int, **where: Any) -> None:
        gates = _GATES[self.mode] * self.hidden_size
        shapes = {
            "weight_ih": [gates, inputs],
            "weight_hh": [gates, self.proj_size or self.hidden_size],
        }
        if self.bias:
            shapes |= {"bias_ih": [gates], "bias_hh": [gates]}
        if self.proj_size:
            shapes["weight_hr"] = [self.proj_size, self.hidden_size]
        for name, shape in shapes.items():
            setattr(self, name + suffix, parameter(*shape, **where))

    def _weights(self, suffix: str) -> _Weights:
        return _Weights._make(getattr(self, name + suffix, None) for name in _Weights._fields)

    def reset_parameters(self) -> None:
        fill_uniformly(self.hidden_size, *self.parameters())

    def _read_input(self, input: Any, least_ndim: int) -> Tensor:
        input = Tensor(input)
        if input.ndim - least_ndim not in (0, 1) or input.shape[-1] != self.input_size:
            raise ShapeError(
                f"the input needs {least_ndim} or {least_ndim + 1} dimensions, the last of size "
                f"{self.input_size}, but its shape is {input.shape}.",
                op=type(self).__name__,
            )
        return input

    def _read_state(self, hx: Any, leading: tuple[int, ...], input: Tensor) -> State:
        shapes = [(*leading, self.proj_size or self.hidden_size)]
        shapes += [(*leading, self.hidden_size)] * (self.mode == "LSTM")
        if hx is None:
            return tuple(zeros(shape, dtype=input.dtype) for shape in shapes)
        state = tuple(map(Tensor, hx if isinstance(hx, tuple | list) else [hx]))
        if (found := [tuple(part.shape) for part in state]) != shapes:
            wanted, given = (" and ".join(str(list(s)) for s in x) for x in (shapes, found))
            raise ShapeError(
                f"for the input {input.shape}, the state must be {wanted}, not {given}.",
                op=type(self).__name__,
            )
        if state[0].dtype != input.dtype:
            raise DTypeError(
                f"the input is {input.dtype}, but the hidden state is {state[0].dtype}.",
                "convert the state with .to(input.dtype).",
                op=type(self).__name__,
            )
        return state


class _Layers(_Recurrent):
    """Stacked layers over a whole sequence."""

    def __init__(
        self,
        input_size: int,
        hidden_size: int,
        num_layers: int = 1,
        bias: bool = True,
        batch_first: bool = False,
        dropout: float = 0.0,
        bidirectional: bool = False,
        proj_size: int = 0,
        device: Any = None,
        dtype: Any = None,
    ) -> None:
        super().__init__(self.mode, input_size, hidden_size, bias)
        self.num_layers, self.batch_first, self.dropout = num_layers, batch_first, float(dropout)
        self.bidirectional, self.proj_size = bidirectional, proj_size
        if reason := self._fault():
            raise ArgumentError(reason, op=type(self).__name__)
        for layer in range(num_layers):
            suffixes = self._suffixes(layer)
            inputs = len(suffixes) * (proj_size or hidden_size) if layer else input_size
            for suffix in suffixes:
                self._add_weights(suffix, inputs, device=device, dtype=dtype)
        self.reset_parameters()

    def _fault(self) -> str | None:
        if self.hidden_size < 1 or self.num_layers < 1:
            return (
                f"hidden_size={self.hidden_size} and num_layers={self.num_layers} must be positive."
            )
        if not 0 <= self.dropout <= 1:
            return f"dropout must be between 0 and 1, not {self.dropout}."
        if self.proj_size and (self.mode != "LSTM" or not 0 < self.proj_size < self.hidden_size):
            return f"proj_size={self.proj_size} needs an LSTM with a larger hidden_size."
        return None

    def _suffixes(self, layer: int) -> list[str]:
        return [f"_l{layer}", f"_l{layer}_reverse"][: 1 + self.bidirectional]

    def flatten_parameters(self) -> None:
        """Nothing to do: the compiler chooses how weights lie in memory."""

    def forward(self, input: Tensor | PackedSequence, hx: Any = None) -> tuple[Any, Any]:
        if isinstance(input, PackedSequence):
            padded = self._read_input(input._padded, 2)
            if padded.ndim != 3:
                reason = f"packed steps must be vectors, but the padded shape is {padded.shape}."
                raise ShapeError(reason, op=type(self).__name__)
            output, final = self._run(padded, hx, False, input._present())
            return dataclasses.replace(input, _padded=output), final
        input = self._read_input(input, 2)
        return self._run(input, hx, self.batch_first and input.ndim == 3, None)

    def _run(
        self, input: Tensor, hx: Any, swaps: bool, present: Tensor | None
    ) -> tuple[Tensor, Any]:
        x = input.transpose(0, 1) if swaps else input
        if x.shape[0] == 0:
            raise ShapeError(f"the sequence is empty: {input.shape}.", op=type(self).__name__)
        runs = self.num_layers * (1 + self.bidirectional)
        initial = self._read_state(hx, (runs, *x.shape[1:-1]), input)
        finals: list[State] = []
        for layer in range(self.num_layers):
            if layer and self.dropout:
                x = F.dropout(x, self.dropout, self.training)
            outputs = []
            for reverse, suffix in zip([False, True], self._suffixes(layer)):
                state = tuple(part[len(finals)] for part in initial)
                state, output = _recur(self.mode, self._weights(suffix), x, present, state, reverse)
                finals.append(state)
                outputs.append(output)
            x = cat(outputs, -1)
        final = tuple(stack(parts) for parts in zip(*finals))
        return x.transpose(0, 1) if swaps else x, final if self.mode == "LSTM" else final[0]

    def extra_repr(self) -> str:
        changed = changed_settings(
            self,
            proj_size=0,
            num_layers=1,
            bias=True,
            batch_first=False,
            dropout=0,
            bidirectional=False,
        )
        return ", ".join([f"{self.input_size}, {self.hidden_size}", *changed])


class LSTM(_Layers):
    """Long short-term memory: `output, (h_n, c_n) = lstm(input, (h_0, c_0))`.

    A state is [layers * directions, batch, features], and by default starts as zeros. The input may
    be a `PackedSequence`.

    Args:
        input_size: The number of features in each step of the input.
        hidden_size: The number of features in the state.
        num_layers: How many layers to stack.
        bias: Whether to learn biases.
        batch_first: Whether the input and the output are [batch, length, features] and not [length,
            batch, features].
        dropout: The probability of dropout between layers, in training mode.
        bidirectional: Whether to run backwards too, and join the two outputs' features.
        proj_size: If not 0, the number of features to which `h` is projected.
        device, dtype: Where the parameters live, and their type, by default float32.

    Examples:
        >>> lstm = nn.LSTM(3, 4, num_layers=2, batch_first=True)
        >>> output, (h, c) = lstm(fl.ones(5, 7, 3))
        >>> output.shape, h.shape
        (Shape([5, 7, 4]), Shape([2, 5, 4]))
    """

    mode = "LSTM"


class GRU(_Layers):
    """Gated recurrent units: `output, h_n = gru(input, h_0)`.

    A state is [layers * directions, batch, features], and by default starts as zeros. The input may
    be a `PackedSequence`.

    Args:
        input_size: The number of features in each step of the input.
        hidden_size: The number of features in the state.
        num_layers: How many layers to stack.
        bias: Whether to learn biases.
        batch_first: Whether the input and the output are [batch, length, features] and not [length,
            batch, features].
        dropout: The probability of dropout between layers, in training mode.
        bidirectional: Whether to run backwards too, and join the two outputs' features.
        proj_size: Only 0, as only an LSTM has a projection.
        device, dtype: Where the parameters live, and their type, by default float32.

    Examples:
        >>> output, h = nn.GRU(3, 4, bidirectional=True)(fl.ones(7, 5, 3))
        >>> output.shape, h.shape
        (Shape([7, 5, 8]), Shape([2, 5, 4]))
    """

    mode = "GRU"


class RNN(_Layers):
    """Elman's recurrent network: `output, h_n = rnn(input, h_0)`.

    A state is [layers * directions, batch, features], and by default starts as zeros. The input may
    be a `PackedSequence`.

    Args:
        input_size: The number of features in each step of the input.
        hidden_size: The number of features in the state.
        num_layers: How many layers to stack.
        nonlinearity: "tanh" or "relu".
        bias: Whether to learn biases.
        batch_first: Whether the input and the output are [batch, length, features] and not [length,
            batch, features].
        dropout: The probability of dropout between layers, in training mode.
        bidirectional: Whether to run backwards too, and join the two outputs' features.
        proj_size: Only 0, as only an LSTM has a projection.
        device, dtype: Where the parameters live, and their type, by default float32.

    Examples:
        >>> output, h = nn.RNN(3, 4)(fl.ones(7, 5, 3))
        >>> fl.equal(output[-1], h[0])
        True
    """

    def __init__(
        self,
        input_size: int,
        hidden_size: int,
        num_layers: int = 1,
        nonlinearity: str = "tanh",
        bias: bool = True,
        batch_first: bool = False,
        dropout: float = 0.0,
        bidirectional: bool = False,
        proj_size: int = 0,
        device: Any = None,
        dtype: Any = None,
    ) -> None:
        self.mode, self.nonlinearity = _rnn_mode(nonlinearity), nonlinearity
        options = bias, batch_first, dropout, bidirectional, proj_size, device, dtype
        super().__init__(input_size, hidden_size, num_layers, *options)


class _Cell(_Recurrent):
    """One step of one layer."""

    def __init__(
        self, mode: str, input_size: int, hidden_size: int, bias: bool, device: Any, dtype: Any
    ) -> None:
        super().__init__(mode, input_size, hidden_size, bias)
        self._add_weights("", input_size, device=device, dtype=dtype)
        self.reset_parameters()

    def forward(self, input: Tensor, hx: Any = None) -> Any:
        input, weights = self._read_input(input, 1), self._weights("")
        state = self._read_state(hx, input.shape[:-1], input)
        state = _step(
            self.mode, weights, F.linear(input, weights.weight_ih, weights.bias_ih), state
        )
        return state if self.mode == "LSTM" else state[0]

    def extra_repr(self) -> str:
        changed = changed_settings(self, bias=True) + ["nonlinearity=relu"] * (
            self.mode == "RNN_RELU"
        )
        return ", ".join([f"{self.input_size}, {self.hidden_size}", *changed])


class LSTMCell(_Cell):
    """`h, c = cell(input, (h, c))`."""

    def __init__(
        self,
        input_size: int,
        hidden_size: int,
        bias: bool = True,
        device: Any = None,
        dtype: Any = None,
    ) -> None:
        super().__init__("LSTM", input_size, hidden_size, bias, device, dtype)


class GRUCell(_Cell):
    """`h = cell(input, h)`."""

    def __init__(
        self,
        input_size: int,
        hidden_size: int,
        bias: bool = True,
        device: Any = None,
        dtype: Any = None,
    ) -> None:
        super().__init__("GRU", input_size, hidden_size, bias, device, dtype)


class RNNCell(_Cell):
    """`h = cell(input, h)`."""

    def __init__(
        self,
        input_size: int,
        hidden_size: int,
        bias: bool = True,
        nonlinearity: str = "tanh",
        device: Any = None,
        dtype: Any = None,
    ) -> None:
        super().__init__(_rnn_mode(nonlinearity), input_size, hidden_size, bias, device, dtype)
        self.nonlinearity = nonlinearity
