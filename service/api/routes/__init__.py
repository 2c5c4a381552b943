"""One module per group of routes. A route turns a request into a call, and its result into a response."""
