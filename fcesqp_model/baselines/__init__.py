"""Other published consensus methods, behind one interface."""

from .registry import names, run
from .result import BaselineResult

__all__ = ["BaselineResult", "names", "run"]
