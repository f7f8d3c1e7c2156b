"""PyTorch's meaning, JAX's compiler, and a backward pass you can read."""

from math import e, inf, nan, pi

from numpy import dtype, newaxis

from functorch_lite import (
    _moved,
    amp,
    autograd,
    cuda,
    curvature,
    distributions,
    dtypes,
    errors,
    fft,
    func,
    graph,
    linalg,
    nn,
    shapes,
    special,
    testing,
    utils,
)
from functorch_lite._config import show_config
from functorch_lite._io.trees import load, save
from functorch_lite._ops import publish as _publish
from functorch_lite._ops.creating.tensor_types import (
    BFloat16Tensor,
    BoolTensor,
    ByteTensor,
    CharTensor,
    DoubleTensor,
    FloatTensor,
    HalfTensor,
    IntTensor,
    LongTensor,
    ShortTensor,
)
from functorch_lite._optimizer import optimizer
from functorch_lite._rules.custom import define_op
from functorch_lite._rules.no_grad import enable_grad, inference_mode, is_grad_enabled, no_grad
from functorch_lite._tensor import scripting as _scripting
from functorch_lite._tensor.absent import with_hints as _with_hints
from functorch_lite._tensor.devices import device
from functorch_lite._tensor.formats import (
    channels_last,
    channels_last_3d,
    contiguous_format,
    preserve_format,
    strided,
)
from functorch_lite._tensor.impure import make_functional, make_functional_with_buffers
from functorch_lite._tensor.printing import set_printoptions
from functorch_lite._tensor.random_scope import manual_seed, rng
from functorch_lite._tensor.tensor import Tensor, Var, is_tensor
from functorch_lite._torch.converted import from_torch, to_torch
from functorch_lite._transforms.checked import checked
from functorch_lite._transforms.checkpoint import checkpoint
from functorch_lite._transforms.control_flow import cond, scan, while_loop
from functorch_lite._transforms.derivatives import (
    grad,
    grad_and_value,
    hvp,
    jvp,
    linearize,
    value_and_grad,
    vjp,
)
from functorch_lite._transforms.editing import capture, capture_grads, patch, with_rules
from functorch_lite._transforms.gradcheck import gradcheck
from functorch_lite._transforms.implicit import fixed_point, implicit, root
from functorch_lite._transforms.jacobians import hessian, jacfwd, jacrev
from functorch_lite._transforms.jit import jit
from functorch_lite._transforms.per_example import clipped_grad, grad_gram, grad_moments, grad_norms
from functorch_lite._transforms.printing import print
from functorch_lite._transforms.tags import tag
from functorch_lite._transforms.to_jax import to_jax
from functorch_lite._transforms.updates import apply_updates
from functorch_lite._transforms.vmap import vmap
from functorch_lite.amp import autocast, is_autocast_enabled
from functorch_lite.dtypes import can_cast, promote_types, result_type
from functorch_lite.dtypes._limits import finfo, get_default_dtype, iinfo
from functorch_lite.dtypes._types import (
    bfloat16,
    bool,
    cdouble,
    cfloat,
    complex64,
    complex128,
    double,
    float,
    float16,
    float32,
    float64,
    half,
    int,
    int8,
    int16,
    int32,
    int64,
    long,
    short,
    uint8,
    uint16,
    uint32,
    uint64,
)
from functorch_lite.errors import *  # noqa: F403
from functorch_lite.graph._debug.explain import explain
from functorch_lite.graph._debug.flow import gradient_flow
from functorch_lite.graph._debug.profiling import profile
from functorch_lite.graph._network import record
from functorch_lite.graph._plan import load_plan
from functorch_lite.nn._core.functional_call import functional_call, stack_module_state
from functorch_lite.nn._core.functionalize import functionalize
from functorch_lite.shapes import Shape

__version__ = "0.1.0"
Size = Shape

__all__ = [name for name in dir() if not name.startswith("_")]
__all__ += _publish("fl", globals())
__getattr__ = _with_hints(__name__)
_moved.install()
_scripting.install(globals())
