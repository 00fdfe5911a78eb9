"""The FCESQP paper's experiment: every method on repeated ensembles of labelled data sets."""

from .methods import method_names
from .results import Results
from .runner import run_experiment
from .statistics import Friedman, friedman

__all__ = ["Friedman", "Results", "friedman", "method_names", "run_experiment"]
