"""Reading ensembles, matrices and features from disk, and writing tables back."""

from .output import atomic_output, check_output, check_table_output, write_table
from .readers import read_classes, read_ensemble, read_features, read_matrix

__all__ = [
    "atomic_output",
    "check_output",
    "check_table_output",
    "read_classes",
    "read_ensemble",
    "read_features",
    "read_matrix",
    "write_table",
]
