import asyncio

import jax
import pytest
import torch

import functorch_lite as fl


def partly_constant(lib, x):
    with lib.no_grad():
        y = x * x
    return y * x


def inner_gradient(lib, x):
    with lib.no_grad():
        y = lib.func.grad(lambda z: z * z * z)(x)
    return y * x


def enabled_again(lib, x):
    with lib.no_grad(), lib.enable_grad():
        return x * x


@pytest.mark.parametrize("f", [partly_constant, inner_gradient, enabled_again])
@pytest.mark.parametrize("wrap", [lambda f: f, fl.jit], ids=["eager", "jit"])
def test_matches_pytorch_in_both_modes(f, wrap):
    def derivatives(lib, wrap):
        x, g = lib.tensor(2.0), wrap(lambda x: f(lib, x))
        return g(x).item(), lib.func.grad(g)(x).item(), lib.func.jvp(g, (x,), (x,))[1].item()

    assert derivatives(fl, wrap) == derivatives(torch, lambda f: f)


def test_a_function_compiled_outside_obeys_it_inside():
    square = fl.jit(lambda x: x * x)
    assert fl.grad(square)(fl.tensor(3.0)).item() == 6
    assert fl.grad(fl.no_grad()(square))(fl.tensor(3.0)).item() == 0


def test_jax_grad_inside_is_unaffected():
    with fl.no_grad():
        assert not fl.is_grad_enabled()
        assert jax.grad(lambda x: fl.mul(x, x))(3.0) == 6
    assert jax.grad(fl.no_grad()(lambda x: fl.mul(x, x)))(3.0) == 0


def test_a_pullback_called_inside_keeps_the_constants_of_its_forward_pass():
    _, pullback = fl.vjp(lambda x: partly_constant(fl, x), fl.tensor(2.0))
    with fl.no_grad():
        assert pullback(fl.tensor(1.0))[0].item() == 4


@pytest.mark.parametrize("lib", [fl, torch])
def test_inference_mode(lib):
    assert not lib.inference_mode(lib.is_grad_enabled)()
    with lib.inference_mode():
        assert not lib.is_grad_enabled()
        with lib.inference_mode(False):
            assert lib.is_grad_enabled()
    assert lib.is_grad_enabled()


@pytest.mark.parametrize("name", ["no_grad", "inference_mode", "enable_grad"])
@pytest.mark.parametrize("is_called", [True, False])
def test_a_decorated_generator_behaves_as_in_pytorch(name, is_called):
    def events(lib):
        seen, decorator = [], getattr(lib, name)

        @(decorator() if is_called else decorator)
        def items():
            try:
                seen.append((yield lib.is_grad_enabled()))
                yield lib.is_grad_enabled()
            except KeyError:
                yield "caught", lib.is_grad_enabled()
            finally:
                seen.append(("closed", lib.is_grad_enabled()))

        with lib.no_grad() if name == "enable_grad" else lib.enable_grad():
            running = items()
            seen += [next(running), lib.is_grad_enabled(), running.send("sent")]
            seen += [running.throw(KeyError()), lib.is_grad_enabled()]
            running.close()
        return seen

    assert events(fl) == events(torch)


def test_a_generators_items_are_constants_and_its_consumers_work_is_not():
    @fl.no_grad()
    def powers(x):
        yield from (x * x, x * x * x)

    assert fl.grad(lambda x: sum(p * x for p in powers(x)))(fl.tensor(2.0)).item() == 4 + 8


def test_a_decorated_coroutine_leaves_other_tasks_alone():
    @fl.no_grad()
    async def once():
        await asyncio.sleep(0)
        return fl.is_grad_enabled()

    @fl.no_grad()
    async def stream():
        for _ in range(2):
            await asyncio.sleep(0)
            yield fl.is_grad_enabled()

    async def consume():
        return [(inside, fl.is_grad_enabled()) async for inside in stream()]

    async def together():
        return await asyncio.gather(once(), consume(), once.__wrapped__())

    assert asyncio.run(together()) == [False, [(False, True)] * 2, True]
