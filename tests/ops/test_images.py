"""The many modes of resizing and sampling against PyTorch, and what NaN does to them."""

import itertools

import numpy as np
import pytest
import torch
from torch.nn import functional as theirs

import functorch_lite as fl
import functorch_lite.nn.functional as F
from tests.oracle import assert_close

FILTERS = [
    {"mode": "nearest"},
    {"mode": "nearest-exact"},
    {"mode": "area"},
    {"mode": "bilinear"},
    {"mode": "bilinear", "align_corners": True},
    {"mode": "bilinear", "antialias": True},
    {"mode": "bicubic"},
    {"mode": "bicubic", "align_corners": True},
    {"mode": "bicubic", "antialias": True},
    {"mode": "bicubic", "antialias": True, "align_corners": True},
    {"mode": "lanczos", "antialias": True},
]
TARGETS = [
    {"size": (4, 17)},
    {"scale_factor": (1.7, 0.6)},
    {"scale_factor": (0.3, 2.0), "recompute_scale_factor": True},
    {"size": (1, 7)},
    {"size": (33, 2)},
]


@pytest.mark.parametrize("options", FILTERS, ids=str)
def test_interpolate_matches_pytorch(options, exhaustive):
    image = np.random.default_rng(0).integers(0, 256, (1, 2, 22, 7), "uint8")
    cases = [(image / np.float32(255), target) for target in TARGETS[: None if exhaustive else 2]]
    if options["mode"] != "area":
        cases += [(image, target) for target in TARGETS[: None if exhaustive else 1]]
    for x, target in cases:
        want = theirs.interpolate(torch.tensor(x), **target, **options)
        assert_close(F.interpolate(x, **target, **options), want, what=f"{x.dtype} {target}")


def test_interpolate_defaults():
    x = fl.arange(6.0).reshape(1, 1, 6)
    assert F.interpolate(x, size=3).tolist() == [[[0, 2, 4]]]  # no half-pixel shift
    assert F.interpolate(x * x, size=3, mode="linear").tolist() == [[[0.5, 6.5, 20.5]]]
    ends = F.interpolate(fl.tensor([[[0.0, 3.0]]]), size=4, mode="linear", align_corners=True)
    assert_close(ends, [[[0.0, 1.0, 2.0, 3.0]]], 1e-6)


def test_a_nan_spoils_only_the_outputs_that_read_it():
    x = np.array([[[np.nan, 1, 1, 1, 1, 1, 1]]], "float32")
    assert_close(F.adaptive_avg_pool1d(x, 4), [[[np.nan, 1, 1, 1]]], 1e-6, nan=True)
    assert_close(F.interpolate(x, 3, mode="linear"), [[[np.nan, 1, 1]]], 1e-6, nan=True)
    outside = np.full((1, 1, 1, 2), -3, "float32")
    assert F.grid_sample(x[None], outside).item() == 0


def test_adaptive_max_pool_takes_the_first_of_equal_values():
    x = np.random.default_rng(0).integers(0, 2, (2, 7, 5)).astype("float32")
    want = theirs.adaptive_max_pool2d(torch.tensor(x), (3, 2), True)[1]
    assert_close(F.adaptive_max_pool2d(x, (3, 2), True)[1], want)


QUICK = [("bilinear", "zeros", True), ("bilinear", "reflection", False)]
SAMPLINGS = itertools.product(
    ["bilinear", "nearest", "bicubic"], ["zeros", "border", "reflection"], [False, True]
)


@pytest.mark.parametrize(
    "options",
    [
        pytest.param(options, marks=[] if options in QUICK else [pytest.mark.exhaustive])
        for options in SAMPLINGS
    ],
    ids=str,
)
def test_grid_sample_on_edges_and_far_outside(options):
    rng = np.random.default_rng(0)
    x = rng.normal(size=(1, 1, 4, 5)).astype("float32")
    points = [-6.25, -3, -1.5, -1, -0.5, 0, 0.25, 1, 1.125, 2, 3, 5.5]
    grid = np.stack(np.meshgrid(points, points), -1)[None].astype("float32")
    g = rng.normal(size=(1, 1, 12, 12)).astype("float32")

    def both(lib, sample, x, grid, g):
        y, pullback = lib.func.vjp(lambda x, grid: sample(x, grid, *options), x, grid)
        return y, *pullback(g)

    got = fl.jit(lambda *xs: both(fl, F.grid_sample, *xs))(x, grid, g)
    want = both(torch, theirs.grid_sample, *map(torch.tensor, (x, grid, g)))
    for ours, expected in zip(got, want):
        assert_close(ours, expected)


@pytest.mark.default_flags
@pytest.mark.parametrize("rank", [2, 3])
@pytest.mark.parametrize("padding", ["zeros", "border", "reflection"])
def test_grid_sample_at_points_that_are_not_finite(rank, padding, exhaustive):
    x = np.random.default_rng(0).normal(size=(1, 1, 3, 4, 2)[: rank + 2]).astype("float32")
    grid = np.full((4, rank), 0.3, "float32")
    grid[:3, 0] = np.inf, -np.inf, np.nan
    grid = grid.reshape(*[1] * rank, 4, rank)
    known = grid
    if rank == 3 and padding != "zeros":  # PyTorch's manual says -1, but this kernel reads +1
        known = np.where(np.isnan(grid) if padding == "border" else ~np.isfinite(grid), -1, grid)
    for options in itertools.product(
        ["bilinear", "nearest"][: 1 + exhaustive], [padding], [False, True]
    ):
        got = F.grid_sample(x, grid, *options).numpy().ravel()
        want = theirs.grid_sample(torch.tensor(x), torch.tensor(known), *options).numpy().ravel()
        if padding == "zeros":  # on an image, PyTorch's CPU kernel multiplies inf by 0
            want[:2] = 0
        np.testing.assert_allclose(got, want, atol=1e-6, err_msg=str(options))


def test_a_point_at_infinity_spoils_no_gradient():
    grid = fl.tensor([[[[np.inf, 0.0], [0.1, -np.inf], [0.0, 0.0]]]], dtype=fl.float32)
    total = lambda x, grid: F.grid_sample(x, grid, "bicubic", align_corners=False).sum()
    image_grad, grid_grad = fl.grad(total, (0, 1))(fl.ones(1, 1, 5, 5), grid)
    assert image_grad.sum().item() == pytest.approx(1)
    assert grid_grad[0, 0, :2].tolist() == [[0, 0], [0, 0]]


def test_embedding_bag_scales_by_each_indexs_own_count():
    def total(weight):
        return F.embedding_bag(
            [[0, 0, 0, 1, 2, 2]], weight, mode="sum", scale_grad_by_freq=True
        ).sum()

    assert_close(fl.grad(total)(fl.ones(3, 1)), np.ones((3, 1)), 1e-6)
