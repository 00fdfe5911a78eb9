"""A range of K."""

import itertools

import numpy as np
import pytest
from sklearn.metrics import adjusted_rand_score as ari

import fcesqp_model as fc

pytestmark = pytest.mark.filterwarnings("ignore::fcesqp_model.FcesqpWarning")

# Five groups. Each K splits the last and smallest group off the first cluster that has several.
GROUPS = np.repeat(np.arange(5), [5, 30, 10, 40, 15])
NESTED = {2: [0, 0, 1, 1, 1], 3: [0, 0, 1, 1, 2], 4: [3, 0, 1, 1, 2], 5: [3, 0, 4, 1, 2]}
RUNS = {f"k{k}_{r}": np.take(split, GROUPS) for k, split in NESTED.items() for r in range(3)}


@pytest.fixture(scope="module")
def sweep():
    return fc.consensus_range(RUNS, range(2, 6), own_runs=True, solver="native")


def test_a_cluster_that_persists_keeps_its_number(sweep):
    for k, result in sweep.results.items():
        assert result.ensemble.names == [f"k{k}_{r}" for r in range(3)]
        assert np.array_equal(result.labels, RUNS[f"k{k}_0"])
        assert np.array_equal(result.sizes, np.bincount(result.labels))
        assert np.array_equal(result.predict(result.ensemble), result.labels)
        assert np.array_equal(result.membership.argmax(axis=1), result.labels)


def test_the_flows_count_the_objects_that_split_off(sweep):
    flows = sweep.flows.query("parent != cluster")
    assert flows[["K", "parent", "cluster", "objects"]].to_numpy().tolist() == [
        [3, 1, 2, 15],
        [4, 0, 3, 5],
        [5, 1, 4, 10],
    ]


def test_each_result_is_the_consensus_at_that_k(blob_ensemble):
    members, _ = blob_ensemble([60] * 4, spread=8)
    sweep = fc.consensus_range(members, [5, 3, 4], solver="native")
    assert list(sweep.results) == [3, 4, 5] == list(sweep.table.index)
    for k, result in sweep.results.items():
        alone = fc.consensus(members, k, solver="native")
        assert ari(alone.labels, result.labels) == 1
        assert result.objective == pytest.approx(alone.objective)
        assert sweep.table.loc[k, "least_stability"] == pytest.approx(np.nanmin(alone.stability))
    assert sweep.best == fc.consensus(members, "auto", solver="native").n_clusters == 4


def test_pac_by_counting():
    members = [[0, 0, 0, 1, 1, 1]] * 3 + [[0, 0, 1, 1, 1, 1]]
    shares = [
        np.mean([m[a] == m[b] for m in members]) for a, b in itertools.combinations(range(6), 2)
    ]
    sweep = fc.consensus_range(members, [2], weights=[1] * 4)
    assert sweep.table.loc[2, "pac"] == np.mean([0.1 < s < 0.9 for s in shares]) == 5 / 15


def test_unanimous_fuzzy_runs_have_no_ambiguous_pairs():
    assert fc.consensus([np.random.default_rng(0).dirichlet([1] * 3, 40)] * 4, 3).pac == 0


def test_random_labels_support_no_k():
    members = list(np.random.default_rng(0).integers(4, size=(6, 300)))
    assert fc.consensus_range(members, [2, 3], solver="native").best is None


@pytest.mark.parametrize(
    ("counts", "cause"),
    [(3, "must list"), ([], "must list"), ([0, 2], "at least 1"), ([7], "2, 3, 4, 5")],
)
def test_a_bad_range_is_refused(counts, cause):
    with pytest.raises(fc.InputError, match=cause):
        fc.consensus_range(RUNS, counts, own_runs=True)


def test_the_pictures_and_the_report(sweep, tmp_path):
    assert [ax.get_ylabel() for ax in sweep.plot().axes] == [f"K = {k}" for k in range(2, 6)]
    edges = sweep.plot("tree").axes[0].collections[0].get_segments()
    assert len(edges) == len(sweep.flows) == 12
    assert sweep.plot("evidence").axes[1].lines[0].get_ydata().tolist() == [0] * 4
    sweep.save_report(tmp_path / "report.html", groups=np.where(GROUPS > 1, "<b>", "a"))
    text = (tmp_path / "report.html").read_text("utf-8")
    assert text.count("<img") == 3 and "<b>" not in text and "PAC" in text


def test_runs_that_share_only_a_faint_pattern_support_no_k():
    rng = np.random.default_rng(0)
    shared = rng.normal(size=(150, 12))
    runs = [(shared @ rng.normal(size=(12, k))).argmax(axis=1) for k in (2, 3, 4) for _ in range(5)]
    sweep = fc.consensus_range(runs, [2, 3, 4], own_runs=True, solver="native")
    assert sweep.scores.notna().all() and sweep.best is None
    assert "No K stands out" in sweep.summary()


def test_one_run_for_each_k_is_no_evidence(tmp_path):
    single = {name: run for name, run in RUNS.items() if name.endswith("_0")}
    sweep = fc.consensus_range(single, range(2, 6), own_runs=True, solver="native")
    assert sweep.best is None and sweep.table["pac"].isna().all()
    sweep.save_report(tmp_path / "r.html")
    assert (tmp_path / "r.html").read_text("utf-8").count("One run for each K") == 2


def test_a_better_k_outside_the_range_is_named(blob_ensemble):
    members, _ = blob_ensemble([60] * 4, spread=8)
    assert "K = 4, which is not" in fc.consensus_range(members, [2, 3], solver="native").summary()


def test_a_blend_of_modes_is_marked_in_the_bar_plot():
    runs = [GROUPS > 1] * 4 + [GROUPS > 2] * 3 + [RUNS["k3_0"]] * 3
    sweep = fc.consensus_range(runs, [2, 3], own_runs=True, solver="native")
    titles = [ax.get_ylabel() for ax in sweep.plot().axes]
    assert titles[:2] == ["K = 2\nblend of\n2 modes", "K = 3"]
