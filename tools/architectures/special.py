"""What the general rules cannot guess about single architectures."""

from typing import Any

_EFFICIENT = {"width_coefficient": 0.1, "depth_coefficient": 1.0, "hidden_dim": 128}

# By the model type of a configuration, which may be a part of another. These come last.
SETTINGS: dict[Any, dict[str, Any]] = {
    **dict.fromkeys(["align_vision_model", "efficientnet"], _EFFICIENT),
    "audio-spectrogram-transformer": {"max_length": 64, "num_mel_bins": 32},
    "bamba": {"num_hidden_layers": 2, "attn_layer_indices": [1]},
    "cvt": {"depth": [1, 2, 3], "num_heads": [1, 2, 2]},
    "dbrx": {"attn_config": {"kv_n_heads": 1, "rope_theta": 1e4, "clip_qkv": 8.0}},
    "esm": {"pad_token_id": 1},
    "gemma3": {"mm_tokens_per_image": 4},
    "gpt_neo": {
        "num_layers": 2,
        "attention_types": [[["global", "local"], 1]],
        "attention_layers": ["global", "local"],
    },
    "granitemoehybrid": {"num_hidden_layers": 2, "layer_types": ["mamba", "attention"]},
    "jamba": {"num_hidden_layers": 2, "attn_layer_period": 2, "attn_layer_offset": 1},
    "lfm2_moe": {"num_hidden_layers": 2, "layer_types": ["conv", "full_attention"]},
    "recurrent_gemma": {"num_hidden_layers": 2, "block_types": ["recurrent", "attention"]},
}
