"""A Plan's file: safetensors, with the weights under their own names.

The other entries start with `functorch_lite.plan/`: `recipe` (JSON, with the format's version),
`program` (from `jax.export`), `input/<path>` and `constant/<number>`.
"""

import json
import uuid
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import jax
import numpy as np

from functorch_lite._io.files import FilePath
from functorch_lite._io.names import listing
from functorch_lite._io.trees import PLAN_PREFIX, read_all, save
from functorch_lite._rules.arguments import Slot
from functorch_lite._rules.reporting import first_line
from functorch_lite._transforms.crossing import trees
from functorch_lite.errors import ArgumentError, CheckpointError, Error
from functorch_lite.graph._display.listing import Text
from functorch_lite.graph._format import codec
from functorch_lite.graph._format.recipe import Reader, Writer, restored
from functorch_lite.graph._interface import Input, Interface, named_leaves
from functorch_lite.graph._nodes import Graph, Symbol
from functorch_lite.graph._parameters import ParameterIndex, Parameters

VERSION = 1


def with_plain_output(graph: Graph, interface: Interface) -> tuple[Graph, Interface]:
    """The same program, with its outputs in containers that need none of the user's classes."""
    outputs, template = trees.split(codec.plain(interface.output.fill(graph.outputs)), _is_output)
    return replace(graph, outputs=tuple(outputs)), replace(interface, output=template)


def _is_output(leaf: Any) -> bool:
    return isinstance(trees.array_of(leaf), Symbol)


def export(
    run: Callable[[list[Any]], Any], graph: Graph, interface: Interface, platforms: Sequence[str]
) -> jax.export.Exported:
    platforms = [platforms] if isinstance(platforms, str) else list(platforms)
    program = jax.export.export(jax.jit(lambda *arrays: run(list(arrays))), platforms=platforms)
    frames = jax.config.jax_traceback_in_locations_limit  # type: ignore[attr-defined]
    jax.config.update("jax_traceback_in_locations_limit", 0)  # or the file holds the user's paths
    try:
        return program(*map(graph.type, interface.symbols))
    except Error:
        raise
    except (NotImplementedError, ValueError) as error:
        raise CheckpointError(
            f"JAX cannot export this program for {', '.join(platforms)}: {first_line(error)}",
            'name the platforms that can run it, as in platforms=["cpu"].',
        ) from error
    finally:
        jax.config.update("jax_traceback_in_locations_limit", frames)


def write(
    path: FilePath, graph: Graph, interface: Interface, exported: jax.export.Exported
) -> None:
    if taken := [name for name in interface.initial if name.startswith(PLAN_PREFIX)]:
        raise ArgumentError(f"the name {taken[0]!r} is reserved by the file format.")
    writer, template = Writer(), interface.output
    slots = [
        slot.value if type(slot) is trees.Constant else Slot(codec.form_of(slot.unflatten([0])))
        for slot in template.slots
    ]
    try:
        output = codec.encode(template.structure.build(slots))
    except codec.NotEncodable as error:
        raise ArgumentError(f"the output holds a {error}, which a file cannot store.") from None
    extra: dict[str, Any] = {"program": np.frombuffer(exported.serialize(), np.uint8)}
    inputs = []
    for name, given in interface.inputs.items():
        extra |= {f"input/{key}": x for key, x in named_leaves(name, given.default)[0].items()}
        inputs.append({"name": name, "paths": list(given.symbols), "fixed": given.fixed})
        if given.checksums:
            inputs[-1]["checksums"] = given.checksums
    weights = zip(interface.layout.names, interface.initial._leaves)
    recipe = {
        "version": VERSION,
        "jax": jax.__version__,
        "x64": interface.x64,
        "parameters": [{"names": names, "form": codec.form_of(leaf)} for names, leaf in weights],
        "inputs": inputs,
        "output": output,
        "graph": writer.graph(graph, interface.symbols),
        "operations": writer.operations,
    }
    extra |= {f"constant/{number}": array for number, array in enumerate(writer.constants)}
    extra["recipe"] = json.dumps(recipe, separators=(",", ":"))
    save({**interface.initial, **{PLAN_PREFIX + key: x for key, x in extra.items()}}, path)


def read(path: FilePath) -> tuple[Graph, Interface, jax.export.Exported | None]:
    """The exported program comes back only if the recipe cannot rebuild it."""
    stored = read_all(path)
    if f"{PLAN_PREFIX}recipe" not in stored:
        reason = f"{path} is a safetensors file, but it holds no plan."
        raise CheckpointError(reason, "read its tensors with fl.load.")
    try:
        recipe = json.loads(stored[f"{PLAN_PREFIX}recipe"])
        if recipe["version"] != VERSION:
            raise CheckpointError(
                f"{path} has plan format version {recipe['version']}, "
                f"and this release reads {VERSION}.",
                "upgrade functorch_lite.",
            )
        with jax.enable_x64(recipe["x64"]):
            count = sum(key.startswith(f"{PLAN_PREFIX}constant/") for key in stored)
            constants = [stored[f"{PLAN_PREFIX}constant/{number}"] for number in range(count)]
            reader = Reader(recipe["operations"], constants)
            graph = reader.graph(recipe["graph"])
            interface = _interface(recipe, graph, stored)
            if not reader.foreign:
                return graph, interface, None
            program = stored[f"{PLAN_PREFIX}program"]
            return graph, interface, _exported(path, program, recipe["jax"], reader.foreign)
    except CheckpointError:
        raise
    except (AttributeError, LookupError, StopIteration, TypeError, ValueError) as error:
        raise CheckpointError(
            f"{path} holds a plan that is damaged, or that is from a later release: {error!r}",
            "its weights still open with fl.load.",
        ) from error


def _interface(recipe: dict[str, Any], graph: Graph, stored: dict[str, Any]) -> Interface:
    symbols = iter(graph.arguments)

    def take(key: str, form: str) -> tuple[Symbol, Any]:
        symbol = next(symbols)
        array = restored(stored[key], graph.type(symbol))
        return symbol, codec.shell(form).unflatten([array])

    weights = [take(entry["names"][0], entry["form"]) for entry in recipe["parameters"]]
    names = tuple(tuple(entry["names"]) for entry in recipe["parameters"])
    layout = ParameterIndex((uuid.uuid4().hex,), names, tuple(symbol for symbol, _ in weights))
    inputs = {}
    for entry in recipe["inputs"]:
        name, fixed = entry["name"], entry["fixed"]
        taken = {path: take(f"{PLAN_PREFIX}input/{path}", "tensor") for path in entry["paths"]}
        leaves = {path: leaf for path, (_, leaf) in taken.items()}
        leaves |= {path: Text(text) for path, text in fixed.items()}
        within = {path.removeprefix(f"{name}."): leaf for path, leaf in leaves.items()}
        found = {path: symbol for path, (symbol, _) in taken.items()}
        inputs[name] = Input(leaves.get(name, within), found, fixed, None, entry.get("checksums"))
    slots, structure = trees.flatten(codec.decode(recipe["output"], layout))
    shells = (codec.shell(x) if isinstance(x, Slot) else trees.Constant(x) for x in slots)
    initial = Parameters(layout, [leaf for _, leaf in weights])
    return Interface(initial, inputs, trees.Template(structure, tuple(shells)), recipe["x64"])


def _exported(path: FilePath, program: Any, version: str, foreign: list[str]) -> Any:
    try:
        exported = jax.export.deserialize(bytearray(program.tobytes()))
        types = [jax.ShapeDtypeStruct(aval.shape, aval.dtype) for aval in exported.in_avals]
        jax.jit(exported.call).lower(*types)
    except Exception as error:  # JAX does not say how an expired program fails
        raise CheckpointError(
            f"{path} holds code from outside the library ({listing(foreign)}), so it needs the "
            f"program that JAX {version} exported. JAX {jax.__version__} cannot run that here: "
            f"{first_line(error)}",
            "export it again: record the model, and call plan.save(new, fl.load(old)).",
        ) from error
    return exported
