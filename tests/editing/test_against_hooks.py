"""The four transforms give what PyTorch's hooks give."""

import jax
import pytest
import torch

import functorch_lite as fl
import functorch_lite.nn.functional as F
from functorch_lite import nn
from tests.editing.models import MODEL, X, draw, loss, network, transformer, twin
from tests.oracle import assert_close, to_torch


@pytest.fixture
def theirs():
    return twin(MODEL, network(torch.nn))


def assert_same_dicts(got, want):
    assert got.keys() == want.keys()
    for name, calls in want.items():
        assert isinstance(got[name], list) == (len(calls) > 1)
        for ours, value in zip(got[name] if len(calls) > 1 else [got[name]], calls, strict=True):
            assert_close(ours, value, what=name)


def test_outputs_and_inputs(theirs):
    want = {}
    for name, module in theirs.named_modules():
        module.register_forward_pre_hook(
            lambda _, args, name=name: want.setdefault(f"{name}:input", []).append(args[0])
        )
        module.register_forward_hook(
            lambda _, args, out, name=name: want.setdefault(name, []).append(out)
        )
    output, got = fl.capture(MODEL, ["**", "**:input"])(X)
    assert_close(output, theirs(to_torch(X)))
    assert list(got) == list(want)
    assert_same_dicts(got, want)


def test_gradients(theirs):
    want = {}

    def keep(name, _, inputs, outputs):
        want.setdefault(f"{name}:input", []).insert(0, inputs[0])
        want.setdefault(name, []).insert(0, outputs[0])

    for name, module in theirs.named_modules():
        module.register_full_backward_hook(lambda *args, name=name: keep(name, *args))
    loss(theirs, to_torch(X).requires_grad_()).backward()
    values, grads = fl.capture_grads(loss, ["**", "**:input"])(MODEL, X)
    assert list(values) == list(grads)
    assert_same_dicts(grads, want)
    assert_close(values["head"], MODEL(X))


def test_patches_and_their_gradients(theirs):
    def patched(shift, model):
        changes = {"blocks.*.fc": lambda y: y + shift, "head:input": lambda x: x * shift}
        return fl.patch(loss, changes)(model, X)

    shift = to_torch(draw(4)).requires_grad_()
    for block in theirs.blocks:
        block.fc.register_forward_hook(lambda _, args, y: y + shift)
    theirs.head.register_forward_pre_hook(lambda _, args: args[0] * shift)
    (want := loss(theirs, to_torch(X))).backward()
    value, grads = fl.value_and_grad(patched, (0, 1))(draw(4), MODEL)
    assert_close(value, want)
    assert_close(grads[0], shift.grad)
    assert_close(grads[1].blocks[0].fc.weight, theirs.blocks[0].fc.weight.grad)


def guided(g, out, x):
    return g.clamp(min=0) * (x > 0)


@pytest.mark.parametrize(("key", "hooked"), [("relu", [0, 1]), (("blocks.1", "F.relu"), [1])])
def test_guided_backpropagation(theirs, key, hooked):
    for i in hooked:
        theirs.blocks[i].act.register_full_backward_hook(lambda _, g, __: (g[0].clamp(min=0),))
    loss(theirs, x := to_torch(X).requires_grad_()).backward()
    rules = {key: guided}
    assert_close(fl.grad(fl.with_rules(loss, rules), 1)(MODEL, X), x.grad)
    assert_close(fl.with_rules(fl.grad(loss, 1), rules)(MODEL, X), x.grad)
    assert not fl.allclose(fl.grad(loss, 1)(MODEL, X), fl.tensor(x.grad))


def test_one_cotangent_is_changed_by_patching_in_an_op(theirs):
    clipped = fl.define_op(lambda x: x)
    clipped.defvjp(lambda g, out, x: g.clamp(-0.1, 0.1))
    theirs.blocks[1].register_full_backward_pre_hook(lambda _, g: (g[0].clamp(-0.1, 0.1),))
    loss(theirs, x := to_torch(X).requires_grad_()).backward()
    assert_close(fl.grad(fl.patch(loss, {"blocks.1": clipped}), 1)(MODEL, X), x.grad)


def test_the_parts_of_an_attention_layer():
    model, x = transformer(1), draw(2, 3, 8)
    attention = torch.nn.MultiheadAttention(8, 2, batch_first=True)
    attention = twin(model.layers[0].self_attn, attention)
    names = [f"**:{part}" for part in ("queries", "keys", "values", "weights")]
    output, found = fl.jit(fl.capture(model, names))(x)
    assert list(found) == [name.replace("**", "layers.0.self_attn") for name in names]
    *operands, weights = found.values()
    assert_close(weights, attention(*[to_torch(x)] * 3, average_attn_weights=False)[1])
    projected = to_torch(x) @ attention.in_proj_weight.T + attention.in_proj_bias
    for got, want in zip(operands, projected.chunk(3, -1)):
        assert_close(got, want.unflatten(-1, (2, 4)).transpose(1, 2))
    assert_close(output, fl.jit(model)(x))

    layer = fl.patch(model.layers[0].self_attn, {":weights": lambda w: fl.full_like(w, 1 / 3)})
    mean = projected.chunk(3, -1)[2].mean(1, keepdim=True).expand(2, 3, 8)
    assert_close(fl.jit(lambda x: layer(x, x, x)[0])(x), attention.out_proj(mean))


def test_attention_stays_fused_unless_its_weights_are_asked_for():
    model, x = transformer(1), draw(2, 3, 8)
    for name, is_fused in [("**", True), ("**:keys", True), ("**:weights", False)]:
        program = str(jax.make_jaxpr(fl.capture(model, name))(x))
        assert ("op=attention(" in program) == is_fused


def test_the_weights_of_grouped_heads():
    class Attention(nn.Module):
        def forward(self, q, k):
            return F.scaled_dot_product_attention(q, k, k, is_causal=True, enable_gqa=True).sum()

    q, k = draw(1, 4, 3, 4), draw(1, 2, 3, 4, seed=1)
    values, grads = fl.jit(fl.capture_grads(Attention(), ":weights"))(q, k)
    keys = to_torch(k).repeat_interleave(2, 1)
    scores = (to_torch(q) @ keys.mT / 2).masked_fill(torch.ones(3, 3).triu(1).bool(), -torch.inf)
    assert_close(values[":weights"], scores.softmax(-1))
    assert_close(grads[":weights"], keys.sum(-1)[:, :, None].expand(1, 4, 3, 3))


def test_hooks_raise_with_the_recipe():
    for method, recipe in [
        (MODEL.register_forward_hook, 'fl.capture.model, "path"'),
        (MODEL.register_forward_pre_hook, "path:input"),
        (MODEL.register_full_backward_hook, "fl.capture_grads"),
    ]:
        with pytest.raises(fl.MutationError, match=recipe):
            method(print)
    with pytest.raises(fl.MutationError, match=r"fl\.tag"):
        X.register_hook(print)
