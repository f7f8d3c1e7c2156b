"""Each layer against PyTorch's: arguments, repr, keys, outputs, gradients and updated buffers."""

import inspect
from dataclasses import dataclass

import jax
import numpy as np
import pytest
import torch

import functorch_lite as fl
from functorch_lite import nn
from tests.oracle import assert_close, typical_size

RNG = np.random.default_rng(0)


def x(*shape):
    return 2 * RNG.standard_normal(shape, np.float32)


def chance(*shape):
    return RNG.uniform(0.05, 0.95, shape).astype("float32")


@dataclass
class Fixed:
    """An input that is not differentiated."""

    value: np.ndarray


@dataclass
class Case:
    """`make` is an expression in `nn` and `tensor`, which each library provides."""

    make: str
    args: tuple
    kwargs: dict

    def build(self, library):
        return eval(self.make, {"nn": library.nn, "tensor": library.tensor})


def case(make, *args, **kwargs):
    return pytest.param(Case(f"nn.{make}", args, kwargs), id=make)


def more(make, *args, **kwargs):
    """A case that differs from a quick one only in what it passes to a tested function."""
    return pytest.param(Case(f"nn.{make}", args, kwargs), id=make, marks=pytest.mark.exhaustive)


LINE, IMAGE, VOLUME = x(2, 4, 7), x(2, 4, 6, 5), x(2, 4, 4, 3, 5)
ROWS, OTHER_ROWS, LABELS, SIGNS = (
    x(4, 3),
    x(4, 3),
    np.array([0, 2, 1, 2]),
    Fixed(np.float32([1, -1, -1, 1])),
)
SEQUENCE, MEMORY = x(3, 2, 4), x(5, 2, 4)
CAUSAL, PADDING = np.triu(np.ones((3, 3), bool), 1), np.array([[0, 0, 1], [0, 0, 0]], bool)
WEIGHT = "tensor([1.0, 2.0, 0.5])"

ACTIVATIONS = [
    "ReLU(True)",
    "ReLU6()",
    "LeakyReLU(0.2,True)",
    "ELU(0.5)",
    "CELU(0.5)",
    "SELU()",
    "GELU('tanh')",
    "SiLU()",
    "Mish()",
    "GLU(0)",
    "Sigmoid()",
    "LogSigmoid()",
    "Tanh()",
    "Tanhshrink()",
    "Softsign()",
    "Softplus(2,3)",
    "Softshrink(1.0)",
    "Hardshrink(1.0)",
    "Hardsigmoid()",
    "Hardswish()",
    "Hardtanh(-2,0.5)",
    "Threshold(0.5,3)",
    "Softmax(0)",
    "LogSoftmax(1)",
    "Softmin(1)",
    "PReLU(3)",
    "Identity(5)",
    "RReLU(0.1,0.4)",
]
DROPOUTS = {"Dropout": LINE, "Dropout1d": LINE, "Dropout2d": IMAGE, "Dropout3d": VOLUME}
DROPOUTS |= {"AlphaDropout": LINE, "FeatureAlphaDropout": IMAGE}
BY_DIMENSION = [("1d", LINE, more), ("2d", IMAGE, case), ("3d", VOLUME, more)]

CASES = [
    *(case(make, ROWS) for make in ACTIVATIONS),
    *(case(f"{name}(0.3)", input) for name, input in DROPOUTS.items()),
    case("Linear(3, 2)", ROWS),
    case("Bilinear(3, 3, 2, False)", ROWS, OTHER_ROWS),
    case("Embedding(3, 2, -1, scale_grad_by_freq=True)", LABELS),
    case("EmbeddingBag(3, 2, padding_idx=-2)", LABELS, np.array([0, 1])),
    case("EmbeddingBag(3, 2, mode='sum')", LABELS.reshape(2, 2), per_sample_weights=x(2, 2)),
    case("Conv1d(4, 2, 4, padding='same', padding_mode='reflect')", LINE),
    case("Conv2d(4, 6, (3, 2), 2, 1, (1, 2), 2, False)", IMAGE),
    case("Conv2d(4, 2, 3, padding=(2, 1), padding_mode='circular')", IMAGE[0]),
    case("Conv3d(4, 2, 2, padding='valid')", VOLUME),
    case("ConvTranspose1d(4, 2, 3, 3, 1)", LINE, output_size=[21]),
    case("ConvTranspose2d(4, 6, 3, 2, 1, (1, 0), 2, False, 2)", IMAGE),
    case("ConvTranspose3d(4, 2, 2)", VOLUME),
    case("BatchNorm1d(3, momentum=None)", ROWS),
    case("BatchNorm2d(4, 0.1, 0.3)", IMAGE),
    case("BatchNorm3d(4, track_running_stats=False, bias=False)", VOLUME),
    case("InstanceNorm1d(4)", LINE[0]),
    case("InstanceNorm2d(4, 0.1, 0.3, True, True)", IMAGE),
    more("InstanceNorm3d(4, momentum=None, track_running_stats=True)", VOLUME),
    case("LayerNorm([6, 5], 0.1)", IMAGE),
    more("LayerNorm(3, elementwise_affine=False)", ROWS),
    case("GroupNorm(2, 4, 0.1)", IMAGE),
    case("RMSNorm(3, 0.1)", ROWS),
    case("LocalResponseNorm(2, 0.5)", LINE),
    *(
        kind(make.format(d), input)
        for d, input, kind in BY_DIMENSION
        for make in [
            "MaxPool{}(2, None, 1, ceil_mode=True)",
            "AvgPool{}(3, 2, 1, True, False)",
            "AdaptiveAvgPool{}(2)",
            "AdaptiveMaxPool{}(2, True)",
            "LPPool{}(2, 2, 1, True)",
            "ZeroPad{}(1)",
            "ConstantPad{}(1, 2.5)",
            "ReflectionPad{}(2)",
            "ReplicationPad{}(2)",
            "CircularPad{}(2)",
        ]
    ),
    more("MaxUnpool1d(2)", x(1, 1, 2), np.array([[[1, 2]]]), [5]),
    case("MaxUnpool2d(2)", x(1, 1, 1, 2), np.array([[[[1, 7]]]]), output_size=[2, 5]),
    more("MaxUnpool3d(2, 1)", x(1, 1, 1, 1, 2), np.array([[[[[1, 7]]]]])),
    case("UpsamplingNearest2d(scale_factor=2)", IMAGE),
    case("UpsamplingBilinear2d((4, 7))", IMAGE),
    case("Upsample(scale_factor=2)", LINE),
    case("Upsample((4, 7), mode='bilinear', align_corners=True)", IMAGE),
    case("Softmax2d()", IMAGE),
    case("Flatten()", IMAGE),
    case("Unflatten(1, (2, 2))", LINE),
    case("PixelShuffle(2)", IMAGE),
    case("PixelUnshuffle(2)", x(1, 1, 4, 2)),
    case("ChannelShuffle(2)", IMAGE),
    case("Unfold(2, stride=2)", IMAGE),
    case("Fold((2, 8), 2)", LINE),
    case("MSELoss(reduction='sum')", ROWS, OTHER_ROWS),
    case("L1Loss(reduction='none')", ROWS, target=OTHER_ROWS),
    case("SmoothL1Loss(beta=2.0)", ROWS, OTHER_ROWS),
    case("HuberLoss('sum', 2.0)", ROWS, OTHER_ROWS),
    case(f"CrossEntropyLoss({WEIGHT}, ignore_index=1, label_smoothing=0.1)", ROWS, LABELS),
    case(f"NLLLoss({WEIGHT})", ROWS, LABELS),
    case(f"BCELoss({WEIGHT})", chance(4, 3), Fixed(chance(4, 3))),
    case(f"BCEWithLogitsLoss(pos_weight={WEIGHT})", ROWS, Fixed(chance(4, 3))),
    case("KLDivLoss(reduction='batchmean', log_target=True)", ROWS, OTHER_ROWS),
    case("PoissonNLLLoss(False)", chance(4, 3), chance(4, 3)),
    case("GaussianNLLLoss(full=True)", ROWS, OTHER_ROWS, chance(4, 3)),
    case("SoftMarginLoss()", ROWS[:, 0], SIGNS),
    case("MultiLabelSoftMarginLoss()", ROWS, Fixed(chance(4, 3).round())),
    case("MultiMarginLoss(2, 0.5)", ROWS, LABELS),
    case("HingeEmbeddingLoss(2.0)", ROWS[:, 0], SIGNS),
    case("MarginRankingLoss(0.5)", ROWS[:, 0], ROWS[:, 1], SIGNS),
    case("CosineEmbeddingLoss(-0.5)", ROWS, OTHER_ROWS, SIGNS),
    case("TripletMarginLoss(2.0, swap=True)", ROWS, OTHER_ROWS, x(4, 3)),
    case("TripletMarginWithDistanceLoss(margin=2.0, swap=True)", ROWS, OTHER_ROWS, x(4, 3)),
    case("MultiLabelMarginLoss()", ROWS[:2], np.array([[2, -1, 0], [0, 1, -1]])),
    case("CosineSimilarity(0)", ROWS, OTHER_ROWS),
    case("PairwiseDistance(3.0, keepdim=True)", ROWS, OTHER_ROWS),
    case("MultiheadAttention(4, 2)", SEQUENCE, MEMORY, MEMORY + 1),
    case(
        "MultiheadAttention(4, 2, 0, False, True, True, 7, 3, True)",
        *(x(2, 3, 4), LINE[:, :3], x(2, 3, 3)),
        key_padding_mask=PADDING,
        average_attn_weights=False,
    ),
    case("TransformerEncoderLayer(4, 2, 6, 0.0)", SEQUENCE, CAUSAL, PADDING),
    case(
        "TransformerEncoder(nn.TransformerEncoderLayer(4, 2, 6, 0.0, 'gelu', 0.1, True, True), "
        "2, nn.LayerNorm(4), False)",
        x(2, 3, 4),
        mask=CAUSAL,
        is_causal=True,
    ),
    case("TransformerDecoderLayer(4, 2, 6, 0.0, nn.Tanh())", SEQUENCE, MEMORY, CAUSAL),
    more(
        "Transformer(4, 2, 1, 1, 6, 0.0)",
        *(SEQUENCE, MEMORY),
        src_mask=CAUSAL,
        tgt_mask=np.triu(np.ones((5, 5), bool), 1),
        memory_key_padding_mask=PADDING,
    ),
    more("TransformerDecoder(nn.TransformerDecoderLayer(4, 2, 6, 0.0), 2)", SEQUENCE, MEMORY),
    case("LSTM(4, 3, 2, True, True, 0.0, True, 2)", SEQUENCE, (x(4, 3, 2), x(4, 3, 3))),
    case("LSTM(4, 3, bias=False)", SEQUENCE[:, 0]),
    case("GRU(4, 3, bidirectional=True)", SEQUENCE, x(2, 2, 3)),
    case("RNN(4, 3, 2, 'relu')", SEQUENCE),
    case("LSTMCell(3, 3)", ROWS, (OTHER_ROWS, x(4, 3))),
    case("GRUCell(3, 2, False)", ROWS[0]),
    case("RNNCell(3, 3)", ROWS, OTHER_ROWS),
    case("Sequential(nn.Linear(3, 2), nn.BatchNorm1d(2), nn.ReLU())", ROWS),
]
RANDOM = (*DROPOUTS, "RReLU")
LAYERS = [name for name in nn.__all__ if isinstance(getattr(nn, name), type(nn.Module))]
LAYERS = [name for name in LAYERS if name not in ("Rearrange", "Reduce")]  # these are einops'


def arguments(case, inputs, tensor):
    """The case's arguments for one library, with `inputs` in place of its float arrays."""
    feed = iter(inputs)

    def convert(leaf):
        if isinstance(leaf, Fixed):
            return tensor(leaf.value)
        if not isinstance(leaf, np.ndarray):
            return leaf
        return next(feed) * 1 if leaf.dtype.kind == "f" else tensor(leaf)

    return jax.tree.map(convert, (case.args, case.kwargs))


def weighted_sum(outputs, tensor):
    """A scalar in which each output element has a weight of its own."""
    floats = [y for y in outputs if y.is_floating_point()]
    weights = (np.cos(np.arange(y.numel(), dtype="float32")).reshape(y.shape) for y in floats)
    return sum((y * tensor(weight)).sum() for y, weight in zip(floats, weights))


def compare(case, theirs, ours):
    leaves = jax.tree.leaves((case.args, case.kwargs))
    inputs = [leaf for leaf in leaves if isinstance(leaf, np.ndarray) and leaf.dtype.kind == "f"]
    their_inputs = [torch.tensor(value, requires_grad=True) for value in inputs]
    args, kwargs = arguments(case, their_inputs, torch.tensor)
    want = jax.tree.leaves(theirs(*args, **kwargs))
    theirs.zero_grad()
    weighted_sum(want, torch.tensor).backward()

    def run(model, inputs):
        args, kwargs = arguments(case, inputs, fl.tensor)
        outputs, model = nn.stateful_call(model, *args, **kwargs)
        outputs = jax.tree.leaves(outputs, is_leaf=fl.is_tensor)
        return weighted_sum(outputs, fl.tensor), (outputs, model)

    (grads, input_grads), (got, ours) = fl.jit(fl.grad(run, (0, 1), has_aux=True))(ours, inputs)
    for mine, reference in zip(got, want, strict=True):
        assert_close(mine, reference, what="output")
    for mine, reference in zip(input_grads, their_inputs, strict=True):
        assert_close(mine, reference.grad, 2e-4, "input gradient")
    for name, reference in theirs.named_parameters():
        # A norm takes away the bias before it, whose gradient is then the rounding of the others.
        size = typical_size(*(weight.grad for weight in theirs.parameters()))
        scale = size if typical_size(reference.grad) < 1e-5 * size else 0
        assert_close(grads.get_parameter(name), reference.grad, 2e-4, name, scale=scale)
    for name, reference in theirs.named_buffers():
        assert_close(ours.get_buffer(name), reference, what=name)
    return ours


def abstract(case):
    """Our layer with shapes alone, which saves compiling its random initial values."""

    def make():
        with fl.rng(0):
            return case.build(fl)

    return jax.eval_shape(make)


@pytest.mark.parametrize("case", CASES)
def test_against_pytorch(case):
    torch.manual_seed(0)
    theirs, ours = case.build(torch), abstract(case)
    assert repr(ours) == repr(theirs)
    assert list(ours.state_dict()) == list(theirs.state_dict())
    with torch.no_grad():
        for name, tensor in theirs.state_dict().items():
            tensor += 2 if "num_batches" in name else torch.rand_like(tensor) / 4
    ours = ours.with_state_dict(theirs.state_dict())
    is_random = type(ours).__name__ in RANDOM
    if not is_random:
        ours = compare(case, theirs, ours)
    if is_random or "BatchNorm" in case.make or "InstanceNorm" in case.make:
        compare(case, theirs.eval(), ours.with_mode(False))


def test_ctc_loss():
    log_probs = torch.tensor(x(5, 2, 3)).log_softmax(-1)
    rest = torch.tensor([[0, 2], [2, 2]]), (5, 4), (2, 1)
    assert_close(
        nn.CTCLoss(1, "sum")(log_probs, *rest), torch.nn.CTCLoss(1, "sum")(log_probs, *rest)
    )


def test_every_layer_has_a_case():
    tested = {case.values[0].make[3:].partition("(")[0] for case in CASES}
    elsewhere = {"Module", "ModuleDict", "ModuleList", "ParameterDict", "ParameterList", "CTCLoss"}
    assert set(LAYERS) == tested | elsewhere


@pytest.mark.parametrize("name", LAYERS)
def test_constructors_take_pytorchs_arguments(name):
    def parameters(library):
        found = inspect.signature(getattr(library.nn, name).__init__).parameters.values()
        ignored = ("self", "min_value", "max_value")  # PyTorch has deprecated the last two
        named = (p for p in found if p.name not in ignored and "VAR" not in p.kind.name)
        return [(p.name, p.kind, getattr(p.default, "__name__", p.default)) for p in named]

    sizes = ["input_size", "hidden_size"]  # PyTorch's recurrent layers declare no parameters
    if name in ("LSTM", "GRU", "RNN"):
        assert [parameter[0] for parameter in parameters(fl)[:2]] == sizes
    else:
        assert parameters(fl) == parameters(torch)


@pytest.mark.parametrize(
    "make",
    [
        "Linear(40, 2000)",
        "Conv2d(10, 2000, 2, groups=1)",
        "ConvTranspose1d(4, 2000, 5, groups=2)",
        "Embedding(2000, 40, 3)",
        "MultiheadAttention(600, 2, add_bias_kv=True)",
        "LSTM(2, 500)",
        "BatchNorm1d(3)",
        "LayerNorm(3)",
        "PReLU(3)",
        pytest.param("Bilinear(5, 8, 2000)", marks=pytest.mark.exhaustive),
        pytest.param("GRUCell(2, 500)", marks=pytest.mark.exhaustive),
        pytest.param("Transformer(600, 2, 1, 1, 600)", marks=pytest.mark.exhaustive),
    ],
)
def test_initial_distributions_are_pytorchs(make):
    torch.manual_seed(0)
    case = Case(f"nn.{make}", (), {})
    with fl.rng(0):
        ours = case.build(fl).state_dict()
    for name, tensor in case.build(torch).state_dict().items():
        want, got = (
            np.quantile(np.asarray(t), [0.02, 0.25, 0.5, 0.75, 0.98]) for t in (tensor, ours[name])
        )
        error = 12 * tensor.numpy().std() / tensor.numel() ** 0.5  # three times a tail's noise
        np.testing.assert_allclose(got, want, rtol=0, atol=error, err_msg=name)
        assert (np.asarray(ours[name]) == 0).mean() == pytest.approx(
            (tensor.numpy() == 0).mean(), abs=1e-5
        )


@pytest.mark.parametrize("name", DROPOUTS)
def test_dropout_draws_in_training_mode(name):
    input, layer = fl.tensor(DROPOUTS[name]), getattr(nn, name)(0.3)
    function = getattr(nn.functional, layer._function.removeprefix("F."))
    assert_close(layer(input, key=1), function(input, 0.3, training=True, key=1))
    with pytest.raises(fl.RandomnessError):
        layer(input)


@pytest.mark.parametrize(
    ("make", "inputs"),
    [
        ("GRU(4, 3, 2, dropout=0.5)", [SEQUENCE]),
        ("MultiheadAttention(4, 2, 0.5)", [SEQUENCE] * 3),
        ("TransformerEncoderLayer(4, 2, 6, 0.5)", [SEQUENCE]),
    ],
)
def test_inner_dropout_follows_the_mode(make, inputs):
    layer = abstract(Case(f"nn.{make}", (), {}))

    def trace(layer):
        return jax.eval_shape(lambda layer: layer(*map(fl.tensor, inputs)), layer)

    trace(layer.with_mode(False))
    with pytest.raises(fl.RandomnessError):
        trace(layer)


@pytest.mark.parametrize("freeze", [False, True])
def test_a_pretrained_embedding(freeze):
    class Bags(nn.Module):
        def __init__(self):
            self.table = nn.EmbeddingBag.from_pretrained(ROWS, freeze, mode="sum")

    layer, bags = nn.Embedding.from_pretrained(ROWS, freeze, 0), Bags().table
    assert layer.weight.requires_grad == bags.weight.requires_grad == (not freeze)
    assert_close(layer(LABELS), ROWS[LABELS])
    assert_close(bags(LABELS[None]), ROWS[LABELS[None]].sum(1))


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("Conv2d(3, 4, 1, groups=2)", "must divide in_channels=3"),
        ("Conv2d(4, 4, (1, 2, 3))", "kernel_size"),
        ("Conv2d(4, 4, 3, 2, 'same')", "stride of 1"),
        ("ConvTranspose2d(4, 4, 3, padding_mode='reflect')", "padding_mode"),
        ("ConvTranspose1d(4, 2, 3)(tensor([[1.0]] * 4), [9])", r"from \[3\] to \[3\]"),
        ("GroupNorm(3, 4)", "must divide"),
        ("BatchNorm2d(1)(tensor([[1.0]]))", "needs 4 dimensions"),
        ("Dropout(1.5)", "between 0 and 1"),
        ("Embedding(3, 2, 3)", "out of range"),
        ("MultiheadAttention(5, 2)", "multiple of num_heads"),
        ("TransformerEncoderLayer(4, 2, activation='swish')", "swish"),
        ("GRU(2, 3, proj_size=1)", "needs an LSTM"),
        ("GRU(2, 3)(tensor([[1.0]]))", "the last of size 2"),
        ("LSTM(1, 3)(tensor([[1.0]]), tensor([[1.0]]))", r"\[1, 3\] and \[1, 3\], not \[1, 1\]"),
    ],
)
def test_bad_arguments(line, message):
    with pytest.raises(fl.Error, match=message):
        abstract(Case(f"nn.{line}", (), {}))
