"""Users' options in the types that solvers' libraries accept."""

from collections.abc import Mapping
from typing import Any

import numpy as np


def plain_options(options: Mapping[str, Any]) -> dict[str, Any]:
    """``options`` with NumPy's scalars, as a sweep over an array gives them, made Python's own."""
    return {
        str(name): value.item() if isinstance(value, np.generic) else value
        for name, value in options.items()
    }
