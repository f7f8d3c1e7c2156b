"""What to try, for an op that made a NaN or an inf."""

_OVERFLOW = (
    "the values overflow. Look for an earlier op that lets them grow, lower the learning rate, "
    "or compute this step in a wider dtype."
)
_MASKED = (
    "every entry along the dimension is -inf, so the mask hides a whole row. Leave one entry of "
    "each row visible, or mask with fl.finfo(dtype).min."
)
_NO_SPREAD = (
    "the values are all equal, or there is only one. Use (x.var(correction=0) + eps).sqrt()."
)

# Each key lists ops. An entry serves both phases, unless _BACKWARD has one.
_FORWARD = {
    "log log2 log10": "the input must be positive. Clamp it with x.clamp(min=1e-12); after "
    "softmax or sigmoid, use log_softmax or logsigmoid instead.",
    "log1p": "the input must be above -1. Clamp it; for log1p(exp(x)), use softplus.",
    "logit": "the input must lie strictly between 0 and 1. Pass eps=1e-6.",
    "sqrt rsqrt": "the input must be positive. Clamp it with x.clamp(min=1e-12).",
    "div reciprocal remainder fmod floor_divide": "the divisor is zero, or tiny. Add an epsilon "
    "to it, or clamp it; to normalise vectors, use F.normalize.",
    "exp exp2 expm1 sinh cosh": "the input is too large. Subtract its maximum first, or use "
    "softmax, logsumexp, sigmoid or softplus, which do not overflow.",
    "pow float_power": "a negative base needs a whole exponent, a zero base needs an exponent of "
    "at least 1, and a large result overflows. Clamp the base, or use abs(x) ** p.",
    "acos asin atanh erfinv": "the input must lie strictly between -1 and 1, and rounding can "
    "pass that. Clamp it with x.clamp(-1 + 1e-6, 1 - 1e-6).",
    "acosh": "the input must be above 1. Clamp it with x.clamp(min=1 + 1e-6).",
    "softmax log_softmax logsumexp": _MASKED,
    "std var std_mean var_mean": _NO_SPREAD,
    "mean nanmean": "the mean of no elements is NaN. Divide a sum by a count clamped to 1.",
    "cross_entropy nll_loss": "a label is out of range, every label is ignored, or the label's "
    "logit is -inf. Check the labels, and skip a batch that has none.",
    "binary_cross_entropy": "the input must lie in [0, 1]. Pass logits to "
    "binary_cross_entropy_with_logits.",
    "kl_div": "the input must hold log-probabilities, and the target probabilities.",
    "embedding gather index_select take __getitem__": "an index is out of range, which gives NaN "
    "under jit. Check it against the size of the table.",
    "cholesky": "the matrix is not positive definite. Add a small multiple of fl.eye(n).",
    "matrix_sqrt matrix_log": "the matrix is not Hermitian, or not positive definite. Pass "
    "(A + A.mH) / 2, or add a small multiple of fl.eye(n).",
    "inv inverse solve logdet slogdet": "the matrix is singular, or its determinant is negative. "
    "Add a small multiple of fl.eye(n), or use linalg.lstsq or linalg.pinv.",
    "to half type type_as": "the value does not fit the dtype. float16 ends at 65504: use "
    "bfloat16, or scale the value down.",
    "mul matmul mm bmm linear sum prod cumsum cumprod square add sub einsum": _OVERFLOW,
    "unconverged": "fixed_point, root or implicit did not reach its tolerance. Run the function "
    "under fl.checked to learn why.",
    "scan while_loop": "the loop is too long to look inside. Explain a shorter one.",
}
_BACKWARD = {
    "sqrt": "the slope of sqrt is infinite at 0, and undefined below. Use (x + 1e-12).sqrt(), or "
    "clamp above 0.",
    "to float double type type_as": "the gradient does not fit the input's dtype. float16 ends at "
    "65504: lower the loss scale, or use bfloat16.",
    "atan2 angle": "the angle has no derivative at the origin. Add an epsilon to one coordinate.",
    "eigh eig svd": "the vectors have no derivative where two eigenvalues or singular values are "
    "equal. To rebuild a matrix from them, use linalg.matrix_function, matrix_sqrt or matrix_log, "
    "and for U @ Vh use linalg.polar. Use eigvalsh or svdvals if the values will do, or add a "
    "little noise to the matrix.",
    "matrix_sqrt matrix_function polar": "there is no derivative where the function is infinitely "
    "steep, as a square root is at a singular matrix. Add a small multiple of fl.eye(n).",
}
DROPPED_BRANCH = (
    "no gradient arrives here, as in a branch that where drops, but in JAX's rules 0 times an "
    "infinite slope is NaN. Use the library's op, or make the input safe: f(where(keep, x, 1.0))."
)
BAD_INPUT = (
    "find where it was made: the data, or the optimiser's last step. nan_to_num cleans data."
)
INFINITY_MET = "an infinity that you wrote got here. Use fl.finfo(dtype).min or .max in its place."
_OTHERWISE = "compare the operands above with the op's domain, and clamp them or add an epsilon."


def _find(table: dict[str, str], op: str) -> str | None:
    return next((text for ops, text in table.items() if op.rpartition(".")[2] in ops.split()), None)


def advice(op: str, is_backward: bool, from_infinity: bool) -> str:
    if from_infinity:
        return _MASKED if _find(_FORWARD, op) == _MASKED else INFINITY_MET
    return (is_backward and _find(_BACKWARD, op)) or _find(_FORWARD, op) or _OTHERWISE
