"""Inputs for timing."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import cycle, islice, repeat
from pathlib import Path
from time import process_time

import av
import cv2
import numpy as np

from benchmarks.cameras import FPS, read_pictures
from benchmarks.streaming import jpeg
from pipeline.arrays import Array
from rendering import write_video

CROWD = "scenes/vtest_480x360.mp4"


def decode_s(video: Path) -> float:
    """CPU time of decoding every picture on one thread, and doing nothing with it."""
    started_s = process_time()
    with av.open(video) as container:
        container.streams.video[0].thread_count = 1
        for _ in container.decode(video=0):
            pass
    return process_time() - started_s


@dataclass(frozen=True)
class Footage:
    """Real video, enlarged, with a sensor's noise so that the encoder has a camera's work to do."""

    name: str
    width: int
    height: int
    seconds: int
    codec: str
    data: Path
    folder: Path
    source: str = "kth/jogging/person15_jogging_d3_uncomp.avi"
    is_still: bool = False
    """Whether the first picture is held."""

    def pictures(self) -> Iterator[Array]:
        random, size = np.random.default_rng(0), (self.width, self.height)
        grains = cycle([random.integers(0, 6, (self.height, self.width, 3), np.uint8) for _ in range(7)])
        pictures = iter(read_pictures(self.data / self.source))
        for picture in islice(repeat(next(pictures)) if self.is_still else pictures, self.seconds * FPS):
            yield cv2.add(cv2.resize(picture, size, interpolation=cv2.INTER_CUBIC), next(grains))

    @cached_property
    def video(self) -> Path:
        path = self.folder / f"{Path(self.source).stem}-{self.width}x{self.height}-{self.codec}.mp4"
        return path if path.exists() else write_video(path, self.pictures(), fps=FPS, codec=self.codec, crf=23)

    @cached_property
    def images(self) -> list[bytes]:
        return [jpeg(picture) for picture in self.pictures()]

    def decode_video_s(self) -> float:
        return decode_s(self.video)

    def decode_images_s(self) -> float:
        images, started_s = self.images, process_time()
        for image in images:
            cv2.imdecode(np.frombuffer(image, np.uint8), cv2.IMREAD_COLOR)
        return process_time() - started_s
