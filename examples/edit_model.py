"""From an ensemble to the Pyomo model, an edit, and the solution that honours it."""

import pyomo.environ as pyo
from sklearn.datasets import load_iris

import fcesqp_model as fc

ensemble = fc.make_ensemble(load_iris().data[::5], random_state=0)
model = fc.build_model(ensemble, n_clusters=3)
plain = fc.solve_model(model)
print(f"As built: objective {plain.objective:.3f}, sizes {plain.membership.sum(axis=0).round(1)}")

# Cluster 0 has room for only three objects, and flower 0 is in cluster 2.
model.capacity = pyo.Constraint(expr=sum(model.membership[:, 0]) <= 3)
model.membership[0, 2].fix(1)
model.dual = pyo.Suffix(direction=pyo.Suffix.IMPORT)

edited = fc.solve_model(model, solver="ipopt")
print(f"Edited: objective {edited.objective:.3f}, sizes {edited.membership.sum(axis=0).round(1)}")
print(f"The objective changes by {model.dual[model.capacity]:.2f} per extra place in cluster 0.")
