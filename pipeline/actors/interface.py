"""What a way of finding actors supplies to the pipeline."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import ClassVar

from pipeline.actors.view import Box, Pose, View
from pipeline.parameters import Part
from pipeline.video.frame import Frame


class ActorTracker(ABC):
    """Follows the actors of one video, in memory that does not depend on its length."""

    settled_s = 0.0
    """Every view up to this time has been given out."""
    saw_motion = False
    """Something has moved, whether or not it was an actor. A tracker whose actors are all that moves leaves it off."""
    is_crowded = False
    """More actors were seen at once than the finder's limit, and only the most prominent were followed."""

    @abstractmethod
    def push(self, frame: Frame) -> list[View]:
        """The views that this frame makes ready, in order of time. They lag it by the tracker's look-ahead."""

    @abstractmethod
    def flush(self) -> list[View]:
        """The views that were still waiting for their look-ahead."""

    @abstractmethod
    def latest_boxes(self) -> dict[int, Box]:
        """Where each numbered actor is in the newest frame, without waiting for the look-ahead."""

    def latest_poses(self) -> dict[int, Pose]:
        """The poses that go with `latest_boxes`, if the finder gives poses."""
        return {}


class ActorFinder(Part, ABC):
    gives_poses: ClassVar[bool] = False
    nobody: ClassVar[str] = "Nothing moves"
    """How a message says that it found no actor."""

    @abstractmethod
    def tracker(self) -> ActorTracker:
        """A new one, for one video."""

    def warm_up(self, frames: Sequence[Frame]) -> None:
        """Run every compiled loop once, on frames in which something moves."""
        tracker = self.tracker()
        for frame in frames:
            tracker.push(frame)
