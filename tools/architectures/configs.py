"""Shrinking any configuration of transformers, by the names of its settings."""

import copy
import functools
import re
from dataclasses import dataclass
from typing import Any

import transformers

from tools.architectures.special import SETTINGS

VOCABULARY = 128
WORDS = range(20, 50)  # the ids that no special token has
_LAYERS = re.compile(
    r"(^|_)(n|num)_(\w+_)?(layers?|layers_per_stack)$|^([lrx]_|\w*coder_)?layers$|(^|_)depth$"
    r"|^num_(blocks|res_blocks|self_attends_per_block)$"
)
_NOT_LAYERS = re.compile(r"feat_extract|kv_shared|m(ax|in)_depth|nextn|mtp|dense|hash|mlp|head")
_HEADS = re.compile(r"(^|_)heads$|^(n|num)_head$|heads_per_(layer|stage)$")
_HEAD_WIDTH = re.compile(r"head_(dim|size)$|^(d_kv|d_head|dim_head|kv_channels|mamba_d_head)$")
_INNER_WIDTH = re.compile(
    r"intermediate_(size|dim)|ffn_(dim|hidden)|feed_?forward(_dim|_size|_hidden_size)?$|mlp_dim"
    r"|^(d_ff|dff|dim_ff|d_inner|n_inner|share_expert_dim)$|linear_units|lora_rank|moe_hidden"
)
_WIDTH = re.compile(
    r"hidden_(size|dim)|(emb|embed|embedding|proj|projection|output|model)_(dim|size)s?(_per_stage)?$"
    r"|^(d_model|n_embd|dim|lru_width|mamba_d_ssm|conv_dim|vit_dim|d_latents|decoder_dim)$"
)
_NOT_WIDTH = re.compile(r"position|image_embedding|pos_")
_AT_MOST = {
    r"vocab(_size)?(_per_layer_input|_base)?$": VOCABULARY,
    r"^num_(embeddings|hash_buckets|\w+_labels)$": VOCABULARY,
    r"(^|_)experts$|^zero_expert_num$": 4,
    r"experts_per_tok|^(moe_k|moe_topk|top_k_experts|num_codebooks|n_codebooks)$": 2,
    r"^(n_groups?|topk_group|num_expert_group|mamba_n_groups|\w+_sparse_step)$": 1,
    r"^(first_k_dense_replace|num_dense_layers|num_kv_shared_layers|moe_layer_start_index)$": 0,
    r"^(sliding_window(_size)?|attention_window|local_attention|index_topk)$": 4,
    r"^(mamba_)?chunk_size$|^(ssm_)?state_size$|d_state$|^rotary_dim$|^num_queries$": 4,
    r"^(num_query_tokens|(resampler_)?(n|num)_latents|num_conv_pos_embedding_groups)$": 4,
    r"^(num_conv_pos_embeddings|codebook_size|num_filters)$": 16,
    r"^max_position_embeddings$": 4096,
    r"sinkhorn_iter|^(hc_mult|index_kpool)$": 2,
}
_UNSET = {"vocab_size": VOCABULARY, "num_experts_per_tok": 2}  # a few defaults leave these out
_UNSET |= {"n_routed_experts": 4, "n_shared_experts": 1, "head_dim": 16}
_PER_STAGE = re.compile(
    r"^(depths?|num_block_repeats|block_sizes|stage_num_blocks|stage_numb_of_layers)$"
)
_LAYER_INDICES = re.compile(
    r"^(deepstack_visual_indexes|fullatt_block_indexes|global_attn_indexes|full_attn_idxs"
    r"|vision_feature_layer|moe_layers|extract_layers|intermediate_\w+_(indices|ids)"
    r"|backbone_out_indices|target_layer_ids|insert_layer_id)$"
)
# A sparse layer does all that a dense one does, and sliding attention all that full attention does.
_DENSE = "mlp_layer_types", "dense"
_SLIDING, _FULL = ("layer_types", "sliding_attention"), ("layer_types", "full_attention")
_RESNET = {"model_type": "resnet", "layer_type": "basic", "embedding_size": 8}
_RESNET |= {"hidden_sizes": [32] * 4, "depths": [1] * 4}


@dataclass(frozen=True)
class Recipe:
    """How far to shrink. A width costs little, but each layer must be compiled."""

    width: int | None  # None keeps the widths and the numbers of heads
    layers: int = 1
    shrinks_images: bool = True
    cuts_stages: bool = False


RECIPES = [Recipe(32, cuts_stages=True), Recipe(32), Recipe(128), Recipe(256)]
RECIPES += [Recipe(32, 2, False), Recipe(None), Recipe(None, 2, False)]


def _layers_kept(settings: dict[str, Any], count: int, least: int) -> tuple[list[str], list[int]]:
    """The settings that list something for each layer, and a few layers with every kind in them."""
    names = [
        name
        for name, x in settings.items()
        if isinstance(x, list | tuple) and len(x) == count and not _LAYER_INDICES.search(name)
        if re.search("layer|types|list$|intermediate_size|pattern|windows", name)
    ]
    kinds = [
        {(name, x) for name in names if isinstance(x := settings[name][i], str)} - {_DENSE}
        for i in range(count)
    ]
    if any(_SLIDING in x for x in kinds):
        kinds = [x - {_FULL} for x in kinds]
    kept: list[int] = []
    while (missing := set().union(*kinds).difference(*(kinds[i] for i in kept))) or (
        len(kept) < min(least, count)
    ):
        others = [i for i in range(count) if i not in kept]
        kept.append(max(others, key=lambda i: len(kinds[i] & missing)))
    return names, sorted(kept)


def _limit(name: str, settings: dict[str, Any], recipe: Recipe) -> int | None:
    for pattern, most in _AT_MOST.items():
        if re.search(pattern, name):
            return most
    if _LAYERS.search(name) and not _NOT_LAYERS.search(name):
        return recipe.layers
    if _INNER_WIDTH.search(name):
        return recipe.width or 32
    if recipe.width is None:
        return None
    if _HEADS.search(name) and name != "index_n_heads":  # with few, the scores for topk would tie
        if re.search("key_value|kv", name):
            return 2 if settings[name] == settings.get("num_attention_heads", settings[name]) else 1
        return 4 if re.search("mamba", name) else 2
    if _HEAD_WIDTH.search(name):
        return recipe.width // 2 if recipe.width < 256 else None
    return recipe.width if _WIDTH.search(name) and not _NOT_WIDTH.search(name) else None


def _capped(value: Any, most: int) -> Any:
    if isinstance(value, list | tuple):
        return type(value)(_capped(x, most) for x in value)
    return min(value, most) if type(value) is int else value


def _shrunk(settings: dict[str, Any], recipe: Recipe, tokens: dict[int, int]) -> dict[str, Any]:
    def token(x: Any) -> Any:
        if isinstance(x, list | tuple):
            return [token(y) for y in x]
        is_large = type(x) is int and x >= WORDS.start
        return tokens.setdefault(x, WORDS.stop + len(tokens)) if is_large else x

    if settings.get("model_type") == "timm_backbone":  # that would need torchvision
        return _RESNET | {"out_indices": [x % 5 for x in settings.get("out_indices") or [4]]}
    small = dict(settings)
    for name, value in settings.items():
        if not isinstance(name, str) or name in ("id2label", "label2id"):
            continue
        if isinstance(value, dict):
            small[name] = _shrunk(value, recipe, tokens)
        elif _LAYER_INDICES.search(name):
            small[name] = _capped(value[:2] if isinstance(value, list | tuple) else value, 0)
        elif re.search(r"_token_(ids?|index)$|_(bos|eos|pad|start|end|newline|patch)_id$", name):
            small[name] = token(value)
        elif _PER_STAGE.search(name) and isinstance(value, list | tuple):
            small[name] = _capped(value, 1)
        elif value is None and name == "num_key_value_heads" and recipe.width:
            small[name] = 2
        elif value is None and name in _UNSET and (name != "head_dim" or recipe.width == 32):
            small[name] = _UNSET[name]
        elif (most := _limit(name, settings, recipe)) is not None:
            small[name] = _capped(value, most)
    _fit_layers(settings, small, recipe)
    _fit_sizes(settings, small, recipe)
    return small | SETTINGS.get(settings.get("model_type"), {})


def _fit_layers(settings: dict[str, Any], small: dict[str, Any], recipe: Recipe) -> None:
    count = settings.get("num_hidden_layers")
    lists = [x for x in ("layer_types", "layers_block_type") if settings.get(x)]
    if type(count := count or (lists and len(settings[lists[0]]))) is int:
        names, kept = _layers_kept(settings, count, recipe.layers)
        small |= {name: [small[name][i] for i in kept] for name in names}
        if "num_hidden_layers" in small:
            small["num_hidden_layers"] = len(kept)
        if own := small.get("per_layer_config"):
            own = {int(i): x for i, x in own.items()}
            small["per_layer_config"] = {new: own[i] for new, i in enumerate(kept) if i in own}
    if isinstance(settings.get("depths"), list | tuple) and "num_layers" in settings:
        small["num_layers"] = settings["num_layers"]
    elif len(settings.get("stage_names") or ()) - 1 == count:  # each layer is a stage
        outputs = len(settings["out_indices"])
        small["num_hidden_layers"], small["out_indices"] = outputs, list(range(1, outputs + 1))
        del small["stage_names"], small["out_features"]


def _fit_sizes(settings: dict[str, Any], small: dict[str, Any], recipe: Recipe) -> None:
    if recipe.shrinks_images and type(size := settings.get("image_size")) is int:
        patch = settings.get("patch_size")
        is_flat = type(patch) is int and "depths" not in settings
        small["image_size"] = min(size, 4 * patch if is_flat else 64)
    if "upsample_groups" in settings:
        small["upsample_groups"] = min(settings["upsample_groups"], recipe.width or 32)
    if "qk_rope_head_dim" in settings and "qk_head_dim" in settings:
        small["qk_head_dim"] = small["qk_rope_head_dim"] + small["qk_nope_head_dim"]
    if "num_heads" in settings and "expand" in settings and recipe.width:  # as in Mamba 2
        small["num_heads"] = small["expand"] * small["hidden_size"] // small["head_dim"]


def _two_stages(settings: dict[str, Any]) -> dict[str, Any]:
    """Only the first two stages of a hierarchical model for images."""
    if (count := len(settings.get("depths") or ())) <= 2:
        return settings
    return {
        name: x[:2] if isinstance(x, list | tuple) and len(x) == count else x
        for name, x in settings.items()
        if name not in ("stage_names", "out_features", "out_indices")
    } | {x: 2 for x in ("num_stages", "num_layers", "num_encoder_blocks") if x in settings}


@functools.cache
def _defaults(kind: str) -> dict[str, Any]:
    return transformers.CONFIG_MAPPING[kind]().to_dict()


def tiny_config(kind: str, recipe: Recipe = RECIPES[0], **changes: Any) -> Any:
    settings = copy.deepcopy(_defaults(kind))
    settings = _two_stages(settings) if recipe.cuts_stages else settings
    return transformers.CONFIG_MAPPING[kind](**_shrunk(settings, recipe, {}) | changes)
