"""Solvers against each other and against published results; the comparison and its commands."""

import io

import numpy as np
import pandas as pd
import pytest

import fcesqp_model as fc
from fcesqp_model.cli import main
from fcesqp_model.compare import plot_comparison


@pytest.mark.parametrize("solver", ["native", "sqp", "snopt-drake"])
def test_cold_starts_on_iris_agree_with_ipopt(iris_30, solver, need):
    need(solver)
    table = fc.compare_solvers(iris_30, 3, ["ipopt", solver], n_seeds=2)
    assert list(table.converged) == [2, 2] and set(table.start) == {"cold"}
    assert table.gap_to_best.max() < 0.005 and table.objective.min() > 1
    assert table.label_agreement.min() == 1 and table.coassociation_difference.max() < 1e-3


@pytest.mark.parametrize(("target", "k"), [("paper", 3), ("matched", 2)])
@pytest.mark.filterwarnings("ignore::fcesqp_model.FcesqpWarning")
def test_the_default_reaches_the_optimum_that_scip_proves(paper_ensemble, need, target, k):
    need("scip")
    model = fc.build_model(fc.Ensemble(paper_ensemble), k, target=target)
    proof = fc.solve_model(model, "scip", start="random", time_limit=40)
    assert proof.status == "globally_optimal" and proof.gap < 2e-4
    default = fc.consensus(paper_ensemble, k, target=target)
    assert default.objective == pytest.approx(proof.bound, rel=2e-4)


@pytest.mark.parametrize("solver", ["ipopt", "native"])
@pytest.mark.parametrize(
    ("k", "loss", "best"),
    [
        (2, "squared", 4.3425),
        (3, "squared", 2.2195),
        (2, "absolute", 30.7891),
        (3, "absolute", 17.0115),
    ],
)
def test_cold_starts_reach_the_known_losses_on_gvme(data_folder, solver, k, loss, best):
    table = pd.read_csv(data_folder / "gvme" / "gvme.csv").filter(like=":").to_numpy()
    found = fc.solve_matrix(
        table @ table.T / 5, k, solver=solver, loss=loss, start="random", n_init=3
    )
    assert found.objective == pytest.approx(best, rel=1e-4)


def test_scip_gives_a_valid_bound_when_it_cannot_finish(paper_ensemble, need):
    need("scip")
    model = fc.build_model(fc.Ensemble(paper_ensemble), 3, target="normalized")
    found = fc.solve_model(model, "scip", solver_options={"limits/nodes": 200})
    assert found.status == "iteration_limit" and found.bound < found.objective < 0.55295
    assert found.gap == pytest.approx(1 - found.bound / found.objective)


class Broken(fc.Solver):
    name = "broken"

    def solve(self, task):
        raise ZeroDivisionError("it broke")


def test_a_solver_that_fails_or_runs_out_of_time_gets_a_row(noisy_matrix):
    table = fc.compare_solvers(noisy_matrix(9), 3, [Broken(), "pyomo:absent", "sqp"], warm=True)
    assert list(table.status) == ["error", "error", "locally_optimal"]
    assert table.message["broken"] == "it broke" and set(table.start) == {"warm"}
    assert len(plot_comparison(table).axes[0].lines) == 3
    late = fc.compare_solvers(noisy_matrix(9), 3, ["ipopt", "native"], time_limit=1e-9)
    assert set(late.status) == {"time_limit"}
    assert late.objective["ipopt"] == late.objective["native"]  # the same starts
    assert len(pd.concat([table, late])) == 5


@pytest.fixture
def members(tmp_path):
    path = tmp_path / "members.csv"
    path.write_text("id,x,y,z\na,0,0,0\nb,0,0,0\nc,0,1,0\nd,1,1,1\ne,1,1,1\nf,1,1,0\n")
    return str(path)


def test_the_solvers_command_lists_every_back_end(capsys):
    assert main(["solvers"]) == 0
    lines = {line.split()[0]: line for line in capsys.readouterr().out.splitlines()}
    assert set(lines) == set(fc.available_solvers().index) and "CasADi" in lines["casadi"]


def test_the_model_command_prints_and_exports(members, tmp_path, capsys):
    assert main(["model", members, "-k", "2", "--must-link", "a,d"]) == 0
    assert "must_link[1]: membership[3,0] == membership[0,0]" in capsys.readouterr().out
    assert main(["model", members, "-k", "2", "-o", str(tmp_path / "m.nl")]) == 0
    assert "membership[5,1]" in (tmp_path / "m.col").read_text()
    assert main(["model", members, "-k", "2", "-o", str(tmp_path / "m.doc")]) == 2


def test_the_compare_command_takes_solvers_or_methods(members, tmp_path, capsys):
    plot, command = tmp_path / "race.png", ["compare", members, "-k", "2"]
    assert main([*command, "--solvers", "native,ipopt", "--plot", str(plot)]) == 0
    table = pd.read_csv(io.StringIO(capsys.readouterr().out), index_col="solver")
    assert list(table.index) == ["native", "ipopt"] and plot.read_bytes().startswith(b"\x89PNG")
    assert main([*command, "--methods", "fcesqp,eac"]) == 0
    assert "eac" in capsys.readouterr().out
    assert main([*command, "--methods", "eac", "--warm"]) == 2
    assert main([*command, "--solvers", "ipotp"]) == 2


def test_the_solve_command_takes_constraints_and_options(members, capsys):
    options = ["--known", "a=1", "--cannot-link", "a,b", "--min-size", "3", "--option", "tol=1e-8"]
    assert main(["solve", members, "-k", "2", *options]) == 0
    labels = pd.read_csv(io.StringIO(capsys.readouterr().out), index_col="id").label
    assert (labels["a"], labels["b"]) == (1, 0) and list(np.bincount(labels)) == [3, 3]
