"""The seconds that each stage of a call takes."""

import time
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def timed(timings: dict[str, float], stage: str) -> Iterator[None]:
    """Add the block's wall time to ``timings[stage]``."""
    began = time.perf_counter()
    yield
    timings[stage] = timings.get(stage, 0.0) + time.perf_counter() - began


def is_past(deadline: float | None) -> bool:
    """Whether this ``time.monotonic()`` has come; None never does."""
    return deadline is not None and time.monotonic() >= deadline
