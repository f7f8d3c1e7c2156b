from math import inf, nan

from tests.records import Kink, S, T, record

POSITIVE = T(2, 3, low=0.5)
TAILS = Kink(T.of([-200, -30, 0, 30, 200]))

for name in ["exp", "exp2", "expm1"]:
    record(f"fl.{name}", S(T(2, 3)), complex=True)
for name in ["log", "log2", "log10", "log1p"]:
    record(f"fl.{name}", S(POSITIVE), complex=True)
# PyTorch's slope has the rounding of 1 - sigmoid(30), which is 1e-16.
record("fl.sigmoid", S(T(2, 3)), Kink(*TAILS.args).cancels(1e-9), complex=True)
record("fl.logit", S(T(2, 3, low=0.1, high=0.9)), Kink(T.of([0, 0.25, 0.5, 0.75, 2]), 0.25))
for name in ["logaddexp", "logaddexp2"]:
    extremes = Kink(T.of([1000, -inf, inf, -1000]), T.of([1000, 1, 1, -1001]))
    record(f"fl.{name}", S(T(2, 3), T(3)), extremes, complex=name == "logaddexp")
for path in ["fl.xlogy", "special.xlog1py"]:
    record(path, S(T(3), POSITIVE), Kink(T.of([0, 0, 1]), T.of([2, -3, 2])))
record("special.entr", S(POSITIVE), S(T.of([0, -1, nan], constant=True)))
