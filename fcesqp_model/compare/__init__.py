"""Several solvers on the same problems, from the same starts."""

from .plots import performance_profile, plot_comparison, plot_profile
from .study import solver_study
from .summary import compare_solvers

__all__ = [
    "compare_solvers",
    "performance_profile",
    "plot_comparison",
    "plot_profile",
    "solver_study",
]
