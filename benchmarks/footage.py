"""Inputs for timing. No parameter or code path was tuned to them."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import cycle, islice
from pathlib import Path
from time import process_time

import av
import cv2
import numpy as np

from benchmarks.cameras import FPS, read_pictures
from benchmarks.streaming import jpeg
from pipeline.arrays import Array
from rendering import write_video

_SOURCE = "kth/jogging/person15_jogging_d3_uncomp.avi"


@dataclass(frozen=True)
class Footage:
    """Someone jogging to and fro, enlarged, with a sensor's noise so that the encoder has a camera's work to do."""

    name: str
    width: int
    height: int
    seconds: int
    codec: str
    data: Path
    folder: Path

    def pictures(self) -> Iterator[Array]:
        random, size = np.random.default_rng(0), (self.width, self.height)
        grains = cycle([random.integers(0, 6, (self.height, self.width, 3), np.uint8) for _ in range(7)])
        for picture in islice(read_pictures(self.data / _SOURCE), self.seconds * FPS):
            yield cv2.add(cv2.resize(picture, size, interpolation=cv2.INTER_CUBIC), next(grains))

    @cached_property
    def video(self) -> Path:
        path = self.folder / f"{self.width}x{self.height}-{self.codec}.mp4"
        return path if path.exists() else write_video(path, self.pictures(), fps=FPS, codec=self.codec, crf=23)

    @cached_property
    def images(self) -> list[bytes]:
        return [jpeg(picture) for picture in self.pictures()]

    def decode_video_s(self) -> float:
        """CPU time of decoding every picture on one thread, and doing nothing with it."""
        path, started_s = self.video, process_time()
        with av.open(path) as container:
            container.streams.video[0].thread_count = 1
            for _ in container.decode(video=0):
                pass
        return process_time() - started_s

    def decode_images_s(self) -> float:
        images, started_s = self.images, process_time()
        for image in images:
            cv2.imdecode(np.frombuffer(image, np.uint8), cv2.IMREAD_COLOR)
        return process_time() - started_s
