"""From features to clusterings: four fuzzy clusterers, and the generator of ensembles."""

from .cmeans import FuzzyCMeans, KernelFuzzyCMeans
from .ellipsoids import GathGeva, GustafsonKessel
from .generate import make_ensemble

__all__ = ["FuzzyCMeans", "GathGeva", "GustafsonKessel", "KernelFuzzyCMeans", "make_ensemble"]
