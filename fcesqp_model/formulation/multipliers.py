"""Lagrange multipliers of a Pyomo model, in a form that outlives edits and crosses processes."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np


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

    def items(self, model: Any) -> Iterator[tuple[Any, float]]:
        """Each constraint and variable that has a multiplier, unless its component was resized."""
        for name, values in (self.constraints | self.bounds).items():
            component = model.find_component(name)
            if component is not None and len(component) == len(values):
                pairs = zip(component.values(), values.tolist(), strict=True)
                yield from ((part, value) for part, value in pairs if value == value)


def _by_component(pairs: Iterable[tuple[Any, float]]) -> dict[str, np.ndarray]:
    value_of, components = {}, {}
    for part, value in pairs:
        value_of[id(part)] = value
        component = part.parent_component()
        components[id(component)] = component
    return {
        component.name: np.array([value_of.get(id(part)) for part in component.values()], float)
        for component in components.values()
    }


def load_multipliers(model: Any, multipliers: Multipliers | None) -> None:
    """Replace what the model's suffix ``dual`` holds."""
    from .state import dual_suffix

    if (suffix := dual_suffix(model)) is not None:
        suffix.clear()
        if multipliers is not None:
            suffix.update(Multipliers(multipliers.constraints).items(model))
