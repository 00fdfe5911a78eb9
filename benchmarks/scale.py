"""fc.consensus beside ccHBGF and R's clue, from 846 to a million objects.

Each measurement runs in a new process. Peak memory is that process's, input and libraries included.
"""

import multiprocessing
from concurrent.futures import ProcessPoolExecutor
from functools import partial

import numpy as np
import pandas as pd

import fcesqp_model as fc
from fcesqp_model.metrics import nmi

from . import rivals
from .blobs import Blobs
from .common import data_folder, labelled_sets, markdown, peak_gigabytes

TOOLS = {
    "fcesqp": rivals.fcesqp,
    "ccHBGF": rivals.cchbgf,
    "clue SE": partial(rivals.clue, method="SE"),
    "clue GV3": partial(rivals.clue, method="GV3"),
}
SEEDS = (100, 101, 102)


def blobs(fuzzy, n_objects, seed):
    return Blobs(fuzzy, seed).ensemble(n_objects)


def public_set(folder, name):
    sets = labelled_sets(data_folder() / folder)
    return next((table, classes) for found, table, classes in sets if found == name)


def vehicle(seed):
    features, classes = public_set("paper", "vehicle")
    ensemble = fc.make_ensemble(features, protocol="paper", random_state=seed)
    return [member.values for member in ensemble.members], classes


def letter_pool():
    labels, classes = public_set("pools", "lr")
    return list(np.ascontiguousarray(labels.T)), classes


def measure(make, tool):
    members, classes = make()
    size = sum(member.nbytes for member in members) / 1e9
    labels, seconds = TOOLS[tool](members, int(classes.max()) + 1)
    peak = np.nan if tool.startswith("clue") else peak_gigabytes()
    return size, seconds, nmi(classes, labels), peak


def compare(name, make, rival):
    found = []
    for tool in filter(None, ["fcesqp", rival]):
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as child:
            found.append(child.submit(measure, make, tool).result())
    size, seconds, score, peak = found[0]
    _, rival_seconds, rival_score, rival_peak = found[1] if rival else [np.nan] * 4
    return {
        "input": name,
        "GB": size,
        "seconds": seconds,
        "NMI": score,
        "peak GB": peak,
        "rival": rival or "",
        "its seconds": rival_seconds,
        "its NMI": rival_score,
        "its peak GB": rival_peak,
        "speed-up": rival_seconds / seconds,
    }


def main():
    cases = [(f"Vehicle, 846, seed {s}", partial(vehicle, s), "clue GV3") for s in SEEDS]
    for fuzzy, n, rival in [
        (False, 10**6, "ccHBGF"),
        (True, 10**5, "clue SE"),
        (True, 10**6, None),
    ]:
        name = f"{'fuzzy' if fuzzy else 'crisp'} blobs, {n:,}"
        cases += [(f"{name}, seed {s}", partial(blobs, fuzzy, n, s), rival) for s in SEEDS]
    cases.append(("Letter pool, 20,000 × 100", letter_pool, "ccHBGF"))
    print(markdown(pd.DataFrame([compare(*case) for case in cases])))


if __name__ == "__main__":
    main()
