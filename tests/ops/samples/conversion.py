import functorch_lite as fl
from tests.records import Bad, S, T, elsewhere, record

record(
    "Tensor.to",
    S(T(2, 3), dtype=fl.int32),
    S(T(2), fl.float64),
    S(T(2), fl.complex128, non_blocking=True),
    Bad(fl.ArgumentError, "not a device", T(2), "gpu0"),
)
record("Tensor.type_as", S(T(2, 3), T(1)), S(T(2), T(1, dtype="int8")))
record("fl.detach", S(T(2, 3)))
record("fl.clone", S(T(2, 3)))
CASTS = "bool byte char short int long bfloat16 half float double cfloat cdouble type"
elsewhere("tests/ops/test_conversion.py", *(f"Tensor.{name}" for name in CASTS.split()))
elsewhere("tests/writes/test_functionalize.py", "internal.with_values")
elsewhere("tests/tensor/test_devices.py", "Tensor.cpu", "Tensor.cuda")
elsewhere("tests/test_pytorch_names.py", "Tensor.new", "Tensor.pin_memory")
elsewhere("tests/test_pytorch_names.py", "Tensor.to_sparse", "Tensor.to_dense")
elsewhere("tests/test_pytorch_names.py", "property.is_xpu", "property.layout")
