"""The curvature of a mean loss, as operators on trees like the parameters."""

from functorch_lite.curvature._kfac import KFAC, Block, kfac
from functorch_lite.curvature._matrices import empirical_fisher, ggn, hessian
from functorch_lite.curvature._operator import Operator

__all__ = ["KFAC", "Block", "Operator", "empirical_fisher", "ggn", "hessian", "kfac"]
