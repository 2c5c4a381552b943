"""The built-in `everyday` model and the sample of ordinary activity: their sources, training and figures."""
