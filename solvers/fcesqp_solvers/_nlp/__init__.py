"""A Pyomo model compiled to a nonlinear program, which several back ends share."""
