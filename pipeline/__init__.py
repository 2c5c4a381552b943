"""Video in, verdict out; training and evaluation. Knows nothing of HTTP or the command line."""
