"""The SNOPT that comes in Drake's wheel, for use under Drake's licence."""

import re
from dataclasses import replace
from importlib.metadata import version
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
from scipy import sparse

from fcesqp_model.errors import SolverError, install_hint, require
from fcesqp_model.solving.contract import Availability, Status, Task

from ._compiled_solver import CompiledSolver
from ._minimise.engine import Run, Stop
from ._options import plain_options
from ._program.program import Program

# By SNOPT's INFO code. Any other is an error.
_STATUS: dict[int, Status] = {
    **dict.fromkeys((1, 2, 3), "locally_optimal"),
    **dict.fromkeys(range(11, 17), "locally_infeasible"),
    **dict.fromkeys((31, 32), "iteration_limit"),
    34: "time_limit",
}
_DEFAULTS = {
    "Iterations limit": 10**7,  # of minor iterations in all; the default stops at about 50 rows
    "Major feasibility tolerance": 1e-8,
    "Major optimality tolerance": 1e-5,
    "Minor print level": 0,
    "Solution": "No",
}


class SnoptDrake(CompiledSolver):
    name = "snopt-drake"
    max_rows = 200

    def availability(self) -> Availability:
        try:
            from pydrake.solvers import SnoptSolver
        except ImportError as error:
            return Availability(usable=False, remedy=f"{error}: {install_hint('drake')}")
        if not (SnoptSolver().available() and SnoptSolver().enabled()):
            remedy = "this Drake lacks SNOPT, or DRAKE_SNOPT_SOLVER_ENABLED is 0: use Drake's wheel"
            return Availability(usable=False, remedy=remedy)
        return Availability(usable=True, version=f"Drake {version('drake')}")

    def minimise(self, asked: Run, task: Task) -> Stop:
        stop = self._minimise_once(asked, task)
        if stop.status != "error":
            return stop
        # "Cannot be improved" mostly comes of a stale quasi-Newton Hessian, which a restart drops.
        again = self._minimise_once(replace(asked, x=stop.x), task)
        return replace(again, iterations=(stop.iterations or 0) + (again.iterations or 0))

    def _minimise_once(self, asked: Run, task: Task) -> Stop:
        drake = require("pydrake.solvers", "drake")
        program = asked.program
        stated, bindings = _copy_program(program, drake)
        halted = []

        def at_each_point(point: np.ndarray) -> None:
            if not asked.watch(point):
                halted.append(point.copy())
                raise StopIteration  # Drake then stops SNOPT, and raises RuntimeError

        stated.AddVisualizationCallback(at_each_point, stated.decision_variables())
        options = drake.SolverOptions()
        given = {name.lower() for name in task.options}
        ours = {name: value for name, value in _DEFAULTS.items() if name.lower() not in given}
        for name, value in {**ours, **plain_options(task.options)}.items():
            options.SetOption(drake.SnoptSolver.id(), name, value)
        with TemporaryDirectory() as folder:
            path = Path(folder, "snopt.out")  # the only place that has the verdict and the count
            options.SetOption(drake.CommonSolverOption.kPrintFileName, str(path))
            try:
                found = drake.SnoptSolver().Solve(stated, asked.x, options)
            except RuntimeError as error:
                if not halted:
                    raise SolverError(f"SNOPT failed: {' '.join(str(error).split())}") from error
            log = path.read_text(errors="replace")
        if task.log:
            print(log)
        counted = re.search(r"No\. of major iterations\s+(\d+)", log)
        iterations = int(counted[1]) if counted else None
        if halted:
            zeros = np.zeros(program.n_constraints)
            return Stop(halted[0], zeros, "time_limit", "stopped at the time limit", iterations)
        info = found.get_solver_details().info
        verdict = re.search(r"SNOPTA INFO +\d+ -- .*", log)
        message = " ".join(verdict[0].split()) if verdict else f"INFO {info}"
        multipliers = -np.array([found.GetDualSolution(binding)[0] for binding in bindings])
        return Stop(found.get_x_val(), multipliers, _STATUS.get(info, "error"), message, iterations)


def _copy_program(program: Program, drake: Any) -> tuple[Any, list[Any]]:
    """The program in Drake's terms, and the binding of each row."""
    stated = drake.MathematicalProgram()
    x = stated.NewContinuousVariables(program.n_variables)
    stated.AddBoundingBoxConstraint(program.lower, program.upper, x)
    lin, quad, m = program.linear, program.products, program.n_constraints
    linear = sparse.csr_array((lin.coefficient, (lin.row, lin.column)), (m + 1, len(x)))
    order = np.argsort(quad.row, kind="stable")
    terms_of = np.split(order, np.searchsorted(quad.row[order], np.arange(1, m + 1)))

    def quadratic(terms: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The columns in these products, and the Q of ½ xᵀ Q x over them."""
        columns, local = np.unique([*quad.left[terms], *quad.right[terms]], return_inverse=True)
        half = np.zeros((len(columns), len(columns)))
        np.add.at(half, tuple(local.reshape(2, -1)), quad.coefficient[terms])
        return columns, half + half.T

    bindings = []
    for row, terms in enumerate(terms_of[:-1]):
        entries = slice(*linear.indptr[row : row + 2])
        columns, slopes = linear.indices[entries], linear.data[entries]
        low, high = (
            side[row] - program.constant[row] for side in (program.row_lower, program.row_upper)
        )
        if not len(terms):
            bindings.append(stated.AddLinearConstraint(slopes, low, high, x[columns]))
            continue
        paired, q = quadratic(terms)
        q, slopes = np.pad(q, (0, len(columns))), np.pad(slopes, (len(paired), 0))
        constraint = drake.QuadraticConstraint(
            q, slopes, low, high, drake.QuadraticConstraint.HessianType.kIndefinite
        )
        bindings.append(stated.AddConstraint(constraint, x[np.append(paired, columns)]))
    stated.AddLinearCost(linear[[m]].toarray().ravel(), program.constant[m], x)
    if len(terms_of[m]):
        columns, q = quadratic(terms_of[m])
        stated.AddQuadraticCost(q, np.zeros(len(columns)), x[columns], is_convex=False)
    return stated, bindings
