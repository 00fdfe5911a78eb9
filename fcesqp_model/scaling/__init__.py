"""Eq. 18 on few rows for many objects: choosing the rows, and placing every object by them."""
