"""What a checkpoint keeps for the backward pass."""

import jax
import pytest

import functorch_lite as fl
import functorch_lite.nn.functional as F

X, A, B = fl.linspace(-1, 1, 6).view(2, 3), fl.ones(3, 5) / 3, fl.ones(7, 5) / 5
INPUTS = {X.shape, A.shape, B.shape}


def block(x, a, b):
    hidden = fl.tag((x @ a).sin().repeat(2, 1), "hidden")
    return F.linear(hidden, b, b[:, 0]).sin().sum(0).exp().sum()


def kept(function):
    """The shapes of what is kept besides the inputs. The gradient must be the plain one."""
    one, pull = fl.tensor(1.0), jax.vjp(function, X, A, B)[1]
    fl.testing.assert_close(pull(one), jax.vjp(block, X, A, B)[1](one))
    return sorted(x.shape for x in jax.tree.leaves(pull) if x.shape not in INPUTS)


@pytest.mark.parametrize("inner", [block, fl.jit(block)], ids=["eager", "jit"])
@pytest.mark.parametrize(
    ("save", "shapes"),
    [
        ([], []),
        (["matmul"], [(2, 5)]),
        ("linear", [(4, 7)]),
        (["hidden"], [(4, 5)]),
        (["exp"], [(7,)]),  # its rule reads its result
        (["matmul", "hidden", "conv2d"], [(2, 5), (4, 5)]),
    ],
)
def test_keeps_the_named_results(inner, save, shapes):
    assert kept(fl.checkpoint(inner, save=save)) == shapes


def test_names_reach_into_vmap_and_scan():
    def step(x, gain):
        return fl.vmap(lambda row: (row @ A * gain).sin()[:3])(x), x

    def looped(x):
        return fl.scan(step, x, fl.ones(4))[0]

    def stacked(save):
        pull = jax.vjp(fl.checkpoint(looped, save=save), X)[1]
        return [x.shape for x in jax.tree.leaves(pull) if x.ndim == 3]

    assert (stacked([]), stacked(["matmul"])) == ([], [(4, 2, 5)])


def test_jaxs_policies_see_the_products():
    policies = jax.checkpoint_policies
    assert kept(jax.checkpoint(block, policy=policies.dots_saveable)) == [(2, 5), (4, 7)]
    assert kept(jax.checkpoint(block, policy=policies.nothing_saveable)) == []
    assert len(kept(jax.checkpoint(block, policy=policies.everything_saveable))) > 3


def test_a_name_that_matches_nothing_is_loud():
    with pytest.raises(fl.ArgumentError, match=r"(?s)'hiden' is neither.*\['hidden'\]"):
        fl.checkpoint(block, save=["matmul", "hiden"])(X, A, B)
    with pytest.warns(UserWarning, match=r"saves nothing: the function has \['linear'\]"):
        fl.checkpoint(F.linear, save=["matmul"])(X, A.T)
    with pytest.raises(fl.ArgumentError, match="save must hold strings"):
        fl.checkpoint(block, save=[fl.matmul])


def test_can_be_recorded():
    net = fl.record(lambda a: fl.checkpoint(block, save=["hidden"])(X, a, B), A)
    fl.testing.assert_close(net.run().output, block(X, A, B))
