import os
import shutil
import sys

import numpy as np
import pytest

import fcesqp_model as fc
from fcesqp_model.solving.registry import get_solver

# Stands in for a licensed SNOPT. It speaks AMPL's protocol and has CasADi's IPOPT do the solving.
STAND_IN = """\
import os, sys, time
from pathlib import Path

mode = os.environ["STAND_IN_MODE"]
if sys.argv[1] == "-v":
    sys.exit(print("SNOPT 7.5-1.2, ASL(20200101)"))
if mode == "unlicensed":
    print("No license for this machine.")
    sys.exit(2)
stub = Path(sys.argv[1])
n, m = map(int, stub.read_text().splitlines()[1].split()[:2])
if mode == "silent" or (mode == "silent on real models" and n > 1):
    sys.exit(0)
if mode == "hang" and n > 1:
    Path(os.environ["STAND_IN_PID"]).write_text(str(os.getpid()))
    time.sleep(60)

import casadi

nl = casadi.NlpBuilder()
nl.import_nl(str(stub))
words = os.environ.get("snopt_options", "").split() + sys.argv[3:]
given = dict(word.split("=") for word in words)
if unknown := set(given) - {"major_iterations_limit"}:
    print("Unknown keyword", *unknown)
    sizes = map(str, [3, 1, 1, 0, m, 0, n, 0])
    lines = ["SNOPT: Bad option", "", "Options", *sizes, "objno 0 517", ""]
    stub.with_suffix(".sol").write_text("\\n".join(lines))
    sys.exit(0)
limit = int(given.get("major_iterations_limit", 500))
options = {"print_time": False, "ipopt": {"sb": "yes", "print_level": 0, "max_iter": limit}}
nlp = {"x": casadi.vertcat(*nl.x), "f": nl.f, "g": casadi.vertcat(*nl.g)}
solver = casadi.nlpsol("s", "ipopt", nlp, options)
found = solver(x0=nl.x_init, lbx=nl.x_lb, ubx=nl.x_ub, lbg=nl.g_lb, ubg=nl.g_ub)
code, words = {
    "Solve_Succeeded": (0, "Optimal solution found."),
    "Infeasible_Problem_Detected": (200, "Infeasible problem."),
    "Maximum_Iterations_Exceeded": (400, "Too many iterations."),
}[solver.stats()["return_status"]]
if mode == "stuck" and n > 1:
    code, words = 101, "The current point cannot be improved."
if mode == "inaccurate" and n > 1:
    code, words = 102, "Requested accuracy could not be achieved."
print("SNOPT 7.5-1.2 :", words)
numbers = [3, 1, 1, 0, m, m, n, n, *(-found["lam_g"]).nonzeros(), *found["x"].nonzeros()]
lines = [f"SNOPT 7.5-1.2 : {words}", "", "Options", *map(repr, numbers), f"objno 0 {code}", ""]
stub.with_suffix(".sol").write_text("\\n".join(lines))
"""


@pytest.fixture
def stand_in_snopt(tmp_path, monkeypatch):
    """Puts the stand-in on the PATH, and returns a function that sets how it behaves."""
    path = tmp_path / "bin" / "snopt"
    path.parent.mkdir()
    path.write_text(f"#!{sys.executable}\n{STAND_IN}")
    path.chmod(0o755)
    monkeypatch.setenv("PATH", f"{path.parent}{os.pathsep}{os.environ['PATH']}")
    monkeypatch.setenv("STAND_IN_MODE", "works")
    return lambda mode: monkeypatch.setenv("STAND_IN_MODE", mode)


@pytest.fixture
def need():
    """Skips a test whose solver is absent, unless FCESQP_REQUIRE lists that solver."""

    def check(name):
        if name == "ipopt-executable" or name.startswith("pyomo:ipopt"):
            name, present, why = "ipopt-executable", shutil.which("ipopt"), "not on the PATH"
        else:
            found = get_solver(name).availability()
            present, why = found.usable, found.remedy
        if not present:
            required = name in os.environ.get("FCESQP_REQUIRE", "").replace(" ", "").split(",")
            (pytest.fail if required else pytest.skip)(f"{name}: {why}")

    return check


@pytest.fixture(scope="session")
def noisy_matrix():
    """Makes the mean co-association of three noisy copies of one fuzzy partition."""

    def make(n, k=3, seed=0):
        rng = np.random.default_rng(seed)
        crisp = np.eye(k)[np.arange(n) % k]
        members = [0.7 * crisp + 0.3 * rng.dirichlet(np.full(k, 0.4), n) for _ in range(3)]
        return sum(u @ u.T for u in members) / 3

    return make


@pytest.fixture(scope="session")
def iris_30():
    from sklearn.datasets import load_iris

    return fc.make_ensemble(load_iris().data[::5], protocol="paper", random_state=0)
