import jax
import pytest

import functorch_lite as fl
from examples import digits


def trained_accuracy():
    train_images, test_images, train_labels, test_labels = digits.load_data()
    with fl.rng(0):
        params = digits.train(digits.init_params(), train_images, train_labels)
    assert all(weight.dtype == fl.float32 for weight in params.values())
    return (digits.predict(params, test_images).argmax(1) == test_labels).float().mean().item()


@pytest.mark.exhaustive
def test_bfloat16_compute_trains_as_well_as_float32(monkeypatch):
    full, predict = trained_accuracy(), digits.predict

    def predict_in_bfloat16(*inputs):
        logits = predict(*jax.tree.map(lambda array: array.astype(fl.bfloat16), inputs))
        assert logits.dtype == fl.bfloat16
        return logits.float()

    monkeypatch.setattr(digits, "predict", predict_in_bfloat16)
    mixed = trained_accuracy()
    print(f"test accuracy: {full:.3f} in float32, {mixed:.3f} with bfloat16 compute")
    assert full >= 0.97 and abs(mixed - full) <= 0.01
