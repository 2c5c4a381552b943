"""Live pictures that wait for their turn."""

from collections import deque
from typing import Generic, TypeVar

Picture = TypeVar("Picture")

MAX_BACKLOG_S = 0.5


class Backlog(Generic[Picture]):
    """Keeps the newest picture, and `MAX_BACKLOG_S` of those before it.

    The oldest go first, so a reader that stays too slow sees evenly thinned video, and its lag does not grow. Timed
    by the pictures' own clock, a sender that waits for the reader loses none; timed by arrival, a burst loses none.
    """

    def __init__(self) -> None:
        self._waiting: deque[tuple[float, Picture]] = deque()

    def __len__(self) -> int:
        return len(self._waiting)

    def add(self, time_s: float, picture: Picture) -> int:
        """Returns how many pictures were dropped to make room."""
        waiting, count = self._waiting, len(self._waiting)
        while waiting and waiting[-1][0] - waiting[0][0] > MAX_BACKLOG_S:
            waiting.popleft()
        waiting.append((time_s, picture))
        return count + 1 - len(waiting)

    def take(self) -> Picture:
        return self._waiting.popleft()[1]
