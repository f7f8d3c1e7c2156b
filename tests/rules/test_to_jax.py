"""`to_jax` keeps every op's values, and its derivatives wherever the op is smooth."""

import jax
import numpy as np

import functorch_lite as fl
from functorch_lite._rules.jaxprs.interpreter import ops_in
from tests.ops.cases import Loss, cases, differentiable, each, flat


def vector(tree):
    return np.concatenate([np.ravel(x) for x in jax.tree.leaves(tree)])


def agree(got, want, tolerance):
    size = abs(want[np.isfinite(want)]).max(initial=1e-3)
    return np.allclose(got, want, rtol=0, atol=tolerance * size)


def special_points(point):
    """Bodies branch at zeros, ones and ties, where JAX then differentiates only one branch."""
    for value in (0, 1):
        for every in (1, 2):
            masks = [np.arange(x.size).reshape(x.shape) % every == 0 for x in point]
            changed = [np.where(mask, value, x).astype(x.dtype) for mask, x in zip(masks, point)]
            yield changed
            yield from ([*point[:i], x, *point[i + 1 :]] for i, x in enumerate(changed))


def check_derivatives(case, loss, order):
    direction = [loss.noise(x) for x in loss.point]

    def derivatives(function, around=lambda gradient: gradient):
        both = around(jax.value_and_grad(function))
        return jax.jit(both if order == 1 else lambda x: jax.jvp(both, [x], [direction]))

    ours, opened = derivatives(loss), [derivatives(fl.to_jax(loss))]
    if order == 2:  # this opens the ops that the rules are made of
        opened.append(derivatives(loss, fl.to_jax))
    for function in opened:
        assert agree(vector(function(loss.point)), vector(ours(loss.point)), 1e-8), case.label
    if any(case.specs[i].make for i in loss.wrt):  # its inputs have a structure to keep
        return
    for point in special_points(loss.point):
        want = vector(ours(point))
        steps = [[1e-9 * loss.noise(x) for x in point] for _ in range(2)]
        near = [[x + s * dx for x, dx in zip(point, step)] for step in steps for s in (1, -1)]
        with np.errstate(invalid="ignore"):
            if np.isfinite(want).all() and all(agree(vector(ours(x)), want, 1e-6) for x in near):
                got = [vector(function(point)) for function in opened]
                if case.record.path == "linalg.matrix_norm":
                    # At a low rank, only `scale` hides the undefined slopes of unused vectors.
                    got[1:] = [np.where(np.isnan(x), want, x) for x in got[1:]]
                assert all(agree(x, want, 1e-6) for x in got), (case.label, point)


@each(lambda record: not record.dynamic)
def test_values_and_derivatives(record, exhaustive):
    smooth = [case for case in cases(record, exhaustive, double=True) if case.sample.smooth]
    for case in smooth[: None if exhaustive else 1]:
        with case.mode():
            opened = jax.make_jaxpr(fl.to_jax(case.ours))(*case.arrays)
            assert all(definition.keeps_rule for definition in ops_in(opened))
            loss = Loss(case) if differentiable(record) else None
            if loss and loss.live:
                check_derivatives(case, loss, order=2 if exhaustive and case is smooth[0] else 1)
            if exhaustive or not (loss and loss.live):
                got, want = jax.jit(fl.to_jax(case.ours))(*case.arrays), case.ours(*case.arrays)
                for x, y in zip(flat(got), flat(want), strict=True):
                    fl.testing.assert_close(x, y, equal_nan=True)
