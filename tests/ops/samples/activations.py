from math import nan

import functorch_lite as fl
from tests.records import Bad, Kink, S, T, record

X = T(2, 3, low=-4, high=4)
TAILS = Kink(T.of([-200, -30, 0, 30, 200]))


def kinks(*points):
    return T.of([*points, -10, 10])


record("F.relu", S(X), Kink(kinks(0, nan)))
record("F.relu6", S(X), Kink(kinks(0, 6)))
record(
    "F.hardtanh",
    S(X),
    Kink(kinks(-2, 3), -2, 3),
    Bad(fl.ArgumentError, "greater", X, 1, -1),
    Bad(fl.ArgumentError, "uint8", T(2, dtype="uint8")),
)
for name in ["hardsigmoid", "hardswish"]:
    record(f"F.{name}", S(X), Kink(kinks(-3, 3)))
record("F.threshold", S(X, 1, 7), Kink(kinks(0.5), 0.5, -2.0))
record("F.leaky_relu", S(X), Kink(kinks(0), 0.2))
record(
    "F.prelu",
    S(T(2, 3, 4), T(3)),
    Kink(kinks(0), T(1)),
    Bad(fl.ShapeError, "3 channels", X, T(2)),
)
record("F.elu", S(X), Kink(kinks(0, 200), 2.0))
record("F.celu", S(X), Kink(kinks(0, 500), 2.0), Bad(fl.ArgumentError, "alpha", X, 0))
for name in ["selu", "logsigmoid", "mish", "softsign"]:
    record(f"F.{name}", S(X), TAILS)
record("F.silu", S(X), TAILS, complex="values")
record("F.glu", S(T(4, 3), 0), Bad(fl.ShapeError, "even", X))
record("F.softplus", S(X), S(X, 3, 0.2), TAILS)
record("F.tanhshrink", S(X))
record("F.hardshrink", S(X), Kink(kinks(-1, 1), 1))
record("F.softshrink", S(X), Kink(kinks(-1, 1), 1), Bad(fl.ArgumentError, "at least 0", X, -1))
