"""The labels as binary variables of the model, and their link to the memberships."""

from collections.abc import Iterator
from contextlib import contextmanager

import pyomo.environ as pyo

from .built import LABEL_LINK
from .restrictions import LEAD, Restrictions, state_rows
from .state import collector_paused, parts_of


@collector_paused()
def state_labels(m: pyo.ConcreteModel, linked: bool) -> None:
    """Add ``assigned``. If ``linked``, it is 1 exactly where a membership leads its row by LEAD."""
    m.assigned = pyo.Var(m.objects, m.clusters, within=pyo.Binary, doc="1 for the object's label")
    m.one_label = pyo.Constraint(
        m.objects,
        rule=lambda m, i: sum(m.assigned[i, j] for j in m.clusters) == 1,
        doc="Each object has one label",
    )
    if not linked:
        return
    m.strongest = pyo.Var(m.objects, bounds=(0, 1), doc="The object's largest membership")
    m.label_is_strongest = pyo.Constraint(
        m.objects,
        m.clusters,
        rule=lambda m, i, j: m.strongest[i] - m.membership[i, j] <= 1 - m.assigned[i, j],
        doc="The label's membership is the largest",
    )
    m.label_leads = pyo.Constraint(
        m.objects,
        m.clusters,
        rule=lambda m, i, j: m.strongest[i] - m.membership[i, j] >= LEAD * (1 - m.assigned[i, j]),
        doc="Every other membership is smaller",
    )


@contextmanager
def labels_held(model: pyo.ConcreteModel, restrictions: Restrictions) -> Iterator[None]:
    """Make the model a continuous one for a while, with ``assigned`` fixed at the held labels."""
    k = len(model.clusters)
    loose = [(entry, v) for entry, v in enumerate(parts_of(model.assigned)) if not v.fixed]
    link = [part for name in LABEL_LINK if (part := model.component(name)) is not None]
    leads = restrictions.lead_rows(restrictions.held >= 0)
    try:
        for entry, variable in loose:
            variable.fix(float(restrictions.held[entry // k] == entry % k))
        for part in link:
            part.deactivate()
        state_rows(model, leads, list(parts_of(model.membership)))
        yield
    finally:
        for name in leads.counts:
            model.del_component(name)
        for part in link:
            part.activate()
        for _, variable in loose:
            variable.unfix()
