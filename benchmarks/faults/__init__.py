"""Footage and label files as people really have them."""
