import functorch_lite as fl
from tests.records import Bad, S, T, record

record(
    "F.gelu",
    S(T(2, 3, low=-4, high=4)),
    S(T(2, 3, low=-4, high=4), approximate="tanh"),
    S(T.of([-1e4, -30.0, 0.0, 30.0])),
    Bad(fl.ArgumentError, "'tanh'", T(2), approximate="sigmoid"),
)
