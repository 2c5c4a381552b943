"""Rendered video of articulated figures, for tests and benchmarks that need no outside data. Not in the wheel."""

from rendering.actions import ACTIONS
from rendering.clips import render_clip, write_dataset
from rendering.encoding import encode_video, write_video
from rendering.scene import Box, Scene
from rendering.script import Actor, Facing, Step
from rendering.sets import render_set
from rendering.subject import Subject

__all__ = [
    "ACTIONS",
    "Actor",
    "Box",
    "Facing",
    "Scene",
    "Step",
    "Subject",
    "encode_video",
    "render_clip",
    "render_set",
    "write_dataset",
    "write_video",
]
