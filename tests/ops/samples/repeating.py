import functorch_lite as fl
from tests.records import Bad, S, T, elsewhere, record

COUNTS = T.of([2, 0, 1], dtype="int64")

record("fl.flip", S(T(2, 3), (-1, 0)), S(T(2), ()), Bad(fl.DimError, "once", T(2), (0, 0)))
record("fl.fliplr", S(T(2, 3)), Bad(fl.DimError, "dimension 1", T(3)))
record("fl.flipud", S(T(2, 3)), Bad(fl.ShapeError, "scalar", T()))
record("fl.rot90", S(T(2, 3)), S(T(2, 3), 2), S(T(2, 3, 2), -1, (2, 1)))
record(
    "fl.roll",
    S(T(3, 4), (1, -5), (0, 1)),
    S(T(2, 3), 2),
    S(T(4), T.of(-1, dtype="int64"), 0),
    Bad(fl.ArgumentError, "2 shifts", T(2, 3), (1, 2), 0),
)
record("fl.tile", S(T(2, 3), (2,)), S(T(2), (2, 0)))
record(
    "Tensor.repeat",
    S(T(2, 3), 2, 1, 2),
    Bad(fl.ShapeError, "x.tile", T(2, 3), 2),
    Bad(fl.ArgumentError, "negative", T(2), -1),
)
record(
    "fl.repeat_interleave",
    S(T(2, 3), COUNTS, 1, output_size=3),
    S(T(2, 3), 2, 0),
    S(T(2, 2), 3),
    Bad(fl.DomainError, "add up to 3, not 4", T(3), COUNTS, output_size=4),
    Bad(fl.DomainError, "negative", T(2), T.of([2, -1], dtype="int64")),
    Bad(fl.ShapeError, "each of 2", T(2), COUNTS),
)
record(
    "fl.meshgrid",
    S(T(2), T(3), T(), indexing="xy"),
    S([T(2), T(3)], indexing="ij"),
    Bad(fl.DTypeError, "agree", T(2), COUNTS, indexing="ij"),
)
record("fl.cartesian_prod", S(T(2), T(3)), S(T(2)), Bad(fl.ShapeError, "vectors", T(2, 2)))
record("fl.combinations", S(T(4), 3), S(T(2), 2, True), S(T(2), 3))
elsewhere("tests/ops/test_indexing.py", "fl.rearrange")
