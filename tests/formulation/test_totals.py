"""Capacities, shares and sizes, for the labels and the memberships, against brute force."""

import itertools

import numpy as np
import pandas as pd
import pyomo.environ as pyo
import pytest
from scipy import sparse
from scipy.optimize import linprog

import fcesqp_model as fc
from fcesqp_model.cli import main

HALVES = [np.repeat([0, 1], 20)] * 3
WOMEN = np.r_[np.ones(14), np.zeros(22), np.ones(4)]


def random_request(rng, n, k):
    """Arguments for a small request, and a function that says which one-hot labellings obey it."""
    load = rng.normal(rng.choice([0, 2]), 1, n) * 10.0 ** rng.integers(-9, 10)
    flag, middle, width = rng.integers(0, 2, n), load.sum() / k, np.abs(load).mean()
    low, high = middle - width * rng.random(k), middle + width * rng.random()
    share = flag.mean() + rng.choice([0.05, 0.2, 0.4]) * np.array([-1, 1])
    most, (a, b, c, d, e) = rng.integers(n // k, n + 1, k), rng.permutation(n)[:5].tolist()

    def shares_hold(x):
        sizes, flags = x.sum(axis=1), flag @ x
        return (sizes > 0) & (flags >= share[0] * sizes - 1e-9) & (flags <= share[1] * sizes + 1e-9)

    options = [
        (
            "constraints",
            [fc.Capacity(load, low, high)],
            lambda x: (load @ x >= low) & (load @ x <= high),
        ),
        ("constraints", [fc.Share(flag, *share)], shares_hold),
        ("max_size", most.tolist(), lambda x: x.sum(axis=1) <= most),
        ("min_size", 2, lambda x: x.sum(axis=1) >= 2),
        ("must_link", [(a, b)], lambda x: x[:, a] == x[:, b]),
        ("cannot_link", [(b, c), (c, d)], lambda x: x[:, c] * (x[:, b] + x[:, d]) == 0),
        ("known", {e: 0, d: k - 1}, lambda x: x[:, e, :1] * x[:, d, -1:] == 1),
    ]
    chosen, asked = [option for option in options if rng.random() < 0.55] or options[:1], {}
    for name, value, _ in chosen:
        asked[name] = asked[name] + value if name in asked else value
    return asked, lambda x: np.all([test(x).all(axis=1) for *_, test in chosen], axis=0)


def assert_memberships_obey(p, asked):
    for total in asked.get("constraints", []):
        level, scale = total.values @ p, np.abs(total.values).sum()
        if isinstance(total, fc.Share):
            level, scale = level / p.sum(axis=0), 1
        assert (level >= total.low - 1e-6 * scale).all() and (
            level <= total.high + 1e-6 * scale
        ).all()
    assert (p.sum(axis=0) >= asked.get("min_size", 0) - 1e-6).all()
    assert (p.sum(axis=0) <= np.add(asked.get("max_size", np.inf), 1e-6)).all()
    assert all(np.allclose(p[a], p[b], atol=1e-6) for a, b in asked.get("must_link", []))
    assert all(p[a] @ p[b] <= 0.5 / p.shape[1] ** 2 + 1e-6 for a, b in asked.get("cannot_link", []))
    assert all(p[i, j] == 1 for i, j in asked.get("known", {}).items())


@pytest.mark.filterwarnings("ignore::fcesqp_model.FcesqpWarning")
@pytest.mark.parametrize("seed", range(60))
def test_a_request_is_met_if_any_labelling_meets_it_and_is_otherwise_refused(seed):
    rng = np.random.default_rng(seed)
    n, k = int(rng.integers(6, 10)), int(rng.choice([1, 2, 2, 3, 3, 3]))
    members = [rng.permutation(n) % 3] * 2 + [rng.permutation(n) % 2]
    asked, obeys = random_request(rng, n, k)
    every = np.eye(k)[list(itertools.product(range(k), repeat=n))]
    solver = "native" if seed % 4 else "auto"
    if not obeys(every).any():
        with pytest.raises(fc.InputError, match="infeasible"):
            fc.consensus(members, k, solver=solver, **asked)
        return
    found = fc.consensus(members, k, solver=solver, **asked)
    assert obeys(np.eye(k)[found.labels][None])[0] and found.feasible and not found.violations
    assert np.array_equal(found.membership.argmax(axis=1), found.labels)
    assert found.status.endswith("optimal")
    assert_memberships_obey(found.membership, asked)


def strip(n, seed, fuzzy=False):
    """Members that cut a line of objects into four unequal stretches, each at its own places."""
    rng = np.random.default_rng(seed)
    x = np.sort(rng.random(n))
    cuts = [np.array([0.45, 0.7, 0.9]) + rng.normal(0, 0.02, 3) for _ in range(5)]
    if not fuzzy:
        return [np.searchsorted(cut, x) for cut in cuts], rng.lognormal(0, 0.7, n)
    near = [np.exp(-np.abs(x[:, None] - [0.2, *cut + 0.1]) * 20) for cut in cuts]
    return [u / u.sum(axis=1, keepdims=True) for u in near], rng.lognormal(0, 0.7, n)


@pytest.mark.parametrize(("n", "fuzzy"), [(500, False), (2500, True)])
def test_labels_keep_nearly_as_much_membership_as_the_linear_relaxation(n, fuzzy):
    members, load = strip(n, 1, fuzzy)
    low, high = 0.24 * load.sum(), 0.26 * load.sum()
    asked = {"constraints": [fc.Capacity(load, low, high)]}
    free, found = fc.consensus(members, 4, solver="native"), fc.consensus(members, 4, **asked)
    assert found.route == ("representatives" if fuzzy else "all pairs") and not found.violations
    assert_memberships_obey(found.membership, asked)
    assert_memberships_obey(np.eye(4)[found.labels], asked)
    assert len(np.unique(found.membership, axis=0)) > 1000 * fuzzy

    sums = sparse.kron(load[None], sparse.eye_array(4))
    each = sparse.kron(sparse.eye_array(n), np.ones((1, 4)))
    limits = np.repeat([high, -low], 4)
    best = linprog(-free.membership.ravel(), sparse.vstack([sums, -sums]), limits, each, np.ones(n))
    kept = free.membership.T @ np.eye(4)[found.labels]
    most = max(kept[order, range(4)].sum() for order in itertools.permutations(range(4)))
    assert -best.fun - 0.005 * n <= most <= -best.fun + 1e-6


def test_an_object_that_must_move_goes_where_the_members_nearly_put_it():
    groups = np.repeat([0, 1, 2], [30, 10, 10])
    for destination in (1, 2):
        finer = np.where(np.arange(50) < 15, 3, groups)
        finer[[4, 22]] = destination
        labels = fc.consensus([groups] * 4 + [finer], 3, max_size=28).labels
        assert set(np.flatnonzero(labels[:30] != labels[0])) == {4, 22}
        assert labels[4] == labels[22] == labels[groups == destination][0]


def test_limits_for_each_cluster_number_the_clusters_and_move_nobody_needlessly():
    groups = np.repeat([0, 1, 2], [500, 300, 100])
    found = fc.consensus([groups] * 3, 3, max_size=[100, None, 290])
    assert list(found.sizes) == [100, 510, 290] and list(found.predict([[0], [0], [0]])) == [1]


def test_a_share_leaves_no_cluster_empty():
    found = fc.consensus(HALVES, 3, constraints=[fc.Share(WOMEN, 0.4, 0.5)])
    assert all(0.4 <= WOMEN[found.labels == j].mean() <= 0.5 for j in range(3))


def test_unplaced_objects_count_in_no_cluster_and_need_no_value():
    members, load = [[0, 0, 0, 0, None, 1, 1]] * 2, [1, 1, 1, 1, np.nan, 1, 1]
    found = fc.consensus(members, 2, constraints=[fc.Capacity(load, high=3)], known={6: 0})
    assert found.labels[4] == -1 and list(found.sizes) == [3, 3] and found.labels[6] == 0


def test_a_series_is_joined_on_the_ids():
    ids = [f"c{i}" for i in range(40)]
    table, women = pd.DataFrame(np.transpose(HALVES), ids), pd.Series(WOMEN, ids)
    asked = [fc.Share(women.sample(frac=1, random_state=0), high=0.5)]
    assert women.groupby(fc.consensus(table, 2, constraints=asked).labels).mean().max() <= 0.5


@pytest.mark.parametrize("kind", [fc.Capacity, fc.Share])
def test_a_multiplier_is_the_rate_at_which_a_limit_changes_the_objective(kind):
    values = np.arange(30) % 3 == 0
    matrix = 0.95 * (np.arange(30)[:, None] % 3 == np.arange(30) % 3) + 0.02
    limit = 0.87 if kind is fc.Share else 8.5

    def solve(high):
        asked = [kind(values, high=high, name="first")]
        return fc.solve_matrix(matrix, 3, solver="native", loss="squared", constraints=asked)

    slope = (solve(1.005 * limit).objective - solve(0.995 * limit).objective) / (0.01 * limit)
    found = solve(limit).multipliers[f"{kind.__name__.lower()}_first"]
    assert slope < 0 and sorted(found) == pytest.approx([slope, 0, 0], rel=0.05)


def test_a_conflict_names_only_the_constraints_at_fault():
    heavy = fc.Capacity(np.r_[9.0, 9.0, np.ones(38)], high=29, name="weight")
    asked = {"constraints": [heavy, fc.Share(WOMEN, high=0.9)], "cannot_link": [(5, 6)]}
    with pytest.raises(
        fc.InputError, match=r"obey Capacity 'weight' together with|together with Capacity"
    ) as error:
        fc.consensus(HALVES, 2, must_link=[range(14)[:5], (0, *range(7, 16))], **asked)
    assert "must_link" in str(error.value) and "Share" not in str(error.value)
    assert "cannot_link" not in str(error.value)


def test_prices_prove_a_large_request_infeasible():
    members, load = strip(20_000, 2)
    light = fc.Capacity(load, high=[0.02 * load.sum(), None, None, None])
    with pytest.raises(fc.InputError, match="no labels obey min_size together with Capacity"):
        fc.consensus(members, 4, min_size=4000, constraints=[light])


def test_a_search_that_is_cut_short_claims_neither_success_nor_infeasibility():
    members, load = strip(300, 3)
    exact = fc.Capacity(load, *[load.sum() / 4] * 2)
    found = fc.consensus(members, 4, constraints=[exact], time_limit=0.01)
    assert found.status == "time_limit" and not found.feasible and "Capacity" in found.violations[0]


def test_a_time_limit_that_has_run_out_still_gives_an_answer_that_obeys():
    asked = {"constraints": [fc.Share(WOMEN, 0.4, 0.5)], "cannot_link": [(0, 1)]}
    found = fc.consensus(HALVES, 2, time_limit=1e-9, **asked)
    assert found.status == "time_limit" and found.feasible and not found.violations
    assert_memberships_obey(found.membership, asked)


@pytest.mark.parametrize(
    ("asked", "cause"),
    [
        (fc.Capacity(WOMEN), "needs a limit"),
        (fc.Capacity(WOMEN[1:], high=20), "each of the 40 objects"),
        (fc.Capacity(["x"] * 40, high=20), "object 0 has x"),
        (fc.Capacity(np.r_[WOMEN[1:], np.inf], high=20), "object 39 has inf"),
        (fc.Capacity(WOMEN, high=[9, 9, 9]), "one for each of the 2 clusters"),
        (fc.Capacity(WOMEN, high=np.nan), "one number"),
        (fc.Capacity(WOMEN, 9, 8), "infeasible.*at least 9, but at most 8"),
        (fc.Capacity(WOMEN, high=8), "infeasible.*at most 16 and cannot hold 18"),
        (fc.Share(WOMEN, high=0.4), "infeasible.*all objects is 0.45"),
        ("workload", "must list Capacity and Share"),
    ],
)
def test_a_malformed_or_contradictory_limit_names_its_cause(asked, cause):
    with pytest.raises(fc.InputError, match=cause):
        fc.consensus(HALVES, 2, constraints=[asked])


def test_the_command_joins_attributes_on_the_ids(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    ids = pd.Index([f"c{i}" for i in range(40)], name="id")
    pd.DataFrame(np.transpose(HALVES), ids, list("abc")).to_csv("e.csv")
    about = pd.DataFrame({"town": "x", "women": WOMEN, "load": np.arange(40) + 0.5}, ids)
    about[::-1].rename(columns={"women": "WOMEN"}).to_csv("about.csv")
    command = ["solve", "e.csv", "-k", "2", "--attributes", "about.csv"]
    limits = ["--share", "women=0.4:0.5", "--capacity", "load=:380,440", "--min-size", "18,19"]
    assert main([*command, *limits, "-o", "out.csv"]) == 0
    labels = pd.read_csv("out.csv", index_col=0).label
    assert about.women.groupby(labels).mean().between(0.4, 0.5).all()
    assert (about.load.groupby(labels).sum() <= [380, 440]).all()
    assert main(["model", *command[1:], *limits, "-o", "m.lp"]) == 0
    assert "capacity_load" in (tmp_path / "m.lp").read_text()
    for wrong in ([], ["--share", "men=:1"], ["--share", "town=:1"], [*limits, "-o", "about.csv"]):
        assert main([*command, *wrong]) == 2
    assert "there is no column 'men'" in capsys.readouterr().err


@pytest.mark.parametrize("heavy", [[2000], [1200] * 5], ids=["one too heavy", "one too many"])
def test_heavy_objects_that_cannot_be_placed_are_proved_so_among_many_light_ones(heavy):
    rng = np.random.default_rng(0)
    load = np.r_[heavy, rng.uniform(0.1, 0.3, 3000 - len(heavy))]
    with pytest.raises(fc.InputError, match="infeasible: no labels obey Capacity"):
        fc.consensus([np.arange(3000) % 4] * 2, 4, constraints=[fc.Capacity(load, high=1900)])


def test_a_fuzzy_known_row_leaves_its_cannot_link_only_the_clusters_that_it_avoids():
    members, apart = [[0, 0, 0, 1, 1, 1, 2, 2, 2]] * 2, {"cannot_link": [(0, 3)]}
    found = fc.consensus(members, 3, known={0: [0.6, 0.4, 0], 4: 1}, **apart)
    assert found.feasible and found.labels[3] == 2
    with pytest.raises(fc.InputError, match="overlaps every cluster"):
        fc.consensus(members, 3, known={0: [0.4, 0.3, 0.3]}, **apart)


def test_a_known_membership_that_alone_breaks_a_capacity_is_named():
    heavy = fc.Capacity([100, 0, 0, 0], high=[100, 10])
    with pytest.raises(fc.InputError, match="no memberships obey Capacity together with known"):
        fc.consensus([[0, 0, 1, 1]] * 2, 2, known={0: [0.6, 0.4]}, constraints=[heavy])


@pytest.mark.parametrize("kind", [dict, pd.Series])
def test_limits_that_are_keyed_by_cluster_may_come_in_any_order(kind):
    load = fc.Capacity(np.full(40, 2), high=kind({1: 20, 0: 70}))
    assert fc.consensus(HALVES, 2, constraints=[load]).sizes.tolist() == [30, 10]
    assert fc.consensus(HALVES, 2, max_size=kind({1: 5})).sizes.tolist() == [35, 5]
    with pytest.raises(fc.InputError, match="by the numbers 0 to 1"):
        fc.consensus(HALVES, 2, max_size=kind({2: 30, 1: 30}))


@pytest.mark.parametrize("huge", [1e8, 1e13, -1e13])
@pytest.mark.parametrize(("n", "solver"), [(30, "ipopt"), (300, "native"), (6000, "native")])
def test_one_huge_value_does_not_hide_the_others(huge, n, solver):
    rng = np.random.default_rng(0)
    members = [
        np.where(rng.random(n) < 0.3, rng.integers(0, 3, n), np.arange(n) % 3) for _ in "abcdefgh"
    ]
    load, sign = np.r_[abs(huge), rng.uniform(1, 8, n - 1)], np.sign(huge)
    limit = {"high" if huge > 0 else "low": [None, sign * n, sign * n]}
    result = fc.consensus(
        members, 3, constraints=[fc.Capacity(sign * load, **limit)], solver=solver
    )
    assert result.feasible and result.status == "locally_optimal"
    assert (np.bincount(result.labels, load)[1:] <= n).all()
    assert (load @ result.membership)[1:] == pytest.approx(n, rel=0.05)
    assert (load @ result.membership)[1:].max() <= n * (1 + 1e-5)


def test_a_huge_term_in_an_edit_does_not_excuse_a_broken_limit():
    model = fc.build_model(fc.Ensemble(HALVES), 2, form="compact")
    fc.solve_model(model)
    for (i, j), membership in model.membership.items():
        membership.set_value(float(j == (i >= 20)))
    load = np.r_[np.ones(39), 1e13]
    model.room = pyo.Constraint(expr=sum(load[i] * model.membership[i, 0] for i in range(40)) <= 9)
    assert not fc.consensus_from_model(model).feasible


@pytest.mark.parametrize("heavy", [200, 1e6, 1e13])
def test_one_heavy_object_moves_in_place_of_many_light_ones(heavy):
    groups = np.repeat([0, 1, 2], [50, 100, 150])
    load = np.r_[np.ones(299), heavy]
    result = fc.consensus([groups] * 3, 3, constraints=[fc.Capacity(load, low=90)])
    assert result.labels.tolist() == [*groups[:-1], 0]
