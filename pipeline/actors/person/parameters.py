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
    min_confidence: Share = 0.5
    """The network's score below which it has found no pose."""
    min_clarity: Share = 0.42
    """A pose that is clearer than this is evidence of a person, and one that is less clear is evidence against."""
    min_evidence: Share = 0.15
    """How much of that, added up over a few passes, makes a new person."""
    moving_interval_s: Seconds = 0.15
    slow_interval_s: Seconds = 0.39
    resting_interval_s: Seconds = 4.0
    """The time between passes of the network over someone who moves, who moves slowly, and who has long been still."""
    max_limb_shift: Share = 0.1
    """Someone moves slowly until a limb has gone this share of the body's length since the last pass."""
    fast_speed: Weight = 0.8
    """Body lengths per second up or down the picture, as in a fall, from which every frame gets a pass."""
    searches_per_s: Weight = 4.0
    """Passes that may be spent, in the long run, on motion that turns out to be nobody."""
    look_back_s: Seconds = 0.8
    look_ahead_s: Seconds = 0.32
    """A person's place and size are averaged over this much past and future."""
    settle_s: Seconds = 0.9
    """Look-ahead at the start of a video, and while something may yet prove to be a person."""
    memory_s: Weight = 3.0
    """Someone who is out of sight for less than this keeps their number."""
    carry_s: Weight = 60.0
    """For how long a pose that the network has lost is kept, while something still lies or moves in its place."""
