"""MkDocs hooks that add the API reference, made from the docstrings.

Ops get their names when the package is imported, so a tool that only reads source would miss them.
"""

import inspect
import re
from collections.abc import Iterator
from types import ModuleType
from typing import Any

from mkdocs.config.defaults import MkDocsConfig
from mkdocs.structure.files import File, Files

from tools import surface

PAGES = {f"reference/{module.__name__}.md": module for module in surface.modules()}


def description(value: Any) -> str:
    """The docstring, with the entries of its last section as a list. A constant has none."""
    if not (callable(value) or inspect.isdatadescriptor(value)):
        return f"`{value!r}`"
    text, *section = re.split(r"(?:Args|Attributes):\n", inspect.getdoc(value) or "")
    return text + re.sub(r"^    (\*{0,2}\w+):", r"- `\1`:", "".join(section), flags=re.MULTILINE)


def entry(heading: str, name: str, value: Any) -> Iterator[str]:
    yield f"{heading} `{name}`"
    if parameters := surface.signature(value):
        yield f"```py\n{name}{parameters}\n```"
    yield description(value)


def page(module: ModuleType) -> Iterator[str]:
    yield f"# {module.__name__}\n\n{module.__doc__}"
    for name, value in surface.exports(module).items():
        path = f"{module.__name__.replace(surface.PACKAGE, 'fl')}.{name}"
        if inspect.isclass(value) and path != surface.home(value):
            yield f"## `{name}`\n\nThe same as `{surface.home(value)}`."
            continue
        yield from entry("##", name, value)
        if not inspect.isclass(value):
            continue
        if bases := surface.public_bases(value):
            yield f"Derives from {', '.join(f'`{base}`' for base in bases)}."
        members = {k: v for k, v in surface.members(value).items() if not k.startswith("_")}
        if fields := [field for field in surface.fields(value) if field in members]:
            yield f"Fields: {', '.join(f'`{field}`' for field in fields)}."
        for own, member in members.items():
            if own not in fields:
                yield from entry("###", f"{name}.{own}", member)


def on_config(config: MkDocsConfig) -> None:
    config.nav.append({"API reference": list(PAGES)})


def on_files(files: Files, config: MkDocsConfig) -> None:
    files.src_uris[config.nav[0]].dest_uri = "index.html"
    for path, module in PAGES.items():
        files.append(File.generated(config, path, content="\n\n".join(page(module))))
