"""Train a small CNN on scikit-learn's handwritten digits, then find its hardest examples."""

import math

import optax
from sklearn.datasets import load_digits
from sklearn.model_selection import train_test_split
from tqdm import trange

import functorch_lite as fl
import functorch_lite.nn.functional as F

EPOCHS, BATCH_SIZE = 30, 64
Params = dict[str, fl.Tensor]


def load_data() -> list[fl.Tensor]:
    """Training images, test images, training labels and test labels. A quarter is held out."""
    digits = load_digits()
    images = (digits.images[:, None] / 16).astype("float32")
    parts = train_test_split(
        images, digits.target, test_size=0.25, stratify=digits.target, random_state=0
    )
    return [fl.tensor(part) for part in parts]


def init_params() -> Params:
    params: Params = {}
    for name, shape in {"conv1": (32, 1, 3, 3), "conv2": (64, 32, 3, 3), "head": (10, 256)}.items():
        params[f"{name}.weight"] = fl.Var(fl.randn(shape) / math.sqrt(math.prod(shape[1:])))
        params[f"{name}.bias"] = fl.Var(fl.zeros(shape[0]))
    return params


def predict(params: Params, images: fl.Tensor) -> fl.Tensor:
    """Logits for a batch of 1 x 8 x 8 images, or for one image."""
    x = images
    for name in ("conv1", "conv2"):
        x = F.conv2d(x, params[f"{name}.weight"], params[f"{name}.bias"], padding=1)
        x = F.max_pool2d(F.relu(x), 2)
    return F.linear(x.flatten(-3), params["head.weight"], params["head.bias"])


def loss(params: Params, images: fl.Tensor, labels: fl.Tensor) -> fl.Tensor:
    return F.cross_entropy(predict(params, images), labels)


def train(params: Params, images: fl.Tensor, labels: fl.Tensor) -> Params:
    steps_per_epoch = len(images) // BATCH_SIZE
    schedule = optax.cosine_decay_schedule(1e-2, EPOCHS * steps_per_epoch)
    optimizer = fl.optimizer(optax.adamw(schedule))
    state = optimizer.init(params)

    @fl.jit
    def step(
        params: Params, state: optax.OptState, batch: fl.Tensor
    ) -> tuple[Params, optax.OptState, fl.Tensor]:
        value, grads = fl.value_and_grad(loss)(params, images[batch], labels[batch])
        updates, state = optimizer.update(grads, state, params)
        return fl.apply_updates(params, updates), state, value

    for _ in (progress := trange(EPOCHS, desc="epoch")):
        order = fl.randperm(len(images))[: steps_per_epoch * BATCH_SIZE]
        for batch in order.reshape(steps_per_epoch, BATCH_SIZE):
            params, state, value = step(params, state, batch)
        progress.set_postfix(loss=f"{value:.4f}")
    return params


@fl.jit
def gradient_norms(params: Params, images: fl.Tensor, labels: fl.Tensor) -> fl.Tensor:
    """The size of each example's own gradient."""
    grads = fl.vmap(fl.grad(loss), in_dims=(None, 0, 0))(params, images, labels)
    return fl.cat([g.flatten(1) for g in grads.values()], dim=1).square().sum(1).sqrt()


def main() -> None:
    fl.manual_seed(0)
    train_images, test_images, train_labels, test_labels = load_data()
    params = train(init_params(), train_images, train_labels)

    print("training images with the largest gradients:")
    norms, indices = gradient_norms(params, train_images, train_labels).topk(5)
    for norm, index in zip(norms, indices):
        print(f"  image {index:4d}, labelled {train_labels[index]}: gradient norm {norm:.3f}")

    correct = predict(params, test_images).argmax(1) == test_labels
    print(f"test accuracy: {correct.float().mean():.3f}")


if __name__ == "__main__":
    main()
