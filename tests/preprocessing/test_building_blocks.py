import numpy as np
import pytest

import fcesqp_model as fc
from fcesqp_model.ensemble.blocks import LocalBlocks
from fcesqp_model.preprocessing.contingency import cluster_weights
from fcesqp_model.preprocessing.matched import spectrum
from fcesqp_model.preprocessing.sample import draw_sample
from fcesqp_model.preprocessing.screening import Panel


def test_cluster_weights_by_hand():
    # The second member halves the first cluster: one bit, over two members and θ = 0.4.
    weights = cluster_weights(np.array([[0, 0, 1, 1], [0, 1, 2, 2]]), np.array([2, 3]))
    np.testing.assert_allclose(weights, [np.exp(-1 / 0.8), 1, 1, 1, 1])


def test_the_leading_modes_match_the_full_decomposition(blob_ensemble, monkeypatch):
    members, _ = blob_ensemble([200] * 5, fuzzy=lambda b: False, most=40)
    panel = Panel.of(draw_sample(LocalBlocks(fc.Ensemble(members).members)), list(range(10)), None)
    full = spectrum.walk_spectrum(panel, 60).values
    monkeypatch.setattr(spectrum, "_MAX_DENSE", 0)
    leading = spectrum.walk_spectrum(panel, 60).values
    assert not np.array_equal(leading, full)
    np.testing.assert_allclose(leading[:10], full[:10], atol=1e-4)


def test_the_sample_keeps_rare_clusters_and_ignores_the_cut_into_blocks():
    labels = np.random.default_rng(0).integers(3, size=200_000)
    labels[::20_000] = 3
    members = fc.Ensemble([labels, labels]).members
    sample, other_blocks = draw_sample(LocalBlocks(members)), LocalBlocks(members * 20)
    assert other_blocks.size != LocalBlocks(members).size
    assert np.array_equal(draw_sample(other_blocks).positions, sample.positions)
    assert set(range(0, 200_000, 20_000)) <= set(sample.positions)
    estimated = np.bincount(labels[sample.positions], sample.counts)
    assert estimated == pytest.approx(np.bincount(labels), rel=0.04)
