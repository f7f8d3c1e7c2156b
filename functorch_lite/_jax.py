"""Everything that the package assumes about JAX beyond its stable API.

That is the attributes of tracers, the names and parameters of primitives, the text of errors and
debug strings, and the context that a lowering rule gets. `tests/test_jax_assumptions.py` has a
test for each, which fails when a new version of JAX changes it.
"""

import dataclasses
import functools
import os
import re
import tempfile
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any, NamedTuple

import jax
import numpy as np
from jax import lax
from jax.core import Tracer
from jax.extend import source_info_util
from jax.extend.core import (
    ClosedJaxpr,
    Jaxpr,
    Literal,
    find_top_trace,
    set_current_trace,
    take_current_trace,
)
from jax.extend.core import get_opaque_trace_state as trace_state
from jax.interpreters import ad, mlir, partial_eval

__all__ = ["Literal", "Tracer", "trace_state"]

# Tracers


def primal(array: Any) -> Any:
    """The value under any number of `jvp` and `grad` tracers."""
    while hasattr(array, "primal"):
        array = array.primal
    return array


def reverse_depth(array: Any) -> int:
    """How many reverse-mode transforms trace the array, as far out as the nearest `jit`."""
    inner = reverse_depth(array.primal) if hasattr(array, "primal") else 0
    return inner + (type(array).__name__ == "LinearizeTracer")


def is_mapped(array: Any) -> bool:
    """Whether `vmap` is the innermost transform, apart from derivatives, that traces the array."""
    return hasattr(primal(array), "batch_dim")


with jax.core.eval_context():
    _EAGER = find_top_trace(())


def is_staging() -> bool:
    """Whether a `jit`, a loop or `make_jaxpr` is building a program. An eager `grad` is not."""
    return staging_trace() is not None


def staging_trace() -> Any:
    """The innermost trace that is building a program, or None."""
    trace = find_top_trace(())
    if trace is _EAGER:  # every call of a module asks
        return None
    while trace is not None and type(trace).__name__ != "DynamicJaxprTrace":
        trace = getattr(trace, "parent_trace", None)
    return trace


def returner() -> Callable[[], Any]:
    """A function that gives a block in which ops see only the transforms that are open now."""
    trace = find_top_trace(())
    return lambda: set_current_trace(trace)


def trace_of(array: Any) -> Any:
    return array._trace if isinstance(array, Tracer) else None


def origin_of(staged: Any) -> tuple[Any, Any, Any]:
    """For a tracer of a program being built: its variable, its equation and its constant.

    A constant has no equation, and an input has neither. An equation's `invars` are tracers.
    """
    return staged.val, staged.parent, staged.get_const()


def has_tangent(array: Any) -> bool:
    """Whether the array depends on the primals of the innermost transform, which is a `jvp`."""
    with take_current_trace() as trace:
        return type(trace.to_primal_tangent_pair(array)[1]) is not ad.Zero


def zeros_of(aval: Any) -> Any:
    """Zeros of exactly this type, with its sharding and the mesh axes that it varies over."""
    return ad.instantiate_zeros(ad.Zero(aval))


def varying_axes(x: Any) -> frozenset[Any]:
    """The mesh axes over which `x` varies, under `shard_map`."""
    return jax.typeof(x).manual_axis_type.varying


def vary_over(axes: frozenset[Any], x: Any) -> Any:
    missing = axes - varying_axes(x)
    return lax.pcast(x, tuple(missing), to="varying") if missing else x


def vary_alike(arrays: Iterable[Any]) -> list[Any]:
    """Under `shard_map`, make every array vary over the same mesh axes."""
    arrays = list(arrays)
    union = frozenset().union(*map(varying_axes, arrays))
    return [vary_over(union, x) for x in arrays]


def set_context(context: Any, value: Any) -> None:
    """Change a user context's value until the `with` block of it that is open now ends."""
    context(value).__enter__()


# Debug strings

# Equations then carry the user's source line, not one of ours.
source_info_util.register_exclusion(os.path.dirname(__file__) + os.sep)

_FRAME = re.compile(r"(.*?):(\d+)(?::\d+)? \([^(]*\)")


def user_line(source_info: Any = None) -> tuple[str | None, int | None]:
    """The file and line of the user's code that made an equation, or that is running now."""
    found = _FRAME.fullmatch(source_info_util.summarize(source_info or source_info_util.current()))
    return (found[1], int(found[2])) if found else (None, None)


name_scope = source_info_util.extend_name_stack  # `jax.named_scope`, but quicker to enter


def scopes_of(equation: Any) -> list[str]:
    """The very strings that named the scopes around an equation, from the outside in."""
    return [x.name for x in equation.source_info.name_stack.stack if type(x).__name__ == "Scope"]


def is_transposed(equation: Any) -> bool:
    """Whether a backward pass made the equation."""
    stack = equation.source_info.name_stack.stack
    return any(type(x).__name__ == "Transform" and x.name == "transpose" for x in stack)


def in_scope(equation: Any, name: str) -> Any:
    """The equation with one scope in place of its own. XLA's `op_name` will hold it."""
    stack = source_info_util.new_name_stack(name)
    return equation.replace(source_info=equation.source_info.replace(name_stack=stack))


def as_made_by(equation: Any) -> Any:
    """A block whose new equations get this one's source line and scopes."""
    stack = source_info_util.current_name_stack() + equation.source_info.name_stack
    return source_info_util.user_context(equation.source_info.traceback, name_stack=stack)


def source_of(jaxpr: Any) -> str:
    """The file and line of the function that a jaxpr was traced from."""
    return str(opened(jaxpr)[0].debug_info.func_src_info or "").partition(" at ")[2]


def show_structure(treedef: Any) -> str:
    """A tree as it would be written, with a star for each leaf."""
    return str(treedef).removeprefix("PyTreeDef(").removesuffix(")")


# cuDNN's attention

# Its backward kernel reads the output and the float32 log-sum-exp of each row of scores. JAX gives
# the latter only rounded to half precision, or as a leaf of the pullback, whose other leaves are
# the operands, the output and empty arrays. tests/kernels/test_cudnn_attention.py checks that.


def cudnn_log_totals(pullback: Any) -> jax.Array:
    (found,) = (x for x in jax.tree.leaves(pullback) if x.dtype == "float32")
    return found


def cudnn_pullback(vjp: Callable[..., Any], operands: list[Any], out: Any, log_totals: Any) -> Any:
    """`vjp(*operands)[1]`, made from an earlier forward call's results and not by a second one."""
    given, only_out = jax.tree.leaves(operands), [out]
    sources: list[Any] = []

    def trace(*traced: Any) -> Any:
        pullback = vjp(*traced)[1]
        by_id = dict(zip(map(id, jax.tree.leaves(traced)), given))
        sources.extend(by_id.get(id(leaf)) for leaf in jax.tree.leaves(pullback))
        return pullback

    def leaf(like: Any, source: Any) -> Any:
        if source is not None:
            return source
        if not like.size:  # stands for an argument that was left out
            return lax.full(like.shape, 0, like.dtype)
        return log_totals.reshape(like.shape) if like.dtype == "float32" else only_out.pop()

    leaves, structure = jax.tree.flatten(jax.eval_shape(trace, *operands))
    return jax.tree.unflatten(structure, map(leaf, leaves, sources))


def on_compilation(listener: Callable[[str], None]) -> None:
    """Call `listener` with a jitted function's name whenever it is compiled, or read from disk."""

    def heard(event: str, duration_secs: float, **details: str | int) -> None:
        if event == "/jax/core/compile/backend_compile_duration":
            listener(str(details["fun_name"]).removeprefix("jit(").removesuffix(")"))

    jax.monitoring.register_event_duration_secs_listener(heard)


# Errors


def is_sharding_error(error: Exception) -> bool:
    """Whether JAX could not work out how to shard a result over explicit mesh axes."""
    return type(error).__name__ == "ShardingTypeError"


def invalid_value(error: FloatingPointError) -> str | None:
    """Whether it was "nan" or "inf" that `jax_debug_nans` or `jax_debug_infs` found."""
    found = re.search(r"\b(nan|inf)\b", str(error))
    return found[1] if found else None


def is_unsortable_dict(error: ValueError) -> bool:
    return "sorting" in str(error)


def is_unmappable_output(error: ValueError) -> bool:
    """Whether `vmap` refused to return a mapped value as an unmapped one."""
    return "out_axes" in str(error)


def is_unchecked_loop(error: ValueError) -> bool:
    """Whether `checkify` refused a `while_loop` whose length differs between examples."""
    return "batched while-loops" in str(error)


def failures_where(is_live: Any, failure: Any) -> tuple[Any, list[Any]]:
    """An error of `checkify` that counts only where `is_live`, and a flag for each kind in it."""
    failure = jax.tree.map(lambda x: lax.select(is_live, x, lax.full_like(x, 0)), failure)
    return failure, [x.any() for x in jax.tree.leaves(failure) if x.dtype == bool]


# Jaxprs

# For each primitive that the package reads: its kind, and the parameters that are read.
# A saved Plan holds some of these kinds, with the parameters' values in this order.
PRIMITIVES = {
    "jit": ("jit", "jaxpr name"),
    "remat2": ("checkpoint", "jaxpr"),
    "while": ("while_loop", "cond_jaxpr body_jaxpr cond_nconsts body_nconsts"),
    "cond": ("cond", "branches"),
    "scan": ("scan", "jaxpr length reverse unroll"),
    "add": ("add", ""),
    "add_any": ("add", ""),
    "sub": ("sub", ""),
    "eq": ("eq", ""),
    "ne": ("ne", ""),
    "lt": ("lt", ""),
    "neg": ("neg", ""),
    "shift_right_arithmetic": ("bitwise_right_shift", ""),
    "conj": ("conj", ""),
    "copy": ("clone", ""),
    "stop_gradient": ("detach", ""),
    **dict.fromkeys(["sign", "floor", "ceil", "round"], ("staircase", "")),
    "select_n": ("select_n", ""),
    "convert_element_type": ("to", "new_dtype weak_type"),
    "iota": ("iota", "dtype shape dimension"),
    "broadcast_in_dim": ("expand", "shape broadcast_dimensions"),
    "reshape": ("reshape", "new_sizes dimensions"),
    "transpose": ("permute", "permutation"),
    "squeeze": ("squeeze", "dimensions"),
    "rev": ("flip", ""),
    "slice": ("slice", "start_indices limit_indices strides"),
    "pad": ("pad", "padding_config"),
    "concatenate": ("cat", "dimension"),
    "split": ("split", "sizes axis"),
    "stack": ("stack", "axis"),
    "unstack": ("unbind", "axis"),
    "reduce_sum": ("sum", "axes"),
    "dot_general": ("product", "dimension_numbers"),
    "conv_general_dilated": (
        "convolution",
        "dimension_numbers window_strides padding lhs_dilation rhs_dilation "
        "feature_group_count batch_group_count",
    ),
    "scatter-add": ("scatter_add", "dimension_numbers mode"),
    "random_fold_in": ("random_fold_in", ""),
    "random_unwrap": ("random_unwrap", ""),
    "random_wrap": ("random_wrap", "impl"),
    "random_seed": ("random_seed", "impl"),
    "random_split": ("random_split", "shape"),
}


def kind_of(equation: Any) -> str | None:
    """What an equation of one of JAX's primitives does; None if the package does not read it."""
    if "branches_platforms" in equation.params:  # a `cond` that lowering decides
        return None
    return PRIMITIVES.get(equation.primitive.name, (None,))[0]


def settings_of(equation: Any) -> dict[str, Any]:
    """The parameters that `PRIMITIVES` lists. A random generator goes by its name."""
    params, names = equation.params, PRIMITIVES[equation.primitive.name][1].split()
    return {name: params[name].name if name == "impl" else params[name] for name in names}


@functools.cache
def scan_hoists_residuals() -> bool:
    """Whether the gradient of `scan` saves only once a value that is the same at every step."""

    def loop(w: Any) -> Any:
        return lax.scan(lambda c, _: (lax.sin(w), None), w, length=2)[0]

    saved = jax.eval_shape(lambda w: jax.vjp(loop, w)[1], 1.0)
    return not any(x.shape for x in jax.tree.leaves(saved))


def scan_counts(equation: Any) -> tuple[int, int]:
    """How many of a `scan`'s operands are constants, and how many are then carried."""

    def same_rank(inner: Any, outer: Any) -> int:  # the rest have one more dimension outside
        return sum(a.aval.ndim == b.aval.ndim for a, b in zip(inner, outer, strict=True))

    body = opened(settings_of(equation)["jaxpr"])[0]
    carried = same_rank(body.outvars, equation.outvars)
    return same_rank(body.invars, equation.invars) - carried, carried


def checkpoint_like(equation: Any, function: Callable[..., Any]) -> Callable[..., Any]:
    """`function` under a checkpoint like the equation's. Its first argument has the operands."""
    params = equation.params
    inner = jax.checkpoint(
        function, prevent_cse=bool(params["prevent_cse"]), policy=params["policy"]
    )
    if not (params["differentiated"] and params["prevent_cse"]):
        return inner
    # In a backward pass, only a barrier keeps XLA from reusing the forward pass's values.
    return lambda operands, *rest: inner(lax.optimization_barrier(operands), *rest)


# An equation with this effect is never pruned, and may be in any loop, branch or checkpoint.
NEVER_PRUNED = frozenset([jax.debug.DebugEffect()])


def run_equation(equation: Any, values: Iterable[Any]) -> list[Any]:
    primitive = equation.primitive
    with equation.ctx.manager:
        outs = primitive.bind(*values, **primitive.get_bind_params(equation.params))
    return list(outs) if primitive.multiple_results else [outs]


def convert(dtype: Any, is_weak: bool, array: jax.Array) -> jax.Array:
    """`array` with exactly this type. A weak array promotes as a Python number does."""
    return lax.convert_element_type_p.bind(array, new_dtype=dtype, weak_type=is_weak, sharding=None)


def is_jaxpr(value: Any) -> bool:
    return isinstance(value, Jaxpr | ClosedJaxpr)


def opened(jaxpr: Any) -> tuple[Any, list[Any]]:
    """A jaxpr, closed or not, and its constants."""
    return getattr(jaxpr, "jaxpr", jaxpr), list(getattr(jaxpr, "consts", ()))


def rebuilt(like: Any, constants: dict[Any, Any], **parts: Any) -> Any:
    """A jaxpr like another, closed if that is, with new `invars`, `eqns` and `outvars`."""
    old = opened(like)[0]
    names = old.debug_info.with_unknown_names()
    # JAX expands a "high" primitive before lowering only if the jaxpr says that it has one.
    is_high = old.is_high or any(
        e.primitive.is_high(*(x.aval for x in e.invars), **e.params) for e in parts["eqns"]
    )
    new = Jaxpr(list(constants), effects=old.effects, debug_info=names, is_high=is_high, **parts)
    return ClosedJaxpr(new, list(constants.values())) if isinstance(like, ClosedJaxpr) else new


def pruned(closed: Any, kept: bool | list[bool]) -> tuple[Any, list[bool]]:
    """A closed jaxpr without what its outputs do not need, and which of its inputs remain.

    The inputs marked in `kept` remain in any case.
    """
    jaxpr, used = partial_eval.dce_jaxpr(closed.jaxpr, [True] * len(closed.out_avals), kept)
    return ClosedJaxpr(jaxpr, closed.consts), used


def map_jaxprs(change: Callable[[Any], Any], parameter: Any) -> Any:
    """An equation's parameter, with `change` applied to the jaxprs that it is or holds."""
    if isinstance(parameter, tuple) and any(map(is_jaxpr, parameter)):
        items = [map_jaxprs(change, item) for item in parameter]
        return getattr(parameter, "_make", tuple)(items)
    return change(parameter) if is_jaxpr(parameter) else parameter


def define_saving(primitive: Any, is_saved: Callable[[Any, Any], bool]) -> None:
    """Let `is_saved(policy, equation)` decide whether `jax.checkpoint` keeps a result."""

    def split(policy: Any, unknown: Any, at_hand: Any, equation: Any) -> tuple[Any, ...]:
        count, is_linear = len(equation.outvars), any(unknown)
        if not is_linear and is_saved(policy, equation):
            return equation, None, [False] * count, [False] * count, []
        needed = [x for x, has in zip(equation.invars, at_hand) if not has]
        forward = None if is_linear else equation
        return forward, equation, [is_linear] * count, [True] * count, needed

    partial_eval.partial_eval_jaxpr_custom_rules[primitive] = split


def define_zero_if_linear(primitive: Any) -> None:
    """Make an identity primitive give known zeros where `linearize` would put off its operand."""

    def while_tracing(trace: Any, x: Any) -> Any:
        if x.is_known():
            return trace.default_process_primitive(primitive, [x], {})
        return np.zeros(x.aval.shape, x.aval.dtype)

    def in_checkpoint(policy: Any, unknown: Any, at_hand: Any, equation: Any) -> tuple[Any, ...]:
        (x,) = equation.invars
        if unknown[0]:
            zeros = Literal(np.zeros(x.aval.shape, x.aval.dtype), x.aval)
            equation = equation.replace(invars=[zeros])
        return equation, equation, [False], [True], [] if unknown[0] or at_hand[0] else [x]

    partial_eval.custom_partial_eval_rules[primitive] = while_tracing
    partial_eval.partial_eval_jaxpr_custom_rules[primitive] = in_checkpoint


# XLA's programs and its profiler

_COMPUTATION = re.compile(r"^(?:ENTRY )?%([\w.-]+) .*?\{\n(.*?)^\}", re.MULTILINE | re.DOTALL)
_INSTRUCTION = re.compile(r"^ +(?:ROOT )?%([\w.-]+) = .*?[)}\]] ([a-z][\w-]*)\((.*)$", re.MULTILINE)


class Instruction(NamedTuple):
    opcode: str
    scopes: str  # its `op_name`, which XLA drops from some that it rewrites
    operands: list[str]
    fused: list["Instruction"]


def instructions_of(compiled: Any) -> dict[str, Instruction]:
    """Those of a compiled program, by name. Each comes after its operands."""
    computations: dict[str, dict[str, Instruction]] = {}
    for computation, body in _COMPUTATION.findall(compiled.as_text()):
        own = computations[computation] = {}
        for name, opcode, rest in _INSTRUCTION.findall(body):
            scopes, calls = (
                re.search(r'op_name="([^"]*)"', rest),
                re.search(r"calls=%([\w.-]+)", rest),
            )
            fused = list(computations.get(calls[1], {}).values()) if calls else []
            operands = [x for x in re.findall(r"%([\w.-]+)", rest) if x in own]
            own[name] = Instruction(opcode, scopes[1] if scopes else "", operands, fused)
    return {name: x for own in computations.values() for name, x in own.items()}


def profiled(run: Callable[[], Any], calls: int) -> list[list[tuple[float, str, int]]]:
    """For each of some calls of `run`, when its instructions start (1) and end (-1), in seconds."""
    options, mark = jax.profiler.ProfileOptions(), "functorch_lite call"
    options.python_tracer_level = 0
    with tempfile.TemporaryDirectory() as folder:
        with jax.profiler.trace(folder, profiler_options=options):
            for _ in range(calls):
                with jax.profiler.TraceAnnotation(mark):
                    run()
        data = jax.profiler.ProfileData.from_file(str(next(Path(folder).rglob("*.xplane.pb"))))
    lines = (line for plane in data.planes for line in plane.lines)
    events = sorted((event.start_ns / 1e9, event.name) for line in lines for event in line.events)
    # On a CPU the end is an event of its own, since another thread may finish the work.
    ends = {name: name.removeprefix("end: ") for _, name in events if name.startswith("end: ")}
    found: list[list[tuple[float, str, int]]] = [[]]
    for time, name in events:
        if name == mark:
            found.append([])
        elif name in ends or f"end: {name}" in ends:
            found[-1].append((time, ends.get(name, name), -1 if name in ends else 1))
    return found[1:]


# Lowering


def lowering_target(ctx: Any) -> tuple[str, int] | None:
    """The platform and the number of devices; None if the program is exported or has several."""
    module = ctx.module_context
    if module.lowering_parameters.for_export or len(module.platforms) != 1:
        return None
    mesh = getattr(module.axis_context, "mesh", None)  # under shard_map
    return module.platforms[0], module.axis_context.num_devices if mesh is None else mesh.size


def with_devices(ctx: Any) -> Any:
    """A lowering context in which `custom_partitioning` works, as cuDNN's attention needs.

    JAX supplies devices only if it saw that primitive in the jaxpr, and a kernel is not there.
    Only their number matters.
    """
    module, axes = ctx.module_context, ctx.module_context.axis_context
    if not isinstance(axes, mlir.ShardingContext) or axes.device_assignment is not None:
        return ctx
    devices = tuple(jax.devices(module.backend)[: axes.num_devices])
    if len(devices) < axes.num_devices:  # an abstract mesh
        return ctx
    axes = dataclasses.replace(axes, device_assignment=devices)
    return ctx.replace(module_context=module.replace(axis_context=axes))


# Memory

HOST_ALIGNMENT = 64  # on the CPU, `device_put` does not copy a NumPy array at a multiple of this


def aligned_empty(shape: tuple[int, ...], dtype: np.dtype) -> np.ndarray:
    """An array to fill and give to `device_put`, so that its values are never held twice."""
    size = int(np.prod(shape)) * dtype.itemsize
    memory = np.empty(size + HOST_ALIGNMENT, np.uint8)
    return memory[-memory.ctypes.data % HOST_ALIGNMENT :][:size].view(dtype).reshape(shape)
