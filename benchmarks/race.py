"""Checks that contestants agree, then times them in turn."""

import statistics
import time
from collections.abc import Callable, Mapping, Sequence

import numpy as np

# Relative L2 error allowed for each leaf. Rounding flips a few ReLUs and pooling winners in a
# large float32 network, and each flip moves a gradient by more than the rounding itself.
TOLERANCE = 5e-3
# Both runtimes' worker threads spin for a while after a call, and would slow the next contestant.
_SETTLE_SECONDS = 0.02
# A call this long gains nothing from the caches that an earlier one would have filled.
_LONG_SECONDS = 0.25


class DisagreementError(Exception):
    """Two contestants computed different results, so their times mean nothing."""


def check_agreement(results: Mapping[str, Sequence[np.ndarray]]) -> None:
    """Raise unless every contestant's leaves match those of the first."""
    (first, expected), *others = results.items()
    # A leaf that is zero in exact arithmetic holds only rounding noise, so it gets a floor.
    floor = 1e-4 * max(float(np.linalg.norm(leaf)) for leaf in expected)
    for name, leaves in others:
        shapes, expected_shapes = [x.shape for x in leaves], [x.shape for x in expected]
        if shapes != expected_shapes:
            raise DisagreementError(f"{name} gave shapes {shapes}, {first} gave {expected_shapes}")
        for index, (leaf, reference) in enumerate(zip(leaves, expected)):
            error = np.linalg.norm(leaf - reference) / max(float(np.linalg.norm(reference)), floor)
            if not error <= TOLERANCE:
                raise DisagreementError(
                    f"{name} and {first} differ by {error:.1e} of the norm of leaf {index}"
                )


def time_interleaved(
    runs: Mapping[str, Callable[[], object]], *, rounds: int, turn_seconds: float
) -> dict[str, float]:
    """The median seconds for one call of each function. They take turns, to share any noise."""
    samples: dict[str, list[float]] = {name: [] for name in runs}
    for _ in range(rounds):
        for name, run in runs.items():
            time.sleep(_SETTLE_SECONDS)
            samples[name].append(_time_one_turn(run, turn_seconds))
    return {name: statistics.median(times) for name, times in samples.items()}


def _time_one_turn(run: Callable[[], object], turn_seconds: float) -> float:
    def timed() -> float:
        start = time.perf_counter()
        run()
        return time.perf_counter() - start

    first = timed()  # refills the caches that the previous contestant emptied
    times = [first] if first >= _LONG_SECONDS else []
    while not times or sum(times) < turn_seconds:
        times.append(timed())
    return statistics.median(times)
