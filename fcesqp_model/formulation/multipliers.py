"""Lagrange multipliers of a Pyomo model, in a form that outlives edits and crosses processes."""

from __future__ import annotations

import warnings
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ..errors import FcesqpWarning

_SIDES = {"ipopt_zL_out": 1, "ipopt_zU_out": -1}
_SUFFIXES = {"dual", "rc", *_SIDES}


@dataclass(frozen=True)
class Multipliers:
    """The objective's rate of change with the binding limit of each constraint and variable.

    Each array follows the ``values()`` of the component that names it, with NaN where there is no
    multiplier. When minimising, a lower limit has a positive one and an upper limit a negative one.
    """

    constraints: dict[str, np.ndarray] = field(default_factory=dict)
    bounds: dict[str, np.ndarray] = field(default_factory=dict)

    @classmethod
    def of(
        cls, constraints: Iterable[tuple[Any, float]], bounds: Iterable[tuple[Any, float]] = ()
    ) -> Multipliers:
        """From (constraint, multiplier) pairs and (variable, multiplier) pairs."""
        return cls(_by_component(constraints), _by_component(bounds))

    def times(self, factor: float) -> Multipliers:
        """Those for ``factor`` times the objective."""
        kinds = self.constraints, self.bounds
        return Multipliers(*({name: factor * v for name, v in kind.items()} for kind in kinds))

    def of_row_sums(self, n_rows: int) -> np.ndarray:
        """That of each object's row sum; NaN if the model has not kept one for each."""
        duals = self.constraints.get("row_sum")
        return duals if duals is not None and len(duals) == n_rows else np.full(n_rows, np.nan)

    def items(self, model: Any) -> Iterator[tuple[Any, float]]:
        """Each constraint and variable that has a multiplier, unless its component was resized."""
        for name, values in (self.constraints | self.bounds).items():
            component = model.find_component(name)
            if component is not None and len(component) == len(values):
                pairs = zip(component.values(), values.tolist(), strict=True)
                yield from ((part, value) for part, value in pairs if value == value)


def _by_component(pairs: Iterable[tuple[Any, float]]) -> dict[str, np.ndarray]:
    value_of, parents = {}, {}
    for part, value in pairs:
        value_of[id(part)], parents[id(part._component)] = value, part
    components = (part.parent_component() for part in parents.values())
    return {
        component.name: np.array(list(map(value_of.get, map(id, component.values()))), float)
        for component in components
    }


def has_suffixes(model: Any) -> bool:
    """Whether there is a model, and it asks for multipliers."""
    return model is not None and any(model.component(name) is not None for name in _SUFFIXES)


def load_multipliers(model: Any, multipliers: Multipliers | None) -> None:
    """Replace what the usual suffixes hold, where the model declares them.

    ``dual`` has the constraints' multipliers, and ``rc`` those of the variables' bounds.
    ``ipopt_zL_out`` and ``ipopt_zU_out`` part ``rc`` into the lower and the upper bounds' shares.
    """
    import pyomo.environ as pyo

    from .state import active_objective

    multipliers, suffixes = multipliers or Multipliers(), model.component_map(pyo.Suffix)
    for name in sorted(_SUFFIXES & set(suffixes)):
        arrays = multipliers.constraints if name == "dual" else multipliers.bounds
        if name in _SIDES:
            sign = _SIDES[name] * int(active_objective(model).sense)
            arrays = {key: sign * np.maximum(sign * values, 0) for key, values in arrays.items()}
        if not arrays:
            warnings.warn(
                f"the suffix {name} stays empty: this solve gave no such multipliers",
                FcesqpWarning,
                stacklevel=3,
            )
        suffixes[name].clear()
        suffixes[name].update(Multipliers(arrays).items(model))
