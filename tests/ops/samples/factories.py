import functorch_lite as fl
from tests.records import Bad, S, T, elsewhere, record

record("fl.tensor", S([[1.5, 2], [3, 4]]), S([1, 2], dtype=fl.float16))
record("Tensor.new_tensor", S(T(2), [1, 2]), dynamic=True)
record("fl.zeros", S(2, 3), S((2,), dtype=fl.int8), Bad(fl.ShapeError, "negative", 2, -1))
record("fl.ones", S(2, 3), S(size=(2,)))
record("fl.eye", S(2, 3), S(2, dtype=fl.bool), Bad(fl.ShapeError, "negative", -1))
record(
    "fl.full",
    S((2, 3), 1.5),
    S((2,), 7),
    S((), True),
    S((2,), -1, dtype=fl.uint8),
    Bad(fl.DomainError, "300 does not fit in uint8", (2,), 300, dtype=fl.uint8),
    Bad(fl.DomainError, "nan does not fit", (2,), float("nan"), dtype=fl.int32),
    Bad(fl.DTypeError, "complex", (2,), 1j, dtype=fl.float32),
)
record("fl.fill", S(T(2, 3), 1.5), Bad(fl.ShapeError, "one number", T(2), T(2)))
record("fl.zeros_like", S(T(2, 3)))
record("fl.ones_like", S(T(2, 3)))
record("fl.full_like", S(T(2, 3), 1.5))
record("Tensor.new_zeros", S(T(2), (3, 1)))
record("Tensor.new_ones", S(T(2), 3, 1, dtype=fl.int8))
record("Tensor.new_full", S(T(2), (3,), 1.5))
elsewhere("tests/ops/test_factories.py", "fl.empty", "fl.empty_like", "Tensor.new_empty")
elsewhere(
    "tests/tensor/test_input.py", "fl.as_tensor", "fl.asarray", "fl.from_numpy", "fl.from_dlpack"
)
elsewhere("tests/ops/test_factories.py", "fl.numel", "fl.is_floating_point", "fl.is_complex")
record("fl.scalar_tensor", S(3), S(2.5, dtype=fl.int32))
elsewhere("tests/ops/test_factories.py", "fl.is_signed", "fl.is_same_size", "fl.is_nonzero")
