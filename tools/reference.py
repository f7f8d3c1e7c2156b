"""MkDocs hooks that add the API reference, made from the docstrings, and the source of each rule.

Ops get their names when the package is imported, so a tool that only reads source would miss them.
"""

import inspect
import re
import textwrap
from collections.abc import Iterator
from pathlib import Path
from types import ModuleType
from typing import Any

from mkdocs.config.defaults import MkDocsConfig
from mkdocs.structure.files import File, Files

from functorch_lite._registry import DECLARATIONS
from tools import rules, surface

PAGES = {f"reference/{module.__name__}.md": module for module in surface.modules()}
RULES_PAGE = "reference/rules.md"
OPS = {op.function for op in DECLARATIONS}
RULES = {
    rules.link(op.definition): op.definition
    for op in DECLARATIONS
    if op.definition and op.definition.vjp
}
SECTION = re.compile(r"^([A-Z][\w ]+):\n((?:    .*\n|\n(?=    ))+)", re.MULTILINE)


def section(match: re.Match[str]) -> str:
    """A section of a docstring, in Markdown."""
    title, body = match[1], textwrap.dedent(match[2])
    if title.startswith("Example"):
        body = f"```pycon\n{body}```\n"
    elif title in ("Args", "Attributes", "Raises"):
        body = re.sub(r"^([*\w, ]+):", r"- `\1`:", body, flags=re.MULTILINE)
    return f"**{title}**\n\n{body}"


def description(value: Any) -> str:
    """The docstring. A constant has none."""
    if not (callable(value) or inspect.isdatadescriptor(value)):
        return f"`{value!r}`"
    return SECTION.sub(section, f"{inspect.getdoc(value) or ''}\n")


def entry(heading: str, name: str, value: Any) -> Iterator[str]:
    yield f"{heading} `{name}`"
    is_op = inspect.isfunction(value) and value in OPS
    if parameters := inspect.signature(value) if is_op else surface.signature(value):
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


def anchor(definition: Any) -> str:
    return f"{Path(rules.file_of(definition)).stem}-{rules.name_of(definition)}"


def rules_page() -> Iterator[str]:
    yield "# VJP rules\n\nThe source of each rule that [the table of ops](../ops.md) names."
    for definition in sorted(RULES.values(), key=rules.name_of):
        yield f'<h2 id="{anchor(definition)}">{rules.name_of(definition)}</h2>'
        yield f"In `{rules.file_of(definition)}`."
        yield f"```py\n{textwrap.dedent(inspect.getsource(definition.vjp))}```"


def on_config(config: MkDocsConfig) -> None:
    config.nav.append({"API reference": [*PAGES, RULES_PAGE]})


def on_files(files: Files, config: MkDocsConfig) -> None:
    files.src_uris[config.nav[0]].dest_uri = "index.html"
    for path, module in PAGES.items():
        files.append(File.generated(config, path, content="\n\n".join(page(module))))
    files.append(File.generated(config, RULES_PAGE, content="\n\n".join(rules_page())))


def on_page_markdown(markdown: str, **context: Any) -> str:
    """In the repository a rule's link leads to its file. The site has a page of rules instead."""

    def relink(match: re.Match[str]) -> str:
        return f"[{match[1]}]({RULES_PAGE}#{anchor(RULES[match[0]])})"

    return re.sub(r"\[(`\w+`)\]\(\.\./functorch_lite/[\w/]+\.py\)", relink, markdown)
