import functorch_lite as fl
from tests.records import Bad, S, T, elsewhere, index, mask, record

MISMATCH = Bad(fl.ShapeError, "[2, 3]", T(2, 3), T(2))

record(
    "fl.add",
    S(T(2, 3), T(3)),
    S(T(2), T(3, 1), alpha=2),
    S(T(2), 1.5),
    MISMATCH,
    Bad(fl.DTypeError, "alpha", index(2, high=3), 1, alpha=0.5),
    complex=True,
)
record(
    "fl.sub",
    S(T(2, 3), T(3)),
    S(T(2), T(), alpha=0.5),
    Bad(fl.DTypeError, "bool", mask(2), mask(2)),
    complex=True,
)
record(
    "fl.rsub", S(T(2, 3), T(3), alpha=2), Bad(fl.ArgumentError, "input must be a tensor", 1, T(2))
)
record("fl.mul", S(T(2, 1), T(3)), S(T(2), 3), MISMATCH, complex=True)
record("fl.addcmul", S(T(2, 3), T(3), T(2, 1), value=2.5))
record(
    "fl.addcdiv",
    S(T(2, 3), T(3), T(2, 1, low=1), value=2.5),
    Bad(fl.DTypeError, "integers", T(2), index(2, high=3), index(2, low=1, high=3)),
)
record(
    "fl.lerp",
    S(T(2, 3), T(3), T(2, 1)),
    S(T(3), T(3), 0.3),
    Bad(fl.DTypeError, "one dtype", T(2), T(2, dtype="float16"), 0.5),
    complex=True,
)
elsewhere("tests/rules/test_engine.py", "fl.scale")
elsewhere("tests/dtypes/test_promotion.py", "fl.promote_tensors")
