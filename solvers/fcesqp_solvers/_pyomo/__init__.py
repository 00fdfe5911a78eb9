"""The ways in which Pyomo reaches a solver, each ending in the same kind of answer."""
