import functorch_lite as fl
from tests.records import Bad, S, T, record

record(
    "fl.arange",
    S(5),
    S(-1, 1, 0.1),
    S(7, 0, -3, dtype=fl.float16),
    S(end=3.0),
    S(2, 2),
    S(0.5, 3.7, dtype=fl.int64),
    Bad(fl.ArgumentError, "zero", 0, 3, 0),
    Bad(fl.ArgumentError, "leads away", 3, 0),
    Bad(fl.ArgumentError, "finite", float("inf")),
)
record(
    "fl.linspace",
    S(T(constant=True), T(constant=True), 5),
    S(-1, 2.5, 6),
    S(-2.7, 9, 5, dtype=fl.int32),
    S(3, 4, 1),
    S(0, 1j, 3),
    Bad(fl.ArgumentError, "negative", 0, 1, -1),
    Bad(fl.ShapeError, "0-d", T(2), 1, 3),
    Bad(fl.DTypeError, "do not fit", 0, 1j, 3, dtype=fl.float32),
)
record("fl.logspace", S(T(constant=True), 2, 5), S(0.5, 4, 5, base=2, dtype=fl.int64))
