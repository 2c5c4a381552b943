"""Cameras and their alerts, on loopback: python -m benchmarks.alerts --help"""
