"""Eight sales territories with even workloads, from ten clusterings of 3,000 customers."""

import numpy as np
from matplotlib.figure import Figure
from sklearn.cluster import KMeans

import fcesqp_model as fc

rng = np.random.default_rng(5)
towns = rng.uniform(0, 100, (12, 2))
places = towns[rng.choice(12, 3000, p=rng.dirichlet([3] * 12))] + rng.normal(0, 14, (3000, 2))
workload = rng.lognormal(0, 0.6, 3000)
members = [KMeans(6 + b % 8, n_init=1, random_state=b).fit_predict(places) for b in range(10)]

mean = workload.sum() / 8
even = fc.Capacity(workload, low=0.9 * mean, high=1.1 * mean, name="workload")
results = {
    "Unconstrained": fc.consensus(members, 8),
    "Within 10% of the mean": fc.consensus(members, 8, constraints=[even]),
}

figure = Figure(figsize=(9, 4.6), layout="constrained")
for axes, (title, result) in zip(figure.subplots(1, 2), results.items(), strict=True):
    loads = np.bincount(result.labels, workload) / mean
    print(f"{title}: workloads {loads.round(2)} of the mean")
    axes.scatter(*places.T, c=result.labels, s=4 * workload, cmap="tab10", vmin=0, vmax=9)
    for j, load in enumerate(loads):
        centre = places[result.labels == j].mean(axis=0)
        axes.text(*centre, f"{load:.0%}", ha="center", backgroundcolor="white")
    axes.set(title=title, xticks=[], yticks=[])
figure.savefig("territories.png", dpi=90)
