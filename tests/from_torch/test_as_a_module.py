"""What works on a module written here works on a converted BERT, with PyTorch's numbers."""

import copy
import json
import linecache
import os
import subprocess
import sys
from pathlib import Path

import jax
import numpy as np
import optax
import pytest
import safetensors.torch
import torch
import transformers

import functorch_lite as fl
from functorch_lite import nn

IDS = np.array([[5, 6, 7, 8], [9, 4, 3, 2], [7, 7, 3, 5], [2, 8, 6, 1]])
MASK = np.array([[1, 1, 1, 1], [1, 1, 0, 0], [1, 1, 1, 0], [1, 1, 1, 1]])
BATCH = {"input_ids": IDS, "attention_mask": MASK, "labels": np.where(MASK, IDS[::-1], -100)}
VECTORS = np.random.default_rng(0).standard_normal((2, 8), np.float32)
DENSE = "bert.encoder.layer.0.intermediate.dense"
SIZES = {"vocab_size": 12, "hidden_size": 8, "intermediate_size": 16, "max_position_embeddings": 4}


def tiny_bert(seed=0):
    """It has tied weights, and buffers that are not saved."""
    torch.manual_seed(seed)
    config = transformers.BertConfig(num_hidden_layers=1, num_attention_heads=2, **SIZES)
    theirs = transformers.BertForMaskedLM(config).eval()
    for weight in theirs.parameters():
        weight.data += 0.3 * torch.randn_like(weight)
    return theirs


def loss(model, batch=BATCH):
    library = torch if isinstance(model, torch.nn.Module) else fl
    return model(**{name: library.as_tensor(x) for name, x in batch.items()}).loss


def example_loss(model, example):
    return loss(model, {name: x[None] for name, x in example.items()})


def gradient(theirs, batch=BATCH):
    return flat(torch.autograd.grad(loss(theirs, batch), list(theirs.parameters())))


def flat(tensors):
    tensors = tensors.parameters() if hasattr(tensors, "parameters") else tensors
    return np.array([x for tensor in tensors for x in tensor.flatten().tolist()])


def close(found, expected, tolerance=1e-4):
    found, expected = (np.array(x.tolist(), float) for x in (found, expected))
    assert found.shape == expected.shape
    assert np.linalg.norm(found - expected) <= tolerance * np.linalg.norm(expected)


@pytest.fixture(scope="module")
def theirs():
    return tiny_bert()


@pytest.fixture(scope="module")
def model(theirs):
    return fl.from_torch(theirs)


@pytest.fixture(scope="module")
def unfused():
    """PyTorch's fused attention has no forward mode and no second derivative."""
    theirs = tiny_bert()
    theirs.set_attn_implementation("eager")
    return theirs


@pytest.fixture(scope="module")
def each_gradient(theirs):
    return np.stack([gradient(theirs, {k: x[[i]] for k, x in BATCH.items()}) for i in range(4)])


# Transforms


def test_per_example_transforms_with_tied_weights_and_padding(model, each_gradient):
    norms = np.linalg.norm(each_gradient, axis=1)
    bound = float(np.median(norms))
    clip = fl.clipped_grad(example_loss, bound, with_details=True)
    total, details = fl.jit(clip)(model, jax.tree.map(fl.tensor, BATCH))
    close(details.norm, norms)
    close(flat(total), np.minimum(1, bound / norms) @ each_gradient)


@pytest.mark.exhaustive
def test_the_other_per_example_transforms(model, each_gradient):
    batch = jax.tree.map(fl.tensor, BATCH)
    close(fl.jit(fl.grad_gram(example_loss))(model, batch), each_gradient @ each_gradient.T)
    close(flat(fl.jit(fl.grad_moments(example_loss))(model, batch)[1]), (each_gradient**2).mean(0))
    each = fl.jit(fl.vmap(fl.grad(example_loss), (None, 0)))(model, batch)
    close(fl.cat([x.flatten(1) for x in each.parameters()], 1), each_gradient)


@pytest.mark.exhaustive
def test_products_with_the_hessian(model, unfused):
    weights = list(unfused.parameters())
    grads = torch.autograd.grad(loss(unfused), weights, create_graph=True)
    expected = flat(torch.autograd.grad(grads, weights, [x.detach() for x in weights]))
    close(flat(fl.jit(lambda m: fl.hvp(loss, (m,), (m,))[0])(model)), expected)
    batches = [(jax.tree.map(fl.tensor, BATCH), None)]
    close(flat(fl.curvature.hessian(loss, lambda x, _: x, model, batches) @ model), expected)


def from_vectors(model, x):
    return model.bert(inputs_embeds=x[None]).last_hidden_state[0]


@pytest.mark.exhaustive
@pytest.mark.parametrize("name", ["jacrev", "jacfwd", "hessian"])
def test_a_matrix_of_derivatives(model, unfused, name):
    expected = getattr(torch.func, name)(from_vectors, 1)(unfused, torch.tensor(VECTORS))
    close(fl.jit(getattr(fl, name)(from_vectors, 1))(model, fl.tensor(VECTORS)), expected)


@pytest.mark.exhaustive
def test_loops_that_end_by_themselves(model, theirs):
    def contraction(model, x):
        return 0.05 * from_vectors(model, x)

    def solution(model):
        return fl.fixed_point(lambda x: contraction(model, x) + start, start).square().sum()

    start, x = fl.tensor(VECTORS), torch.tensor(VECTORS)
    for _ in range(20):
        x = contraction(theirs, x) + torch.tensor(VECTORS)
    body = lambda count, x: (count + 1, contraction(model, x) + start)
    close(fl.while_loop(lambda count, _: count < 20, body, (fl.tensor(0), start))[1], x)
    expected = torch.autograd.grad(x.square().sum(), [*theirs.parameters()], materialize_grads=True)
    close(flat(fl.jit(fl.grad(solution))(model)), flat(expected))


GRADIENTS = {
    "checkpoint": fl.grad(fl.checkpoint(loss)),
    "functionalize": fl.grad(fl.functionalize(loss)),
    "to_jax": fl.grad(fl.to_jax(loss)),
    "vjp": lambda model: fl.vjp(loss, model)[1](fl.tensor(1.0))[0],
    "cond": fl.grad(lambda m: fl.cond(loss(m) > 0, loss, lambda m: -loss(m), (m,))),
}


@pytest.mark.exhaustive
@pytest.mark.parametrize("name", GRADIENTS)
def test_another_way_to_the_gradient(model, theirs, name):
    close(flat(fl.jit(GRADIENTS[name])(model)), gradient(theirs))


@pytest.mark.exhaustive
def test_checked_finds_a_token_outside_the_vocabulary(model):
    with pytest.raises(IndexError, match="12"):
        fl.checked(fl.jit(lambda m, ids: m(ids).logits))(model, fl.tensor([[5, 12]]))


def test_an_ensemble(model, theirs):
    other = tiny_bert(seed=1)
    state = fl.func.stack_module_state([model, fl.from_torch(other)])
    logits = fl.vmap(lambda state: fl.func.functional_call(model, state, IDS).logits)
    close(
        fl.jit(logits)(state), torch.stack([x(torch.tensor(IDS)).logits for x in (theirs, other)])
    )


@pytest.mark.exhaustive
def test_training_in_a_scan_and_going_back(model, theirs):
    optimizer = fl.optimizer(optax.sgd(0.1, momentum=0.9))

    def step(carry, _):
        updates, state = optimizer.update(fl.grad(loss)(carry[0]), carry[1], carry[0])
        return (fl.apply_updates(carry[0], updates), state), ()

    (trained, _), _ = fl.scan(step, (model, optimizer.init(model)), fl.arange(3))
    theirs = copy.deepcopy(theirs)
    sgd = torch.optim.SGD(theirs.parameters(), 0.1, momentum=0.9)
    for _ in range(3):
        sgd.zero_grad()
        loss(theirs).backward()
        sgd.step()
    close(flat(fl.to_torch(trained)), flat(theirs))


@pytest.mark.exhaustive
def test_each_example_gets_its_own_dropout(model):
    @fl.jit
    def norms(model, key):
        with fl.rng(key):
            same = {name: fl.tensor(x[[0, 0]]) for name, x in BATCH.items()}
            return fl.grad_norms(example_loss)(model, same)

    first, again, other = (norms(model.with_mode(True), fl.tensor(x)).tolist() for x in (0, 0, 1))
    assert first == again and len({*first, *other}) == 4


# Dtypes and devices


@pytest.mark.parametrize(
    ("dtype", "tolerance"),
    [("bfloat16", 0.05), pytest.param("float16", 0.01, marks=pytest.mark.exhaustive)],
)
def test_half_precision(model, theirs, dtype, tolerance):
    low = model.to(getattr(fl, dtype))
    grads = fl.jit(fl.grad(loss))(low)
    assert {x.dtype for x in grads.parameters()} == {getattr(fl, dtype)}
    close(flat(grads), gradient(theirs), tolerance)
    back, expected = fl.to_torch(low), copy.deepcopy(theirs).to(getattr(torch, dtype))
    torch.testing.assert_close(back.state_dict(), expected.state_dict(), rtol=0, atol=0)
    assert np.array_equal(flat(fl.from_torch(expected)), flat(low))


def test_float64(model, theirs, x64):
    double = copy.deepcopy(theirs).double()
    converted = fl.from_torch(double)
    assert converted.bert.embeddings.position_ids.dtype == fl.int64
    for each in converted, model.to(fl.float64):  # the second was converted without the flag
        close(flat(fl.jit(fl.grad(loss))(each)), gradient(double), 1e-12)


def test_float64_is_not_narrowed_without_the_flag(theirs):
    with pytest.raises(fl.Error, match=r"(?is)cannot convert .*x64"):
        fl.from_torch(copy.deepcopy(theirs).double())


def in_a_new_process(code, **settings):
    """What the code prints last, as JSON."""
    options = {"env": os.environ | settings, "cwd": Path(__file__).parents[2], "check": True}
    run = subprocess.run([sys.executable, "-c", code], stdout=subprocess.PIPE, **options)
    return json.loads(run.stdout.splitlines()[-1])


ON_FOUR_DEVICES = """
from tests.from_torch.test_as_a_module import *

def placed(tree, mesh):
    split = lambda x: jax.NamedSharding(mesh, jax.P() if len(x) % 4 else jax.P("all"))
    return jax.tree.map(lambda x: jax.device_put(x, split(x)), tree)

def values(grads):
    assert len(grads.cls.predictions.bias.array.devices()) == 4
    return flat(fl.to_torch(grads)).tolist()

model, mesh = fl.from_torch(tiny_bert()), jax.sharding.Mesh(jax.devices(), "all")
batch = placed(jax.tree.map(fl.tensor, BATCH), mesh)
copied = jax.device_put(model, jax.NamedSharding(mesh, jax.P()))
found = [values(fl.jit(fl.grad(loss))(x, batch)) for x in (copied, placed(model, mesh))]
found.append(values(fl.jit(fl.clipped_grad(example_loss, 0.1))(copied, batch)))
explicit = jax.make_mesh((4,), ("all",))
with jax.set_mesh(explicit):
    grads = fl.jit(fl.grad(loss))(jax.device_put(model, jax.P()), placed(batch, explicit))
print(json.dumps([*found, values(grads)]))
"""


@pytest.mark.exhaustive
def test_sharded_batches_and_weights(theirs, each_gradient):
    found = in_a_new_process(ON_FOUR_DEVICES, JAX_PLATFORMS="cpu", JAX_NUM_CPU_DEVICES="4")
    copied, split, clipped, explicit = np.array(found)
    close(copied, gradient(theirs))
    close(split, gradient(theirs))
    close(explicit, gradient(theirs))
    close(clipped, np.minimum(1, 0.1 / np.linalg.norm(each_gradient, axis=1)) @ each_gradient)


PEAK_MEMORY = """
import jax, torch, functorch_lite as fl
from benchmarks.loading import memory

def rise(action):
    open("/proc/self/clear_refs", "w").write("5")  # resets the peak
    before = memory("VmRSS")
    return action(), memory("VmHWM") - before

def layers(width):  # most of it is in one weight, which is what a second copy would show in
    sizes = [(width, 8 * width), (8 * width, width // 8)]
    return torch.nn.Sequential(*(torch.nn.Linear(*x) for x in sizes)).to(torch.{dtype})

fl.to_torch(fl.from_torch(layers(8)))  # imports, and JAX's backend
theirs = layers(2048)
size = sum(x.nbytes for x in theirs.parameters())
model, there = rise(lambda: jax.block_until_ready(fl.from_torch(theirs)))
print([there / size, rise(lambda: fl.to_torch(model))[1] / size])
"""


@pytest.mark.exhaustive
@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
@pytest.mark.parametrize("dtype", ["float32", "bfloat16"])
def test_converting_holds_one_more_copy_of_the_weights(dtype):
    ratios = in_a_new_process(PEAK_MEMORY.format(dtype=dtype), JAX_PLATFORMS="cpu")
    print(f"from_torch and to_torch peak at {ratios} times the weights")
    assert max(ratios) < 1.1


# Files


def test_saving_and_loading(model, theirs, tmp_path):
    path, other = tmp_path / "model.safetensors", tiny_bert(seed=1)
    fl.save(model, path)
    loaded = fl.load(path, like=fl.from_torch(other))
    assert loaded.cls.predictions.decoder.weight is loaded.bert.embeddings.word_embeddings.weight
    safetensors.torch.load_model(other, path)
    assert np.array_equal(flat(loaded), flat(theirs)) and np.array_equal(flat(other), flat(theirs))


def test_shards_from_save_pretrained_fill_a_converted_model(model, tmp_path):
    other = tiny_bert(seed=1)
    fl.to_torch(fl.from_torch(other)).save_pretrained(tmp_path, max_shard_size="1KB")
    assert len(list(tmp_path.glob("*.safetensors"))) > 2
    assert np.array_equal(flat(fl.load(tmp_path, like=model)), flat(other))
    assert np.array_equal(flat(type(other).from_pretrained(tmp_path)), flat(other))
    part = fl.load(tmp_path, keys=DENSE)
    assert part.keys() == {f"{DENSE}.weight", f"{DENSE}.bias"}
    close(part[f"{DENSE}.bias"], other.get_submodule(DENSE).bias, 0)


def test_float8_weights_fill_a_converted_model(model, theirs, tmp_path):
    state = {name: x.detach().to(torch.float8_e4m3fn) for name, x in theirs.named_parameters()}
    safetensors.torch.save_file(state, tmp_path / "model.safetensors")
    assert np.array_equal(flat(fl.load(tmp_path, like=model)), flat(state.values()))


WITHOUT_PYTORCH = """
import json, sys
sys.modules["torch"] = sys.modules["transformers"] = None
import functorch_lite as fl
plan = fl.load_plan({path!r})
grads = fl.jit(fl.grad(lambda weights: plan(weights, ids=fl.tensor({ids}))))(plan.parameters())
print(json.dumps({{name: x.flatten().tolist() for name, x in grads.items()}}))
"""


@pytest.mark.exhaustive
def test_a_saved_plan_is_differentiated_without_pytorch(model, theirs, tmp_path):
    net = fl.record(lambda m, ids: m(ids, labels=ids).loss, model, {"ids": fl.tensor(IDS)})
    net.plan().save(path := str(tmp_path / "model.plan"), net.parameters())
    ids = IDS[::-1].copy()
    grads = in_a_new_process(WITHOUT_PYTORCH.format(path=path, ids=ids.tolist()))
    found = np.concatenate([grads[name] for name, _ in theirs.named_parameters()])
    close(found, gradient(theirs, {"input_ids": ids, "labels": ids}))


# Replacing, and the reports


@pytest.mark.exhaustive
def test_native_layers_in_the_place_of_all_the_converted_ones(model, theirs):
    with fl.rng(0):
        layers = {
            path: nn.Linear(x.in_features, x.out_features).with_state_dict(x.state_dict())
            for path, x in model.named_modules()
            if type(x).__name__ == "Linear" and "encoder" in path
        }
    assert len(layers) == 6
    close(flat(fl.jit(fl.grad(loss))(model.replace(layers))), gradient(theirs))


def test_explain_gives_the_line_in_transformers(model):
    huge = fl.full_like(model.get_submodule(DENSE).weight, 3e38)
    report = fl.explain(loss, model.replace({f"{DENSE}.weight": huge}))
    assert (report.op, report.module, report.phase) == ("linear", DENSE, "forward")
    assert Path(report.filename).name == "modeling_bert.py"
    assert "self.dense(" in linecache.getline(report.filename, report.lineno)


def test_the_gradient_of_an_activation_is_pytorchs(model, theirs):
    seen = []
    with theirs.get_submodule(DENSE).register_forward_hook(lambda m, x, out: seen.append(out)):
        (cotangent,) = torch.autograd.grad(loss(theirs), seen)
    *_, row = (row for row in fl.gradient_flow(loss, model).rows if row.module == DENSE)
    assert row.gradient_norm == pytest.approx(cotangent.norm().item(), rel=1e-4)
    close(fl.jit(fl.capture_grads(loss, [DENSE]))(model)[1][DENSE], cotangent)


def test_profile_counts_by_the_originals_paths(model):
    rows = {row.module: row for row in fl.profile(fl.grad(loss), model).by_module(depth=6)}
    product = 2 * IDS.size * SIZES["hidden_size"] * SIZES["intermediate_size"]
    assert (rows[DENSE].forward_flops, rows[DENSE].backward_flops) == (product, 2 * product)
