"""How Numba kernels are compiled and spread over threads.

Kernels release the GIL and are threaded from Python. Numba's own thread pools are avoided,
because depending on the platform they abort when called from two threads or after a fork.
"""

import sys
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ContextDecorator
from typing import Any, TypeVar

import numba
from numba.core import event
from threadpoolctl import ThreadpoolController

T = TypeVar("T")
R = TypeVar("R")

# Everything that vectorisation needs, without assuming that values are finite.
_FAST_MATH = {"reassoc", "contract", "arcp", "nsz"}


def kernel(function: Callable[..., Any]) -> Callable[..., Any]:
    """Compile ``function`` on first use, and cache the machine code where a folder is writable."""
    jit: dict[str, Any] = {"nogil": True, "fastmath": _FAST_MATH, "error_model": "numpy"}
    jit["no_cfunc_wrapper"] = True  # nothing calls a kernel from C, and the wrapper takes time
    try:
        return numba.njit(cache=True, **jit)(function)
    except RuntimeError:  # neither the install nor the user's cache folder is writable
        return numba.njit(**jit)(function)


class _CompileNotice(event.Listener):
    """Says once, on a terminal, why the first run waits. Cached kernels raise no such event."""

    said = False

    def on_start(self, compiling: event.Event) -> None:
        ours = compiling.data["dispatcher"].py_func.__module__.startswith("fcesqp_")
        if ours and not self.said and sys.stderr is not None and sys.stderr.isatty():
            self.said = True
            print("fcesqp: compiling for a few seconds; later runs skip this", file=sys.stderr)

    def on_end(self, compiling: event.Event) -> None:
        pass


event.register("numba:compile", _CompileNotice())


def thread_count() -> int:
    """Threads to use: the usable cores, or ``NUMBA_NUM_THREADS``."""
    return int(numba.config.NUMBA_NUM_THREADS)  # type: ignore[attr-defined]


def thread_map(function: Callable[[T], R], items: Sequence[T]) -> list[R]:
    """``function`` of each item, in order, computed on all threads."""
    if len(items) < 2 or thread_count() == 1:
        return [function(item) for item in items]
    with ThreadPoolExecutor(thread_count()) as pool:
        return list(pool.map(function, items))


class _SerialBlas(ContextDecorator):
    """A context in which BLAS uses one thread, since its idle threads spin and starve the kernels.

    The setting is the whole process's, so the first caller in changes it and the last restores it.
    """

    def __init__(self) -> None:
        self._lock, self._callers = threading.Lock(), 0
        self._controller: ThreadpoolController | None = None

    def __enter__(self) -> None:
        with self._lock:
            if self._callers == 0:
                self._controller = self._controller or ThreadpoolController()
                self._limit = self._controller.limit(limits=1, user_api="blas")
            self._callers += 1

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._callers -= 1
            if self._callers == 0:
                self._limit.restore_original_limits()


serial_blas = _SerialBlas()
