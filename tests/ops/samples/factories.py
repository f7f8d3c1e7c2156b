import functorch_lite as fl
from tests.records import S, T, record

record("fl.tensor", S([[1.5, 2], [3, 4]]), S([1, 2], dtype=fl.float16))
for name in ["zeros", "ones"]:
    record(f"fl.{name}", S(2, 3), S((2,), dtype=fl.int8))
    record(f"fl.{name}_like", S(T(2, 3)))
