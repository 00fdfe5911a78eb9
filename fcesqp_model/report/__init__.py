"""Pictures of a consensus, and the HTML page that holds them."""
