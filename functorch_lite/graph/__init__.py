"""The values that `record`, `explain` and their kin give, for type annotations and docs."""

from functorch_lite.graph._debug.explain import Explanation
from functorch_lite.graph._debug.flow import FlowRow, GradientFlow
from functorch_lite.graph._debug.profiling import Profile, ProfileRow
from functorch_lite.graph._display.drawing import Drawing
from functorch_lite.graph._network import Network, Run
from functorch_lite.graph._nodes import Node, Symbol
from functorch_lite.graph._parameters import Parameters
from functorch_lite.graph._plan import Plan

__all__ = [
    "Drawing",
    "Explanation",
    "FlowRow",
    "GradientFlow",
    "Network",
    "Node",
    "Parameters",
    "Plan",
    "Profile",
    "ProfileRow",
    "Run",
    "Symbol",
]
