"""Other consensus methods. Outside tools are timed on their consensus call alone."""

import subprocess
import tempfile
from pathlib import Path

import numpy as np

import fcesqp_model as fc
from fcesqp_model.baselines.evidence import link
from fcesqp_model.baselines.hardened import Hardened
from fcesqp_model.preprocessing.contingency import split_entropy

from .common import timed


def fcesqp(members, k, repeats=3):
    """Labels and median seconds, after a small call that loads the compiled kernels."""
    fc.consensus([member[:3000] for member in members], k, solver="native")
    return timed(lambda: fc.consensus(members, k).labels, repeats)


def nwca(ensemble, k):
    """The labels of NWCA (Zhang, Jia, Song and Wang 2024), with λ = 0.08 for all data."""
    hard = Hardened.of(ensemble.members)
    entropy = split_entropy(hard.labels, hard.n_clusters, hard.sizes)
    entropy /= np.log2(np.repeat(hard.n_clusters, hard.n_clusters).clip(2))
    return link(hard, np.ones(len(ensemble)), np.exp(-entropy / 0.08), k, "average")


def cchbgf(members, k, repeats=3):
    from ccHBGF import find_consensus

    table = np.column_stack(members)
    members.clear()  # so that its peak memory holds the labels once, as ours does
    find_consensus(np.ascontiguousarray(table[:3000]), k, random_state=0)
    return timed(lambda: find_consensus(table, k, random_state=0), repeats)


def clue(members, k, method):
    """R's clue, through Rscript. Reading the members is not timed."""
    ensemble = fc.Ensemble(members)
    with tempfile.TemporaryDirectory() as folder:
        for b, member in enumerate(ensemble.members, 1):
            member.membership.tofile(Path(folder, f"{b}.bin"))
        arguments = [folder, method, k, ensemble.n_objects, len(ensemble)]
        script = Path(__file__).with_name("clue.R")
        subprocess.run(["Rscript", script, *map(str, arguments)], check=True)
        result = np.fromfile(Path(folder, "result.bin"))
    return result[1:].astype(int), result[0]
