"""Numerical routines that know nothing of ensembles or of Eq. 18."""
