from tests.records import Kink, S, T, record

for name in ["sin", "cos", "atan", "sinh", "cosh", "tanh", "asinh"]:
    record(f"fl.{name}", S(T(2, 3)), complex=True)
for name in ["tan", "asin", "acos", "atanh"]:
    record(f"fl.{name}", S(T(2, 3, low=-0.9, high=0.9)), complex=True)
record("fl.acosh", S(T(2, 3, low=1.2, high=4)), S(T(6, dtype="complex128")))
record("fl.atan2", S(T(2, 3), T(3)), Kink(T.of([0, 1]), T.of([0, 0])))
record("fl.sinc", S(T.of([0, 0.01, -0.3, 0.4, 2.5])), complex=True)
for name in ["deg2rad", "rad2deg"]:
    record(f"fl.{name}", S(T(3)))
