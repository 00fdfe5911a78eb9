"""Other published consensus methods, behind one interface."""

from .comparison import compare_methods
from .partition import BaselineResult
from .pwec import PwecPairs, pwec_pairs, pwec_weights
from .registry import names, run

__all__ = [
    "BaselineResult",
    "PwecPairs",
    "compare_methods",
    "names",
    "pwec_pairs",
    "pwec_weights",
    "run",
]
