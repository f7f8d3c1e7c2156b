"""The library's exceptions. Each derives from `Error` and from the built-ins PyTorch raises."""

__all__ = [
    "ArgumentError",
    "CheckpointError",
    "ConvergenceError",
    "DTypeError",
    "DimError",
    "DomainError",
    "Error",
    "GradcheckError",
    "LinAlgError",
    "MutationError",
    "OutOfRangeError",
    "RandomnessError",
    "ShapeError",
    "TransformError",
]


class Error(Exception):
    """A mistake that the library can explain: which `op`, the `reason`, and a `hint` to try.

    If it happened inside a submodule, `module` is its path and `module_type` its class's name.
    """

    module: str | None = None
    module_type: str | None = None

    def __init__(self, reason: str, hint: str | None = None, *, op: str | None = None) -> None:
        super().__init__(reason)
        self.reason = reason
        self.hint = hint
        self.op = op

    def __str__(self) -> str:
        text = f"{self.op}: {self.reason}" if self.op else self.reason
        if self.module:
            text += f"\nIn the module {self.module} ({self.module_type})."
        return f"{text}\nHint: {self.hint}" if self.hint else text


class ShapeError(Error, RuntimeError, ValueError):
    """The shapes do not fit the op or each other."""


class DimError(ShapeError, IndexError):
    """A `dim` argument names a dimension that the tensor lacks, or an empty one."""


class DTypeError(Error, NotImplementedError, TypeError, ValueError):
    """The op is not defined for these dtypes."""


class ArgumentError(Error, RuntimeError, TypeError, ValueError):
    """An argument is missing, of the wrong type, or not one of the allowed values."""


class OutOfRangeError(Error, IndexError, RuntimeError):
    """An index or a class label is out of range."""


class DomainError(Error, RuntimeError, ValueError):
    """The op has no result for these values, as in integer division by zero."""


class LinAlgError(DomainError):
    """A matrix lacks a property that the op needs, such as being invertible."""


class ConvergenceError(DomainError):
    """An iterative solve ended before it reached its tolerance."""


class TransformError(Error, RuntimeError, ValueError, TypeError):
    """The function or its arguments cannot be used under this transform."""


class GradcheckError(Error, RuntimeError):
    """A derivative disagrees with finite differences."""


class RandomnessError(Error, RuntimeError):
    """A random draw has no key, or one that would repeat the same numbers."""


class MutationError(Error, RuntimeError, TypeError, AttributeError):
    """The line would change an immutable value. The hint gives the pure spelling."""


class CheckpointError(Error, RuntimeError, ValueError):
    """A file cannot be read or written, or stored values do not fit the tree that wants them."""
