"""Turn many clusterings of the same objects, fuzzy or crisp, into one fuzzy consensus.

Names load on first use, so importing the package loads no heavy library.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from .errors import FcesqpError, FcesqpWarning, InputError, SolverError

if TYPE_CHECKING:
    from .ensemble import Ensemble as Ensemble

_SUBPACKAGES = ("preprocessing",)
_MODULE_OF = {
    "Ensemble": "ensemble",
}

__all__ = ["FcesqpError", "FcesqpWarning", "InputError", "SolverError"]
__all__ += [*_SUBPACKAGES, *_MODULE_OF]


def __getattr__(name: str) -> Any:
    if name in _SUBPACKAGES:
        return import_module(f".{name}", __name__)
    if name in _MODULE_OF:
        return getattr(import_module(f".{_MODULE_OF[name]}", __name__), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted(__all__)
