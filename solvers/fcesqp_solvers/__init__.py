"""Solver back ends, one per module, found through the entry-point group "fcesqp.solvers"."""
