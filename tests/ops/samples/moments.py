import functorch_lite as fl
from tests.records import Bad, Kink, S, T, index, record

INTEGERS = Bad(fl.DTypeError, "int", index(3, high=3))
WEIGHTS = {"fweights": index(4, low=1, high=4), "aweights": T(4, low=0.5, dtype="float64")}

record(
    "fl.var",
    S(T(2, 3, 2), (0, 1)),
    S(T(2, 3), False),
    S(T(2, 3), 1, correction=0.5, keepdim=True),
    INTEGERS,
    complex=True,
)
record("fl.std", S(T(2, 3), 1), Kink(T.of([[2.0, 2.0], [1.0, 3.0]]), 1, False, True), INTEGERS)
record("fl.var_mean", S(T(2, 3), 0, keepdim=True), S(T(3), True))
record("fl.std_mean", S(T(2, 3), dim=1, correction=0))
record(
    "fl.cov",
    S(T(2, 4), **WEIGHTS),
    S(T(4), correction=0),
    Bad(fl.ShapeError, "observations", T(2, 2, 2)),
    Bad(fl.ShapeError, "4 observations", T(4), aweights=T(3, low=0)),
    Bad(fl.DTypeError, "floating", T(4), aweights=index(4, high=3)),
    Bad(fl.DomainError, "negative", T(2), fweights=T.of([1, -1], dtype="int64")),
    Bad(fl.DomainError, "sum to zero", T(2), aweights=T.of([0, 0])),
    complex=True,
)
record("fl.corrcoef", S(T(3, 4)))
