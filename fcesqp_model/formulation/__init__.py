"""Eq. 18 as numbers, its side constraints, and the state and files of its Pyomo model."""
