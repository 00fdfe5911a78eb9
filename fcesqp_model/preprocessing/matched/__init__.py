"""The matched target: the members put on the scale of K clusters before Eqs. 7-17."""
