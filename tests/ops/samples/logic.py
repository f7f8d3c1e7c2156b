import functorch_lite as fl
from tests.records import Bad, S, T, mask, record

BITS = T(2, 3, low=-20, high=20)

for name in ["and", "or", "xor"]:
    record(f"fl.logical_{name}", S(T.of([[0], [2]]), T.of([0, 1, 3])))
    floats = Bad(fl.DTypeError, "float32", T(2, dtype="float32"), T(2))
    record(f"fl.bitwise_{name}", S(BITS, BITS), floats, dtype="int32")
record("fl.logical_not", S(T.of([0, 1, 3])))
record("fl.bitwise_not", S(BITS), S(mask(3)), dtype="int32")
for name in ["left", "right"]:
    beyond = S(BITS, T.of([-1, 32, 40]))
    record(f"fl.bitwise_{name}_shift", S(BITS, T(3, low=0, high=6)), beyond, dtype="int32")
