"""From a problem to a checked solution: the solver contract, the registry and the driver."""
