"""Fuzzy log-polar histograms and temporal self-similarity: Sadek, Al-Hamadi, Michaelis and Sayed, EURASIP JASP 2011.

Equation and section numbers in this package are that paper's.
"""
