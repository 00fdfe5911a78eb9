"""What every layer shares: argument checks, limits, labels, timing and progress."""
