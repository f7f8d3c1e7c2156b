import functorch_lite as fl
from tests.records import Bad, S, T, elsewhere, mask, record

MISMATCH = Bad(fl.ShapeError, "[2, 3]", T(2, 3), T(2))

record("fl.add", S(T(2, 3), T(3)), S(T(2), T(3, 1), alpha=2), S(T(2), 1.5), MISMATCH, complex=True)
record(
    "fl.sub",
    S(T(2, 3), T(3)),
    S(T(2), T(), alpha=0.5),
    Bad(fl.DTypeError, "bool", mask(2), mask(2)),
    complex=True,
)
record("fl.mul", S(T(2, 1), T(3)), S(T(2), 3), MISMATCH, complex=True)
record("fl.div", S(T(2, 3), T(3, low=1)), complex=True)
elsewhere("rules/test_engine.py", "fl.scale")
