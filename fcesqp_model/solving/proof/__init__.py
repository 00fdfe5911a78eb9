"""Lower bounds on Eq. 18, and the stationarity of a point. No solver is involved."""
