"""Solver studies, their summary, their profile and their command."""

import io
import time

import numpy as np
import pandas as pd
import pytest

import fcesqp_model as fc
from fcesqp_model.cli import main
from fcesqp_model.compare import performance_profile, plot_profile, solver_study

MEMBERS = [[0, 0, 0, 1, 1, 1, 2, 2], [0, 0, 1, 1, 1, 2, 2, 2], [0, 0, 0, 0, 1, 1, 2, 2]]


class Idle(fc.Solver):
    """Gives back its start, until its patience runs out."""

    def __init__(self, name="idle", patience=99, then=KeyboardInterrupt, pause=0.0):
        self.name, self.patience, self.then, self.pause = name, patience, then, pause
        self.starts = []

    def solve(self, task):
        if len(self.starts) == self.patience:
            raise self.then
        time.sleep(self.pause)
        self.starts.append(task.start)
        return fc.Outcome(task.start, "iteration_limit")


@pytest.fixture
def instances(noisy_matrix):
    return {"members": (MEMBERS, 3), "matrix": (noisy_matrix(12), 3)}


def test_a_row_per_instance_solver_and_seed(instances, tmp_path):
    one, other = Idle(), Idle("other")
    runs = solver_study(instances, ["native", one, other], n_seeds=2)
    assert len(runs.drop_duplicates(["instance", "solver", "seed"])) == len(runs) == 12
    assert all(map(np.array_equal, one.starts, other.starts))
    assert not np.array_equal(*one.starts[:2])
    least = runs.groupby("instance").objective.transform("min")
    assert np.allclose(runs.gap_to_best, runs.objective / least - 1)
    assert np.allclose(runs.gap_to_bound, 1 - runs.bound / runs.objective)
    assert (runs.groupby("instance").bound.nunique() == 1).all() and (runs.bound <= least).all()
    measure = runs.groupby("solver").stationarity
    assert measure.max()["native"] < 1e-5 < measure.min()["idle"]
    runs.to_parquet(tmp_path / "runs.parquet")


def test_waiting_counts_as_wall_time_only(instances):
    runs = solver_study(instances, Idle(pause=0.05), n_seeds=1)
    assert (runs.wall_seconds >= 0.05).all() and (runs.cpu_seconds < runs.wall_seconds).all()


def test_too_large_is_not_an_error(noisy_matrix):
    labels = np.arange(30_000) % 3
    instances = {"big": (noisy_matrix(210), 3), "huge": ([labels, labels], 3)}
    broken = Idle(patience=0, then=ValueError("it broke"))
    runs = solver_study(instances, ["sqp", broken, "native"], n_seeds=1)
    assert list(runs.status) == ["too_large", "error", "locally_optimal", *["too_large"] * 3]
    assert "sqp" in runs.message[0] and runs.message[1] == "it broke"
    assert performance_profile(runs).iloc[-1].tolist() == [0, 0, 0.5]
    table = fc.compare_solvers(*instances["big"], ["sqp"])
    assert (table.status["sqp"], table.converged["sqp"]) == ("too_large", 0)


def test_an_interrupted_study_keeps_its_finished_rows(instances):
    with pytest.warns(fc.FcesqpWarning, match="7 finished runs"):
        runs = solver_study(instances, ["native", Idle(patience=3)], n_seeds=2)
    assert len(runs) == 7 and runs.gap_to_best.notna().all()
    assert len(plot_profile(runs).axes[0].lines) == 2
    with pytest.raises(KeyboardInterrupt):
        fc.compare_solvers(MEMBERS, 3, Idle(patience=1))


@pytest.mark.parametrize(
    ("last", "cause"),
    [((MEMBERS, 9), "'last'"), ((np.triu(np.ones((3, 3))), 2), "symmetric"), (MEMBERS, "a pair")],
)
def test_a_bad_instance_is_refused_before_any_run(instances, last, cause):
    solver = Idle()
    with pytest.raises(fc.InputError, match=cause):
        solver_study(instances | {"last": last}, solver)
    assert not solver.starts


def test_the_comparison_sums_up_the_same_rows():
    runs = solver_study({"one": (MEMBERS, 3)}, [Idle(), "native"]).groupby("solver", sort=False)
    table = fc.compare_solvers(MEMBERS, 3, [Idle(), "native"])
    assert table.objective.equals(runs.objective.min())
    assert table.median_objective.equals(runs.objective.median())
    assert list(table.converged) == [0, 3] and list(table.seeds) == [3, 3]


def test_a_profile_worked_by_hand():
    # a is fastest on p, and three times slower on q. b misses p, and nobody solves r.
    rows = [("p", "a", 2, 0), ("p", "b", 1, 0.1), ("q", "a", 6, 0), ("q", "b", 2, 1e-4)]
    rows += [("r", "a", np.nan, np.nan), ("r", "b", np.nan, np.nan), ("unfinished", "a", 1, 0)]
    runs = pd.DataFrame(rows, columns=["instance", "solver", "wall_seconds", "gap_to_best"])
    runs = runs.assign(seed=0, n_objects=5, objective=1 + runs.gap_to_best)
    profile = performance_profile(runs)
    assert list(profile.index) == [1, 3] and np.allclose(3 * profile, [[1, 1], [2, 1]])
    assert np.allclose(3 * performance_profile(runs, tolerance=0.2), [[0, 2], [1, 2], [2, 2]])
    assert np.allclose(plot_profile(runs).axes[0].lines[0].get_ydata(), [1 / 3, 2 / 3, 2 / 3])
    for bad in (pd.concat([runs, runs]), runs.drop(columns="seed"), runs[:0]):
        with pytest.raises(fc.InputError, match="a profile needs"):
            plot_profile(bad)


class Boastful(fc.Solver):
    name = "boastful"

    def solve(self, task):
        return fc.Outcome(task.start, "globally_optimal")


@pytest.mark.filterwarnings("ignore::fcesqp_model.FcesqpWarning")
def test_a_proof_that_another_run_beats_is_an_error():
    runs = fc.solver_study({"a": (MEMBERS, 3)}, ["native", Boastful()], n_seeds=1)
    assert runs.status[0].endswith("optimal") and runs.status[1] == "error"
    assert "another run reached" in runs.message[1] and np.isnan(runs.bound[1])


@pytest.mark.filterwarnings("ignore::fcesqp_model.FcesqpWarning")
def test_a_profile_of_joined_studies_judges_by_the_best_of_all():
    apart = [fc.solver_study({"a": (MEMBERS, 3)}, [s], n_seeds=1) for s in ("native", Boastful())]
    profile = performance_profile(pd.concat(apart))
    assert profile.to_dict("list") == {"native": [1], "boastful": [0]}


@pytest.fixture
def compare(tmp_path, monkeypatch, capsys, noisy_matrix):
    monkeypatch.chdir(tmp_path)
    table = pd.DataFrame(np.transpose(MEMBERS), columns=list("xyz"))
    table.to_csv("a.csv", index=False)
    table[::-1].add_suffix("2").to_csv("b.csv", index=False)
    np.save("r.npy", noisy_matrix(9))

    def run(line):
        status, (out, err) = main(["compare", *line.split()]), capsys.readouterr()
        return status, pd.read_csv(io.StringIO(out)) if out else None, err

    return run


def test_the_command_takes_several_inputs(compare, tmp_path):
    _, runs, _ = compare("a.csv b.csv=2 --each -k 3 --solvers native,sqp --seeds 1 --plot p.png")
    assert list(runs.instance) == ["a.csv"] * 2 + ["b.csv=2"] * 2
    assert list(runs.n_clusters) == [3, 3, 2, 2] and (tmp_path / "p.png").exists()
    plot_profile(runs)  # from the CSV
    _, runs, _ = compare("r.npy r.npy=2 --matrices -k 3 --solvers native --seeds 1")
    assert list(runs.n_objects) == [9, 9]
    _, table, _ = compare("a.csv b.csv -k 3 --solvers native")  # members of one ensemble
    assert list(table.seeds) == [3]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("a.csv b.csv=20 --solvers native", "b.csv=20"),
        ("a.csv a.csv --solvers native", "each once"),
        ("a.csv b.csv=2 --solvers native -o b.csv", "is an input"),
        ("a.csv b.csv --methods eac", "--each cannot"),
    ],
)
def test_the_command_refuses(compare, line, cause):
    status, _, err = compare(f"{line} --each -k 3")
    assert status == 2 and cause in err


@pytest.mark.parametrize(("each", "n_rows"), [("--each", 2), ("", 1)])
def test_an_interrupted_command_writes_its_rows(compare, monkeypatch, each, n_rows):
    idle = Idle(patience=3)  # one call warms it up
    monkeypatch.setattr("fcesqp_solvers.sqp.Sqp.solve", lambda _, task: idle.solve(task))
    status, _, _ = compare(f"a.csv b.csv {each} -k 3 --solvers sqp -o runs.csv")
    assert status == 130 and len(pd.read_csv("runs.csv")) == n_rows
