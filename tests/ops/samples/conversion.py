import functorch_lite as fl
from tests.records import S, T, record

record("Tensor.to", S(T(2, 3), fl.int32))
record("fl.detach", S(T(2, 3)))
record("fl.clone", S(T(2, 3)))
