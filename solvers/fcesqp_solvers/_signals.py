"""Ctrl-C and kill while compiled code runs, where Python's handlers cannot."""

import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager


def on_main_thread() -> bool:
    """Whether this thread is the one that signals go to."""
    return threading.current_thread() is threading.main_thread()


@contextmanager
def interrupt_deferred() -> Iterator[Callable[[], bool]]:
    """Note a Ctrl-C and act on it afterwards: compiled solvers swallow one raised in a callback."""
    pressed = threading.Event()
    previous = signal.getsignal(signal.SIGINT)
    if not on_main_thread() or not callable(previous):
        yield pressed.is_set
        return
    signal.signal(signal.SIGINT, lambda *_: pressed.set())
    try:
        yield pressed.is_set
    finally:
        signal.signal(signal.SIGINT, previous)
        if pressed.is_set():
            previous(signal.SIGINT, None)


@contextmanager
def killed_at_once() -> Iterator[None]:
    """Let SIGTERM end the process, where a handler would wait for a solver with no callbacks."""
    previous = signal.getsignal(signal.SIGTERM)
    if not on_main_thread() or not callable(previous):
        yield
        return
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, previous)
