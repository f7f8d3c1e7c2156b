"""Names with wildcards."""

import re
from functools import lru_cache


def matches(pattern: str, name: str) -> bool:
    """`*` is one part of a path, or the rest of one, and `**` is any number of parts.

    What follows a colon is matched apart, so a pattern without one gives only outputs and tags.
    """
    if pattern == name or "*" not in pattern:
        return pattern == name
    return _expression(pattern).fullmatch(_dotted(name)) is not None


def _dotted(name: str) -> str:
    """With a dot before each part, so that the root's path has no parts."""
    return name if name[:1] in ("", ":") else f".{name}"


@lru_cache(256)
def _expression(pattern: str) -> re.Pattern[str]:
    def piece(text: str) -> str:
        return "[^.:]*".join(map(re.escape, text.split("*")))

    path, colon, suffix = _dotted(pattern).partition(":")
    parts = (r"(\.[^.:]+)*" if x == "**" else rf"\.{piece(x)}" for x in path.split(".")[1:])
    return re.compile("".join(parts) + colon + piece(suffix))
