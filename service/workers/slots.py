"""A semaphore that serves its waiters by rank instead of by arrival."""

import asyncio
import heapq
import itertools


class Slots:
    def __init__(self, count: int) -> None:
        self._free = count
        self._waiting: list[tuple[float, int, asyncio.Future[None]]] = []
        self._arrivals = itertools.count()

    def take_if_free(self) -> bool:
        if not self._free:
            return False
        self._free -= 1
        return True

    async def take(self, rank: float) -> None:
        """Wait for a slot. The lowest rank goes first."""
        if self.take_if_free():
            return
        turn = asyncio.get_running_loop().create_future()
        heapq.heappush(self._waiting, (rank, next(self._arrivals), turn))
        try:
            await turn
        except asyncio.CancelledError:
            if not turn.cancelled():
                self.release()  # The slot and the cancellation arrived together.
            raise

    def release(self) -> None:
        while self._waiting:
            *_, turn = heapq.heappop(self._waiting)
            if not turn.cancelled():
                turn.set_result(None)
                return
        self._free += 1
