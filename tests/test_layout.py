"""The package's layers, and the files that are generated from it."""

import ast
from pathlib import Path

import pytest

import functorch_lite
from tools import generate, surface

PACKAGE = Path(functorch_lite.__file__).parent
# A module may import those of its own layer and of later ones. Public modules come before all.
LAYERS = [
    "_torch",
    "nn",
    "graph",
    "_optimizer",
    "_io",
    "_transforms",
    "_ops",
    "_kernels",
    "_naming",
    "_recording",
    "_rules",
    "_tensor",
    "shapes",
    "dtypes",
    "_registry",
    "_tracing",
    "_jax",
    "_warnings",
    "errors",
]


def imports():
    """Each (layer, file, imported name) in the package."""
    for path in PACKAGE.rglob("*.py"):
        layer = path.relative_to(PACKAGE).parts[0].removesuffix(".py")
        for node in ast.walk(ast.parse(path.read_text())):
            if isinstance(node, ast.Import | ast.ImportFrom):
                prefix = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
                yield from ((layer, path.name, f"{prefix}{alias.name}.") for alias in node.names)


def depth(layer):
    return LAYERS.index(layer) if layer in LAYERS else -1


def test_imports_point_down():
    own = [item for item in imports() if item[2].startswith("functorch_lite.")]
    assert own
    assert not [item for item in own if depth(item[2].split(".")[1]) < depth(item[0])]


def test_pytorch_and_jax_internals_stay_out():
    assert not [item for item in imports() if item[2].startswith("jax._src.")]
    assert {layer for layer, _, name in imports() if name.startswith("torch.")} == {"_torch"}
    inner = [item for item in imports() if item[2].startswith(("jax.extend.", "jax.interpreters."))]
    assert {layer for layer, _, _ in inner} == {"_naming", "_recording", "_rules", "_jax"}


@pytest.mark.parametrize("module", [*surface.modules()], ids=lambda module: module.__name__)
def test_public_modules_list_their_names(module):
    assert all(hasattr(module, member) for member in module.__all__)


def test_generated_files_are_up_to_date():
    stale = [path.name for path, text in generate.generated().items() if path.read_text() != text]
    assert not stale, "run `make generate`"
