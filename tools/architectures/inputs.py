"""Guessing a model's inputs from the names of its arguments and from its configuration."""

import inspect
import itertools
import re
from collections.abc import Callable, Iterator
from typing import Any

import torch

from tools.architectures.configs import WORDS

Inputs = dict[str, Any]
Maker = Callable[[int, int], Inputs]  # from a batch size and a length


def setting(config: Any, names: str, default: Any = None, part: str = "") -> Any:
    """The first of these settings, looking first in the parts whose names match `part`."""
    parts = {name: x for name in config.sub_configs if (x := getattr(config, name, None))}
    first = [x for name, x in parts.items() if part and re.search(part, name)]
    for each in first:
        if (found := setting(each, names)) is not None:
            return found
    for name in names.split():
        if (found := vars(config).get(name)) is not None:
            return found
    rest = (setting(each, names) for each in parts.values())
    return next((x for x in rest if x is not None), default)


def _words(*shape: int) -> torch.Tensor:
    return torch.randint(WORDS.start, WORDS.stop, shape)


def _ones(*shape: int) -> torch.Tensor:
    return torch.ones(shape, dtype=torch.long)


def _side(value: Any) -> int:
    return value[-1] if isinstance(value, list | tuple) else value


class Guesses:
    """Each method yields ways to make one kind of input, the likeliest first."""

    def __init__(self, model: Any) -> None:
        self.config = model.config
        self.parameters = inspect.signature(model.forward).parameters

    def known(self, inputs: Inputs) -> Inputs:
        return {name: x for name, x in inputs.items() if name in self.parameters}

    def images(self) -> Iterator[Maker]:
        def get(names: str, default: Any = None) -> Any:
            return setting(self.config, names, default, "vision|visual|backbone|vq")

        size, patch = get("image_size img_size resolution", 64), _side(get("patch_size", 16))
        height, width = size if isinstance(size, list | tuple) else (size, size)
        channels, frames = get("num_channels", 3), min(get("num_frames", 2), 16)
        name = next((x for x in self.parameters if "pixel_values" in x), "hidden_states")

        def dense(*shape: int) -> Maker:
            return lambda n, _: {name: torch.randn(n, *shape)}

        def sized(*shape: int) -> Maker:
            sizes = torch.tensor([[height, width]])
            return lambda n, _: dense(*shape)(n, _) | {"image_sizes": sizes.repeat(n, 1)}

        def packed(*shape: int, is_batched: bool = False) -> Maker:
            """The patches of images of 4 by 4 patches."""
            return lambda n, _: {
                name: torch.randn(*((n, 16) if is_batched else (16 * n,)), *shape),
                **dict.fromkeys(["grid_thw", "image_grid_thw"], torch.tensor([[1, 4, 4]] * n)),
                **dict.fromkeys(["spatial_shapes", "target_sizes"], torch.tensor([[4, 4]] * n)),
                **dict.fromkeys(["merge_sizes", "image_merge_sizes"], 2 * _ones(n)),
                **dict.fromkeys(["pixel_position_ids", "image_position_ids"], grid.repeat(n, 1, 1)),
                "pixel_attention_mask": _ones(n, 16),
            }

        def strip(n: int, _: int) -> Inputs:
            pixels = torch.randn(1, channels, patch, 16 * n * patch)
            return {name: pixels, "target_sizes": torch.tensor([[4, 4]] * n)}

        grid = torch.cartesian_prod(torch.arange(4), torch.arange(4))
        area, steps = channels * patch**2, get("temporal_patch_size", 1)
        if any("target_sizes" in x for x in self.parameters):
            yield strip
        elif any("grid_thw" in x for x in self.parameters):
            yield from (packed(steps * area), packed(area), packed(channels, patch, patch))
            yield from (packed(steps, patch, patch, channels), packed(2 * area))
        elif any(re.search("spatial_shapes|(pixel|image)_position", x) for x in self.parameters):
            yield packed(area, is_batched=True)
        elif name in self.parameters:
            yield dense(channels, height, width)
            if "image_sizes" in self.parameters:
                yield from (sized(channels, height, width), sized(2, channels, height, width))
            yield from (dense(k, channels, height, width) for k in (frames, 1))
            if height < 224:
                yield from (dense(channels, 128, 128), dense(channels, 224, 224))

    def sounds(self) -> Iterator[Maker]:
        def get(names: str, default: Any = None) -> Any:
            return setting(self.config, names, default, "audio|encoder")

        def maker(name: str, shape: Callable[[int], tuple[int, ...]], time: int) -> Maker:
            def make(n: int, length: int) -> Inputs:
                values = torch.randn(n, *shape(length))
                mask = _ones(n, values.shape[time])
                is_needed = "input_ids" not in self.parameters and name == "input_features"
                masks = {"input_features_mask": mask, "feature_attention_mask": mask}
                return {name: values, **masks} | ({"attention_mask": mask} if is_needed else {})

            return make

        if "input_features" in self.parameters:
            names = "num_mel_bins feature_projection_input_dim input_feat_per_channel input_dim"
            bins = get(f"{names} input_feat_size feature_size n_mel_bins", 128)
            frames = 2 * get("max_source_positions", 50)
            yield maker("input_features", lambda length: (8 * length, bins), 1)
            yield maker("input_features", lambda _: (bins, frames), 2)
            yield maker("input_features", lambda length: (bins, 8 * length), 2)
            for wide in (4 * bins, 7 * bins):  # some stack their frames first
                yield maker("input_features", lambda length, k=wide: (8 * length, k), 1)
        elif get("max_length") and get("num_mel_bins") and "input_values" in self.parameters:
            yield maker("input_values", lambda _: (get("max_length"), get("num_mel_bins")), 1)
        elif "input_values" in self.parameters:
            for scale in (240, 1920):
                yield maker("input_values", lambda length, k=scale: (k * length,), 1)
                yield maker("input_values", lambda length, k=scale: (1, k * length), 2)

    def text(self, n: int, length: int, token: int | None = None, places: int = 0) -> Inputs:
        """Words, of which the first row is padded, with `places` tokens for an image or a sound."""
        ids, mask = _words(n, places + length), _ones(n, places + length)
        kinds = torch.zeros_like(ids)
        ids[:, 1 : 1 + places], kinds[:, 1 : 1 + places], mask[0, -2:] = token or 0, 1, 0
        corners = torch.randint(0, 50, (*ids.shape, 2))
        inputs = {"input_ids": ids, "attention_mask": mask, "mm_token_type_ids": kinds}
        inputs |= {"bbox": torch.cat([corners, corners + 9], -1), "qformer_input_ids": _words(n, 3)}
        return inputs if "input_ids" in self.parameters else {}

    def makers(self) -> Iterator[tuple[Maker, str]]:
        """Ways to make all the inputs, each with a note if it leaves an image or a sound out."""
        media = [(x, "image_token_id image_token_index video_token_id") for x in self.images()]
        media += [(x, "audio_token_id audio_token_index") for x in self.sounds()]
        for maker, names in media:
            token = setting(self.config, names) if "input_ids" in self.parameters else None
            for places in [0] if token is None else self.counts(maker):
                yield self.joined(maker, token, places), ""
        if "input_ids" in self.parameters:
            yield self.joined(lambda n, length: {}, None, 0), "text only" if media else ""

    def counts(self, maker: Maker) -> Iterator[int]:
        """How many tokens an image or a sound may take. The last error often says so."""
        yield 4
        if re.search(r"token|placeholder", self.last_error, re.IGNORECASE):
            numbers = map(int, re.findall(r"\d+", self.last_error))
            found = (x // k for x in numbers for k in (2, 64, 512) if x % k == 0 and x // k < 600)
            yield from itertools.islice(dict.fromkeys([*found, 16, 1, 0]), 8)

    last_error = ""

    def joined(self, media: Maker, token: int | None, places: int) -> Maker:
        def make(n: int, length: int) -> Inputs:
            torch.manual_seed(length)
            inputs = self.text(n, length, token, places)
            inputs |= media(n, 8 if places else length)
            inputs["decoder_input_ids"] = _words(n, length - 1)
            return self.known(inputs)

        return make
