"""Pickles of tensors, of every layer, and of each public function and class."""

import inspect
import lzma
import pickle
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
import torch

import functorch_lite as fl
from functorch_lite import nn
from functorch_lite.nn import functional as F
from tests import frozen

NAMESPACES = (
    "fl fl.Tensor fl.Var fl.autograd fl.cuda fl.dtypes fl.fft fl.func fl.graph fl.linalg fl.nn "
    "fl.errors fl.nn.functional fl.nn.init fl.nn.parameter fl.nn.utils fl.nn.utils.rnn fl.shapes "
    "fl.special fl.testing fl.autograd.functional fl.curvature fl.distributions fl.nn.attention "
    "fl.nn.utils.parametrizations fl.utils.checkpoint"
)


def draw(*shape: int, seed: int = 0) -> np.ndarray:
    return np.random.default_rng([seed, *shape]).uniform(-1, 1, shape).astype("float32")


def layers() -> Iterator[tuple[str, tuple[Any, ...], list[Any]]]:
    """Names of classes, their arguments, and the inputs of a call."""
    x, y, z = (draw(3, 4, seed=seed) for seed in range(3))
    sequence, image, labels = draw(3, 2, 4), draw(1, 4, 4, 4), np.array([1, 0, 3])
    yield (
        "AlphaDropout CELU Dropout ELU FeatureAlphaDropout Flatten GELU GLU Hardshrink Hardsigmoid "
        "Hardswish Hardtanh Identity LeakyReLU LogSigmoid Mish PReLU RReLU ReLU ReLU6 SELU SiLU "
        "Sigmoid Softplus Softshrink Softsign Tanh Tanhshrink",
        (),
        [x],
    )
    yield "LogSoftmax Softmax Softmin", (1,), [x]
    yield "Threshold", (0.1, 2.0), [x]
    yield "Unflatten", (1, (2, 2)), [x]
    yield "Rearrange", ("a b -> b a",), [x]
    yield "Reduce", ("a b -> a", "sum"), [x]
    yield "LayerNorm RMSNorm", (4,), [x]
    yield "GroupNorm", (2, 4), [x]
    yield "Linear GRUCell LSTMCell RNNCell", (4, 2), [x]
    yield "Bilinear", (4, 4, 2), [x, y]
    yield "GRU LSTM RNN", (4, 2), [sequence]
    yield "Embedding EmbeddingBag", (4, 2), [labels[None]]
    yield "Softmax2d", (), [image]
    yield "ChannelShuffle LocalResponseNorm PixelShuffle PixelUnshuffle Unfold", (2,), [image]
    yield "Upsample UpsamplingBilinear2d UpsamplingNearest2d", (5,), [image]
    yield "Fold", (3, 2), [draw(1, 4, 4)]
    for n in (1, 2, 3):

        def kin(names: str, n: int = n) -> str:
            return " ".join(f"{name}{n}d" for name in names.split())

        volume, corner = draw(2, 2, *[3] * n), (1,) * (n + 2)
        yield kin("AdaptiveAvgPool AdaptiveMaxPool AvgPool MaxPool"), (2,), [volume]
        yield kin("BatchNorm InstanceNorm"), (2,), [volume]
        yield kin("CircularPad ReflectionPad ReplicationPad ZeroPad"), (1,), [volume[:1, :1]]
        yield kin("ConstantPad"), (1, 0.5), [volume[:1, :1]]
        yield kin("Conv ConvTranspose"), (2, 1, 2), [volume]
        yield kin("Dropout"), (), [volume]
        yield kin("LPPool"), (2, 2), [volume]
        yield kin("MaxUnpool"), (2,), [draw(*corner), np.ones(corner, int)]
    yield (
        "BCELoss BCEWithLogitsLoss CosineSimilarity HuberLoss KLDivLoss L1Loss MSELoss "
        "MultiLabelSoftMarginLoss PairwiseDistance PoissonNLLLoss SmoothL1Loss",
        (),
        [abs(x), abs(y)],
    )
    yield "HingeEmbeddingLoss SoftMarginLoss", (), [x, np.sign(y)]
    yield "CrossEntropyLoss MultiMarginLoss NLLLoss", (), [x, labels]
    yield "MultiLabelMarginLoss", (), [x[0], np.array([3, 0, -1, 1])]
    yield "CosineEmbeddingLoss", (), [x, y, np.sign(z[:, 0])]
    yield "MarginRankingLoss", (), [x, y, np.sign(z)]
    yield "GaussianNLLLoss TripletMarginLoss TripletMarginWithDistanceLoss", (), [x, y, abs(z)]
    yield "CTCLoss", (), [sequence, np.array([[1], [2]]), np.array([3, 2]), np.array([1, 1])]
    yield "MultiheadAttention", (4, 2), [sequence] * 3
    yield "TransformerEncoderLayer", (4, 2, 4), [sequence]
    yield "TransformerDecoderLayer", (4, 2, 4), [sequence] * 2
    yield "Transformer", (4, 2, 1, 1, 4), [sequence] * 2


def converted(x: np.ndarray) -> Any:
    """A model of PyTorch's, with ties and buffers, that has been traced once."""
    torch.manual_seed(0)
    tied, norm = torch.nn.Linear(4, 4), torch.nn.BatchNorm1d(4)
    theirs = torch.nn.Sequential(tied, norm, torch.nn.GELU(), tied, torch.nn.Linear(4, 2))
    model = fl.from_torch(theirs, ops={torch.nn.functional.gelu: F.gelu})
    return nn.stateful_call(model, fl.tensor(x))[1]


def modules() -> Iterator[tuple[str, Any, list[Any]]]:
    for names, arguments, inputs in layers():
        yield from ((name, getattr(nn, name)(*arguments), inputs) for name in names.split())
    x, sequence = draw(3, 4), draw(3, 2, 4)
    encoder = nn.TransformerEncoderLayer(4, 2, 4, activation=F.gelu, norm_first=True)
    yield "TransformerEncoder", nn.TransformerEncoder(encoder, 2), [sequence]
    decoder = nn.TransformerDecoder(nn.TransformerDecoderLayer(4, 2, 4), 1, nn.LayerNorm(4))
    yield "TransformerDecoder", decoder.with_mode(False), [sequence] * 2
    yield "Sequential", nn.Sequential(nn.Linear(4, 2), nn.Tanh()), [x]
    yield "deep LSTM", nn.LSTM(4, 3, 2, bidirectional=True, proj_size=2), [sequence]
    yield "weighted loss", nn.CrossEntropyLoss(fl.rand(4), label_smoothing=0.1), [x, abs(x)]
    for kind in (nn.utils, nn.utils.parametrizations):
        for norm in (kind.weight_norm, kind.spectral_norm):
            yield f"{kind.__name__}.{norm.__name__}", norm(nn.Linear(4, 2)), [x]
    yield "converted", converted(x), [x]
    batch = 4 * draw(8, 4)  # a batch norm of a few close rows would magnify rounding
    yield "everything", frozen.Everything(), [batch]
    trained = nn.stateful_call(frozen.Everything(), fl.tensor(batch))[1]
    yield "everything, evaluating", trained.with_mode(False), [batch]


def values() -> Iterator[tuple[str, Any]]:
    x = fl.tensor(draw(2, 3))
    for dtype in ["bool", "uint8", "int32", "bfloat16", "float16", "float32", "complex64"]:
        yield dtype, (x.abs() * 9).to(getattr(fl, dtype))
    yield from {
        "scalar": x.sum(),
        "empty": x[:0],
        "Var": fl.Var(x),
        "frozen Var": fl.Var(x, requires_grad=False),
        "Buffer": nn.Buffer(x),
        "Module": nn.Module(),
        "ModuleList": nn.ModuleList([nn.Linear(2, 1)]),
        "ModuleDict": nn.ModuleDict({"a": nn.Linear(2, 1).bfloat16()}),
        "ParameterList": nn.ParameterList([fl.Var(x)]),
        "ParameterDict": nn.ParameterDict({"a": fl.Var(x)}),
        "state_dict": nn.BatchNorm1d(2).state_dict(),
        "Normal": fl.distributions.Normal(x, x.exp()),
        "LogNormal": fl.distributions.LogNormal(x, x.exp()),
        "Categorical": fl.distributions.Categorical(logits=x),
        "PackedSequence": nn.utils.rnn.pack_sequence([x, x[:1]]),
    }.items()
    results = {"max": x.max(0), "aminmax": x.aminmax(), "slogdet": fl.linalg.slogdet(x @ x.T)}
    results |= {name: getattr(fl.linalg, name)(x) for name in ["qr", "svd"]}
    for name, result in results.items():
        with suppress(pickle.PicklingError):
            pickle.dumps(result)
            yield f"result of {name}", result


def names() -> Iterator[tuple[str, bytes]]:
    """A module may hold any of these, and its pickle then names the private home of that one."""
    for namespace in NAMESPACES.split():
        holder = frozen.lookup(namespace)
        for name in getattr(holder, "__all__", dir(holder)):
            member = getattr(holder, name)
            if not name.startswith("_") and (inspect.isfunction(member) or inspect.isclass(member)):
                with suppress(pickle.PicklingError, AttributeError):  # no pickle can hold it
                    yield f"{namespace}.{name}", pickle.dumps(member)


def write(folder: Path) -> None:
    """One pickle of built-in types and NumPy arrays, which holds the library's pickles as bytes."""
    with fl.rng(0):
        held = [*modules(), *((name, value, None) for name, value in values())]
    classes = {x for x in vars(nn).values() if inspect.isclass(x) and issubclass(x, nn.Module)}
    if missing := classes - {type(value) for _, value, _ in held}:
        raise ValueError(f"add these layers: {missing}")
    objects = {
        name: {
            "pickle": pickle.dumps(value),
            "facts": frozen.facts(value),
            "inputs": inputs,
            "behaviour": inputs and frozen.behaviour(value, inputs),
        }
        for name, value, inputs in held
    }
    arguments = {name: given for names, given, _ in layers() for name in names.split()}
    everything = {"objects": objects, "arguments": arguments, "names": dict(names())}
    (folder / "pickles.xz").write_bytes(lzma.compress(pickle.dumps(everything)))
