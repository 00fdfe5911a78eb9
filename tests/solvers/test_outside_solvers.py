"""Solvers that are absent, unlicensed, broken or interrupted."""

import contextlib
import os
import signal
import sys
import threading
import time

import numpy as np
import pytest

import fcesqp_model as fc
from fcesqp_model.solving.registry import get_solver
from fcesqp_solvers.snopt_drake import _STATUS as DRAKE_STATUS


@pytest.mark.parametrize(
    ("solver", "module", "remedy"),
    [
        ("cyipopt", "cyipopt", "conda-forge"),
        ("casadi", "casadi", "pip install casadi"),
        ("scip", "pyscipopt", r"\[scip\]"),
        ("snopt-drake", "pydrake.solvers", r"\[drake\]"),
        ("snopt", "", "absent"),
        ("pyomo:no_such_solver", "", "PATH"),
        ("pyomo", "", "pyomo:ipopt"),
    ],
)
def test_an_absent_solver_gives_the_remedy(solver, module, remedy, monkeypatch, tmp_path, capfd):
    monkeypatch.setitem(sys.modules, module, None)
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(fc.SolverError, match=remedy):
        fc.solve_matrix(np.eye(3), 2, solver=solver)
    assert capfd.readouterr() == ("", "")


def test_auto_is_native_where_no_ipopt_is_installed(monkeypatch):
    for module in ("casadi", "cyipopt"):
        monkeypatch.setitem(sys.modules, module, None)
    assert fc.solve_matrix(np.eye(3), 2).solver == "native"


@pytest.mark.parametrize(
    ("mode", "cause"),
    [
        ("unlicensed", "unlicensed.*No license for this machine"),
        ("silent", "fails on a tiny model.*no solution"),
        ("silent on real models", "no solution.*check its licence"),
    ],
)
def test_a_broken_snopt_gives_the_cause(stand_in_snopt, mode, cause):
    stand_in_snopt(mode)
    with pytest.raises(fc.SolverError, match=cause):
        fc.solve_matrix(np.eye(3), 2, solver="snopt")


def test_a_point_that_snopt_cannot_improve_is_not_called_optimal(stand_in_snopt):
    stand_in_snopt("stuck")
    found = fc.solve_matrix(np.eye(3), 2, solver="snopt")
    assert (
        found.solver_status == "error" and found.feasible and "cannot be improved" in found.message
    )


@pytest.mark.parametrize(
    ("solver", "options"),
    [
        ("casadi", {"no_such_option": 1}),
        ("casadi", {"mu_strategy": "nonsense"}),
        ("cyipopt", {"no_such_option": 1}),
        ("snopt-drake", {"no_such_option": 1}),
        ("scip", {"no_such_option": 1}),
        ("pyomo:ipopt", {"no_such_option": 1}),
        ("pyomo:gurobi", {"no_such_option": 1}),
        ("pyomo:scip_direct", {"no_such_option": 1}),
    ],
)
def test_a_bad_option_is_named(solver, options, need):
    need(solver)
    with pytest.raises(fc.SolverError, match=next(iter(options))):
        fc.solve_matrix(np.eye(3), 2, solver=solver, solver_options=options)


@pytest.mark.parametrize("solver", ["casadi", "cyipopt"])
def test_ipopt_takes_an_integer_for_a_real_option(solver, need, capfd):
    need(solver)
    found = fc.solve_matrix(np.eye(3), 2, solver=solver, solver_options={"max_cpu_time": 20})
    assert found.status == "locally_optimal" and capfd.readouterr() == ("", "")


@pytest.mark.parametrize(
    ("solver", "options"),
    [
        ("casadi", {"max_iter": np.int64(1), "tol": np.float32(1e-6)}),
        ("cyipopt", {"max_iter": np.int64(1), "tol": np.float64(1e-6), "sb": np.str_("yes")}),
        ("snopt-drake", {"Major iterations limit": np.int32(1)}),
        ("scip", {"limits/nodes": np.int64(1)}),
        ("pyomo:ipopt", {"max_iter": np.int64(1)}),
        ("pyomo:gurobi", {"NodeLimit": np.int64(1)}),
    ],
)
def test_options_may_be_numpy_scalars(solver, options, need, noisy_matrix):
    need(solver)
    found = fc.solve_matrix(
        noisy_matrix(7), 3, solver=solver, start="random", solver_options=options
    )
    assert found.solver_status == "iteration_limit"


@pytest.mark.parametrize("solver", ["casadi", "cyipopt", "pyomo:ipopt", "pyomo:ipopt_v2"])
def test_a_stray_options_file_is_passed_over(solver, need, noisy_matrix, tmp_path, monkeypatch):
    need(solver)
    (tmp_path / "ipopt.opt").write_text("max_iter 1\n")
    monkeypatch.chdir(tmp_path)
    found = fc.solve_matrix(noisy_matrix(7), 3, solver=solver, start="random")
    assert found.solver_status == "locally_optimal" and np.isfinite(found.duals).all()


def test_both_snopts_count_a_nearly_optimal_point_as_converged(stand_in_snopt):
    stand_in_snopt("inaccurate")
    found = fc.solve_matrix(np.eye(3), 2, solver="snopt")
    assert found.solver_status == DRAKE_STATUS[3] == "locally_optimal"


def test_snopt_names_a_bad_option(stand_in_snopt):
    with pytest.raises(fc.SolverError, match=r"no_such_option.*Bad option"):
        fc.solve_matrix(np.eye(3), 2, solver="snopt", solver_options={"no_such_option": 1})


def test_snopt_keeps_the_options_in_its_environment(stand_in_snopt, noisy_matrix, monkeypatch):
    monkeypatch.setenv("snopt_options", "major_iterations_limit=8")
    found = fc.solve_matrix(noisy_matrix(9), 3, solver="snopt", start="random")
    assert found.solver_status == "iteration_limit"


def test_drake_gives_snopts_verdict(need, noisy_matrix):
    need("snopt-drake")
    found = fc.solve_matrix(noisy_matrix(6), 3, solver="snopt-drake", start="random")
    assert found.message == "SNOPTA INFO 1 -- optimality conditions satisfied"


def press_ctrl_c(task):
    signal.raise_signal(signal.SIGINT)


def act_on_report(solver, number, action):
    """The back end, but calling ``action(task)`` on its ``number``-th report."""
    back_end = get_solver(solver)
    solve, reports = back_end.solve, []

    def watched(task):
        def report(objective):
            reports.append(objective)
            if len(reports) == number:
                action(task)

        object.__setattr__(task, "report", report)
        return solve(task)

    back_end.solve = watched
    return back_end, reports


@pytest.mark.parametrize("solver", ["casadi", "cyipopt", "snopt-drake", "sqp", "scip"])
def test_ctrl_c_ends_a_solve_at_the_next_iteration(solver, need, noisy_matrix):
    need(solver)
    back_end, reports = act_on_report(solver, 1 if solver == "scip" else 3, press_ctrl_c)
    with pytest.raises(KeyboardInterrupt):
        fc.solve_matrix(noisy_matrix(12), 3, solver=back_end, start="random", time_limit=10)
    assert len(reports) <= 4 and signal.getsignal(signal.SIGINT) is signal.default_int_handler


@pytest.mark.parametrize("solver", ["casadi", "cyipopt", "snopt-drake", "sqp"])
def test_a_deadline_during_a_solve_keeps_the_progress_made(solver, need, noisy_matrix):
    need(solver)
    back_end, reports = act_on_report(solver, 6, lambda t: object.__setattr__(t, "deadline", 0))
    found = fc.solve_matrix(noisy_matrix(12), 3, solver=back_end, start="random", time_limit=99)
    assert (found.status, found.feasible, len(reports)) == ("time_limit", True, 6)
    assert found.objective == pytest.approx(min(reports), rel=1e-4)
    assert found.objective < found.start_objective


def test_ctrl_c_leaves_no_child_process_or_file(stand_in_snopt, tmp_path, monkeypatch):
    stand_in_snopt("hang")
    pid_file, scratch = tmp_path / "pid", tmp_path / "scratch"
    scratch.mkdir()
    monkeypatch.setenv("STAND_IN_PID", str(pid_file))
    monkeypatch.setattr("tempfile.tempdir", str(scratch))

    def press_once_started():
        for _ in range(1000):
            if pid_file.exists() and pid_file.read_text():
                return signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)
            time.sleep(0.03)
        return None

    threading.Thread(target=press_once_started, daemon=True).start()
    with pytest.raises(KeyboardInterrupt):
        fc.solve_matrix(np.eye(3), 2, solver="snopt")
    assert not list(scratch.iterdir())
    pid = int(pid_file.read_text())
    # After Ctrl-C, subprocess kills its child without waiting for it, so it may need reaping.
    with contextlib.suppress(ChildProcessError):
        for _ in range(200):
            os.waitpid(pid, os.WNOHANG)
            time.sleep(0.01)
    with pytest.raises(ProcessLookupError):
        os.kill(pid, 0)


@pytest.mark.slow
def test_an_executable_that_overruns_is_ended(stand_in_snopt, tmp_path, monkeypatch):
    stand_in_snopt("hang")
    monkeypatch.setenv("STAND_IN_PID", str(tmp_path / "pid"))
    found = fc.solve_matrix(np.eye(3), 2, solver="snopt", time_limit=2)
    assert (found.status, found.feasible) == ("time_limit", True)
