"""Settings of the change detector and the blob tracker."""

from pydantic import Field

from pipeline.parameters import Parameters, Positive, Seconds, Share, Weight


class MotionParameters(Parameters):
    overview_short_side_px: int = Field(default=270, ge=16, le=2160)
    """Motion is found on a copy that is halved, at least once, until its shorter side fits."""
    interval_s: Seconds = 0.06
    """A frame is compared with the latest one that is at least this much older."""
    min_change: Positive = 7.0
    """Grey levels by which a pixel must change, in a video without noise."""
    noise_sigmas: Weight = 4.0
    min_size: Share = 0.014
    """Smallest actor, as a share of the frame's shorter side."""
    look_back_s: Seconds = 1.0
    look_ahead_s: Seconds = 0.25
    """An actor's place and size are averaged over this much past and future."""
    settle_s: Seconds = 1.0
    """Look-ahead when someone starts to move, as there is no past to average."""
    memory_s: Weight = 30.0
    """Someone who stands still for less than this keeps their number."""
    max_actors: int = Field(default=24, ge=1, le=256)
    pan_speed: Weight = 0.12
    """Shorter sides per second, sustained, from which the camera counts as moving rather than shaking."""
