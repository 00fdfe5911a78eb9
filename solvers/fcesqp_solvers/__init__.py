"""The solver back ends: one module each, registered under the entry points ``fcesqp.solvers``.

``native`` and ``sqp`` work on the memberships alone. ``scip`` copies the Pyomo model into SCIP.
``pyomo_any`` and ``snopt`` hand it to one of Pyomo's interfaces (`_pyomo`). IPOPT and
``snopt_drake`` are a `_compiled_solver`, which turns the model into a `_program` to `_minimise`.
"""
