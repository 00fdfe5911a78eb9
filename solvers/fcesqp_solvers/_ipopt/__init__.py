"""What the two routes to IPOPT share."""
