"""What `help` shows: every example in a docstring runs, and the most used names have one."""

import doctest
import importlib
import inspect
import pkgutil
import pydoc
import re
from pathlib import Path

import pytest

import functorch_lite as fl
from functorch_lite import _registry, nn
from functorch_lite._kernels.native.library import BUILDS
from tests.records import lookup
from tools import reference, rules

FLAGS = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE
MOST_USED = {
    "fl": """tensor zeros ones full arange linspace rand randn randint multinomial
        reshape flatten squeeze unsqueeze permute transpose cat stack split
        gather scatter index_select masked_fill where add exp log sin clamp sigmoid tanh
        sum mean max argmax topk sort cumsum matmul einsum""",
    "Tensor": "__getitem__ view expand",
    "linalg": "norm",
    "F": """pad one_hot relu gelu softmax log_softmax linear conv2d max_pool2d interpolate
        embedding layer_norm dropout scaled_dot_product_attention
        cross_entropy nll_loss mse_loss l1_loss binary_cross_entropy_with_logits""",
    "nn": """Linear Conv1d Conv2d ConvTranspose2d MaxPool2d BatchNorm2d LayerNorm Embedding Dropout
        Sequential MultiheadAttention TransformerEncoderLayer RNN LSTM GRU
        CrossEntropyLoss MSELoss""",
}
OPS_AND_LAYERS = [f"{place}.{name}" for place, names in MOST_USED.items() for name in names.split()]
TRANSFORM_HOMES = ("functorch_lite._transforms.", "functorch_lite.per_example.")
TRANSFORMS = [
    *(
        f"fl.{name}"
        for name in fl.__all__
        if getattr(getattr(fl, name), "__module__", "").startswith(TRANSFORM_HOMES)
    ),
    *["fl.no_grad", "fl.functional_call", "fl.record", "nn.stateful_call"],
]


def doctests():
    """Those of every module, and of the ops that a loop declares, which no module holds."""
    finder, found = doctest.DocTestFinder(), {}
    for info in pkgutil.walk_packages(fl.__path__, "functorch_lite."):
        if info.name.rpartition("._")[2] in BUILDS:  # C++, with no Python in it
            continue
        module = importlib.import_module(info.name)
        for test in finder.find(module, info.name.removeprefix("functorch_lite.")):
            found.setdefault(test.docstring, test)
    for op in _registry.DECLARATIONS:
        for test in finder.find(op.function, op.name):
            found.setdefault(test.docstring, test)
    return [test for test in found.values() if test.examples]


@pytest.mark.parametrize("test", doctests(), ids=lambda test: test.name)
def test_example(test):
    test.globs = {"fl": fl, "F": nn.functional, "nn": nn}
    runner = doctest.DocTestRunner(verbose=False, optionflags=FLAGS)
    report = []
    with fl.rng(0):
        failed = runner.run(test, out=report.append).failed
    assert not failed, "".join(report)


def test_the_lists_are_whole():
    assert len(set(OPS_AND_LAYERS)) == 80
    assert {"fl.grad", "fl.jit", "fl.vmap", "fl.scan", "fl.clipped_grad"} < set(TRANSFORMS)


@pytest.mark.parametrize("path", OPS_AND_LAYERS + TRANSFORMS)
def test_each_argument_is_explained_and_there_is_an_example(path):
    value = lookup(fl, path)
    text = inspect.cleandoc(value.__doc__) + "\n"  # its own, and not one that it inherits
    sections = dict(reference.SECTION.findall(text))
    entries = re.findall(r"^    (\S[*\w, ]*): \S", sections.get("Args", ""), re.MULTILINE)
    explained = [name for entry in entries for name in re.findall(r"\w+", entry)]
    assert sorted(explained) == sorted(inspect.signature(value).parameters)
    assert doctest.DocTestParser().get_examples(text)


def test_help_shows_the_types_that_users_pass():
    assert "sin(input: Tensor) -> Tensor" in pydoc.render_doc(fl.sin, renderer=pydoc.plaintext)
    assert str(inspect.signature(fl.ones(1).gather)).startswith("(dim: int, index: Tensor, *")
    assert inspect.signature(fl.add).parameters["other"].annotation == "Tensor | float"
    assert "def sin(" in inspect.getsource(fl.sin)
    private = re.compile(r"\b(Array|Raw|Operand|Index|Mask|Scalar|Nested|Key|Annotated)\b")
    shown = {path: str(inspect.signature(op.function)) for path, op in _registry.PUBLIC.items()}
    assert not {path: text for path, text in shown.items() if private.search(text)}


def test_help_shows_the_differences_from_pytorch():
    for op in _registry.PUBLIC.values():
        if op.differs:
            _, section = " ".join(op.function.__doc__.split()).split("Differences from PyTorch: ")
            assert op.differs[1:].removesuffix(".") in section
    assert "`dropout_key=`" in nn.functional.scaled_dot_product_attention.__doc__
    assert "PyTorch" not in fl.sin.__doc__


@pytest.mark.parametrize(
    ("path", "rule"),
    [
        ("fl.sin", "sin_vjp"),
        ("fl.matmul", "contract_vjp"),
        ("F.conv2d", "convolve_vjp"),
        ("F.dropout", "where_vjp"),
        ("fl.unique", "gather_vjp"),
    ],
)
def test_the_table_of_ops_leads_to_the_rule(path, rule):
    links = dict(re.findall(r"\[`(\w+)`\]\((.*?)\)", rules.derivative(_registry.PUBLIC[path])))
    assert f"{rule}(" in (rules.ROOT / "docs" / links[rule]).read_text()


def test_the_list_of_layers_has_them_all():
    page = (Path(__file__).parent.parent / "docs/layers.md").read_text()
    classes = {name: x for name in nn.__all__ if inspect.isclass(x := getattr(nn, name))}
    layers = {name for name, cls in classes.items() if issubclass(cls, nn.Module)}
    assert set(re.findall(r"`([A-Z]\w+)`", page)) == layers - {"Module"}
