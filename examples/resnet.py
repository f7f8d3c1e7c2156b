"""ResNet-18 with timm's published weights: classify photographs, then train on them.

    python examples/resnet.py [--model NAME_OR_FOLDER] [IMAGE ...]

The modules have the names and layouts of timm's ResNet.
"""

import argparse
import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import jax
import numpy as np
import optax
from huggingface_hub import hf_hub_download
from PIL import Image, ImageOps
from sklearn.datasets import load_sample_images

import functorch_lite as fl
import functorch_lite.nn.functional as F
from functorch_lite import Tensor, nn

DEPTHS = {"resnet18": (2, 2, 2, 2), "resnet34": (3, 4, 6, 3)}
STEM_WIDTH = 64


class BasicBlock(nn.Module):
    def __init__(self, inputs: int, outputs: int, stride: int) -> None:
        super().__init__()
        self.conv1 = nn.Conv2d(inputs, outputs, 3, stride, padding=1, bias=False)
        self.bn1 = nn.BatchNorm2d(outputs)
        self.conv2 = nn.Conv2d(outputs, outputs, 3, padding=1, bias=False)
        self.bn2 = nn.BatchNorm2d(outputs)
        self.downsample = nn.Identity()
        if stride != 1 or inputs != outputs:
            shortcut = nn.Conv2d(inputs, outputs, 1, stride, bias=False)
            self.downsample = nn.Sequential(shortcut, nn.BatchNorm2d(outputs))

    def forward(self, x: Tensor) -> Tensor:
        hidden = F.relu(self.bn1(self.conv1(x)))
        return F.relu(self.bn2(self.conv2(hidden)) + self.downsample(x))


class ResNet(nn.Module):
    """From images [batch, 3, height, width] to logits."""

    def __init__(
        self,
        layers: Sequence[int],
        num_classes: int = 1000,
        channels: Sequence[int] = (64, 128, 256, 512),
    ) -> None:
        super().__init__()
        self.conv1 = nn.Conv2d(3, STEM_WIDTH, 7, stride=2, padding=3, bias=False)
        self.bn1 = nn.BatchNorm2d(STEM_WIDTH)
        self.maxpool = nn.MaxPool2d(3, stride=2, padding=1)
        self.stages, inputs = len(layers), STEM_WIDTH
        for stage, (depth, width) in enumerate(zip(layers, channels, strict=True), start=1):
            first = BasicBlock(inputs, width, stride=1 if stage == 1 else 2)
            rest = [BasicBlock(width, width, stride=1) for _ in range(depth - 1)]
            self.add_module(f"layer{stage}", nn.Sequential(first, *rest))
            inputs = width
        self.fc = nn.Linear(inputs, num_classes)
        for module in self.modules():
            if isinstance(module, nn.Conv2d):
                nn.init.kaiming_normal_(module.weight, mode="fan_out", nonlinearity="relu")

    def forward(self, x: Tensor) -> Tensor:
        x = self.maxpool(F.relu(self.bn1(self.conv1(x))))
        for stage in range(1, self.stages + 1):
            x = self.get_submodule(f"layer{stage}")(x)
        return self.fc(x.mean((2, 3)))


def fetch(source: str | Path, name: str) -> Path:
    """A file from a folder, or from the Hugging Face repository with that name."""
    if Path(source).is_dir() or Path(source).is_absolute() or str(source).startswith("."):
        return Path(source, name)
    return Path(hf_hub_download(str(source), name))


def read_config(source: str | Path) -> dict[str, Any]:
    return json.loads(fetch(source, "config.json").read_text())


def skeleton(source: str | Path) -> ResNet:
    """The model with shapes in place of weights, which takes no time or memory to make."""
    config = read_config(source)
    if (architecture := config.get("architecture")) not in DEPTHS:
        raise ValueError(f"{source} is a {architecture}; only timm's {list(DEPTHS)} are supported")
    settings = {"layers": DEPTHS[architecture], "num_classes": config["num_classes"]}

    def build() -> ResNet:
        with fl.rng(0):
            return ResNet(**settings | config.get("model_args", {}))

    return jax.eval_shape(build)


def from_pretrained(source: str | Path) -> ResNet:
    """The model in evaluation mode."""
    return fl.load(fetch(source, "model.safetensors"), like=skeleton(source)).with_mode(False)


def prepare(pictures: Sequence[Image.Image], source: str | Path) -> Tensor:
    """A batch of central crops, sized and normalised as the model's config asks."""
    recipe = read_config(source)["pretrained_cfg"]
    size, margin = recipe["input_size"][-1], (1 - recipe["crop_pct"]) / 2
    upright = (ImageOps.exif_transpose(picture).convert("RGB") for picture in pictures)
    crops = np.stack([ImageOps.fit(picture, (size, size), bleed=margin) for picture in upright])
    images = (fl.tensor(crops) / 255 - fl.tensor(recipe["mean"])) / fl.tensor(recipe["std"])
    return images.permute(0, 3, 1, 2)


def loss(model: ResNet, images: Tensor, labels: Tensor) -> tuple[Tensor, ResNet]:
    """The loss, and the model with its new running statistics."""
    logits, model = nn.stateful_call(model, images)
    return F.cross_entropy(logits, labels), model


OPTIMIZER = fl.optimizer(optax.sgd(0.01, momentum=0.9))


@fl.jit
def train_step(
    model: ResNet, state: Any, images: Tensor, labels: Tensor
) -> tuple[ResNet, Any, Tensor]:
    (value, model), grads = fl.value_and_grad(loss, has_aux=True)(model, images, labels)
    updates, state = OPTIMIZER.update(grads, state, model)
    return fl.apply_updates(model, updates), state, value


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description="Classify with a ResNet, and train it a little.")
    parser.add_argument("images", nargs="*", help="by default, scikit-learn's two photographs")
    parser.add_argument("--model", default="timm/resnet18.a1_in1k", help="a hub name or a folder")
    parser.add_argument("--steps", type=int, default=5)
    options = parser.parse_args(arguments)

    paths = options.images or load_sample_images().filenames
    model = from_pretrained(options.model)
    images = prepare([Image.open(path) for path in paths], options.model)
    for path, chances in zip(paths, fl.jit(ResNet.forward)(model, images).softmax(-1)):
        print(f"{Path(path).name}: class {chances.argmax()}, with probability {chances.max():.2f}")

    model, labels = model.with_mode(True), fl.arange(len(images))  # a new class for each image
    state = OPTIMIZER.init(model)
    for step in range(options.steps):
        model, state, value = train_step(model, state, images, labels)
        print(f"step {step}: loss {value:.3f}")


if __name__ == "__main__":
    main()
