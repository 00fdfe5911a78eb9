"""Feature selection by NSGA-II and fuzzy c-means (Di Nuovo, Palesi and Catania)."""

from .pareto import ParetoSolution
from .search import NSGAFuzzyCMeans

__all__ = ["NSGAFuzzyCMeans", "ParetoSolution"]
