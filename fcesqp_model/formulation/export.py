"""The model as a readable statement, and as files for other tools."""

import re
import shutil
from collections.abc import Iterable
from contextlib import ExitStack
from os import PathLike
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import pyomo.environ as pyo
from pyomo.common.errors import PyomoException
from pyomo.core.base.external import PythonCallbackFunction

from ..errors import InputError
from ..files import atomic_output
from .built import as_built, current_problem, find_edits
from .checks import check_model, functions_used
from .restrictions import LEAD
from .source import model_row_limit
from .state import non_algebraic

_WRITERS = (".nl", ".lp", ".gms")
_SQUARE = re.compile(rb" (\S+) \^ 2(?=\s)")
_SHOWN = 12  # edits, and rows of an added constraint
_WIDTH = 160

_TEXT = """\
minimise    objective:      sum over k <= l of c[k,l] * ({cost})
subject to  residual[k,l]:  sum over j of membership[k,j] * membership[l,j] - R[k,l]
                                = over[k,l] - under[k,l]         {pairs:,} rows (Eq. 18-1)
            row_sum[i]:     sum over j of membership[i,j] = 1    {n:,} rows (Eq. 18-3)
            0 <= membership[i,j] <= 1                            {cells:,} variables (Eq. 18-2)
            over[k,l] >= 0, under[k,l] >= 0                      {parts:,} variables
where       i, k, l = 0..{last_row} and j = 0..{last_cluster}
            c[k,l] = {weights}1 if k = l, and {weights}2 otherwise
            R is symmetric, with entries from {least:.4g} to {most:.4g}"""

_COMPACT = """\
minimise    objective:      loss
subject to  row_sum[i]:     sum over j of membership[i,j] = 1    {n:,} rows (Eq. 18-3)
            0 <= membership[i,j] <= 1                            {cells:,} variables (Eq. 18-2)
where       loss stands for the sum over k, l of {weights}{loss} (Eq. 18-1)
            i, k, l = 0..{last_row} and j = 0..{last_cluster}
            R is symmetric, with entries from {least:.4g} to {most:.4g}"""

_RESIDUAL = "sum over j of membership[k,j] * membership[l,j] - R[k,l]"
_LABELS = f"""
            assigned[i,j] is binary, and 1 where membership[i,j] leads its row by {LEAD}"""

_LATEX = r"""\documentclass{article}
\usepackage{amsmath}
\begin{document}
\begin{align*}
\min\quad & \sum_{k \le l} (2 - \delta_{kl})\, <weights>\bigl(<cost>\bigr) \tag{18-1} \\
\text{s.t.}\quad & \sum_{j=0}^{<last_cluster>} \mathit{membership}_{kj}\, \mathit{membership}_{lj}
  - R_{kl} = \mathit{over}_{kl} - \mathit{under}_{kl} && 0 \le k \le l \le <last_row> \\
& 0 \le \mathit{membership}_{ij} \le 1 \tag{18-2} \\
& \sum_{j=0}^{<last_cluster>} \mathit{membership}_{ij} = 1 && 0 \le i \le <last_row> \tag{18-3} \\
& \mathit{over}_{kl} \ge 0, \quad \mathit{under}_{kl} \ge 0
\end{align*}
<edits>\end{document}
"""


def describe_model(model: pyo.ConcreteModel) -> str:
    """The algebraic statement of a model from `build_model`, with its sizes and any edits."""
    problem = current_problem(model)
    n, k, power = problem.n_rows, problem.n_clusters, "" if problem.loss == "absolute" else "^2"
    built = as_built(model)
    statement = (_COMPACT if built.is_compact else _TEXT).format(
        loss=f"|{_RESIDUAL}|" if problem.loss == "absolute" else f"({_RESIDUAL})^2",
        cost=f"over[k,l]{power} + under[k,l]{power}",
        weights="" if (problem.weights == 1).all() else "w[k] * w[l] * ",
        n=n,
        pairs=n * (n + 1) // 2,
        cells=n * k,
        parts=n * (n + 1),
        last_row=n - 1,
        last_cluster=k - 1,
        least=problem.matrix.min(),
        most=problem.matrix.max(),
    )
    statement += _LABELS * built.has_labels
    size = f"{model.nvariables():,} variables, {model.nconstraints():,} constraints"
    heading = f"Fuzzy consensus of {n} objects in {k} clusters (Eq. 18): {size}"
    edits = _edit_lines(model)
    return "\n".join([heading, "", statement, *(["", "with these edits:", *edits] * bool(edits))])


def export_model(
    model: pyo.ConcreteModel, path: str | PathLike[str], inputs: Iterable[Any] = ()
) -> None:
    """Write the model as it stands, in the format of the path's suffix, and never over ``inputs``.

    ``.nl``, ``.lp`` and ``.gms`` are complete instances with readable names; those of an NL file
    are in the ``.row`` and ``.col`` files beside it. ``.tex`` and ``.txt`` give the statement.
    """
    path, suffix, inputs = Path(path), check_format(path), list(inputs)
    if as_built(model).is_compact and suffix != ".txt":
        limit = model_row_limit(len(model.clusters))
        raise InputError(
            "a compact model cannot be exported, because no constraint in it ties loss to the "
            f'memberships: build it with form="full", which holds up to {limit} objects'
        )
    with TemporaryDirectory() as folder, ExitStack() as outputs:
        draft = Path(folder, f"model{suffix}")
        if suffix not in _WRITERS:
            text = _latex(model) if suffix == ".tex" else describe_model(model) + "\n"
            draft.write_text(text, encoding="utf-8")
        else:
            _write_instance(model, draft)
        for file in Path(folder).iterdir():
            final = path if file == draft else path.with_suffix(file.suffix)
            shutil.copyfile(file, outputs.enter_context(atomic_output(final, inputs)))


def _write_instance(model: pyo.ConcreteModel, path: Path) -> None:
    """Run Pyomo's writer, which would pass on a NaN, and seldom names what it fails on."""
    check_model(model)
    external = model.component_objects(pyo.ExternalFunction)
    in_python = {f.getname() for f in external if isinstance(f, PythonCallbackFunction)}
    functions = [(row.name, used) for row, used in functions_used(model) if used]
    for name, used in functions:
        if used & in_python:
            raise InputError(f"{name} cannot be exported, as it calls a function written in Python")
    try:
        _, symbols = model.write(str(path), io_options={"symbolic_solver_labels": True})
    except (PyomoException, ValueError, RuntimeError) as error:
        suspects = non_algebraic(model) + [name for name, _ in functions]
        what = f"the model, with {', '.join(suspects[:3])}," if suspects else "the model"
        cause = " ".join(str(error).split())
        raise InputError(f"{what} cannot be written as {path.suffix}: {cause}") from error
    model.solutions.delete_symbol_map(symbols)
    if path.suffix == ".lp":  # SCIP cannot read x ^ 2, and every reader takes x * x
        path.write_bytes(_SQUARE.sub(rb" \1 * \1", path.read_bytes()))


def check_format(path: str | PathLike[str]) -> str:
    """The suffix of ``path``, if it names a format for models."""
    suffix = Path(path).suffix.lower()
    if suffix not in (*_WRITERS, ".tex", ".txt"):
        raise InputError(
            f"cannot export to {path}: the name must end in .nl, .lp, .gms, .tex or .txt"
        )
    return suffix


def _latex(model: pyo.ConcreteModel) -> str:
    problem = current_problem(model)
    power = "" if problem.loss == "absolute" else "^2"
    edits = "\n".join(_edit_lines(model)).replace("\\", "/")  # no name may end the verbatim text
    text = _LATEX
    for field, value in {
        "cost": rf"\mathit{{over}}_{{kl}}{power} + \mathit{{under}}_{{kl}}{power}",
        "weights": "" if (problem.weights == 1).all() else "w_k w_l ",
        "last_row": problem.n_rows - 1,
        "last_cluster": problem.n_clusters - 1,
        "edits": edits and f"With these edits:\n\\begin{{verbatim}}\n{edits}\n\\end{{verbatim}}\n",
    }.items():
        text = text.replace(f"<{field}>", str(value))
    return text


def _edit_lines(model: pyo.ConcreteModel) -> list[str]:
    lines = []
    for name, how in find_edits(model).items():
        found = model.find_component(name)
        if how == "fixed":
            lines.append(f"  {name} = {found.value:g}")
        elif how in ("added", "changed") and found.ctype in (pyo.Constraint, pyo.Objective):
            parts = list(found.values()) if found.is_indexed() else [found]
            shown = [f"  {part.name}: {_shorten(part)}" for part in parts[:_SHOWN] if part.active]
            lines += _with_count(shown, len(parts), f"rows of {name}")
        else:
            lines.append(f"  {name}: {how}")
    return _with_count(lines[: 4 * _SHOWN], len(lines), "lines")


def _shorten(part: Any) -> str:
    sense = "" if part.ctype is pyo.Constraint else f"{part.sense.name} "
    text = sense + " ".join(str(part.expr).split())
    return text if len(text) <= _WIDTH else f"{text[: _WIDTH // 2]} ... {text[-_WIDTH // 2 :]}"


def _with_count(lines: list[str], total: int, what: str) -> list[str]:
    return lines if len(lines) == total else [*lines, f"  ({total:,} {what} in all)"]
