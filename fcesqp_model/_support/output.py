"""Keeping standard output for results."""

import os
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout

_LOCK = threading.RLock()


@contextmanager
def output_to_stderr() -> Iterator[None]:
    """Send what Python and compiled code print to standard error, so that tables stay clean."""
    with _LOCK:
        sys.stdout.flush()
        saved = os.dup(1)
        try:
            os.dup2(2, 1)
            with redirect_stdout(sys.stderr):
                yield
        finally:
            os.dup2(saved, 1)
            os.close(saved)
