"""How long `import functorch_lite` takes against `import jax`, each in a new process."""

import os
import statistics
import subprocess
import sys
import tempfile

ROUNDS = 9


def seconds(module: str, cache: str) -> float:
    """Both get cached bytecode, as installed packages have."""
    script = f"from time import perf_counter as t; start = t(); import {module}; print(t() - start)"
    settings = os.environ | {"PYTHONDONTWRITEBYTECODE": "", "PYTHONPYCACHEPREFIX": cache}
    return float(subprocess.check_output([sys.executable, "-c", script], env=settings))


def main() -> None:
    with tempfile.TemporaryDirectory() as cache:
        seconds("functorch_lite", cache)
        rounds = [(seconds("jax", cache), seconds("functorch_lite", cache)) for _ in range(ROUNDS)]
    theirs, ours = map(statistics.median, zip(*rounds))
    print(f"jax {theirs:.2f} s, functorch_lite {ours:.2f} s: {ours / theirs:.2f} times as long")


if __name__ == "__main__":
    main()
