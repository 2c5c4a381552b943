"""How much video one input may hold."""

import math
from dataclasses import dataclass

from pipeline.errors import ClipTooShortError, InvalidFpsError, LimitExceededError, StillImageError

# Containers round timestamps to the millisecond, which must not make a clip of exactly the minimum too short.
_ROUNDING_S = 0.002


@dataclass(frozen=True, slots=True)
class Limits:
    max_side_px: int = 8192
    max_duration_s: float = 4 * 3600
    max_frames: int = 20_000
    """Images in one batch."""
    min_duration_s: float = 0.4
    """Zero accepts anything that decodes, even a single picture."""

    def check_size(self, name: str, width: int, height: int) -> None:
        if max(width, height) > self.max_side_px:
            raise self.oversized(name, f"{width}x{height} pixels")

    def oversized(self, name: str, size: str = "too large") -> LimitExceededError:
        return LimitExceededError(f"{name} is {size}; the limit is {self.max_side_px} pixels a side. Scale it down.")

    def check_not_too_long(self, name: str, duration_s: float) -> None:
        if duration_s > self.max_duration_s:
            raise LimitExceededError(f"{name} runs past the limit of {self.max_duration_s:g} s. Split it into parts.")

    def check_frame_count(self, count: int) -> None:
        if count > self.max_frames:
            raise LimitExceededError(
                f"The batch has {count} frames; the limit is {self.max_frames}. Split it, or send a video file."
            )

    def check_long_enough(self, name: str, *, picture_count: int, duration_s: float) -> None:
        if self.min_duration_s <= 0:
            return
        remedy = f"An action needs at least {self.min_duration_s:g} s of video."
        if picture_count == 1:
            raise StillImageError(f"{name} is a single still picture. {remedy}")
        if duration_s + _ROUNDING_S < self.min_duration_s:
            raise ClipTooShortError(f"{name} is too short: it lasts {duration_s:.2f} s. {remedy}")


DEFAULT_LIMITS = Limits()


def check_fps(fps: float | None) -> float | None:
    if fps is not None and not 0 < fps < math.inf:
        raise InvalidFpsError(f"fps is {fps:g}. Give the frames' rate as a positive number, such as 25.")
    return fps
