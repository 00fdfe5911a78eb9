"""Solvers reached as ``pyomo:NAME``, under each of the names that Pyomo has for them."""

import io
import signal
import subprocess
import sys
import time

import numpy as np
import pandas as pd
import pyomo.environ as pyo
import pytest
from pyomo.opt import OptSolver

import fcesqp_model as fc
from fcesqp_model.solving.registry import get_solver
from fcesqp_solvers._pyomo.legacy import Legacy
from fcesqp_solvers.pyomo_any import PyomoSolver

GLOBAL = {
    **dict.fromkeys(
        ["gurobi", "gurobi_direct", "gurobi_persistent", "gurobi_persistent_v2", "appsi_gurobi"],
        "pyomo:gurobi",
    ),
    **dict.fromkeys(["scip_direct", "scip_persistent"], "pyomo:scip_direct"),
}


@pytest.fixture(params=GLOBAL)
def solver(request, need):
    need(GLOBAL[request.param])
    return f"pyomo:{request.param}"


def test_a_proof_is_reported_as_one_with_its_bound(solver, noisy_matrix, capfd):
    model = fc.build_model(noisy_matrix(3, 2), 2)
    model.dual = pyo.Suffix(direction=pyo.Suffix.IMPORT)
    with pytest.warns(fc.FcesqpWarning, match="dual stays empty"):
        found = fc.solve_model(model, solver, start="random")
    best = fc.solve_matrix(noisy_matrix(3, 2), 2, solver="ipopt", n_init=5).objective
    assert found.solver_status == "globally_optimal"
    assert found.solver_bound == pytest.approx(best, abs=1e-4)
    assert capfd.readouterr() == ("", "")


def test_the_time_limit_ends_a_search_that_would_not(solver, noisy_matrix):
    found = fc.solve_matrix(noisy_matrix(11), 3, solver=solver, time_limit=0.5)
    assert (found.solver_status, found.feasible) == ("time_limit", True)


@pytest.mark.slow
@pytest.mark.parametrize("solver", ["pyomo:gurobi", "pyomo:scip_direct", "scip"])
@pytest.mark.parametrize("sent", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_ends_a_global_search(solver, sent, need):
    need(solver)
    code = (
        "import signal, sys, numpy as np, fcesqp_model as fc\n"
        "signal.signal(signal.SIGINT, signal.default_int_handler)\n"
        "signal.signal(signal.SIGTERM, lambda *_: sys.exit(1))\n"
        "u = np.random.default_rng(0).dirichlet(np.ones(6) / 3, 11)\n"
        f"fc.solve_matrix(np.eye(2), 2, solver={solver!r}, start='random')\n"
        "print(flush=True)\n"
        f"fc.solve_matrix(u @ u.T + 0.2, 3, solver={solver!r}, start='random', time_limit=600)"
    )
    with subprocess.Popen([sys.executable, "-c", code], stdout=subprocess.PIPE) as child:
        child.stdout.readline()
        time.sleep(1)
        child.send_signal(sent)
        try:
            assert child.wait(60) == -sent
        finally:
            child.kill()


@pytest.mark.slow
def test_a_table_on_standard_output_holds_nothing_of_gurobis(need, tmp_path):
    need("pyomo:gurobi")
    (tmp_path / "e.csv").write_text("a,b\n0,0\n0,0\n0,1\n1,1\n1,1\n")
    command = ["solve", tmp_path / "e.csv", "-k", "2", "--solver", "pyomo:appsi_gurobi"]
    done = subprocess.run([sys.executable, "-m", "fcesqp_model", *command], capture_output=True)
    table = pd.read_csv(io.BytesIO(done.stdout))
    assert done.returncode == 0 and len(table) == 5 and "label" in table


@pytest.mark.parametrize("loss", ["absolute", "squared"])
@pytest.mark.parametrize("reader", ["pyscipopt", "gurobipy"])
def test_an_lp_file_has_our_minimum_in_scip_and_gurobi(reader, loss, noisy_matrix, tmp_path):
    library, path = pytest.importorskip(reader), str(tmp_path / "m.lp")
    model = fc.build_model(noisy_matrix(3, 2) * [[1, 1, 0.5], [1, 1, 1], [0.5, 1, 1]], 2, loss=loss)
    fc.export_model(model, path)
    if reader == "gurobipy":
        (theirs := library.read(path)).optimize()
    else:
        (theirs := library.Model()).readProblem(path)
        theirs.setParam("limits/gap", 1e-4)
        theirs.optimize()
    least = theirs.ObjVal if reader == "gurobipy" else theirs.getObjVal()
    assert least == pytest.approx(fc.solve_model(model, n_init=5).objective, rel=1e-3)


def test_a_model_past_gurobis_free_licence_gives_the_cause(need, noisy_matrix):
    need("pyomo:gurobi")
    if get_solver("pyomo:gurobi").route().solver.available().name != "LimitedLicense":
        pytest.skip("this licence has no size limit")
    with pytest.raises(fc.SolverError, match="too large"):
        fc.solve_matrix(noisy_matrix(50), 3, solver="pyomo:gurobi")


@pytest.mark.parametrize(
    ("name", "remedy"),
    [
        ("cyipopt", 'solver="cyipopt"'),
        ("multistart", "n_init"),
        ("mindtpy", "consensus_from_model"),
    ],
)
def test_a_routine_with_its_own_arguments_is_refused(name, remedy):
    with pytest.raises(fc.SolverError, match=remedy):
        fc.solve_matrix(np.eye(3), 2, solver=f"pyomo:{name}")


def test_a_solver_for_linear_models_gives_the_cause():
    pytest.importorskip("highspy")
    with pytest.raises(fc.SolverError, match="pyomo:highs failed"):
        fc.solve_matrix(np.eye(3), 2, solver="pyomo:highs")


@pytest.mark.parametrize("name", ["ipopt_v2", "appsi_ipopt", "asl:ipopt"])
def test_ipopt_refuses_an_integer_under_any_name(name, need):
    need("ipopt-executable")
    model = fc.build_model(np.eye(3), 2)
    model.membership[1, 0].domain = pyo.Binary
    with pytest.raises(fc.SolverError, match=r"membership\[1,0\]"):
        fc.solve_model(model, f"pyomo:{name}")


class OlderPlugIn(PyomoSolver):
    """Takes the route that is left for solvers such as CPLEX and BARON."""

    def route(self):
        plug_in = pyo.SolverFactory(self.pyomo_name)
        assert isinstance(plug_in, OptSolver)
        return Legacy(plug_in, self.pyomo_name)


@pytest.mark.parametrize("name", ["ipopt", "gurobi_direct", "gurobi_persistent"])
def test_an_older_plug_in_solves_or_refuses_a_limit_that_it_would_ignore(name, need, noisy_matrix):
    need(GLOBAL.get(name, "ipopt-executable"))
    matrix = noisy_matrix(3, 2)
    found = fc.solve_matrix(matrix, 2, solver=OlderPlugIn(name), start="random")
    assert found.objective == pytest.approx(fc.solve_matrix(matrix, 2).objective, abs=1e-4)
    if name != "ipopt":
        with pytest.raises(fc.SolverError, match="would ignore time_limit"):
            fc.solve_matrix(matrix, 2, solver=OlderPlugIn(name), time_limit=60)
