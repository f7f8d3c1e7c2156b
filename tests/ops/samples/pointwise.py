import functorch_lite as fl
from tests.records import Bad, S, T, mask, record

record("fl.neg", S(T(2, 3)), Bad(fl.DTypeError, "bool", mask(2)), complex=True)
for name in ["exp", "tanh"]:
    record(f"fl.{name}", S(T(2, 3)), complex=True)
for name in ["log", "reciprocal", "sqrt"]:
    record(f"fl.{name}", S(T(2, 3, low=0.5)), complex=True)
