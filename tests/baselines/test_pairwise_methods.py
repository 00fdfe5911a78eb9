"""Linkage and graph methods against their definitions, written out on dense matrices."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.cluster import hierarchy
from scipy.spatial.distance import squareform
from scipy.stats import entropy
from sklearn.cluster import KMeans
from sklearn.metrics import normalized_mutual_info_score

import fcesqp_model as fc
from fcesqp_model import baselines
from fcesqp_model._numerics.linkage import agglomerate
from fcesqp_model.baselines.berikov import weighted_distance
from fcesqp_model.baselines.hardened import Hardened

seeds = st.integers(0, 10_000)
LINKAGES = ["average", "single", "complete"]


def same(a, b):
    return np.array_equal(a[:, None] == a, b[:, None] == b)


def cut(distance, k, linkage="average"):
    tree = hierarchy.linkage(squareform(distance, checks=False), linkage)
    return hierarchy.fcluster(tree, k, "maxclust")


def voronoi_members(seed, n=120, n_members=12):
    """Members of 2 to 8 cells, on points of which many share all their cells."""
    rng = np.random.default_rng(seed)
    points = rng.random((n, 2)) ** 2
    sites = (points[rng.choice(n, rng.integers(2, 9), replace=False)] for _ in range(n_members))
    return [np.linalg.norm(points[:, None] - s, axis=2).argmin(axis=1) for s in sites]


def incidence(members):
    return np.hstack([np.eye(m.max() + 1)[m] for m in members])


def local_weights(members):
    bits = [
        sum(entropy(np.bincount(m[cluster > 0]), base=2) for m in members)
        for cluster in incidence(members).T
    ]
    return np.exp(-np.array(bits) / (0.4 * len(members)))


def agreement_weights(members):
    """Repeated for each of a member's clusters."""
    agreement = np.array(
        [
            sum(normalized_mutual_info_score(a, b, average_method="max") for b in members) - 1
            for a in members
        ]
    )
    return np.repeat((agreement / agreement.max()) ** 2, [m.max() + 1 for m in members])


def spectral_rows(graph, k):
    """Tcut's directions, from the singular vectors of the normalised bipartite graph."""
    normalised = graph / np.sqrt(np.outer(graph.sum(axis=1), graph.sum(axis=0)))
    left, values, _ = np.linalg.svd(normalised, full_matrices=False)
    rows = left[:, :k] * values[:k]
    return rows / np.linalg.norm(rows, axis=1, keepdims=True)


@pytest.mark.parametrize("linkage", LINKAGES)
@given(seed=seeds, k=st.integers(1, 15))
def test_weighted_linkage_equals_scipy_on_repeated_rows(linkage, seed, k):
    rng = np.random.default_rng(seed)
    distance, sizes = squareform(rng.random(15 * 7)), rng.integers(1, 6, 15)
    rows = np.repeat(np.arange(15), sizes)
    labels = agglomerate(lambda a, b: -distance[a:b, a:], sizes, k, linkage)
    assert same(labels[rows], cut(distance[np.ix_(rows, rows)], k, linkage))


def test_linkage_over_many_blocks_equals_scipy():
    distance = squareform(np.random.default_rng(0).random(700 * 699 // 2))
    labels = agglomerate(lambda a, b: -distance[a:b, a:], np.ones(700), 9, "average")
    assert same(labels, cut(distance, 9))


def test_tied_heights_still_give_k_clusters():
    labels = agglomerate(lambda a, b: np.zeros((b - a, 9 - a)), np.ones(9), 4, "average")
    assert len(set(labels)) == 4


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize(("name", "weigh"), [("lwea", local_weights), ("weac", agreement_weights)])
def test_weighted_coassociation(name, weigh, seed):
    members = voronoi_members(seed)
    B = incidence(members)
    expected = cut(1 - B * weigh(members) @ B.T / len(members), 5)
    assert same(baselines.run(name, members, 5).labels, expected)


def test_eac_by_hand():
    # Neighbours are together in 4, 3 and 2 members, and objects 0 and 2 in 2.
    members = [[0, 0, 1, 1], [0, 0, 1, 1], [0, 0, 0, 1], [0, 1, 1, 2], [0, 0, 0, 1]]
    assert baselines.run("eac", members, 2).labels.tolist() == [0, 0, 0, 1]
    # Now 2 and 3 meet in 3 members, while the weakest link of 2 to {0, 1} is still 2.
    members.append([0, 1, 2, 2])
    assert baselines.run("eac", members, 2, linkage="complete").labels.tolist() == [0, 0, 1, 1]
    assert baselines.run("eac", members, 3).labels.tolist() == [0, 0, 1, 2]


def test_a_pair_is_judged_only_by_the_members_that_placed_both():
    # Objects 0 and 1 are together in the only member that saw both; 1 and 2 in two of four.
    members = [[0, 0, 1, 1], [None, 0, 0, 1], [None, 0, 0, 1], [None, 0, 1, 2]]
    assert baselines.run("eac", members, 3).labels.tolist() == [0, 0, 1, 2]


def test_crowd_weights():
    def weights(*members):
        return Hardened.of(fc.Ensemble(members).members).crowd_weights(2)

    labels, independent = np.arange(12) % 3, np.arange(12) // 3
    assert weights(labels, 2 - labels, labels) == pytest.approx([1, 1, 1])
    assert weights(labels) == pytest.approx([1])
    assert weights(labels, independent) == pytest.approx([1, 1])
    assert weights(labels, labels, independent) == pytest.approx([1, 1, 0])


@pytest.mark.parametrize("seed", range(4))
def test_lwgp_is_a_kmeans_partition_of_the_spectral_rows(seed):
    members = voronoi_members(seed)
    points = spectral_rows(incidence(members) * local_weights(members), 4)
    labels = baselines.run("lwgp", members, 4).labels
    centres = np.array([points[labels == k].mean(axis=0) for k in range(4)])
    best = KMeans(4, n_init=20, random_state=0).fit(points).inertia_
    assert np.sum((points - centres[labels]) ** 2) == pytest.approx(best, rel=0.02)


@pytest.mark.parametrize("seed", range(4))
def test_gp_mgla(seed):
    members = voronoi_members(seed)
    B, w = incidence(members), agreement_weights(members)
    shared = B.T @ B
    jaccard = shared / (np.add.outer(B.sum(axis=0), B.sum(axis=0)) - shared)
    triples = np.minimum(jaccard[:, None], jaccard) @ w
    triples /= triples.max()
    np.fill_diagonal(triples, 1)
    points = spectral_rows(np.vstack([0.5 * w * B, triples]), 6)[: len(B)]
    centres = points[:1]
    while len(centres) < 6:
        distance = np.linalg.norm(points[:, None] - centres, axis=2).min(axis=1)
        centres = np.vstack([centres, points[distance.argmax()]])
    expected = KMeans(6, init=centres, n_init=1, tol=0).fit_predict(points)
    assert same(baselines.run("gp-mgla", members, 6).labels, expected)


@given(seeds)
def test_berikov_distance(seed):
    rng = np.random.default_rng(seed)
    members = [rng.dirichlet(np.ones(k), 10) for k in (2, 3, 4, 5, 3)]
    roots = [np.sqrt(u) for u in members]
    d = np.array([np.linalg.norm(r[:, None] - r, axis=2) / np.sqrt(2) for r in roots])
    alpha = [len(runs) / (runs.var(axis=0, ddof=1) + 1e-6) for runs in (d[:2], d[2:])]
    expected = (alpha[0] * d[:2].mean(axis=0) + alpha[1] * d[2:].mean(axis=0)) / sum(alpha)

    ensemble = fc.Ensemble([u[:, ::-1] for u in members], algorithms=list("aabbb"))
    H = weighted_distance(ensemble)(0, 10)
    np.testing.assert_allclose(H, expected, atol=1e-7)
    np.testing.assert_allclose(H, H.T, atol=1e-7)
    assert H.min() >= 0 and H.max() <= 1
    np.testing.assert_allclose(weighted_distance(ensemble)(3, 6), H[3:6, 3:], atol=1e-7)
    assert same(baselines.run("berikov", ensemble, 3).labels, cut(expected, 3))


def test_on_crisp_members_berikovs_mean_is_pwecs_share():
    members = voronoi_members(0)
    share = np.mean([m[:, None] != m for m in members], axis=0)
    np.testing.assert_allclose(weighted_distance(fc.Ensemble(members))(0, 120), share)
    np.testing.assert_allclose(baselines.pwec_pairs(members).dissimilarity, share)


def test_pwec_weights_and_bounds():
    q, runs = (0.6, 0.75, 0.9), (10, 5, 3)
    weights, bound = baselines.pwec_weights(q, runs)
    np.testing.assert_allclose(weights, [0.1724, 0.2759, 0.5517], atol=5e-5)
    assert bound == pytest.approx(0.1348, abs=5e-5)
    assert baselines.pwec_weights(q, runs, "equal")[1] == pytest.approx(0.1627, abs=5e-5)
    assert baselines.pwec_weights(q, runs, "variance")[1] == pytest.approx(0.1741, abs=5e-5)


@given(seeds)
def test_pwecs_bound_is_least_under_its_rule_and_holds_in_simulation(seed):
    rng = np.random.default_rng(seed)
    q, runs = rng.uniform(0.55, 0.95, 3), rng.integers(1, 12, 3)
    weights, bound = baselines.pwec_weights(q, runs)
    least = 1 / np.sum(runs * (2 * q - 1) ** 2 / (4 * q * (1 - q)))
    assert bound == pytest.approx(min(least, 1))
    assert np.mean(rng.binomial(runs, q, (5_000, 3)) / runs @ weights <= 0.5) <= bound


def test_pwec_pairs_by_hand():
    # On objects 0 and 1, a is unanimous in 3 runs (q = 4/5) and b splits 2 to 1 (q = 3/5).
    members = [[0, 0, 1]] * 3 + [[0, 1, 1], [0, 1, 1], [0, 0, 1]]
    pairs = baselines.pwec_pairs(fc.Ensemble(members, algorithms=list("aaabbb")))
    a, b = 3 * 0.6 / 0.16, 3 * 0.2 / 0.24
    assert pairs.algorithms == ["a", "b"]
    np.testing.assert_allclose(pairs.weights[:, 0, 1], np.array([a, b]) / (a + b))
    assert pairs.dissimilarity[1, 0] == pytest.approx(b / (a + b) * 2 / 3)
    assert pairs.error_bound[0, 1] == pytest.approx(4 / (a * 0.6 + b * 0.2))


@pytest.mark.parametrize("rule", ["bound", "variance"])
def test_pwec_links_its_dissimilarity(rule):
    ensemble = fc.Ensemble(voronoi_members(2, n_members=31), algorithms=list("abc") * 10 + ["a"])
    expected = cut(baselines.pwec_pairs(ensemble, rule).dissimilarity, 4)
    assert same(baselines.run("pwec", ensemble, 4, rule=rule).labels, expected)


def test_names_give_the_algorithms_where_the_ensemble_does_not():
    members = dict(zip(["km_1", "ward", "km_20", "km.3"], voronoi_members(0), strict=False))
    assert baselines.pwec_pairs(members).algorithms == ["km", "ward"]
    assert "km (3), ward (1)" in baselines.run("berikov", members, 3).summary()


def test_pwec_refusals():
    with pytest.raises(fc.InputError, match="limit of 25,000,000"):
        baselines.pwec_pairs([np.arange(6_000) % 2])
    with pytest.raises(fc.InputError, match="accuracy"):
        baselines.pwec_weights([0.4, 0.9], [3, 3])
