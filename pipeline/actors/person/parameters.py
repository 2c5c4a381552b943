"""Settings of the person finder."""

from pydantic import Field

from pipeline.actors.motion.parameters import MotionParameters
from pipeline.parameters import Parameters, Seconds, Share, Weight


class PersonParameters(Parameters):
    motion: MotionParameters = MotionParameters()
    """For the change detector, whose blobs say where to look."""
    max_people: int = Field(default=10, ge=1, le=64)
    """Of more than these, the largest are followed."""
    min_size_px: int = Field(default=24, ge=8, le=2160)
    """The shortest body that counts."""
    find_confidence: Share = 0.8
    keep_confidence: Share = 0.5
    """The network's score from which a new person is accepted, and from which a known one's pose is."""
    moving_interval_s: Seconds = 0.15
    resting_interval_s: Seconds = 2.0
    """The time between passes of the network over someone who moves, and over someone who does not."""
    fast_speed: Weight = 1.0
    """Body lengths per second from which the trunk moves so fast that every frame gets a pass."""
    searches_per_s: Weight = 8.0
    """Passes that may be spent, on average, on motion that is no known person."""
    look_back_s: Seconds = 0.8
    look_ahead_s: Seconds = 0.32
    """A person's place and size are averaged over this much past and future."""
    memory_s: Weight = 3.0
    """Someone who is hidden for less than this keeps their number."""
