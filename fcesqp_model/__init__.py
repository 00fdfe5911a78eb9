"""Turn many clusterings of the same objects, fuzzy or crisp, into one fuzzy consensus.

Names load on first use, so importing the package loads no heavy library.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from .errors import FcesqpError, FcesqpWarning, InputError, SolverError

if TYPE_CHECKING:
    from . import baselines as baselines
    from . import clusterers as clusterers
    from . import experiment as experiment
    from . import metrics as metrics
    from . import preprocessing as preprocessing
    from .clusterers.generate import make_ensemble as make_ensemble
    from .compare import compare_solvers as compare_solvers
    from .ensemble import Ensemble as Ensemble
    from .estimator import FCESQP as FCESQP
    from .export import describe_model as describe_model
    from .export import export_model as export_model
    from .files import read_ensemble as read_ensemble
    from .model import build_model as build_model
    from .nsga import NSGAFuzzyCMeans as NSGAFuzzyCMeans
    from .pipeline import consensus as consensus
    from .result import Consensus as Consensus
    from .solving.api import solve_matrix as solve_matrix
    from .solving.api import solve_model as solve_model
    from .solving.contract import Availability as Availability
    from .solving.contract import ModelSolver as ModelSolver
    from .solving.contract import Outcome as Outcome
    from .solving.contract import Solver as Solver
    from .solving.contract import Task as Task
    from .solving.registry import available_solvers as available_solvers
    from .solving.solution import Solution as Solution

_SUBPACKAGES = ("baselines", "clusterers", "experiment", "metrics", "preprocessing")
_MODULE_OF = {
    "Availability": "solving.contract",
    "Consensus": "result",
    "Ensemble": "ensemble",
    "FCESQP": "estimator",
    "ModelSolver": "solving.contract",
    "NSGAFuzzyCMeans": "nsga",
    "Outcome": "solving.contract",
    "Solution": "solving.solution",
    "Solver": "solving.contract",
    "Task": "solving.contract",
    "available_solvers": "solving.registry",
    "build_model": "model",
    "compare_solvers": "compare",
    "consensus": "pipeline",
    "describe_model": "export",
    "export_model": "export",
    "make_ensemble": "clusterers.generate",
    "read_ensemble": "files",
    "solve_matrix": "solving.api",
    "solve_model": "solving.api",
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
