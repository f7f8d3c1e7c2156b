"""`fl.cuda.synchronize`, on a CPU, whose calls return early as a GPU's do."""

import pytest

import functorch_lite as fl


@pytest.mark.parametrize("device", [None, "cpu", fl.device("cpu")])
def test_synchronize_waits_for_running_work(device):
    x = fl.ones(600, 600)
    results = [x @ x for _ in range(4)]
    fl.cuda.synchronize(device)
    assert all(y.array.is_ready() for y in results)


def test_synchronize_names_a_missing_device():
    with pytest.raises(fl.errors.ArgumentError, match="no device 'cuda:99'"):
        fl.cuda.synchronize(99)


def test_synchronize_is_refused_while_tracing():
    with pytest.raises(fl.errors.TransformError, match="after the compiled function"):
        fl.jit(lambda x: fl.cuda.synchronize())(fl.ones(1))
