"""The stated limits. Each is checked before the memory is taken; docs/scale.md lists them."""

from ..errors import InputError

MAX_CONSENSUS_CLUSTERS = 500
MAX_MEMBER_CLUSTERS = 5_000
MAX_ENSEMBLE_CLUSTERS = 30_000
MAX_MEMBERS = 5_000
MAX_MATRIX_ROWS = 20_000  # an explicit M × M matrix of float64 then takes 3.2 GB
MAX_MEMBERSHIPS = 1_000_000_000  # M·K values of a result in memory then take 8 GB


def check_limit(count: int, limit: int, what: str, remedy: str) -> None:
    """Refuse ``count`` of ``what`` if that is above ``limit``."""
    if count > limit:
        raise InputError(f"{count:,} {what} are past the limit of {limit:,}: {remedy}")


def check_matrix_rows(n_rows: int) -> None:
    remedy = "fc.consensus never forms this matrix, and has no such limit"
    check_limit(n_rows, MAX_MATRIX_ROWS, "rows of an M × M matrix", remedy)
