"""Cameras, network streams and files, read as they play."""
