"""The HTTP API: its routes, what they share, and the server that runs them."""
