"""Settings of the actor stage."""

from pipeline.parameters import Parameters


class ActorParameters(Parameters):
    overview_short_side_px: int = 270
    """Motion is found on a copy that is halved, at least once, until its shorter side fits."""
    interval_s: float = 0.06
    """A frame is compared with the latest one that is at least this much older."""
    min_change: float = 7.0
    """Grey levels by which a pixel must change, in a video without noise."""
    noise_sigmas: float = 4.0
    min_size: float = 0.014
    """Smallest actor, as a share of the frame's shorter side."""
    look_back_s: float = 1.0
    look_ahead_s: float = 0.25
    """An actor's place and size are averaged over this much past and future."""
    settle_s: float = 1.0
    """Look-ahead when someone starts to move, as there is no past to average."""
    memory_s: float = 30.0
    """Someone who stands still for less than this keeps their number."""
    max_actors: int = 24
    pan_speed: float = 0.12
    """Shorter sides per second, sustained, from which the camera counts as moving rather than shaking."""
