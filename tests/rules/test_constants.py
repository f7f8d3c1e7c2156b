"""Python constants that XLA would read as zero."""

import warnings

import pytest

import functorch_lite as fl
import functorch_lite.nn.functional as F

USES = {
    "clamp": lambda x, c: x.clamp(min=c),
    "add": lambda x, c: x + c,
    "normalize": lambda x, c: F.normalize(x, dim=0, eps=c),
    "full_like": lambda x, c: fl.full_like(x, -c),
}


@pytest.mark.parametrize("name", USES)
@pytest.mark.parametrize("transform", [lambda f: f, fl.jit], ids=["eager", "jit"])
def test_a_subnormal_constant_warns(name, transform):
    with pytest.warns(UserWarning, match=f"{name}: -?1e-40 is subnormal in float32") as caught:
        transform(lambda x: USES[name](x, 1e-40))(fl.zeros(2))
    assert [warning.filename for warning in caught] == [__file__]


def test_the_limit_is_that_of_the_dtype(x64):
    with warnings.catch_warnings(action="error"):
        assert (fl.zeros(1) + fl.finfo(fl.float32).tiny).item() > 0
        assert (fl.zeros(1).double() + 1e-40).item() == 1e-40
        assert (fl.zeros(1) + 1e-300).item() == 0  # as in PyTorch
    with pytest.warns(UserWarning, match="subnormal in float64"):
        fl.zeros(1).double() + 1e-310
