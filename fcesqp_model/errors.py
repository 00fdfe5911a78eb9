"""The errors and the warning that users can meet. Each message is one line that names the cause."""

from importlib import import_module
from types import ModuleType


class FcesqpError(Exception):
    """Base of every error that a user can cause."""


class InputError(FcesqpError, ValueError):
    """The data or an argument is malformed, or past a stated limit."""


class ConstraintError(InputError):
    """The side constraints cannot hold with this number of clusters."""


class SolverError(FcesqpError, RuntimeError):
    """A solver is unknown or unusable, cannot take the model, or failed."""


class FcesqpWarning(UserWarning):
    """The job went on, but the user should know what happened."""


def install_hint(extra: str) -> str:
    """The command that installs an optional extra."""
    return f'run pip install ".[{extra}]" in the fcesqp source folder'


def require(module: str, extra: str) -> ModuleType:
    """Import an optional dependency, or say how to install it."""
    try:
        return import_module(module)
    except ImportError as error:
        raise FcesqpError(f"{module} is not installed: {install_hint(extra)}") from error
