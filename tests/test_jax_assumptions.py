"""What `_jax.py` assumes about JAX beyond its stable API. A new version of JAX may fail these."""

import ast
import inspect
import re
from pathlib import Path

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from jax import lax
from jax.experimental import checkify
from jax.extend.core import Primitive, Var, jaxpr_as_fun
from jax.interpreters import mlir

from functorch_lite import _jax
from functorch_lite._rules.jaxprs.interpreter import equations_in

X = np.ones((2, 2), np.float32)
TRANSFORMS = {
    "grad": lambda f: jax.grad(f),
    "jvp": lambda f: lambda x: jax.jvp(f, [x], [x]),
    "vmap": jax.vmap,
    "jit": jax.jit,
}


def seen_under(names, probe):
    """What `probe(x)` gives inside transforms, of which the first is the innermost."""
    seen = []

    def function(x):
        seen.append(probe(x))
        return x.sum()

    for name in names.split():
        function = TRANSFORMS[name](function)
    function(jnp.asarray(X))
    return seen[0]


def test_tracers():
    assert np.array_equal(seen_under("grad jvp", _jax.primal), X)
    assert [seen_under(t, _jax.is_mapped) for t in ("grad vmap", "jit vmap", "grad")] == [1, 0, 0]
    staging = [seen_under(t, lambda _: _jax.is_staging()) for t in ("grad vmap jit", "grad vmap")]
    assert staging == [True, False]
    assert seen_under("jit", lambda x: _jax.trace_of(x) is _jax.staging_trace())
    assert seen_under("jvp", lambda x: [*map(_jax.has_tangent, (x, jnp.ones(1)))]) == [True, False]
    assert seen_under("grad", lambda x: x.to_concrete_value()) is not None
    assert seen_under("jit", lambda _: _jax.trace_state()) != _jax.trace_state()


def test_a_staged_tracer_knows_where_it_came_from():
    def probe(x):
        with jax.ensure_compile_time_eval():
            constant = jnp.array(X)
        variable, equation, _ = _jax.origin_of(lax.add(x, constant))
        assert equation.outvars == [variable]
        given, closed_over = map(_jax.origin_of, equation.invars)
        assert given[1:] == (None, None) and closed_over[1] is None
        return closed_over[2] is constant

    assert seen_under("jit", probe)


def test_reverse_modes_can_be_counted():
    depths = [seen_under(t, _jax.reverse_depth) for t in ("jvp", "grad jvp", "jit grad")]
    assert depths == [0, 1, 0]
    twice = jax.grad(jax.grad(lambda x: x * x * _jax.reverse_depth(x)))
    assert twice(1.0) == 4


def test_code_can_return_to_the_transforms_outside_a_program():
    def probe(x):
        outside, seen = _jax.returner(), []

        def staged():
            with outside():
                seen.append((_jax.is_staging(), _jax.reverse_depth(lax.neg(x))))

        jax.make_jaxpr(staged)()
        return seen

    assert seen_under("grad", probe) == [(False, 1)]


def test_the_probe_tells_whether_scan_saves_a_fixed_value_for_each_step():
    loop = lambda w: lax.scan(lambda c, _: (c @ w.T, None), X, length=5)[0]
    shapes = [x.shape for x in jax.tree.leaves(jax.vjp(loop, X)[1])]
    assert shapes.count((5, 2, 2)) == (1 if _jax.scan_hoists_residuals() else 2)


def test_checkify_refuses_a_mapped_while_loop():
    loop = jax.vmap(lambda x: lax.while_loop(lambda y: y < 0, abs, x))
    with pytest.raises(ValueError) as caught:
        checkify.checkify(loop)(X[0])
    assert _jax.is_unchecked_loop(caught.value) and not _jax.is_unchecked_loop(ValueError("other"))


def test_types_say_which_mesh_axes_they_vary_over():
    def each(x):
        fixed = jnp.ones(2)
        assert (_jax.varying_axes(x), _jax.varying_axes(fixed)) == ({"i"}, set())
        assert _jax.varying_axes(_jax.vary_over(frozenset("i"), fixed)) == {"i"}
        assert jax.typeof(_jax.zeros_of(jax.typeof(x))) == jax.typeof(x)
        return _jax.vary_alike([fixed, x])[0]

    mesh = jax.sharding.Mesh(jax.devices()[:1], ("i",))
    assert jax.shard_map(each, mesh=mesh, in_specs=jax.P("i"), out_specs=jax.P("i"))(X).size == 2


def test_debug_strings():
    traced, line = jax.make_jaxpr(lambda x: lax.sin(x))(X), inspect.currentframe().f_lineno
    assert _jax.user_line(traced.eqns[0].source_info) == (__file__, line)
    assert _jax.user_line() == (__file__, line + 2)
    assert _jax.source_of(traced) == f"{__file__}:{line}"
    assert _jax.show_structure(jax.tree.structure({"a": (1, 2)})) == "{'a': (*, *)}"


def test_compilations_are_reported_by_name():
    def uniquely_named(x):
        return x

    heard = []
    _jax.on_compilation(heard.append)
    function = jax.jit(uniquely_named)
    function(X), function(X), function(X[0])
    assert heard.count("uniquely_named") == 2


def raised(function, *args):
    with pytest.raises(Exception) as caught:
        function(*args)
    return caught.value


def test_error_texts():
    unsortable = raised(jax.tree.leaves, {1: 0, "a": 0})
    unmappable = raised(jax.vmap(lambda x: x, out_axes=None), X)
    assert _jax.is_unsortable_dict(unsortable) and not _jax.is_unsortable_dict(unmappable)
    assert _jax.is_unmappable_output(unmappable) and not _jax.is_unmappable_output(unsortable)
    with jax.debug_nans(), jax.debug_infs():
        kinds = [_jax.invalid_value(raised(jax.jit(jnp.log), x)) for x in (-1.0, 0.0)]
    assert kinds == ["nan", "inf"]
    mesh = jax.sharding.AbstractMesh((2,), ("i",), (jax.sharding.AxisType.Explicit,))
    split = jax.ShapeDtypeStruct((2,), X.dtype, sharding=jax.NamedSharding(mesh, jax.P("i")))
    assert _jax.is_sharding_error(raised(jax.eval_shape, lambda x: x @ x, split))
    assert not _jax.is_sharding_error(unsortable)


@pytest.mark.parametrize("is_live", [False, True])
def test_checkifys_error_is_flags_and_payloads(is_live):
    error, _ = checkify.checkify(lambda x: checkify.check(x > 0, "{}", x))(jnp.float32(-2))
    error, flags = _jax.failures_where(jnp.asarray(is_live), error)
    assert flags == [is_live] and ("-2" in (error.get() or "")) == is_live


def uses_every_primitive(x, n):
    key = jax.random.wrap_key_data(jax.random.key_data(jax.random.fold_in(jax.random.key(n), n)))
    image = x[None, None]
    return [
        jax.random.split(key),
        jax.jit(lambda x: -x - x + x)(x),
        jax.checkpoint(jnp.sign)(x),
        jax.grad(lambda x: lax.sin(x).sum() + x.sum())(x),
        lax.while_loop(lambda n: n < 3, lambda n: n >> 1, n),
        lax.cond(n == 0, lax.floor, lax.ceil, x),
        lax.scan(lambda carry, row: (carry, lax.round(row)), x, x),
        lax.select(x != 0, jnp.copy(x), lax.stop_gradient(x)),
        lax.conj(x.astype("complex64")),
        lax.iota("int32", 2),
        lax.squeeze(lax.rev(x.T.reshape(1, 4), [1]), [0])[:2],
        lax.pad(x, 0.0, [(1, 1, 0)] * 2),
        lax.split(jnp.concatenate([x, x]), [1, 3]),
        jnp.unstack(jnp.stack([x, x @ x])),
        lax.conv(image, image, (1, 1), "VALID"),
        x.at[n].add(1),
    ]


def test_primitives_have_these_names_and_parameters():
    equations = list(equations_in(jax.make_jaxpr(uses_every_primitive)(X, 1)))
    known = [equation for equation in equations if _jax.kind_of(equation)]
    assert {equation.primitive.name for equation in known} == set(_jax.PRIMITIVES)
    for equation in known:
        assert [*_jax.settings_of(equation)] == _jax.PRIMITIVES[equation.primitive.name][1].split()
    chosen = jax.make_jaxpr(lambda: lax.platform_dependent(cpu=lambda: 1, default=lambda: 2))()
    assert chosen.eqns[-1].primitive.name == "cond" and _jax.kind_of(chosen.eqns[-1]) is None


def test_jaxprs_can_be_run_pruned_and_rebuilt():
    traced = jax.make_jaxpr(lambda x, unused: lax.cond(True, jnp.sin, jnp.cos, x * X))(X, X)
    assert _jax.is_jaxpr(traced) and _jax.is_jaxpr(_jax.opened(traced)[0])
    assert [_jax.pruned(traced, kept)[1] for kept in (False, True)] == [[True, False], [True] * 2]
    branches = traced.eqns[-1].params["branches"]
    assert _jax.map_jaxprs(lambda body: len(body.eqns), branches) == (1, 1)
    (product,) = (equation for equation in traced.eqns if equation.primitive is lax.mul_p)
    assert np.array_equal(_jax.run_equation(product, [X, 3 * X]), [3 * X])
    constant, x, y = (Var(traced.in_avals[0]) for _ in range(3))
    parts = {"invars": [x], "eqns": [product.replace(invars=[x, constant], outvars=[y])]}
    rebuilt = _jax.rebuilt(traced, {constant: 2 * X}, outvars=[y], **parts)
    assert np.array_equal(jaxpr_as_fun(rebuilt)(X), [2 * X])
    assert _jax.convert(np.dtype("float32"), True, jnp.ones(())).weak_type


def test_a_rebuilt_jaxpr_may_gain_a_primitive_that_jax_expands():
    """`searchsorted` is one in JAX 0.12."""
    x = jnp.arange(3.0)
    like, new = jax.make_jaxpr(lax.neg)(x), jax.make_jaxpr(lambda x: jnp.searchsorted(x, x))(x)
    parts = {name: getattr(new.jaxpr, name) for name in ("invars", "eqns", "outvars")}
    rebuilt = _jax.rebuilt(like, {}, **parts)
    assert rebuilt.is_high == new.is_high
    assert np.array_equal(jax.jit(jaxpr_as_fun(rebuilt))(x), [[0, 1, 2]])


def test_a_primitive_can_decide_what_a_checkpoint_saves():
    doubled, choice = Primitive("doubled"), []
    doubled.def_impl(lambda x: jnp.tile(x, 2))
    doubled.def_abstract_eval(lambda x: x.update(shape=(2, 4)))
    _jax.define_saving(doubled, lambda policy, equation: choice[-1])
    for is_saved in (False, True):
        choice.append(is_saved)
        function = jax.checkpoint(lambda w, x: w * doubled.bind(x), policy=lambda *_, **__: False)
        pull = jax.vjp(lambda w, f=function: f(w, X), 1.0)[1]
        assert ((2, 4) in map(np.shape, jax.tree.leaves(pull))) == is_saved


@pytest.mark.parametrize("around", [lambda f: f, jax.jit, jax.checkpoint])
def test_a_primitive_can_stay_out_of_a_linear_program(around):
    seen = Primitive("seen")
    seen.def_abstract_eval(lambda x: x)
    seen.def_impl(lambda x: x)
    mlir.register_lowering(seen, lambda ctx, x: [x])
    _jax.define_zero_if_linear(seen)
    f = jax.custom_jvp(lambda x: x)
    f.defjvp(lambda xs, ts: (xs[0], ts[0] * (seen.bind(xs[0]) + seen.bind(ts[0] ** 2))))
    assert jax.jvp(around(f), [2.0], [1.0])[1] == 3
    assert jax.grad(around(f))(2.0) == 2


def test_a_lowering_rule_learns_its_target():
    probe, seen = Primitive("probe"), []
    probe.def_abstract_eval(lambda x: x)

    def lower(ctx, x):
        devices = _jax.with_devices(ctx).module_context.axis_context.device_assignment
        seen.append((_jax.lowering_target(ctx), len(devices)))
        return [x]

    mlir.register_lowering(probe, lower)
    jax.jit(probe.bind).lower(X)
    jax.jit(probe.bind).trace(X).lower(lowering_platforms=("tpu",))
    jax.export.export(jax.jit(probe.bind))(X)
    assert seen == [(("cpu", 1), 1), (("tpu", 1), 1), (None, 1)]


def test_each_assumption_has_a_test():
    text = Path(__file__).read_text()
    functions = [n.name for n in ast.parse(inspect.getsource(_jax)).body if hasattr(n, "args")]
    untested = [name for name in functions if not re.search(rf"_jax\.{name}\b", text)]
    assert untested == ["cudnn_log_totals", "cudnn_pullback"]  # kernels/test_cudnn_attention.py


def test_setting_a_context_inside_its_block():
    from functorch_lite._tracing import plain

    with plain(False):
        _jax.set_context(plain, True)
        assert plain.value
    assert not plain.value


def test_scopes_and_where_an_equation_was_made():
    class Name(str):
        pass

    def f(x):
        with _jax.name_scope(Name("outer")), jax.named_scope("inner"):
            return lax.sin(x)

    equations = jax.make_jaxpr(jax.grad(f))(1.0).eqns
    assert all(_jax.scopes_of(e) == ["outer", "inner"] for e in equations)
    assert all(type(_jax.scopes_of(e)[0]) is Name for e in equations)

    def again(x):
        with _jax.as_made_by(equations[0]):
            return lax.neg(x)

    (copy,) = jax.make_jaxpr(again)(1.0).eqns
    assert _jax.scopes_of(copy) == ["outer", "inner"]
    assert _jax.user_line(copy.source_info) == _jax.user_line(equations[0].source_info)


def test_the_operands_of_a_scan():
    def f(w, xs):
        return lax.scan(lambda c, x: ((c[0] * w, c[1] + x), x * w), (w, w), xs)

    assert _jax.scan_counts(jax.make_jaxpr(f)(X[0], X).eqns[-1]) == (1, 2)


def test_a_checkpoint_like_another():
    for f, is_backward in [
        (jax.checkpoint(lax.sin), False),
        (jax.grad(jax.checkpoint(lax.sin)), True),
    ]:
        like = _jax.checkpoint_like(jax.make_jaxpr(f)(1.0).eqns[-1], lax.cos)
        names = [e.primitive.name for e in jax.make_jaxpr(like)(1.0).eqns]
        assert names == ["optimization_barrier"] * is_backward + ["remat2"]


def test_keeping_an_unused_equation():
    mark = Primitive("mark")
    mark.multiple_results = True
    mark.def_effectful_abstract_eval(lambda x: ([], _jax.NEVER_PRUNED))
    traced = jax.make_jaxpr(jax.jit(lambda x: mark.bind(lax.sin(x))))(1.0)
    assert mark in [e.primitive for e in equations_in(_jax.pruned(traced, True)[0])]


def test_which_equations_a_backward_pass_made():
    equations = jax.make_jaxpr(jax.grad(lax.sin))(1.0).eqns
    assert [e.primitive.name for e in equations if _jax.is_transposed(e)] == ["mul"]


def test_a_scope_reaches_xlas_instructions_and_those_its_profiler():
    traced = jax.make_jaxpr(lambda x: lax.sin(lax.cos(x)))(X)
    old = traced.jaxpr
    equations = [_jax.in_scope(e, f"own_{e.primitive.name}") for e in old.eqns]
    scoped = _jax.rebuilt(traced, {}, invars=old.invars, eqns=equations, outvars=old.outvars)
    compiled = jax.jit(jaxpr_as_fun(scoped)).lower(X).compile()
    ((name, fusion),) = (item for item in _jax.instructions_of(compiled).items() if item[1].fused)
    assert [x.scopes.split("/")[-2] for x in fusion.fused[1:]] == ["own_cos", "own_sin"]
    assert len(fusion.operands) == 1
    calls = _jax.profiled(lambda: jax.block_until_ready(compiled(X)), 2)
    assert [[event[1:] for event in call] for call in calls] == [[(name, 1), (name, -1)]] * 2


def test_the_cpu_takes_an_aligned_array_without_a_copy():
    for host in [_jax.aligned_empty((rows, 33), np.dtype("float32")) for rows in range(1, 20)]:
        assert host.ctypes.data % _jax.HOST_ALIGNMENT == 0
        array = jax.device_put(host, jax.devices("cpu")[0])
        assert array.unsafe_buffer_pointer() == host.ctypes.data
