"""Seeded random programs of views and writes, against PyTorch: every value, and the gradient."""

import random

import pytest
import torch

import functorch_lite as fl
from tests.writes.sides import VALUES, check, run, total

NEW = """
{a}[{index}]; {a}[{index}]; {a}.transpose({d}, {e}); {a}.mT; {a}.movedim({d}, {e}); {a}.flatten();
{a}.reshape(-1, 2); {a}.view(2, -1); {a}.flatten({d}); {a}.ravel(); {a}.contiguous();
{a}.unsqueeze({d}); {a}.squeeze(); {a}.narrow({d}, 1, 1); {a}.select({d}, -1); {a}.detach();
{a}.data; {a}.diagonal({k}, {d}, {e}); {a}.chunk(2, {d})[-1]; {a}.unbind({d})[-1]; {a}.float();
{a}.split(2, {d})[0]; {a}.unfold({d}, 2, 2); {a}.expand(2, *{a}.shape); {a}.clone(); {a} * 2;
{a} + {b}; {a}.unflatten(-1, (2, -1)); torch.zeros_like({a}); {a}[[0, 0]]
"""
WRITES = """
{a}.add_({k}); {a}.mul_(-2); {a} += {fitted}; {a} *= 0.5; {a}[{index}] = {k}; {a}[{index}] += 3;
{a}.copy_({fitted}); {a}.zero_(); {a}.fill_({b}.sum()); {a}[{a} > 0] = -1; {a}.neg_();
{a}.masked_fill_({a} < 0, 2); {a}.data.sub_(1); {a}.transpose_({d}, {e}); {a}.unsqueeze_({d});
{a}[[0]] = {b}.mean(); torch.add({fitted}, 1, out={a}); {a}.data = {fitted}; {a}.tril_()
"""
SUBSCRIPTS = ["0", "-1", ":", "1:", ":2", "::2", "None", "..., 1"]


def choices(text):
    return [line.strip() for line in text.split(";")]


def program(seed, gradient, length=12):
    """Lines that PyTorch accepts, without a write to a tensor whose elements repeat."""
    rng, lines, variables, repeating = random.Random(seed), [], ["x"], set()
    while len(lines) < length:
        a, b = rng.choice(variables[-4:] + variables), rng.choice(variables)
        is_write = rng.random() < 0.5 and a not in repeating
        name = f"v{len(lines)}"
        line = rng.choice(choices(WRITES)) if is_write else f"{name} = {rng.choice(choices(NEW))}"
        if gradient and ".data =" in line:  # PyTorch's own gradient goes astray for a view
            continue
        line = line.format(
            a=a,
            b=b,
            d=rng.randint(-2, 1),
            e=rng.randint(-2, 1),
            k=rng.randint(-1, 1),
            index=", ".join(rng.sample(SUBSCRIPTS, rng.randint(1, 2))),
            fitted=f"({a}.flip(0) + {b}.sum()).contiguous()",
        )
        if is_write and gradient and rng.random() < 0.2:
            line = f"with torch.no_grad(): {line}"
        try:
            given = torch.tensor(VALUES, requires_grad=gradient)
            made = run(torch, "\n".join([*lines, line]), given)
            if gradient:
                total(made).backward()
        except (RuntimeError, IndexError):
            continue
        if not is_write and not made[name].numel():
            continue
        lines.append(line)
        if not is_write:
            variables.append(name)
            is_shared = made[name].untyped_storage() is made[a].untyped_storage()
            if "expand" in line or (a in repeating and is_shared):
                repeating.add(name)
    return "\n".join(lines)


@pytest.mark.parametrize("gradient", [False, True])
def test_random_programs(gradient, exhaustive):
    for seed in range(150 if exhaustive else 3):
        check(program(seed, gradient), fl.jit, gradient)
