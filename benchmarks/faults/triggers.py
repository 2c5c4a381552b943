"""The faults of `faults/`, made afresh on any clip, so that a fix is not fitted to one person or one bush."""

from collections.abc import Callable, Iterator

import cv2
import numpy as np

from pipeline.arrays import Array
from rendering import encode_video

_FPS = 25
Trigger = Callable[[list[Array], np.random.Generator], bytes]


def bush(pictures: list[Array], random: np.random.Generator) -> bytes:
    """Leaves that sway in a strip beside the picture, taller than the person."""
    rows = len(pictures[0])
    count, width = 400, rows // 2 // 2 * 2
    places = random.normal((width / 2, 0.55 * rows), (width / 7, rows / 7), (count, 2))
    shades, phases = random.integers(20, 150, count), random.normal(0, 0.8, count)
    sway_px, rate_hz = random.uniform(0.01, 0.03) * rows, random.uniform(0.5, 1.2)
    side = random.choice((-1, 1))

    def frames() -> Iterator[Array]:
        for index, picture in enumerate(pictures):
            strip = np.full((rows, width, 3), 150, np.uint8)
            shifts = sway_px * np.sin(2 * np.pi * rate_hz * index / _FPS + phases)
            for (x, y), shift, shade in zip(places, shifts, shades.tolist(), strict=True):
                centre, colour = (int(16 * (x + shift)), int(16 * y)), (shade // 2, shade, shade // 2)
                cv2.circle(strip, centre, rows // 4, colour, -1, cv2.LINE_AA, 4)
            yield np.hstack([picture, strip][::side])

    return encode_video(frames())


def rain(pictures: list[Array], random: np.random.Generator) -> bytes:
    """A dim scene, with lit streaks that each last one frame. Half are negatives, as infrared makes people light."""
    rows, columns = pictures[0].shape[:2]
    count, slant = random.integers(8, 40), random.uniform(-0.4, 0.4)

    scene = [cv2.bitwise_not(picture) for picture in pictures] if random.random() < 0.5 else pictures

    def frames() -> Iterator[Array]:
        for picture in scene:
            streaks = np.zeros_like(picture)
            for x, y, length, light in random.uniform((0, 0, 0.03, 30), (columns, rows, 0.16, 140), (count, 4)):
                end = int(x + slant * length * rows), int(y + length * rows)
                cv2.line(streaks, (int(x), int(y)), end, (light,) * 3, int(random.integers(1, 3)), cv2.LINE_AA)
            yield cv2.add(cv2.convertScaleAbs(picture, alpha=0.6), cv2.blur(streaks, (2, 2)))

    return encode_video(frames())


def at_rate(fps: float, *, padded: bool = False) -> Trigger:
    def trigger(pictures: list[Array], _: np.random.Generator) -> bytes:
        latest = [int(int(index * fps / _FPS) * _FPS / fps) for index in range(len(pictures))]
        if padded:
            return encode_video((pictures[index] for index in latest), crf=23)
        return encode_video((pictures[index] for index in sorted(set(latest))), fps=fps, crf=23)

    return trigger


TRIGGERS: dict[str, Trigger] = {
    "clean": at_rate(_FPS),
    "bush": bush,
    "rain": rain,
    "5-fps": at_rate(5),
    "repeated-frames": at_rate(5, padded=True),
    "2-fps": at_rate(2),
}
