import numpy as np

import functorch_lite as fl
from tests.records import Bad, Kink, S, T, index, mask, record

QKV = T(2, 2, 3, 4), T(2, 2, 5, 4), T(2, 2, 5, 2)
BLIND_ROW = T.of([[True, False], [False, False]], dtype="bool")

record(
    "F.scaled_dot_product_attention",
    S(T(2, 2, 3, 4), T(2, 5, 4), T(1, 2, 5, 2), T(3, 5)),
    S(*QKV, is_causal=True, scale=0.3),
    S(T(5, 2), T(3, 2), T(3, 2), is_causal=True),
    S(*QKV, mask(2, 1, 1, 5)),
    S(T(1, 2, 2), T(1, 2, 2), T(1, 2, 2), BLIND_ROW),
    S(T(2, 4, 3, 2), T(2, 2, 5, 2), T(2, 2, 5, 2), mask(4, 3, 5), enable_gqa=True),
    S(T(4, 3, 2), T(2, 5, 2), T(1, 5, 2), enable_gqa=True),
    Kink(T(2, 3, 2), T(2, 0, 2), T(2, 0, 2)),
    Bad(fl.ShapeError, "features", T(3, 4), T(5, 2), T(5, 2)),
    Bad(fl.ShapeError, "lengths", T(3, 4), T(5, 4), T(6, 2)),
    Bad(fl.ShapeError, "enable_gqa=True", T(4, 3, 2), T(2, 5, 2), T(2, 5, 2)),
    Bad(fl.ShapeError, "multiple", T(3, 3, 2), T(2, 5, 2), T(2, 5, 2), enable_gqa=True),
    Bad(fl.ShapeError, "mask[:, None, None]", *QKV, mask(2, 5)),
    Bad(fl.DTypeError, "attn_mask.bool()", *QKV, index(3, 5, high=2)),
)


def multi_head(lib, query, key, value, in_weight, out_weight, heads=2, **options):
    defaults = dict.fromkeys(["in_proj_bias", "bias_k", "bias_v", "out_proj_bias"])
    options = {**defaults, "add_zero_attn": False, "dropout_p": 0.0, **options}
    results = lib.nn.functional.multi_head_attention_forward(
        query, key, value, 4, heads, in_weight, out_proj_weight=out_weight, **options
    )
    return [result for result in results if result is not None]


def small(*shape):
    return T(*shape, low=-0.5, high=0.5)


WEIGHTS = small(12, 4), small(4, 4)
BATCHED = T(3, 2, 4), T(5, 2, 4), T(5, 2, 4), *WEIGHTS
CAUSAL = T.of(~np.tri(3, 5, dtype=bool), dtype="bool")
PADDING = T.of(np.arange(5) >= [[5], [3]], dtype="bool")

record(
    "F.multi_head_attention_forward",
    S(*BATCHED, in_proj_bias=T(12), out_proj_bias=T(4), average_attn_weights=False),
    S(*BATCHED, attn_mask=CAUSAL, is_causal=True, need_weights=False),
    S(
        *BATCHED,
        attn_mask=CAUSAL,
        key_padding_mask=PADDING,
        bias_k=T(1, 1, 4),
        bias_v=T(1, 1, 4),
        add_zero_attn=True,
        need_weights=False,
    ),
    S(*BATCHED, static_k=T(4, 5, 2), static_v=T(4, 5, 2), attn_mask=T(4, 3, 5)),
    S(
        *(T(3, 4), T(5, 2), T(5, 3), None, small(4, 4)),
        use_separate_proj_weight=True,
        q_proj_weight=small(4, 4),
        k_proj_weight=small(4, 2),
        v_proj_weight=small(4, 3),
        key_padding_mask=T(5),
        dropout_p=0.5,
        training=False,
    ),
    Bad(fl.ShapeError, "3 heads", *BATCHED, heads=3),
    Bad(fl.ShapeError, "key_padding_mask", *BATCHED, key_padding_mask=mask(5, 2)),
    Bad(fl.ArgumentError, "attn_mask", *BATCHED, is_causal=True),
    call=multi_head,
)
