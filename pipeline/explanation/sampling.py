"""A few moments from all over a video whose length is not known in advance."""

from typing import Generic, TypeVar

Item = TypeVar("Item")


class EvenSample(Generic[Item]):
    """Keeps at most `capacity` evenly spaced items, and at least half as many once that many were offered."""

    def __init__(self, capacity: int) -> None:
        self.items: list[Item] = []
        self._capacity = capacity
        self._offered = 0
        self._stride = 1

    def offer(self, item: Item) -> None:
        if self._offered % self._stride == 0:
            self.items.append(item)
            if len(self.items) > self._capacity:
                self.items, self._stride = self.items[::2], 2 * self._stride
        self._offered += 1

    def spread(self, count: int) -> list[Item]:
        """The middle item of each of `count` equal parts; fewer if there are not that many."""
        count = min(count, len(self.items))
        return [self.items[(2 * part + 1) * len(self.items) // (2 * count)] for part in range(count)]
