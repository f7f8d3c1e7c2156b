import functorch_lite as fl
from tests.records import Bad, S, T, mask, record

for name in ["eq", "ne", "lt", "le", "gt", "ge"]:
    record(f"fl.{name}", S(T.of([[1, 2, 3], [3, 2, 0]]), T.of([1, 0, 3])))
record("fl.where", S(mask(2, 3), T(3), T(2, 1)), Bad(fl.DTypeError, "booleans", T(2), T(2), T(2)))
