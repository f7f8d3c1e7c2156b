"""What `help` shows for an op."""

import inspect

from functorch_lite._registry import Declaration


def document(declaration: Declaration) -> None:
    """Add the op's differences from PyTorch to its docstring."""
    function = declaration.function
    if declaration.differs:
        function.__doc__ = f"{inspect.getdoc(function)}\n\nUnlike PyTorch: {declaration.differs}"
