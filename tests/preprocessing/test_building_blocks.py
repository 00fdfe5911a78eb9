import numpy as np
import pytest
from scipy.stats import chi2_contingency
from scipy.stats.contingency import crosstab
from sklearn.metrics import normalized_mutual_info_score

import fcesqp_model as fc
from fcesqp_model.ensemble.blocks import LocalBlocks
from fcesqp_model.preprocessing import choose_k
from fcesqp_model.preprocessing.contingency import PARTNERS, measure_agreement, split_entropy
from fcesqp_model.preprocessing.panel import Panel
from fcesqp_model.preprocessing.sample import draw_sample


def test_split_entropy_by_hand():
    # The second member halves the first cluster: one bit, over two members.
    entropy = split_entropy(np.array([[0, 0, 1, 1], [0, 1, 2, 2]]), np.array([2, 3]), np.ones(4))
    np.testing.assert_allclose(entropy, [0.5, 0, 0, 0, 0])


@pytest.mark.parametrize("n_members", [2, 7, 60])
def test_each_member_is_compared_with_a_bounded_number_of_partners(n_members):
    rng = np.random.default_rng(0)
    sizes = rng.integers(2, 6, n_members)
    labels = rng.integers(sizes[:, None], size=(n_members, 200), dtype=np.int32)
    found = measure_agreement(labels, sizes, np.ones(200))
    assert found.partners.shape == (n_members, min(n_members - 1, PARTNERS))
    for slot, b in enumerate(found.partners[-1]):
        test = chi2_contingency(crosstab(labels[-1], labels[b]).count, correction=False)
        nmi = normalized_mutual_info_score(labels[-1], labels[b], average_method="max")
        assert found.chi_square[-1, slot] == pytest.approx(test.statistic)
        assert (found.freedom[-1, slot], found.fnmi[-1, slot]) == (test.dof, pytest.approx(nmi))


@pytest.mark.parametrize("spread", [2, 30])
def test_lanczos_finds_the_eigenvalues_of_the_full_decomposition(
    blob_ensemble, spread, monkeypatch
):
    members, _ = blob_ensemble([200] * 5, fuzzy=lambda b: False, spread=spread, most=90)
    sample = draw_sample(LocalBlocks(fc.Ensemble(members).members))
    panel = Panel.of(sample, [b for b in range(10) if members[b].max() > 20], None)
    full = choose_k.walk_eigenvalues(panel, np.ones(len(panel.chosen)), 12)
    monkeypatch.setattr(choose_k, "_DENSE", 0)
    leading = choose_k.walk_eigenvalues(panel, np.ones(len(panel.chosen)), 12)
    assert not np.array_equal(leading, full)
    np.testing.assert_allclose(leading, full, atol=1e-8)


@pytest.mark.parametrize("noise", [0, 0.5])
def test_the_sample_keeps_rare_clusters_and_ignores_the_cut_into_blocks(noise):
    rng, n = np.random.default_rng(0), 200_000
    labels = rng.choice(3, n, p=[0.6, 0.3, 0.1])
    members = np.where(rng.random((6, n)) < noise, rng.integers(4, 30, (6, n)), labels)
    labels[::20_000] = members[:, ::20_000] = 3
    blocks = LocalBlocks(fc.Ensemble(list(members)).members)
    sample = draw_sample(blocks)
    assert 10_000 < len(sample.counts) < 30_000
    blocks.size, blocks.starts = 7001, range(0, n, 7001)
    assert np.array_equal(draw_sample(blocks).positions, sample.positions)
    estimated = np.bincount(labels[sample.positions], sample.counts)
    assert estimated == pytest.approx(np.bincount(labels), rel=0.06)
