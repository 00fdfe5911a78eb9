"""Our IPOPT path and native against the textbook formulation, on the paper's data sets.

    python -m benchmarks.ipopt_speed [--cold] [SET ...]

By default it runs the sets of up to 350 objects. A larger set, such as vehicle, runs only with our
IPOPT, in a child process that reports its peak memory. ``--cold`` adds IPOPT from a random start.
Times are CPU seconds, and warm IPOPT's include native's start.
"""

import multiprocessing
import sys
from concurrent.futures import ProcessPoolExecutor

import pandas as pd

import fcesqp_model as fc
from fcesqp_model.formulation.source import as_problem
from fcesqp_model.solving.driver import solve_instance
from fcesqp_model.solving.instance import Instance
from fcesqp_model.solving.settings import Settings

from .common import cpu_timed, data_folder, geometric_mean, labelled_sets, markdown, peak_gigabytes
from .textbook import solve_textbook

MAX_SIDE_BY_SIDE = 350
WARM = {"native": {"solver": "native"}, "warm ipopt": {"solver": "ipopt"}}
COLD = {"cold ipopt": {"solver": "ipopt", "start": "random"}}


def paper_problem(features, classes):
    """Eq. 18 with one row per object, so that no side gains from merging identical objects."""
    varying = features[:, features.std(axis=0) > 0]
    ensemble = fc.make_ensemble(varying, protocol="paper", random_state=0)
    return as_problem(ensemble, int(classes.max()) + 1)[0]


def solve_problem(problem, solver, start=None):
    return solve_instance(Instance(problem), Settings(solver), start)[0]


def side_by_side(name, problem, ours):
    outcome, seconds = cpu_timed(lambda: solve_textbook(problem))
    rival = problem.objective(outcome.membership)
    times = {"set": name, "M": problem.n_rows, "K": problem.n_clusters, "textbook": seconds}
    values, statuses = {"set": name, "textbook": rival}, {"textbook": outcome.status}
    for label, settings in ours.items():
        repeats = 5 if label == "native" else 1
        found, times[label] = cpu_timed(lambda s=settings: solve_problem(problem, **s), repeats)
        values[f"{label} (% above)"] = 100 * (found.objective / rival - 1)
        statuses[label] = found.status
    stopped = [f"{who}: {status}" for who, status in statuses.items() if "optimal" not in status]
    return times, values | {"not converged": ", ".join(stopped) or "none"}


def alone(name, problem):
    found, seconds = cpu_timed(lambda: solve_problem(problem, solver="ipopt"))
    size = {"set": name, "M": problem.n_rows, "K": problem.n_clusters}
    return size | {"status": found.status, "seconds": seconds, "peak memory (GB)": peak_gigabytes()}


def main(arguments):
    ours = WARM | COLD if "--cold" in arguments else WARM
    sets = {name: data for name, *data in labelled_sets(data_folder() / "paper")}
    small = [name for name, (_, classes) in sets.items() if len(classes) <= MAX_SIDE_BY_SIDE]
    names = [name for name in arguments if name != "--cold"] or small
    if unknown := set(names) - set(sets):
        sys.exit(f"unknown sets {sorted(unknown)}: choose from {', '.join(sets)}")
    problems = {name: paper_problem(*sets[name]) for name in names}
    features, classes = sets["iris"]
    side_by_side("imports and compilation", paper_problem(features[::5], classes[::5]), ours)

    print(f"IPOPT: {fc.available_solvers().loc['ipopt', 'version']}\n")
    if rows := [side_by_side(name, problems[name], ours) for name in names if name in small]:
        times, values = (pd.DataFrame(table) for table in zip(*rows, strict=True))
        print(f"CPU seconds, start and model build included:\n\n{markdown(times)}\n")
        print(f"Objectives:\n\n{markdown(values)}\n")
        for label in ours:
            ratio = geometric_mean(times["textbook"] / times[label])
            print(f"- {label}: {ratio:.1f} times as fast as the textbook (geometric mean)")
    for name in (name for name in names if name not in small):
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as child:
            row = child.submit(alone, name, problems[name]).result()
        print(f"\nWarm IPOPT alone:\n\n{markdown(pd.DataFrame([row]))}")


if __name__ == "__main__":
    main(sys.argv[1:])
