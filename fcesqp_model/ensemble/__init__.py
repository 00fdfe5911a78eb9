"""The door: whatever users pass as clusterings becomes a validated `Ensemble` here."""

from .ensemble import Ensemble, as_ensemble
from .member import Member

__all__ = ["Ensemble", "Member", "as_ensemble"]
