import functorch_lite as fl
from tests.records import Bad, S, T, record


def spectrum(*shape):
    return T(*shape, dtype="complex64")


record(
    "fft.fft",
    S(T(2, 3), 4),
    S(T(4, 2), 3, 0, "forward"),
    Bad(fl.DimError, "0-d", T()),
    Bad(fl.ShapeError, "0 points", T(3), 0),
    Bad(fl.ArgumentError, "'ortho'", T(3), norm="unit"),
    complex=True,
)
record("fft.ifft", S(T(3), norm="ortho"), complex=True)
record("fft.rfft", S(T(2, 4)), S(T(5, 2), dim=0), Bad(fl.DTypeError, "complex", spectrum(3)))
record("fft.irfft", S(T(3)), S(T(2, 2), 5, 0), Bad(fl.ShapeError, "0 points", T(1)), complex=True)
record("fft.hfft", S(T(3), 5), complex=True)
record("fft.ihfft", S(T(5), norm="forward"))

for name in ["fft", "ifft", "rfft", "irfft", "hfft", "ihfft"]:
    record(f"fft.{name}2", S(T(2, 3, 2)))
    record(
        f"fft.{name}n",
        S(T(3, 2, 2), (3, -1), (2, 0)),
        Bad(fl.ArgumentError, "equally long", T(2, 3), (2,), (0, 1)),
        Bad(fl.DimError, "more than once", T(2, 3), dim=(1, -1)),
        complex=name in ("irfft", "hfft"),
    )

record("fft.fftshift", S(T(3, 4)))
record("fft.ifftshift", S(T(3, 4), 0))
record("fft.fftfreq", S(5), S(4, 0.1, dtype=fl.float64), Bad(fl.ArgumentError, "negative", -1))
record("fft.rfftfreq", S(5, 2.0))
record("fl.hann_window", S(5), S(4, False), S(1), Bad(fl.ArgumentError, "negative", -1))
record(
    "fl.hamming_window", S(5), S(4, False, 0.6, 0.4), Bad(fl.DTypeError, "int", 3, dtype=fl.int32)
)
record("fl.blackman_window", S(7), S(6, False), S(0))
record("fl.bartlett_window", S(7), S(6, False, dtype=fl.float64))
record("fl.kaiser_window", S(7), S(6, False, 3.5, dtype=fl.float64), S(42, False, -2), S(1))
record(
    "fl.stft",
    S(T(7), 4, 2, 3, T(3), return_complex=True),
    S(T(2, 9), 6, 2, 4, T(4), False, "reflect", True, False, False, align_to_window=True),
    Bad(fl.ArgumentError, "return_complex=True", T(8), 4),
    Bad(fl.ShapeError, "win_length", T(8), 4, window=T(3), return_complex=True),
    Bad(fl.ShapeError, "only 3", T(3), 4, center=False, return_complex=True),
)
record(
    "fl.istft",
    S(T(3, 3), 4, 2, window=T(4, low=0.5, dtype="float32", constant=True)),
    S(T(2, 4, 2), 4, 2, center=False, normalized=True, length=8, return_complex=True),
    Bad(fl.ShapeError, "3 frequencies", T(2, 3), 4),
    Bad(
        fl.DomainError,
        "sample 0",
        T(3, 2),
        4,
        2,
        window=T.of([0, 1, 1, 1], dtype="float32"),
        center=False,
    ),
    dtype="complex64",
)
