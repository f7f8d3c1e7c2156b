import functorch_lite as fl
from tests.records import Bad, S, T, record

record(
    "fl.einsum",
    S("...ij,...jk,kl->...li", T(2, 1, 3, 4), T(2, 4, 2), T(2, 3)),
    S("ba, Ab", [T(2, 3), T(4, 2)]),
    S("ij,j->", T(2, 3), T(1)),
    S("iji->j", T(2, 3, 2)),
    S("i...->...", T(2, 3)),
    S("...i,j->j", T(2, 3), T(2)),
    S(",i", T(), T(2)),
    S(T(2, 3), [..., 30], T(3, 4), [30, 1], [1, ...]),
    Bad(fl.ShapeError, "subscript 'j'", "ij,jk", T(2, 3), T(4, 2)),
    Bad(fl.ShapeError, "subscript 'i'", "ii", T(1, 3)),
    Bad(fl.ShapeError, "do not fit", "i", T(2, 3)),
    Bad(fl.ArgumentError, "no operand", "i->j", T(2)),
    Bad(fl.ArgumentError, "repeated", "i->ii", T(2)),
    Bad(fl.ArgumentError, "must be letters", "i1", T(2, 2)),
    Bad(fl.ArgumentError, "2 operands", "i,i", T(2)),
    Bad(fl.DTypeError, "one dtype", "ij,j", T(2, 3), T(3, dtype="float16")),
)
