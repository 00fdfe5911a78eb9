"""Imports run one way. docs/development.md describes the layers."""

import ast
import re
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PACKAGE = ROOT / "fcesqp_model"

# The table of layers, row by row. A module may import only those before it.
TABLE = (ROOT / "docs/development.md").read_text("utf-8").split("## The layers")[1].split("##")[0]
ROWS = [re.findall(r"`(\w+)`", row.split("|")[2]) for row in re.findall(r"(?m)^\|.*", TABLE)[2:]]
ORDER = [name for row in ROWS for name in row]


def imports(path):
    """The dotted name of everything that a file imports, in functions and for types too."""
    parents, todo = path.relative_to(ROOT).parts[:-1], [ast.parse(path.read_text("utf-8"))]
    while todo:
        node = todo.pop()
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            base = parents[: len(parents) - node.level + 1] if node.level else ()
            for alias in node.names:
                yield ".".join(filter(None, [*base, node.module, alias.name]))
        else:
            todo.extend(ast.iter_child_nodes(node))


@pytest.mark.parametrize("name", ORDER)
def test_a_module_imports_only_earlier_ones(name):
    files = list((PACKAGE / name).rglob("*.py")) or [PACKAGE / f"{name}.py"]
    found = [target.split(".") for path in files for target in imports(path)]
    ours = {parts[1] for parts in found if parts[0] == "fcesqp_model"}
    assert ours <= set(ORDER[: ORDER.index(name) + 1])
    libraries = {parts[0] for parts in found}
    assert "fcesqp_solvers" not in libraries
    if ORDER.index(name) <= ORDER.index("reduction"):
        assert "pyomo" not in libraries


def test_every_module_has_a_place():
    names = {path.relative_to(PACKAGE).parts[0] for path in PACKAGE.rglob("*.py")}
    assert {name.removesuffix(".py") for name in names} == {"__init__", "__main__", *ORDER}


@pytest.mark.parametrize(
    ("code", "unwanted"),
    [
        ("from fcesqp_model.cli import main; main(['--help'])", "numpy pandas numba pyomo"),
        (
            "import fcesqp_model as fc; fc.consensus([[0, 0, 1, 1]], 2, solver='native')",
            "pyomo casadi sklearn matplotlib dask",
        ),
    ],
)
def test_heavy_libraries_load_only_when_needed(code, unwanted):
    code += f"; import sys; sys.exit(sorted(set({unwanted.split()}) & set(sys.modules)) or 0)"
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
