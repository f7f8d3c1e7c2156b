"""Fine-tune a model from the Hugging Face hub with LoRA and per-example clipping, and hand it back.

    pip install ".[examples,torch]" transformers
    python examples/lora.py [--model NAME_OR_FOLDER] [--save FOLDER]

DINOv2 learns scikit-learn's handwritten digits. Clipping bounds what one image adds to a step.
That alone is not differential privacy, which also needs noise and an account of its cost.
"""

import argparse
from typing import Any

import optax
import torch
from sklearn.datasets import load_digits
from sklearn.model_selection import train_test_split
from tqdm import trange
from transformers import AutoModelForImageClassification

import functorch_lite as fl
import functorch_lite.nn.functional as F
from functorch_lite import Tensor, nn

ADAPTED = ("query", "value", "q_proj", "v_proj")  # transformers uses both pairs of names
RANK, BATCH_SIZE, MAX_NORM, LEARNING_RATE = 8, 16, 1.0, 3e-3


class LoRA(nn.Module):
    """A converted linear layer plus a low-rank correction, which starts at zero."""

    def __init__(self, base: nn.Module) -> None:
        super().__init__()
        self.base = base
        self.down = nn.Linear(base.in_features, RANK, bias=False)
        self.up = nn.Linear(RANK, base.out_features, bias=False)
        nn.init.zeros_(self.up.weight)

    def forward(self, x: Tensor) -> Tensor:
        return self.base(x) + self.up(self.down(x))

    def merged(self) -> nn.Module:
        return self.base.replace({"weight": self.base.weight + self.up.weight @ self.down.weight})


def with_lora(model: nn.Module) -> nn.Module:
    """The model, frozen but for its classifier, with adapters on attention's queries and values."""
    frozen = model.with_requires_grad(False)
    adapters = {path: LoRA(x) for path, x in frozen.named_modules() if path.endswith(ADAPTED)}
    if not adapters:
        raise ValueError(f"{type(model).__name__} has no layer with a name in {ADAPTED}")
    return frozen.replace({**adapters, "classifier": model.classifier})


def merge(model: nn.Module) -> nn.Module:
    """The same function with the original's structure, which is what `fl.to_torch` takes."""
    layers = {path: x.merged() for path, x in model.named_modules() if isinstance(x, LoRA)}
    return model.replace(layers).with_requires_grad(True)


def load_data(size: int) -> list[Tensor]:
    """Training images, test images, training labels and test labels. 200 are held out."""
    digits = load_digits()
    images = fl.tensor(digits.images[:, None] / 8 - 1, dtype=fl.float32)
    images = F.interpolate(images, size=size, mode="bilinear").expand(-1, 3, -1, -1)
    parts = train_test_split(
        images.numpy(), digits.target, test_size=200, stratify=digits.target, random_state=0
    )
    return [fl.tensor(part) for part in parts]


def loss(model: nn.Module, image: Tensor, label: Tensor) -> Tensor:
    """The loss of one example."""
    return F.cross_entropy(model(image[None]).logits[0], label)


def train(model: nn.Module, images: Tensor, labels: Tensor, steps: int) -> nn.Module:
    """The model after some steps. They reuse its memory, so the argument is used up."""
    optimizer = fl.optimizer(optax.adam(optax.cosine_decay_schedule(LEARNING_RATE, steps)))
    clipped_grad = fl.clipped_grad(loss, MAX_NORM, with_details=True)

    @fl.jit(donate_argnames=("model", "state"))  # so that frozen weights are not copied
    def step(model: nn.Module, state: Any, images: Tensor, labels: Tensor) -> tuple[Any, ...]:
        total, details = clipped_grad(model, images, labels)  # Adam minds no constant factor
        updates, state = optimizer.update(total, state, model)
        return fl.apply_updates(model, updates), state, details

    state = optimizer.init(model)
    for _ in (progress := trange(steps, desc="step")):
        batch = fl.randperm(len(images))[:BATCH_SIZE]
        model, state, details = step(model, state, images[batch], labels[batch])
        clipped = (details.norm > MAX_NORM).sum()
        progress.set_postfix(loss=f"{details.loss.mean():.3f}", clipped=f"{clipped}/{BATCH_SIZE}")
    return model


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--model", default="facebook/dinov2-small", help="a hub name or a folder")
    parser.add_argument("--size", type=int, default=56, help="of the images. A ViT needs its own")
    parser.add_argument("--steps", type=int, default=80)
    parser.add_argument("--save", metavar="FOLDER", help="where to write the tuned model")
    options = parser.parse_args(arguments)
    if options.steps < 1:
        parser.error("--steps must be at least 1")

    torch.manual_seed(0)  # for the new classifier
    fl.manual_seed(0)
    theirs = AutoModelForImageClassification.from_pretrained(
        options.model, num_labels=10, ignore_mismatched_sizes=True, dtype=torch.float32
    )
    model = with_lora(fl.from_torch(theirs))
    trained = sum(p.numel() for p in model.parameters() if p.requires_grad)
    print(f"training {trained:,} weights, for a model of {theirs.num_parameters():,}")

    train_images, test_images, train_labels, test_labels = load_data(options.size)
    model = train(model, train_images, train_labels, options.steps)
    logits = fl.jit(lambda model, images: model(images).logits)(model, test_images)
    print(f"test accuracy here: {(logits.argmax(1) == test_labels).float().mean():.3f}")

    tuned = fl.to_torch(merge(model))
    with torch.no_grad():
        again = fl.tensor(tuned(torch.tensor(test_images.numpy())).logits)
    print(f"test accuracy in PyTorch: {(again.argmax(1) == test_labels).float().mean():.3f}")
    print(f"largest difference in a logit: {(again - logits).abs().max():.1e}")
    if options.save:
        tuned.save_pretrained(options.save)
        print(f"saved to {options.save}")


if __name__ == "__main__":
    main()
