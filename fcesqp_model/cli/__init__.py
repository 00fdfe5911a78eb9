"""Turn many clusterings of the same objects, fuzzy or crisp, into one fuzzy consensus."""

import argparse
import gc
import io
import os
import signal
import sys
import threading
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from importlib import import_module
from typing import Any, NoReturn

from ..errors import FcesqpError, FcesqpWarning, InputError

# Each has a module here with `add_arguments(parser)` and `run(args)`.
COMMANDS = (
    "solve",
    "cluster",
    "predict",
    "model",
    "compare",
    "solvers",
    "select-features",
    "experiment",
    "demo",
)

BAD_INPUT, INTERRUPTED, CLOSED_PIPE, TERMINATED = 2, 130, 141, 143


def program() -> NoReturn:
    """`main` as a whole process.

    Importing the libraries and compiling make many objects and little garbage, so the collector
    runs less often than it would, and not at all over what is left at the end.
    """
    gc.set_threshold(100_000)
    status = main()
    gc.freeze()
    sys.exit(status)


def main(argv: Sequence[str] | None = None) -> int:
    """Run the ``fcesqp`` command, and return its exit status."""
    argv = sys.argv[1:] if argv is None else argv
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")
    terminated = threading.Event()
    try:
        with warnings.catch_warnings(), _terminate_as_interrupt(terminated):
            warnings.simplefilter("default", FcesqpWarning)
            warnings.showwarning = _show_warning
            status = _run(argv)
        sys.stdout.flush()
        return status
    except KeyboardInterrupt:
        _say("terminated" if terminated.is_set() else "interrupted")
        return TERMINATED if terminated.is_set() else INTERRUPTED
    except BrokenPipeError:
        _drop_output()
        return CLOSED_PIPE
    except FcesqpError as error:
        _say(f"error: {error}")
    except MemoryError:
        _say("error: out of memory")
    except (OSError, UnicodeEncodeError) as error:
        _say(f"error: {error}")
        _drop_output()
    return BAD_INPUT


@contextmanager
def _terminate_as_interrupt(terminated: threading.Event) -> Iterator[None]:
    """Let SIGTERM unwind as Ctrl-C does, so that no temporary file or child process is left."""

    def interrupt(*_: Any) -> None:
        terminated.set()
        handler = signal.getsignal(signal.SIGINT)  # a solver may have put in its own
        (handler if callable(handler) else signal.default_int_handler)(signal.SIGINT, None)

    if threading.current_thread() is not threading.main_thread():
        yield
        return
    previous = signal.signal(signal.SIGTERM, interrupt)
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, previous)


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message} (see {self.prog} --help)")


class _Version(argparse.Action):
    def __call__(self, parser: argparse.ArgumentParser, *_: Any, **__: Any) -> NoReturn:
        from importlib.metadata import version

        print(f"fcesqp {version('fcesqp')}")
        parser.exit()


def _run(argv: Sequence[str]) -> int:
    parser = _Parser(prog="fcesqp", description=__doc__, epilog="To see it work: fcesqp demo")
    parser.add_argument("--version", action=_Version, nargs=0, help="show the version and exit")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for name in argv[:1] if argv and argv[0] in COMMANDS else COMMANDS:
        module = import_module(f".{name.replace('-', '_')}", __name__)
        summary = (module.__doc__ or "").partition("\n")[0]
        command = commands.add_parser(name, help=summary, description=summary)
        module.add_arguments(command)
        command.set_defaults(run=module.run)
    try:
        args = parser.parse_args(argv or ["--help"])
    except SystemExit:  # after --help or --version
        return 0
    return args.run(args)


def _say(message: str) -> None:
    print("fcesqp:", *message.split(), file=sys.stderr)


def _show_warning(message: Warning | str, *_: Any, **__: Any) -> None:
    _say(f"warning: {message}")


def _drop_output() -> None:
    """Keep Python from failing again, at exit, on output that cannot be delivered."""
    try:
        sys.stdout.flush()
    except OSError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
