"""What a jaxpr costs, by module and op: its FLOPs, what it saves, and its time once compiled."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple

import jax

from functorch_lite import _jax
from functorch_lite._naming.calls import module_of
from functorch_lite._rules.equations import linear_map_p, op_of
from functorch_lite._rules.jaxprs.interpreter import Inliner
from functorch_lite._rules.primitives import push
from functorch_lite._rules.step import is_step

_MARK = re.compile(r"\bfl_label_(\d+)")
_HOLDERS = ("while", "call", "conditional")  # their bodies' instructions count instead
_IDLE = ("parameter", "constant", "bitcast", "broadcast", "reshape", "tuple", "get-tuple-element")


class Label(NamedTuple):
    module: str = ""
    op: str = ""
    is_backward: bool = False


class Ledger:
    """The costs that a jaxpr shows. In `jaxpr`, each equation's scope has its label's number."""

    def __init__(self, jaxpr: Any) -> None:
        self.numbers: dict[Label, int] = {}
        self.order: list[int] = []  # of the equations' labels
        self.flops: Counter[Label] = Counter()
        self.saved: Counter[Label] = Counter()
        self.jaxpr = _Labeller(self, Label(), 1, is_nested=False).labelled(jaxpr)

    def scope(self, label: Label) -> str:
        self.order.append(self.numbers.setdefault(label, len(self.numbers)))
        return f"fl_label_{self.order[-1]}"

    def labels_in(self, compiled: Any) -> dict[str, tuple[Label, bool]]:
        """For each instruction, whose it is, and whether XLA has fused others' work into it."""
        labels, found = list(self.numbers), dict[str, tuple[Label, bool]]()

        def own(instruction: _jax.Instruction) -> Label | None:
            marks = _MARK.findall(instruction.scopes)
            return labels[int(marks[-1])] if marks else None

        for name, whole in _jax.instructions_of(compiled).items():
            parts = [x for x in whole.fused if x.opcode not in _IDLE and own(x)]
            products = [x for x in parts if x.opcode in ("dot", "convolution")]
            label = next(filter(None, map(own, [*products, whole, *parts[::-1]])), None)
            inherited = [found[x][0] for x in whole.operands if x in found]
            if label is None and inherited:  # what XLA has made counts for what it reads
                label = max(inherited, key=lambda x: self.numbers.get(x, -1))
            if whole.opcode not in _HOLDERS:
                found[name] = label or Label(op="other"), len(set(map(own, parts))) > 1
        return found


class _Labeller(Inliner):
    """Opens every `jit`, since XLA would give a function that is called twice only one name."""

    def __init__(self, ledger: Ledger, label: Label, times: int, is_nested: bool) -> None:
        super().__init__()
        self.ledger, self.label, self.times, self.is_nested = ledger, label, times, is_nested
        # For each value of the forward pass that depends on an input: the value that holds its
        # memory, or None if an input does. And for each such holder, who made it.
        self.holders: dict[Any, Any] = {}
        self.unsaved: dict[Any, Label] = {}

    def labelled(self, jaxpr: Any) -> Any:
        inputs = list(_jax.opened(jaxpr)[0].invars)
        self.holders |= dict.fromkeys(inputs)
        outputs = self.run(jaxpr, inputs)
        return _jax.rebuilt(
            jaxpr, self.constants, invars=inputs, eqns=self.equations, outvars=outputs
        )

    def constant(self, aval: Any, value: Any) -> Any:
        if self.is_nested:  # the body of a loop or a checkpoint has no place for constants
            return _jax.Literal(value, aval)
        self.holders[variable := super().constant(aval, value)] = None
        return variable

    def visit(self, equation: Any, operands: Sequence[Any]) -> Sequence[Any]:
        outer = self.label
        op = outer.op or (_jax.settings_of(equation)["name"] if is_step(equation) else "")
        is_backward = outer.is_backward or _jax.is_transposed(equation)
        self.label = Label(module_of(equation) or outer.module, op, is_backward)
        results, self.label = super().visit(equation, operands), outer
        return results

    def apply(self, equation: Any, operands: Sequence[Any]) -> Sequence[Any]:
        label = self.label._replace(op=self.label.op or _name_of(equation))
        times, inner = self.times * _repeats(equation), []

        def nested(jaxpr: Any) -> Any:
            inner.append(jaxpr)
            return _Labeller(self.ledger, self.label, times, is_nested=True).labelled(jaxpr)

        params = {name: _jax.map_jaxprs(nested, x) for name, x in equation.params.items()}
        scoped = _jax.in_scope(equation.replace(params=params), self.ledger.scope(label))
        results = super().apply(scoped, operands)
        self.ledger.flops[label] += 0 if inner else times * _flops(equation)
        if not self.is_nested:
            self._note_memory(equation, label, operands, results)
        return results

    def _note_memory(self, equation: Any, label: Label, operands: Any, results: Any) -> None:
        """A value is saved for the first op whose backward pass reads it."""
        read = [x for x in operands if not isinstance(x, _jax.Literal) and x in self.holders]
        if label.is_backward:
            for holder in (self.holders[x] for x in read):
                if (maker := self.unsaved.pop(holder, None)) is not None:
                    owner = label._replace(is_backward=False) if self.label.op else maker
                    self.ledger.saved[owner] += holder.aval.size * holder.aval.dtype.itemsize
        elif read and read[0] is operands[0] and _is_view(equation):
            self.holders |= dict.fromkeys(results, self.holders[read[0]])
        elif read:
            self.holders |= {x: x for x in results}
            self.unsaved |= dict.fromkeys(results, label)


def _name_of(equation: Any) -> str:
    if op := op_of(equation):
        return equation.params["step"] or op.name
    return _jax.kind_of(equation) or equation.primitive.name


def _is_view(equation: Any) -> bool:
    op = op_of(equation)
    if op:
        return op.definition.view
    return _jax.kind_of(equation) in ("reshape", "permute", "squeeze", "expand", "detach")


def _repeats(equation: Any) -> int:
    return _jax.settings_of(equation)["length"] if _jax.kind_of(equation) == "scan" else 1


def _flops(equation: Any) -> int:
    """Those of matrix products and convolutions, as their plain formulations have them."""
    kind, types = _jax.kind_of(equation), [x.aval for x in equation.invars]
    if kind in ("product", "convolution"):
        settings, size = _jax.settings_of(equation), equation.outvars[0].aval.size
        dims = settings["dimension_numbers"]
        if kind == "product":
            return 2 * size * math.prod(types[0].shape[i] for i in dims[0][0])
        taps = math.prod(types[1].shape[i] for i in dims.rhs_spec[1:])
        return 2 * size * taps // math.prod(settings["lhs_dilation"])
    inner: list[Any] = []
    if op_of(equation):
        inner.append(equation.params["body"].jaxpr)
    elif equation.primitive is linear_map_p:
        inner.append(jax.make_jaxpr(partial(push, **equation.params))(*types))
    for parameter in equation.params.values():
        _jax.map_jaxprs(lambda jaxpr: inner.append(jaxpr), parameter)
    return _repeats(equation) * sum(_flops(e) for x in inner for e in _jax.opened(x)[0].eqns)


def busy_times(events: Iterable[tuple[float, str, int]]) -> Mapping[str, float]:
    """From starts (1) and ends (-1), how long each name ran. Those that overlap share the time."""
    spent: dict[str, float] = defaultdict(float)
    running: Counter[str] = Counter()
    before = 0.0
    for time, name, change in sorted(events):
        active = +running
        for other, count in active.items():
            spent[other] += (time - before) * count / active.total()
        running[name] += change
        if not running[name]:
            del running[name]
        before = time
    return spent
