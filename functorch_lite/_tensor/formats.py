"""PyTorch's words for how a tensor lies in memory. XLA decides that, so they change no number."""

from typing import Any

from functorch_lite.errors import ArgumentError

contiguous_format, preserve_format = "contiguous_format", "preserve_format"
channels_last, channels_last_3d = "channels_last", "channels_last_3d"
strided = "strided"

ALLOWED: dict[str, tuple[Any, ...]] = {
    "memory_format": (contiguous_format, preserve_format, channels_last, channels_last_3d),
    "layout": (strided,),
    "pin_memory": (False, True),
}
# The ops that take `memory_format=`, beside the factories, which take all three.
CASTS = "bool byte char short int long bfloat16 half float double cfloat cdouble"
COPIES = frozenset(["clone", "contiguous", *CASTS.split()])


def check(name: str, value: Any) -> None:
    """Refuse a value that PyTorch would not take for this keyword, or a sparse layout."""
    if value is not None and value not in ALLOWED[name]:
        choices = " or ".join(f"fl.{x}" if isinstance(x, str) else str(x) for x in ALLOWED[name])
        raise ArgumentError(f"{name} cannot be {value!r}.", f"leave it out, or pass {choices}.")
