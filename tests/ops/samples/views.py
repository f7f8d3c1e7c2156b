import functorch_lite as fl
from tests.records import Bad, S, T, record

record("fl.reshape", S(T(2, 3), (3, -1)), Bad(fl.ShapeError, "[2, 3]", T(2, 3), (4,)))
record("fl.unsqueeze", S(T(2, 3), -1))
record("fl.squeeze", S(T(1, 3, 1)), S(T(1, 3, 1), 0))
record("Tensor.expand", S(T(3, 1), 2, -1, 4))
record("fl.permute", S(T(2, 3, 4), (2, 0, 1)))
record("fl.transpose", S(T(2, 3, 4), 0, -1))
record("property.mT", S(T(2, 3, 4)))
record("fl.narrow", S(T(2, 5), 1, 1, 3))
record("fl.cat", S([T(2, 3), T(2, 1)], 1))
record("fl.stack", S([T(2, 3), T(2, 3)], 1))
