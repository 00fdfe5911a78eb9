"""Executables that speak AMPL's protocol, with the file writer and reader of Pyomo's current API.

Pyomo's own plug-in for them overwrites the user's ``$NAME_options``.
"""

import os
import shutil
import subprocess
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from pyomo.common.errors import InfeasibleConstraintException
from pyomo.contrib.solver.common.results import Results, TerminationCondition
from pyomo.contrib.solver.solvers import asl_sol_reader as sol
from pyomo.repn.plugins.nl_writer import NLWriter
from pyomo.solvers.amplfunc_merge import amplfunc_merge

from fcesqp_model.solving.contract import Availability

from .current import read_results
from .route import Answer, Route, absent

_GRACE_SECONDS = 0.5


class Ampl(Route):
    """``converged`` lists the solver's codes, beyond AMPL's 0 to 99, that mean it converged."""

    def __init__(self, command: str, converged: tuple[int, ...] = ()) -> None:
        self.command, self.converged = command, converged

    def availability(self) -> Availability:
        return Availability(usable=True) if shutil.which(self.command) else absent(self.command)

    def run(
        self, model: Any, options: Mapping[str, Any], log: bool, seconds: float | None
    ) -> Answer:
        with TemporaryDirectory() as folder:
            path = Path(folder, "model.nl")
            try:
                with path.open("w", encoding="utf-8", newline="\n") as file:
                    written = NLWriter().write(
                        model, file, linear_presolve=False, scale_model=False
                    )
            except InfeasibleConstraintException as error:
                return Answer("infeasible", " ".join(str(error).split()), has_point=False)
            libraries = amplfunc_merge(os.environ, *written.external_function_libraries)
            executable = Path(shutil.which(self.command) or self.command).absolute()
            said = subprocess.run(
                [executable, path, "-AMPL", *(f"{k}={v}" for k, v in options.items())],
                env=os.environ | ({"AMPLFUNC": libraries} if libraries else {}),
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                timeout=None if seconds is None else seconds + _GRACE_SECONDS,
                text=True,
                errors="replace",
            ).stdout
            if log:
                print(said)
            if not path.with_suffix(".sol").exists():
                return Answer("error", said, has_point=False)
            with path.with_suffix(".sol").open(encoding="utf-8", errors="replace") as file:
                data = sol.parse_asl_sol_file(file)
        results = Results()
        results.solution_loader = sol.ASLSolFileSolutionLoader(data, written, model)
        sol.asl_solve_code_to_solution_status(data, results)
        if data.solve_code in self.converged:
            results.termination_condition = TerminationCondition.convergenceCriteriaSatisfied
        answer = read_results(results, said)
        return (
            replace(answer, message=" ".join(data.message.split())) if answer.has_point else answer
        )
