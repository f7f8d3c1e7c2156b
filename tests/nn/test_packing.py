import numpy as np
import pytest
import torch

import functorch_lite as fl
from functorch_lite.nn.utils import rnn
from tests.oracle import assert_close

X = np.random.default_rng(0).standard_normal((5, 3, 2), np.float32)
LENGTHS = [2, 4, 1]
SEQUENCES = [X[:length, i] for i, length in enumerate(LENGTHS)]


def test_a_packed_batch_skips_its_padding():
    theirs = torch.nn.GRU(2, 2, 2, bidirectional=True)
    with fl.rng(0):
        ours = fl.nn.GRU(2, 2, 2, bidirectional=True).with_state_dict(theirs.state_dict())
    x = np.where(np.arange(5)[:, None, None] < np.array(LENGTHS)[:, None], X, np.nan)

    def run(layer, lib):
        packed = lib.nn.utils.rnn.pack_padded_sequence(lib.tensor(x), LENGTHS, False, False)
        packed, final = layer(packed, lib.tensor(X[:4]))
        output, lengths = lib.nn.utils.rnn.pad_packed_sequence(packed, padding_value=7)
        return output.sin().sum() + final.sin().sum(), (output, lengths, final)

    grads, got = fl.grad(run, has_aux=True)(ours, fl)
    loss, want = run(theirs, torch)
    loss.backward()
    for mine, reference in zip(got, want, strict=True):
        assert_close(mine, reference)
    for name, parameter in theirs.named_parameters():
        assert_close(grads.get_parameter(name), parameter.grad, 2e-4, name)


def test_padding():
    theirs, sequences = torch.nn.utils.rnn, list(map(torch.tensor, SEQUENCES))
    for options in [(), (True, -1.0, "left")]:
        assert_close(
            rnn.pad_sequence(SEQUENCES, *options), theirs.pad_sequence(sequences, *options)
        )
    assert_close(
        rnn.pad_packed_sequence(rnn.pack_sequence(SEQUENCES, False), True, 3.0, 6)[0],
        theirs.pad_packed_sequence(theirs.pack_sequence(sequences, False), True, 3.0, 6)[0],
    )


def round_trip(lengths, total_length=None, enforce_sorted=False):
    packed = rnn.pack_padded_sequence(X, lengths, enforce_sorted=enforce_sorted)
    return rnn.pad_packed_sequence(packed, total_length=total_length)[0]


@pytest.mark.parametrize(
    ("args", "message"),
    [
        (([2, 4],), "one length for each"),
        (([2, 0, 1],), "from 1 to 5, not 0"),
        (([2, 6, 1],), "from 1 to 5, not 6"),
        ((LENGTHS, 3), "total_length=3"),
        ((LENGTHS, None, True), "enforce_sorted=False"),
    ],
)
def test_bad_lengths(args, message):
    with pytest.raises(fl.Error, match=message):
        round_trip(*args)


def test_traced_lengths():
    with pytest.raises(fl.TransformError, match="pass total_length"):
        fl.jit(round_trip)(fl.tensor(LENGTHS))
    output = fl.jit(round_trip)(fl.tensor([2, 6, 5]), 4)
    assert output[0, :, 0].isnan().tolist() == [False, True, True]
    assert not hasattr(rnn.pack_sequence(SEQUENCES, False), "data")
