"""What must hold of every consensus, on seeded ensembles of many sizes, shapes and softnesses."""

import itertools
import warnings

import numpy as np
import pytest
from scipy.optimize import linear_sum_assignment
from sklearn.cluster import KMeans
from sklearn.datasets import (
    load_breast_cancer,
    load_digits,
    load_iris,
    load_wine,
    make_blobs,
    make_moons,
)
from sklearn.metrics import adjusted_rand_score as ari

import fcesqp_model as fc
from fcesqp_model.preprocessing import sample, summary, target_matrix
from fcesqp_model.solving import choice

pytestmark = pytest.mark.filterwarnings("ignore::fcesqp_model.FcesqpWarning")


def solve(members, k, **settings):
    return fc.consensus(members, k, solver="native", **settings)


def partition(rng, n, k, balanced=True):
    """Random labels that use all k clusters. If not balanced, some hold only a few objects."""
    sizes = np.ones(k) if balanced else np.where(np.arange(k) < rng.integers(1, k), 1, 2 / n)
    labels = rng.choice(k, n, p=sizes / sizes.sum())
    labels[rng.choice(n, k, replace=False)] = range(k)
    return labels


def soften(rng, labels, contrast):
    """Memberships whose strongest cluster is the label, in shuffled columns."""
    k = labels.max() + 1
    if contrast == 1:
        return rng.permutation(k)[labels]
    own = contrast * rng.uniform(0.9, 1, (len(labels), 1))
    return (own * np.eye(k)[labels] + (1 - own) / k)[:, rng.permutation(k)]


def k_means(points, counts, seed=0):
    return [
        KMeans(k, init="random", n_init=1, max_iter=10, random_state=seed + b).fit_predict(points)
        for b, k in enumerate(counts)
    ]


@pytest.fixture(scope="module")
def digits():
    """Forty k-means members of 600 handwritten digits."""
    return k_means(load_digits().data[:600], np.random.default_rng(0).integers(4, 25, 40))


@pytest.mark.parametrize("seed", range(6))
def test_members_with_k_clusters_enter_the_target_unchanged(seed, monkeypatch):
    rng = np.random.default_rng(seed)
    k, n = rng.integers(2, 8), rng.integers(20, 200)
    members = [soften(rng, partition(rng, n, k), rng.choice([1, 0.6])) for _ in range(5)]
    own = [m.membership @ m.membership.T for m in fc.Ensemble(members).members]

    mixed = solve([*members, partition(rng, n, 2 * k)], k, weights=[1] * 5 + [1e-9])
    np.testing.assert_allclose(mixed.coassociation(), np.mean(own, axis=0), atol=1e-7)

    monkeypatch.delattr(summary.EnsembleSummary, "resamples")
    alone = solve(members, k)
    np.testing.assert_allclose(alone.coassociation(), np.tensordot(alone.weights, own, 1))


def test_crisp_members_with_k_clusters_give_the_normalized_rfco():
    rng = np.random.default_rng(0)
    truth = partition(rng, 90, 4)
    members = [np.where(rng.random(90) < b / 25, partition(rng, 90, 4), truth) for b in range(20)]
    np.testing.assert_allclose(target_matrix(members, 4), target_matrix(members, 4, "normalized"))


def opposed(seed):
    """An ensemble in which 60% of the members agree, their labels, and K."""
    rng = np.random.default_rng(seed)
    n, k = int(rng.choice([40, 300, 2500], p=[0.4, 0.5, 0.1])), int(rng.integers(2, 9))
    fifth, contrast = rng.choice([1, 2, 8]), rng.choice([1, 1, 0.7, 0.3, 0.05])
    labels = partition(rng, n, k, balanced=rng.random() < 0.4)
    other_k = rng.choice([k, k, 2, k + 1, 2 * k])
    # They may be random, all one other partition, or the majority's with its giant split up.
    others = [partition(rng, n, other_k, rng.random() < 0.7) for _ in range(2 * fifth)]
    if (kind := rng.integers(3)) > 0:
        others = [np.where((labels == 0) | (kind == 1), others[0], labels % other_k)] * len(others)
    members = [soften(rng, labels, contrast) for _ in range(3 * fifth)]
    return members + [soften(rng, o, rng.choice([1, contrast])) for o in others], labels, k


@pytest.mark.parametrize("seed", range(60))
def test_a_majority_with_k_clusters_gets_its_labels_back(seed):
    members, labels, k = opposed(seed)
    result = solve(members, k)
    assert ari(labels, result.labels) == 1
    assert (result.predict(members) == result.labels).all()


@pytest.mark.parametrize("seed", range(30))
def test_a_majority_wins_whatever_the_softness_of_each_member_and_cluster(seed):
    rng = np.random.default_rng(seed)
    n, k = rng.choice([30, 200, 2000]), rng.integers(2, 6)
    labels = partition(rng, n, k, balanced=rng.random() < 0.5)
    contrasts = rng.choice([1, 0.6, 0.2], (6, 1)) * rng.choice([1, 1, 0.3], k)
    majority = [c[labels, None] * (np.eye(k)[labels] - 1 / k) + 1 / k for c in contrasts]
    members = [*majority, *[partition(rng, n, k)] * 4]
    assert ari(labels, solve(members, k, weights=[1] * 10 if seed % 2 else None).labels) == 1


def test_a_soft_majority_is_not_bent_to_fit_a_finer_crossing_partition():
    for seed in range(180, 200):
        rng = np.random.default_rng(seed)
        labels = partition(rng, 80, 4)
        members = [0.4 * np.eye(4)[labels] + 0.15] * 6 + [partition(rng, 80, 8)] * 4
        assert ari(labels, solve(members, 4).labels) == 1, seed


@pytest.mark.parametrize(("large", "small"), [(10, 2), (25, 6), (100, 30), (100, 90)])
def test_undisputed_groups_stay_apart_beside_camps_that_disagree(large, small):
    camps, rest = ([0, 0, 1, 1], [0, 1, 0, 1], [0, 1, 1, 0]), np.repeat([2, 3], small)
    labels = solve([np.r_[np.repeat(camp, large), rest] for camp in camps] * 3, 4).labels
    assert ari(rest, labels[4 * large :]) == 1
    assert not set(labels[: 4 * large]) & set(labels[4 * large :])


@pytest.mark.parametrize("small", [6, 10, 40])
def test_groups_that_no_fuzzy_member_joins_stay_apart(small):
    rows = [[0.6, 0.4, 0, 0], [0.4, 0.6, 0, 0], [0, 0, 1, 0], [0, 0, 0, 1]]
    sizes = [100, 100, small, small]
    labels = solve([np.repeat(rows, sizes, axis=0)] * 3, 3).labels
    assert labels.tolist() == np.repeat([0, 0, 1, 2], sizes).tolist()


def test_an_arbitrary_merge_is_called_so():
    members = [np.repeat(range(4), 20)] * 5
    assert "arbitrary" in solve(members, 2).summary()
    assert "arbitrary" not in solve(members, 4).summary()


@pytest.mark.parametrize(("n", "n_members", "placed"), [(12, 20, 1), (25, 8, 1), (120, 20, 0.27)])
def test_chance_is_told_when_members_share_few_objects(n, n_members, placed):
    rng = np.random.default_rng(n)
    seen = rng.random((n_members, n)) < placed
    noise, truth = rng.integers(3, size=seen.shape), rng.integers(3, size=n)
    assert "random labels" in solve(list(np.where(seen, noise, -1)), 3).summary()
    assert "random labels" not in solve(list(np.where(seen, truth, -1)), 3).summary()


def test_identical_members_with_tiny_clusters_are_not_called_chance():
    assert "random labels" not in solve([np.arange(45) % 40] * 2, 40).summary()


@pytest.mark.parametrize("seed", range(25))
def test_a_soft_majority_is_not_drowned_by_sharp_members_that_partly_agree(seed):
    rng = np.random.default_rng(seed)
    n, k = rng.choice([20, 60, 200]), rng.integers(2, 4)
    labels = partition(rng, n, k)
    others = (np.where(rng.random(n) < 0.5, partition(rng, n, k), labels) for _ in range(4))
    members = [soften(rng, labels, 0.3) for _ in range(6)]
    members += [soften(rng, other, rng.choice([1, 0.3])) for other in others]
    assert ari(labels, solve(members, k).labels) == 1


@pytest.mark.parametrize("seed", range(12))
def test_the_answer_is_the_optimum_of_eq_18_that_is_reported(seed, digits):
    members, _, k = opposed(seed) if seed % 2 else (digits[seed : seed + 8], None, 2 * seed + 2)
    members = [member[:300] for member in members]
    result, matrix = solve(members, k), target_matrix(members, k)
    recomputed = np.abs(matrix - result.membership @ result.membership.T).sum()
    assert result.objective == pytest.approx(recomputed, rel=1e-6, abs=1e-6)
    assert result.solution.bound <= result.objective + 1e-6
    again = fc.solve_matrix(matrix, k, solver="native", start=result.membership)
    assert again.objective >= 0.995 * result.objective - 1e-6


@pytest.mark.parametrize("seed", range(10))
def test_finer_members_back_the_majority_that_they_refine(seed):
    rng = np.random.default_rng(seed)
    k = rng.integers(2, 7)
    labels = partition(rng, 120, k)
    finer = np.where((labels == 0) & (rng.random(120) < 0.5), k, labels)
    result = solve([soften(rng, labels, 1) for _ in range(6)] + [finer] * rng.integers(1, 3), k)
    assert ari(labels, result.labels) == 1 and "pooled" not in result.summary()
    assert result.membership.max(axis=1).min() > 0.97


def test_only_a_majority_at_risk_is_pooled_and_its_dissent_still_shows():
    labels = np.repeat([0, 1, 2], [100, 100, 3])
    other = np.where(labels == 0, 2 * (np.arange(203) % 2), 1)
    result = solve([labels] * 3 + [other] * 2, 3)
    assert result.labels.tolist() == labels.tolist() and "pooled" in result.summary()
    assert result.membership.max(axis=1).min() < 0.75 and result.stability[0] < 0.9
    even = np.arange(210) % 3
    assert "pooled" not in solve([even] * 9 + [np.roll(even, 1) * (even > 0)], 3).summary()


@pytest.mark.parametrize("seed", range(12))
def test_a_unanimous_ensemble_comes_back_exactly(seed):
    rng = np.random.default_rng(seed)
    n, k = rng.integers(10, 400), rng.integers(2, 8)
    rows = rng.dirichlet(rng.choice([0.1, 1, 30]) * rng.uniform(0.3, 1, k), n)
    found = solve([rows[:, rng.permutation(k)] for _ in range(rng.integers(1, 6))], k).membership
    order = linear_sum_assignment(np.abs(rows[:, :, None] - found[:, None]).sum(axis=0))[1]
    np.testing.assert_allclose(found[:, order], rows, atol=1e-6)


@pytest.mark.parametrize(
    ("sizes", "clusters"),
    [
        ([300, 300], [5, 9, 14]),
        ([900, 60, 8], [20, 30, 40, 50]),
        ([1000] * 3, [100] * 9),
        ([2000, 500, 500, 12], [400] * 6),
    ],
)
@pytest.mark.parametrize("spare", [0, 2])
def test_groups_that_no_member_joins_stay_apart(sizes, clusters, spare):
    rng, groups = np.random.default_rng(0), np.repeat(range(len(sizes)), sizes)
    points = rng.random((len(groups), 2)) * np.sqrt(sizes)[groups, None]
    members = np.empty((len(clusters), len(groups)), int)
    for group, size in enumerate(sizes):
        counts = [max(k * size // len(groups), 1) for k in clusters]
        members[:, groups == group] = k_means(points[groups == group], counts)
    members = list(members * len(sizes) + groups)
    labels = solve(members, len(sizes) + spare).labels
    assert len(set(zip(labels, groups, strict=True))) == len(set(labels)) == len(sizes) + spare


@pytest.mark.parametrize("counts", [[100] * 8, [100] * 9, [300] * 6, [2, 300, 300, 300, 300, 300]])
def test_moons_come_back_at_any_number_of_base_clusters(counts):
    points, moons = make_moons(5000, noise=0.05, random_state=0)
    members = k_means(points, counts)
    assert ari(moons, solve(members, 2).labels) >= (0.9 if 2 in counts else 1)


@pytest.mark.parametrize("fuzzy", [False, True])
@pytest.mark.parametrize("sample_size", [300, 20_000])
def test_order_and_names_do_not_matter(digits, fuzzy, sample_size, monkeypatch):
    monkeypatch.setattr(sample, "SAMPLE_SIZE", sample_size)
    rng = np.random.default_rng(0)
    members = [soften(rng, m, 0.6 if fuzzy and b % 2 else 1) for b, m in enumerate(digits[:30])]
    rows, shuffled = rng.permutation(600), []
    for b in rng.permutation(30):
        member = members[b][rows]
        names = rng.permutation(digits[b].max() + 1)
        shuffled.append(names[member] if member.ndim == 1 else member[:, names])
    expected = target_matrix(members, 10)[np.ix_(rows, rows)]
    np.testing.assert_allclose(target_matrix(shuffled, 10), expected, atol=1e-6)
    assert ari(solve(members, 10).labels[rows], solve(shuffled, 10).labels) > 0.99


def test_copies_of_the_objects_get_the_same_clusters_past_the_sample_size(digits):
    rows = np.random.default_rng(0).permutation(np.tile(np.arange(600), 40))
    copies = solve([member[rows] for member in digits[:10]], 10)
    assert ari(solve(digits[:10], 10).labels[rows], copies.labels) > 0.99


def test_the_answer_does_not_jump_at_the_switch_to_representatives(digits, monkeypatch):
    whole = solve(digits, 10)
    monkeypatch.setattr(choice, "_ALL_PAIRS_ROWS", 0)
    monkeypatch.setattr(choice, "_REPRESENTATIVES", 150)
    reduced = solve(digits, 10)
    assert (whole.route, reduced.route) == ("all pairs", "representatives")
    assert ari(whole.labels, reduced.labels) > 0.98
    assert whole.membership.max(axis=1).mean() == pytest.approx(
        reduced.membership.max(axis=1).mean(), abs=0.01
    )


def test_confidence_tells_how_far_the_answer_holds_with_other_members(digits):
    """It holds on average over data sets. On any one, the two differ by several hundredths."""
    rng, pools = np.random.default_rng(0), [(digits, 10)]
    for seed, k in enumerate((3, 5, 8)):
        points = make_blobs(600, 4, centers=k, cluster_std=3.5, random_state=seed)[0]
        pools.append((k_means(points, rng.integers(2, 25, 40)), k))
    for load in (load_iris, load_wine, load_breast_cancer):
        points, classes = load(return_X_y=True)
        counts = rng.integers(2, np.sqrt(len(points)), 40, endpoint=True)
        pools.append((k_means(points, counts), classes.max() + 1))
    top, same, stability, kept = [], [], [], []
    for pool, k in pools:
        results = [solve(pool[start : start + 10], k) for start in range(0, 40, 10)]
        for result, other in itertools.permutations(results, 2):
            table = np.eye(k)[result.labels].T @ np.eye(k)[other.labels]
            match = linear_sum_assignment(table, maximize=True)[1]
            top.append(result.membership.max(axis=1))
            same.append(match[result.labels] == other.labels)
            stability.append(result.stability)
            kept.append(np.square(table).sum(axis=1) / result.sizes**2)
    top, same = np.concatenate(top), np.concatenate(same)
    assert top.mean() == pytest.approx(same.mean(), abs=0.05)
    assert np.mean(top >= 0.95) > 0.3 and same[top >= 0.95].mean() > 0.97
    assert same[top < 0.7].mean() < 0.75
    stability, kept = np.concatenate(stability), np.concatenate(kept)
    assert stability.mean() <= kept.mean() and kept[stability > 0.9].mean() > 0.9
    assert kept[stability < 0.7].mean() < kept[stability > 0.9].mean() - 0.05


def test_a_split_that_one_member_in_ten_makes_is_not_certain():
    halves = np.repeat([0, 1], 100)
    result = solve([halves] * 9 + [halves + halves * (np.arange(200) % 2)], 3)
    assert sorted(result.sizes) == [50, 50, 100]
    assert result.uncertainty[:100].max() < 0.05
    assert result.membership[100:].max(axis=1).mean() < 0.85


ROUTES = {
    "consensus": solve,
    "paper": lambda members, k: solve(members, k, target="paper"),
    "weights": lambda members, k: solve(members, k, weights=np.arange(len(members)) + 1),
    "model": lambda members, k: fc.build_model(fc.Ensemble(members), k),
    "matrix": target_matrix,
}


@pytest.mark.parametrize("route", ROUTES)
@pytest.mark.parametrize(("k", "fuzzy"), [(2, False), (4, True), (7, False)])
def test_random_members_say_so(route, k, fuzzy):
    rng = np.random.default_rng(k)
    members = [rng.dirichlet([1] * 4, 60) if fuzzy else rng.integers(4, size=60) for _ in range(5)]
    with pytest.warns(fc.FcesqpWarning, match="no more than random labels"):
        ROUTES[route](members, k)


DEGENERATE = {
    "consensus": lambda members: solve(members, 3, target="paper"),
    "constrained": lambda members: solve(members, 3, target="paper", cannot_link=[(0, 1)]),
    "matrix": lambda members: fc.solve_matrix(fc.preprocessing.rfco(members), 3, solver="native"),
    "model": lambda members: fc.build_model(fc.Ensemble(members), 3, target="paper"),
}


@pytest.mark.parametrize("route", DEGENERATE)
def test_a_degenerate_matrix_says_so(route, paper_ensemble):
    with pytest.warns(fc.FcesqpWarning, match="labels mean nothing"):
        DEGENERATE[route](paper_ensemble)


@pytest.mark.parametrize(("n", "clusters"), [(30_000, 3), (30_000, 200), (2000, 400)])
def test_random_members_say_so_at_size(n, clusters):
    rng = np.random.default_rng(0)
    odds = rng.dirichlet([1] * clusters)
    result = solve(list(rng.choice(clusters, (4, n), p=odds)), 3)
    assert "no more than random labels" in result.summary()


@pytest.mark.parametrize("clusters", [5, 8])
def test_many_weak_members_add_up_without_a_warning(clusters):
    rng = np.random.default_rng(1)
    truth = partition(rng, 250, 5)
    noisy = (
        np.where(rng.random(250) < 0.3, truth, rng.integers(clusters, size=250)) for _ in range(120)
    )
    with warnings.catch_warnings(action="error"):
        assert ari(truth, solve([soften(rng, member, 1) for member in noisy], 5).labels) > 0.95


@pytest.mark.parametrize(("topics", "k"), [(120, 4), (40, 4), (300, 6)])
def test_long_mixed_rows_are_read_whole(topics, k):
    rng = np.random.default_rng(0)
    truth = partition(rng, 900, k)
    shape = 40 * (0.35 * k * (np.arange(topics) % k == truth[:, None]) + 0.65) / topics
    rows = (rng.gamma(shape)[:, rng.permutation(topics)] for _ in range(5))
    members = [row / row.sum(axis=1, keepdims=True) for row in rows]
    result = solve(members, k)
    assert ari(truth, result.labels) > 0.95
    assert ari(truth[:50], result.predict([member[:50] for member in members])) > 0.9


@pytest.mark.parametrize("k", [2, 5, 10, 16, 24])
def test_k_clusters_come_back(digits, k):
    assert solve(digits[:10], k).sizes.min() > 0
    assert solve(k_means(load_digits().data[:300], [k] * 8), k).sizes.min() > 0


@pytest.mark.parametrize("small", [25, 80])
@pytest.mark.parametrize("seed", range(3))
def test_a_small_class_that_the_finer_members_isolate_gets_a_cluster(small, seed):
    centres = [[0, 0], [9, 0], [0, 9], [12, 12]]
    points, classes = make_blobs([400, 400, 400, small], centers=centres, random_state=seed)
    members = [KMeans(k, random_state=seed).fit_predict(points) for k in range(2, 32, 3)]
    assert len(set(solve(members, 4).labels[classes == 3])) == 1
    assert ari(classes, solve(members, 4).labels) > 0.98


@pytest.mark.parametrize("odd", [[0] * 12, list(range(12)), [None, *range(2)] * 4])
def test_the_paper_target_is_rfco_whatever_the_members(odd):
    members = [np.arange(12) // 4, np.arange(12) // 3, odd]
    np.testing.assert_allclose(target_matrix(members, 3, "paper"), fc.preprocessing.rfco(members))
