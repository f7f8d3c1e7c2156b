import functorch_lite as fl
from tests.records import Bad, S, T, index, record

BAD_DIM = Bad(fl.DimError, "[-2, 1]", T(2, 3), 2)

record("fl.sum", S(T(2, 3, 4), (0, -1)), S(T(2, 3), 1, keepdim=True), S(T(), 0), BAD_DIM)
record("fl.mean", S(T(2, 3), 1), S(T(2, 3)), Bad(fl.DTypeError, "int", index(3, high=3)))
