"""What it costs to keep a group's share in every cluster near its share of all 800 people."""

import numpy as np
import pyomo.environ as pyo
from matplotlib.figure import Figure
from sklearn.datasets import make_blobs

import fcesqp_model as fc

X, _ = make_blobs(800, centers=[[0, 0], [4, 0], [0, 4], [4, 4]], random_state=0)
protected = np.random.default_rng(0).random(800) < np.where(X[:, 0] < 2, 0.6, 0.2)
centred = (protected - protected.mean()).tolist()

model = fc.build_model(fc.make_ensemble(X, random_state=0), 4, form="compact", labels=True)
model.tolerance = pyo.Param(initialize=1.0, mutable=True)


@model.Constraint(model.clusters, [-1, 1])
def fair(m, j, side):
    excess = sum(side * centred[i] * m.assigned[i, j] for i in m.objects)
    return excess <= m.tolerance * sum(m.assigned[:, j])


free, tolerances, moved = fc.solve_model(model), np.linspace(0.25, 0.025, 10), []
for tolerance in tolerances:
    model.tolerance = tolerance
    solution = fc.solve_model(model, start="current")
    moved.append(np.mean(solution.labels != free.labels))
    shares = np.bincount(solution.labels, protected) / np.bincount(solution.labels)
    print(f"±{tolerance:.3f}: shares {shares.round(2)}, objective {solution.objective:.0f}")

figure = Figure(figsize=(5, 3.5), layout="constrained")
axes = figure.subplots()
axes.plot(100 * tolerances, 100 * np.array(moved), marker="o")
axes.set(xlabel="Tolerance on the group's share (points)", ylabel="People moved (%)")
figure.savefig("price_of_fairness.png", dpi=90)
