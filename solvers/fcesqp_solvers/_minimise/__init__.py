"""Minimising a program by one or more runs of an engine, which is IPOPT or SNOPT.

Start at `strategy`. It sends a warm start to `rounds`, and a compact model to `smoothing`. Both
run the `engine` through a `search`, which prepares each run's `warm_start`.
"""
