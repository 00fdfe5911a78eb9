"""Plan the trials, and run them in parallel."""

from collections.abc import Sequence
from pathlib import Path

import pandas as pd
from joblib import Parallel, delayed, parallel_config

from .._support.arguments import check_choice, check_count
from .._support.progress import progress_bar
from ..errors import InputError
from .datasets import choose, load_sets
from .methods import IPOPT, method_names
from .report import write_report
from .results import COLUMNS, Results
from .trial import ENSEMBLES, Trial

MAX_IPOPT_MEMBERSHIPS = 1_300  # M × K


def run_experiment(
    folder: str | Path | None = None,
    output: str | Path | None = None,
    *,
    methods: Sequence[str] | None = None,
    sets: Sequence[str] | None = None,
    repeats: int = 40,
    ipopt_repeats: int = 5,
    ensembles: str = "mixed",
    class_column: str = "class",
    random_state: int = 0,
    n_jobs: int = -1,
    progress: bool = True,
) -> Results:
    """Score each method on ``repeats`` ensembles of each set. All methods get the same ensembles.

    An ensemble is ten clusterings of the raw features, each with 2 to √M clusters.

    Args:
        folder: CSV files of numeric features and a class column. None takes scikit-learn's sets.
        output: A folder for the tables and for every finished trial. A later run reuses the trials
            whose data, settings and code are the same.
        methods: Some of `method_names`, or None for all.
        sets: Some of the sets' names, or None for all.
        ipopt_repeats: IPOPT runs only on this many repeats, and on sets with M × K ≤ 1,300.
        ensembles: "mixed" for half FCM and half k-means, or "fcm".
        n_jobs: The number of processes, each with one thread; -1 for one per core.
    """
    methods = choose(methods, "method", method_names())
    repeats = check_count(repeats, "repeats")
    ipopt_repeats = check_count(ipopt_repeats, "ipopt_repeats", minimum=0)
    seed = check_count(random_state, "random_state", minimum=0)
    check_choice(ensembles, "ensembles", ENSEMBLES)
    if n_jobs != -1:
        check_count(n_jobs, "n_jobs, unless it is -1,")
    data = load_sets(None if folder is None else Path(folder), sets, class_column)

    def methods_of(trial: Trial) -> list[str]:
        size = len(trial.data.classes) * trial.data.n_classes
        ipopt = trial.repeat < ipopt_repeats and size <= MAX_IPOPT_MEMBERSHIPS
        return [method for method in methods if ipopt or method != IPOPT]

    trials = [Trial(one, ensembles, seed, repeat) for repeat in range(repeats) for one in data]
    if not any(map(methods_of, trials)):
        raise InputError(
            f"nothing to run: {IPOPT} needs ipopt_repeats above 0 and a set with "
            f"M × K of at most {MAX_IPOPT_MEMBERSHIPS:,}"
        )
    store = None if output is None else _prepare(Path(output), folder)
    records = []
    with (
        progress_bar("trials", len(trials), progress) as bar,
        parallel_config("loky", inner_max_num_threads=1),
    ):
        jobs = (delayed(trial.run)(methods_of(trial), store) for trial in trials)
        for finished in Parallel(n_jobs, return_as="generator", batch_size=1)(jobs):
            records += finished
            bar.update()
    results = Results(pd.DataFrame(records, columns=COLUMNS), ensembles, seed)
    if output is not None:
        write_report(results, Path(output))
    return results


def _prepare(output: Path, folder: str | Path | None) -> Path:
    """Make the folder that keeps the trials."""
    if folder is not None and output.exists() and output.samefile(folder):
        raise InputError("the output folder must not be the folder of data sets")
    store = output / "trials"
    try:
        store.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"cannot write to {output}: {error.strerror}") from error
    return store
