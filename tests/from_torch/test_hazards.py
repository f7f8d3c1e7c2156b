"""Ways in which a trace could give another number than PyTorch, without a word."""

import functools
import itertools
import types

import numpy as np
import pytest
import torch
from torch import nn as tnn
from torch._dynamo._trace_wrapped_higher_order_op import TransformGetItemToIndex

import functorch_lite as fl
from tests.from_torch.test_semantics import Net, X, agree, close, reverse


class Marks(torch.autograd.Function):
    @staticmethod
    def forward(ctx, x, y):
        ctx.mark_non_differentiable(y)
        return 2 * x, y

    @staticmethod
    def backward(ctx, g, _):
        return 2 * g, None


class Twice(torch.autograd.Function):
    @staticmethod
    def forward(ctx, x, is_new):
        return (2 * x if is_new else x,) * 2

    @staticmethod
    def backward(ctx, first, second):
        return first - 3 * second, None


def mixed(first, second):
    return first * second.sin()


def writes_through_channels_last(m, x):
    y = x.view(1, 2, 2, 3).to(memory_format=torch.channels_last)
    y.permute(0, 2, 3, 1).reshape(-1).mul_(2)
    return y


def masks(m, x):
    """As transformers does."""
    rows, columns = torch.arange(4), torch.arange(3)
    is_kept = lambda row, column: (x > 0)[row, column] | (row == column)
    with TransformGetItemToIndex():
        mask = torch.vmap(torch.vmap(is_kept, (None, 0)), (0, None))(rows, columns)
    return x.clone().mul_(mask)


def fused_loss(m, x):
    options, labels = tnn.LinearCrossEntropyOptions(), torch.tensor([0, 2, 1, 1])
    return tnn.functional.linear_cross_entropy(x, m.linear.weight, labels, options=options)


KEPT = {
    "vmap": lambda m, x: torch.vmap(lambda y, k: k * m.relu(y * x[:, 0]), (1, None), 1)(x, 2) * x,
    "vmap_of_indices": masks,
    "as_strided": lambda m, x: x[1:].t().as_strided((2, 4), (2, 1)),
    "size_in_a_tensor": lambda m, x: x.view(torch.div(4, 2, rounding_mode="trunc"), -1),
    "fused_loss": fused_loss,
    "softmax_backward": lambda m, x: torch._softmax_backward_data(x, x.softmax(1), 1, x.dtype),
    "function_without_grad": lambda m, x: x * torch.no_grad()(reverse)(x, 2.0),
    "input_marked_constant": lambda m, x: mixed(*Marks.apply(x, x + 1)),
    "input_returned_twice": lambda m, x: mixed(*Twice.apply(x, False)),
    "output_returned_twice": lambda m, x: mixed(*Twice.apply(x, True)),
    "argument_in_a_tuple": lambda m, x: torch.no_grad()(torch.broadcast_tensors)(x, x[0])[1] * x,
}


@pytest.mark.parametrize("name", KEPT)
def test_outputs_and_gradients_are_pytorchs(name):
    agree(Net(KEPT[name]))


SHARED = torch.zeros(3)


def changes_an_array(m, x):
    array = np.ones(3, "float32")
    scale = torch.from_numpy(array)
    x = x * scale
    array[0] = 5
    return x * scale


def keeps_a_loss(m, x):
    m.calls = x.square().sum()
    return x


REFUSED = {
    "outside the module": lambda m, x: x + SHARED[0].add_(1),
    "NumPy array behind": changes_an_array,
    "data_ptr": lambda m, x: x if x.data_ptr() == (x + 1).data_ptr() else -x,
    "outside its input": lambda m, x: x[0].as_strided((4,), (1,)),
    "shows twice": lambda m, x: x.as_strided((2,), (1,)).mul_(2) + x.sum(),
    "outside torch.vmap": lambda m, x: torch.vmap(torch.relu_)(x) + x,
    "assigns to calls": keeps_a_loss,
    "a view or a copy": writes_through_channels_last,
}


@pytest.mark.parametrize("message", REFUSED)
def test_what_cannot_be_kept_raises(message):
    with pytest.raises(fl.Error, match=message):
        fl.from_torch(Net(REFUSED[message]))(X).sum()


CHECKS = [
    lambda x: torch._check_tensor_all(x < 100),
    lambda x: torch._assert_async(x.max() < 100),
    lambda x: torch._assert(x.max() < 100, "too large"),
    lambda x: torch._check_tensor_all(torch.as_tensor(x[x.amax(1) < 100].numel() == 12)),
]


@pytest.mark.parametrize("check", CHECKS)
def test_a_models_own_check_raises_or_gives_nan(check):
    theirs = Net(lambda m, x: (check(x), x)[1])
    model, large = fl.from_torch(theirs), fl.tensor(1e4 * X)
    agree(theirs, model)
    assert fl.jit(model)(large).isnan().all()
    for run in (model, fl.checked(fl.jit(model))):
        with pytest.raises(fl.Error, match="a check that the model makes"):
            run(large)


def test_class_weights_can_be_an_argument():
    theirs = Net(None)
    theirs.forward = lambda x, w: tnn.functional.cross_entropy(x, torch.tensor([0, 2, 1, 1]), w)
    close(fl.from_torch(theirs)(X, X[3]), theirs(torch.tensor(X), torch.tensor(X[3])))


def test_a_loss_in_a_tensor_attribute_is_an_update():
    theirs = Net(keeps_a_loss)
    theirs.calls = torch.zeros(())
    model = fl.from_torch(theirs)
    with pytest.raises(fl.MutationError, match="stateful_call"):
        model(X)
    loss, grads = fl.value_and_grad(lambda m: fl.nn.stateful_call(m, X)[1].calls)(model)
    theirs(torch.tensor(X))
    theirs.calls.backward()
    close(loss, theirs.calls)
    close(grads.linear.weight.detach(), theirs.linear.weight.grad)


class Schedule:
    step = 0

    def __call__(self):
        self.step += 1
        return self.step


def counter():
    step = 0

    def advance():
        nonlocal step
        step += 1
        return step

    return advance


@pytest.mark.parametrize("make", [Schedule, counter, itertools.count])
def test_a_counter_is_noticed_wherever_the_module_holds_it(make):
    theirs = Net(lambda m, x: x * ((m.state() if callable(m.state) else next(m.state)) < 9))
    theirs.state = make()
    with pytest.raises(fl.Error, match="changes state"):
        fl.from_torch(theirs)(X)


def test_a_view_of_a_parameter_that_was_made_earlier_is_refused():
    theirs = Net(lambda m, x: x @ m.state)
    theirs.state = theirs.linear.weight.t()
    with pytest.raises(fl.Error, match="state requires grad but is no parameter"):
        fl.from_torch(theirs)(X)


@pytest.mark.filterwarnings("ignore:.*weight_norm. is deprecated")
def test_the_old_weight_norm_is_kept():
    agree(tnn.Sequential(tnn.utils.weight_norm(tnn.Linear(3, 2))))


def test_a_weights_own_attributes_are_kept():
    theirs = Net(lambda m, x: x * getattr(m.linear.weight, "scale", 1))
    theirs.linear.weight.scale = 2
    agree(theirs)
    assert fl.to_torch(fl.from_torch(theirs)).linear.weight.scale == 2


def test_a_subclass_that_changes_functions_is_refused():
    class Odd(tnn.Parameter):
        @classmethod
        def __torch_function__(cls, func, types, args=(), kwargs=None):
            result = super().__torch_function__(func, types, args, kwargs or {})
            return -result if func is tnn.functional.linear else result

    theirs = tnn.Linear(3, 3)
    theirs.weight = Odd(theirs.weight.data)
    with pytest.raises(fl.Error, match="weight is a Odd"):
        fl.from_torch(theirs)


def test_shared_memory_gets_a_warning():
    theirs = tnn.Sequential(tnn.Linear(3, 2), tnn.Linear(2, 3))
    theirs[1].weight = tnn.Parameter(theirs[0].weight.t())
    with pytest.warns(UserWarning, match=r"0\.weight and 1\.weight share memory"):
        fl.from_torch(theirs)


class Closes(tnn.Module):
    def __init__(self):
        super().__init__()
        self.linear = tnn.Linear(3, 3)
        inner = self.linear.forward
        self.linear.forward = types.MethodType(lambda _, x: inner(x).tanh(), self.linear)
        self.linear.register_forward_hook(lambda *args: args[2] + self.training)
        self.steps = [lambda x, m=self: x + m.linear.bias]
        self.steps += [functools.partial(lambda k, x: x * (k + self.training), 2)]

    def forward(self, x):
        return self.steps[1](self.steps[0](self.linear(x)))


def test_closures_follow_the_converted_model():
    theirs = Closes()
    model = fl.from_torch(theirs).with_mode(False)
    found, back = model(X), fl.to_torch(model)(torch.tensor(X))  # the original is still training
    close(found, theirs.eval()(torch.tensor(X)))
    close(found, back)
    agree(theirs, model)
