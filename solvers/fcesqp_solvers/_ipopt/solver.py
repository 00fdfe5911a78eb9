"""What IPOPT takes, by either route."""

from .._compiled_solver import CompiledSolver

_MAX_MEMBERSHIPS = 6000  # M·K; each iteration factorises a dense matrix of this order


class IpoptSolver(CompiledSolver):
    takes_compact = True
    beyond_quadratic = True
    has_paces = True

    def row_limit(self, n_clusters: int) -> int:
        return min(super().row_limit(n_clusters), _MAX_MEMBERSHIPS // n_clusters)
