"""Whatever users pass as clusterings becomes a validated `Ensemble` here."""

from .encode import encode_rows
from .ensemble import Ensemble, as_ensemble
from .member import Member

__all__ = ["Ensemble", "Member", "as_ensemble", "encode_rows"]
