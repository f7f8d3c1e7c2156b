from math import inf, nan

import functorch_lite as fl
from tests.records import Bad, Kink, S, T, index, mask, record

SPECIAL = T.of([1, inf, -inf, nan])

for name in ["eq", "ne", "lt", "le", "gt", "ge"]:
    record(f"fl.{name}", S(T.of([[1, 2, 3], [3, 2, 0]]), T.of([1, 0, 3])))
for name in ["isnan", "isinf", "isposinf", "isneginf", "isfinite"]:
    record(f"fl.{name}", S(T(3)), S(SPECIAL))
record("fl.isreal", S(T(3)), complex=True)
record(
    "fl.isclose",
    S(T.of([1, 10, 12, 9]), T.of([1, 11, 10, 10]), rtol=0.095, atol=0.01),
    S(SPECIAL, T.of([inf, inf, inf, nan]), equal_nan=True),
    Bad(fl.DTypeError, "one dtype", T(2), index(2, high=2)),
    Bad(fl.ArgumentError, "negative", T(2), T(2), rtol=-1),
)
record("fl.allclose", S(T(3), T(3)), S(T(3), T(3), atol=5), dynamic=True)
record("fl.equal", S(T(3), T(3)), S(T.of([1]), T.of([1])), S(T.of([1]), T.of([1, 1])), dynamic=True)
record(
    "fl.where",
    S(mask(2, 3), T(3), T(2, 1)),
    S(mask(3), 1, 2.5),
    Bad(fl.DTypeError, "booleans", T(2), T(2), T(2)),
    Bad(fl.ArgumentError, "or neither", mask(2), T(2)),
)
record("Tensor.where", S(T(3), mask(2, 3), T(2, 1)))
record(
    "fl.masked_fill",
    S(T(2, 3), mask(3), T()),
    Kink(T(3), mask(2, 3), -inf),
    S(index(3, high=9), mask(3), 1.5),
    Bad(fl.ShapeError, "0-d", T(2), mask(2), T(2)),
    Bad(fl.DTypeError, "complex", T(2), mask(2), 1j),
    Bad(fl.DomainError, "does not fit", index(2, high=2), mask(2), -inf),
    Bad(fl.DomainError, "float16", T(2, dtype="float16"), mask(2), -1e9),
)
