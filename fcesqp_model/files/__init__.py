"""Reading ensembles, matrices and features from disk, and writing tables back."""

from .classes import read_classes
from .ensembles import read_ensemble
from .features import read_features
from .matrix import read_matrix
from .new_rows import read_new_rows
from .output import atomic_output, check_output, check_table_output, write_table

__all__ = [
    "atomic_output",
    "check_output",
    "check_table_output",
    "read_classes",
    "read_ensemble",
    "read_features",
    "read_matrix",
    "read_new_rows",
    "write_table",
]
