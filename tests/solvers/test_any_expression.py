"""Whatever Pyomo can state is solved as it stands, or refused by the name of the component."""

import numpy as np
import pyomo.environ as pyo
import pytest
from pyomo.core.expr import MaxExpression
from pyomo.gdp import Disjunction
from pyomo.mpec import Complementarity, complements

import fcesqp_model as fc

MATRIX = np.array([[0.9, 0.8, 0.2], [0.8, 0.6, 0.5], [0.2, 0.5, 0.7]])
SOLVERS = [
    "auto",
    "native",
    "ipopt",
    "sqp",
    "scip",
    "snopt-drake",
    "pyomo:ipopt",
    "pyomo:gurobi",
    "pyomo:scip_direct",
]


def constraint(rule):
    """An edit that adds the constraint ``odd``, given p = P[1, 0] and the model."""
    return lambda m: m.add_component("odd", pyo.Constraint(expr=rule(m.membership[1, 0], m)))


def part(m, name, component):
    m.add_component(name, component)
    return component


def piecewise(representation):
    def edit(m):
        m.y = pyo.Var(bounds=(0, 0.1))
        m.odd = pyo.Piecewise(
            m.y,
            m.membership[1, 0],
            pw_pts=[0, 0.5, 1],
            f_rule=[0, 1, 0],
            pw_constr_type="EQ",
            pw_repn=representation,
        )

    return edit


def disjunction(m):
    p = m.membership[1, 0]
    m.odd = Disjunction(expr=[[p <= 0.05], [p >= 0.95]])


def transformed_disjunction(m):
    disjunction(m)
    pyo.TransformationFactory("gdp.bigm").apply_to(m)


def logical(m):
    m.flag = pyo.BooleanVar([0, 1])
    m.odd = pyo.LogicalConstraint(expr=m.flag[0].implies(m.flag[1]))


def in_a_block(m):
    m.odd = pyo.Block()
    m.odd.low = pyo.Constraint(expr=m.membership[1, 0] <= 0.05)


def nested(p, m):
    for _ in range(2000):
        p = pyo.sin(p)
    return p <= 0.01


def fixed_at(m, value):
    variable = part(m, "given", pyo.Var())
    variable.fix(value)
    return variable


def broken(x):
    raise OSError("no such table")


def unset(m):
    return part(m, "unset", pyo.Param(mutable=True))


def other_model():
    other = pyo.ConcreteModel()
    other.x = pyo.Var(initialize=0)
    return other


OTHER = other_model()

# Unedited, P[1, 0] is between 0.2 and 0.8. Each of these drives it to within 0.05 of 0 or 1.
MEANINGFUL = {
    "if": constraint(lambda p, m: pyo.Expr_if(p <= 0.5, p, 1 - p) <= 0.05),
    "fixed if": constraint(lambda p, m: pyo.Expr_if(fixed_at(m, 1) >= 0, p, -p) <= 0.05),
    "floor": constraint(lambda p, m: pyo.floor(20.5 * p) <= 0),
    "ceil": constraint(lambda p, m: pyo.ceil(20.5 * p) <= 1),
    "max": constraint(lambda p, m: MaxExpression((p, 2 * p)) <= 0.1),
    "abs": constraint(lambda p, m: abs(p - 2) <= 1.05),
    "tanh": constraint(lambda p, m: pyo.tanh(p) <= 0.04),
    "log10": constraint(lambda p, m: pyo.log10(1 + p) <= 0.02),
    "variable power": constraint(lambda p, m: (1 + p) ** (1 + p) <= 1.04),
    "power of a number": constraint(lambda p, m: 2**p <= 1.03),
    "ratio": constraint(lambda p, m: 1 / (1 + p) >= 0.96),
    "external": constraint(lambda p, m: part(m, "f", pyo.ExternalFunction(lambda x: x))(p) <= 0.05),
    "open range": constraint(lambda p, m: (-np.inf, p, 0.05)),
    "piecewise by sets": piecewise("SOS2"),
    "piecewise by binaries": piecewise("CC"),
    "disjunction": disjunction,
    "transformed disjunction": transformed_disjunction,
    "block": in_a_block,
}
MEANINGLESS = {
    "unset factor": constraint(lambda p, m: unset(m) * p <= 0.05),
    "unset limit": constraint(lambda p, m: p <= unset(m)),
    "unset bound": lambda m: part(m, "odd", pyo.Var(bounds=(0, unset(m)))),
    "fixed at nothing": lambda m: part(m, "odd", pyo.Var()).fix(),
    "empty expression": constraint(lambda p, m: part(m, "e", pyo.Expression()) + p <= 1),
    "log of 0": constraint(lambda p, m: pyo.log(fixed_at(m, 0)) + p <= 1),
    "root of -1": constraint(lambda p, m: fixed_at(m, -1) ** 0.5 * p <= 1),
    "division by 0": constraint(lambda p, m: p / fixed_at(m, 0) <= 1),
    "not a number": constraint(lambda p, m: np.nan * p <= 1),
    "infinite factor": constraint(lambda p, m: np.inf * p <= 1),
    "other model": constraint(lambda p, m: p + OTHER.x <= 1),
    "variable range": constraint(
        lambda p, m: pyo.inequality(m.membership[0, 0], p, m.membership[2, 0])
    ),
    "scattered domain": lambda m: part(
        m, "odd", pyo.Var(within=pyo.Set(initialize=[0.1, 0.7, 0.8]))
    ),
    "nested": constraint(nested),
    "failing function": constraint(lambda p, m: part(m, "f", pyo.ExternalFunction(broken))(p) <= 1),
    "never defined": constraint(lambda p, m: pyo.log(p - 2) <= 1),
    "logical": logical,
    "complementarity": lambda m: part(
        m,
        "odd",
        Complementarity(expr=complements(m.membership[0, 0] >= 0, m.membership[1, 0] >= 0)),
    ),
}


@pytest.fixture(params=SOLVERS)
def solver(request, need):
    if request.param != "auto":
        need(request.param)
    return request.param


def edited(edit, **options):
    model = fc.build_model(MATRIX, 2, **options)
    edit(model)
    return model


def check_refusal(error, capfd):
    assert "odd" in str(error) and "\n" not in str(error)
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize("case", MEANINGFUL)
def test_an_edit_is_solved_or_refused_by_name(case, solver, capfd):
    try:
        found = fc.solve_model(edited(MEANINGFUL[case]), solver, time_limit=30)
    except fc.FcesqpError as error:
        check_refusal(error, capfd)
    else:
        assert found.feasible and found.membership[1].min() <= 0.05 + 1e-4


@pytest.mark.parametrize("case", MEANINGLESS)
def test_an_edit_with_no_meaning_is_never_solved(case, solver, capfd):
    try:
        found = fc.solve_model(edited(MEANINGLESS[case]), solver, time_limit=30)
    except fc.FcesqpError as error:
        check_refusal(error, capfd)
    else:
        assert case == "never defined" and not found.feasible and "optimal" not in found.status


@pytest.mark.parametrize("case", MEANINGFUL)
def test_an_edit_of_a_compact_model_is_solved_or_refused_by_name(case, capfd):
    try:
        found = fc.solve_model(edited(MEANINGFUL[case], form="compact"))
    except fc.FcesqpError as error:
        check_refusal(error, capfd)
    else:
        assert found.feasible and found.membership[1].min() <= 0.05 + 1e-4


@pytest.mark.parametrize("suffix", ["nl", "lp", "gms"])
@pytest.mark.parametrize("case", MEANINGFUL | MEANINGLESS)
def test_an_edit_is_exported_or_refused_by_name(case, suffix, tmp_path, capfd):
    try:
        fc.export_model(edited((MEANINGFUL | MEANINGLESS)[case]), tmp_path / f"m.{suffix}")
    except fc.InputError as error:
        check_refusal(error, capfd)
        assert not list(tmp_path.iterdir())
    else:
        assert case in (*MEANINGFUL, "never defined")
        assert any("odd" in file.read_text() for file in tmp_path.iterdir())


@pytest.mark.parametrize(
    ("solver", "cases"),
    [
        (
            "ipopt",
            ["fixed if", "abs", "tanh", "log10", "variable power", "ratio", "block"],
        ),
        (
            "scip",
            [
                "fixed if",
                "log10",
                "piecewise by sets",
                "piecewise by binaries",
                "transformed disjunction",
            ],
        ),
    ],
)
def test_what_a_solver_can_take_is_not_refused(solver, cases, need):
    need(solver)
    for case in cases:
        assert fc.solve_model(edited(MEANINGFUL[case]), solver).status.endswith("optimal")


@pytest.mark.parametrize("form", ["full", "compact"])
def test_the_entropy_of_a_membership_fixed_at_0_is_refused(form):
    model = fc.build_model(MATRIX, 2, form=form)
    model.membership[0, 1].fix(0)
    model.objective.expr += sum(p * pyo.log(p) for p in model.membership.values())
    with pytest.raises(fc.InputError, match=r"objective .*log\(membership\[0,1\]\)"):
        fc.solve_model(model)
