"""Tables for notebooks. Every cell is escaped."""

from collections.abc import Sequence
from html import escape

MOST_ROWS = 200


def summarised(rows: Sequence[Sequence[str]]) -> list[Sequence[str]]:
    """The first and last rows of a long table, around one that counts the rest."""
    if len(rows) <= MOST_ROWS:
        return list(rows)
    half = MOST_ROWS // 2
    return [*rows[:half], [f"... {len(rows) - MOST_ROWS:,} more rows ..."], *rows[-half:]]


def table(header: Sequence[str], rows: Sequence[Sequence[str]], caption: str) -> str:
    def row(cells: Sequence[str], tag: str) -> str:
        span = f' colspan="{len(header)}"' if len(cells) < len(header) else ""
        style = "text-align:left;padding:2px 10px;white-space:pre-wrap"
        shown = (f'<{tag} style="{style}"{span}>{escape(cell)}</{tag}>' for cell in cells)
        return f"<tr>{''.join(shown)}</tr>"

    head = f"<thead>{row(header, 'th')}</thead>" if header else ""
    body = "".join(row(cells, "td") for cells in summarised(rows))
    # The classes keep MathJax from typesetting a name with dollar signs.
    return (
        '<div class="tex2jax_ignore mathjax_ignore" style="overflow-x:auto">'
        f'<p style="font-weight:bold;white-space:pre-wrap">{escape(caption)}</p>'
        '<table style="font-family:monospace;border-collapse:collapse">'
        f"{head}<tbody>{body}</tbody></table></div>"
    )


def aligned(rows: Sequence[Sequence[str]]) -> list[str]:
    """Rows as lines of text, in columns. One long cell does not widen the rest."""
    widths = [min(max(map(len, column)), 56) for column in zip(*rows)]
    return ["  ".join(map(str.ljust, cells, widths)).rstrip() for cells in rows]
