"""Eqs. 7-17 and the matched target. Nothing here knows of Pyomo or of solvers."""
