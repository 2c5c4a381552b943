"""Python runs this in every process that has its folder on PYTHONPATH. It stands for a line in the registry."""

from pipeline.methods.method import FEATURES

FEATURES["box-shape"] = "box_shape:BoxShape"
