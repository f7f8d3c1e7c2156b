"""The contestants of the benchmark of converted models agree, at a tiny size."""

import pytest
import torch

from benchmarks import converted
from benchmarks.race import DisagreementError

pytestmark = pytest.mark.exhaustive

SIZES = {"hidden_size": 8, "intermediate_size": 16, "num_attention_heads": 2}
SIZES |= {"num_hidden_layers": 1, "initializer_range": 0.5}


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


def test_bert_written_here_is_the_same_model():
    converted.check(converted.training_runs(*converted.bert(3, 6, vocab_size=9, **SIZES)))


def test_vit_written_here_is_the_same_model():
    runs = converted.training_runs(*converted.vit(2, image_size=32, **SIZES))
    converted.check(runs)
    with pytest.raises(DisagreementError):
        converted.check(runs | {"doubled": lambda: [2 * x for x in runs["converted"]()]})


def test_clipped_grad_agrees_with_opacus_and_torch_func():
    pytest.importorskip("opacus", reason="run pip install --no-deps opacus")
    runs = converted.clipping_runs(*converted.bert(3, 6, is_padded=False, vocab_size=9, **SIZES))
    for _ in range(2):  # nothing is left over from the first call
        converted.check(runs)
