"""Which samples count. This depends on the sample alone, never on the library's answer."""

import torch

from tools.conformance.samples import Check, Sample

_PYTHON_RESULTS = ("allclose", "broadcast_shapes", "equal", "item")
_DATA_DEPENDENT = (
    "argwhere",
    "bincount",
    "lstsq",
    "masked_select",
    "nonzero",
    "unique",
    "unique_consecutive",
)


def counts(sample: Sample, check: Check) -> bool:
    """Whether the sample has one right answer under this check, within the library's scope."""
    if _is_about_storage(sample) or _has_no_fixed_answer(sample):
        return False
    if check.is_derivative:
        return _has_one_derivative(sample)
    return check.name != "jit" or _has_static_shape(sample)


def _is_about_storage(sample: Sample) -> bool:
    return (
        "out" in sample.kwargs
        or bool(sample.kwargs.get("sparse"))
        or any(isinstance(leaf, torch.memory_format | torch.layout) for leaf in sample.leaves)
        or not all(x.is_cpu and x.layout == torch.strided for x in sample.tensors)
        or (sample.name == "to" and isinstance(sample.args[1], str))
    )


def _has_no_fixed_answer(sample: Sample) -> bool:
    first = sample.args[0]
    if sample.name.startswith("__"):  # a number's own operator is Python's business
        return not torch.is_tensor(first)
    if sample.name == "byte":  # C leaves the cast of a negative float undefined
        return first.is_floating_point() and bool((first <= -1).any())
    if sample.name == "multi_head_attention_forward":
        return sample.args[10] != 0  # dropout_p
    return bool(sample.kwargs.get("dropout_p"))


def _has_one_derivative(sample: Sample) -> bool:
    if sample.name.startswith("max_unpool"):  # only the "grad" variant has distinct indices
        return bool(sample.info.variant_test_name)
    if sample.name == "tensor_split":  # torch.func cannot read a tensor of split points
        return len(sample.tensors) == 1
    return not sample.has_ties and not sample.kwargs.get("max_norm")  # which changes the weights


def _has_static_shape(sample: Sample) -> bool:
    match sample.name:
        case "repeat_interleave" | "tensor_split":
            return len(sample.tensors) == 1 or "output_size" in sample.kwargs
        case "one_hot":
            return sample.kwargs.get("num_classes", -1) != -1
        case "__getitem__":
            return all(index.dtype != torch.bool for index in sample.tensors[1:])
    return sample.name not in _PYTHON_RESULTS + _DATA_DEPENDENT
