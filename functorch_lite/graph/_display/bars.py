"""A profile as SVG: a bar of time, and one of saved memory, for each row."""

from collections.abc import Mapping, Sequence
from html import escape
from typing import NamedTuple

_NAMES, _TIME, _MEMORY, _VALUE, _PITCH = 230, 330, 150, 75, 19  # in pixels
_CHARACTERS = 30
_FORWARD, _BACKWARD, _SAVED = "#4a86c5", "#d9705f", "#8a8a8a"


class Bar(NamedTuple):
    name: str
    forward: float
    backward: float
    saved: float
    time_text: str
    saved_text: str


def svg(groups: Mapping[str, Sequence[Bar]], notes: Sequence[str]) -> str:
    """Each group has a heading and a scale of its own."""
    parts, y, second = [], 0, _NAMES + _TIME + _VALUE
    for heading, bars in groups.items():
        y += _PITCH + 6
        bold = 'font-weight="bold"'
        parts += [
            _text(_NAMES - 8, y, heading, f'{bold} text-anchor="end"'),
            _text(_NAMES, y, "forward", f'{bold} fill="{_FORWARD}"'),
            _text(_NAMES + 65, y, "backward", f'{bold} fill="{_BACKWARD}"'),
            _text(second, y, "saved for backward", bold),
        ]
        per_second = _TIME / (max(bar.forward + bar.backward for bar in bars) or 1)
        per_byte = _MEMORY / (max(bar.saved for bar in bars) or 1)
        for bar in bars:
            y += _PITCH
            name = bar.name if len(bar.name) <= _CHARACTERS else f"...{bar.name[3 - _CHARACTERS :]}"
            forward, backward = bar.forward * per_second, bar.backward * per_second
            parts += [
                _text(_NAMES - 8, y, name, 'text-anchor="end"'),
                _rectangle(_NAMES, y, forward, _FORWARD),
                _rectangle(_NAMES + forward, y, backward, _BACKWARD),
                _text(_NAMES + forward + backward + 5, y, bar.time_text),
                _rectangle(second, y, bar.saved * per_byte, _SAVED),
                _text(second + bar.saved * per_byte + 5, y, bar.saved_text),
            ]
        y += 8
    for note in notes:
        y += _PITCH
        parts.append(_text(10, y, note, 'fill="#555"'))
    size = second + _MEMORY + _VALUE, y + 12
    head = (
        '<svg xmlns="http://www.w3.org/2000/svg" width="{0}" height="{1}" viewBox="0 0 {0} {1}" '
        'font-family="monospace" font-size="12"><rect width="{0}" height="{1}" fill="white"/>'
    )
    return "\n".join([head.format(*size), *parts, "</svg>"])


def _text(x: float, y: int, text: str, style: str = "") -> str:
    return f'<text x="{x:.1f}" y="{y}" {style}>{escape(text)}</text>'


def _rectangle(x: float, y: int, width: float, fill: str) -> str:
    return f'<rect x="{x:.1f}" y="{y - 11}" width="{width:.1f}" height="14" fill="{fill}"/>'
