"""Images that have not been decoded yet. Light to import and to pickle."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from pipeline.errors import InvalidFpsError, UnreadableVideoError
from pipeline.video.files import numbered_images


@dataclass(frozen=True, slots=True)
class EncodedImage:
    """`size` bytes of `data` from `offset` on, so that many images can share one file. No size means all the rest."""

    name: str
    data: Path | bytes
    offset: int = 0
    size: int | None = None

    def read(self) -> bytes:
        if isinstance(self.data, bytes):
            return self.data[self.offset : None if self.size is None else self.offset + self.size]
        with self.data.open("rb") as file:
            file.seek(self.offset)
            return file.read(self.size)


def folder_frames(
    folder: Path, fps: float | None, ship: Callable[[Path], Path | bytes] = Path.absolute
) -> tuple[list[EncodedImage], float]:
    """The images of a folder of frames, and their rate."""
    name = folder.absolute().name
    try:
        images = [EncodedImage(path.name, ship(path)) for path in numbered_images(folder)]
    except OSError as error:
        raise UnreadableVideoError(f"{name} cannot be read: {error.strerror}.") from error
    if not images:
        raise UnreadableVideoError(f"{name} is a folder, but not one of numbered images. Give a video file.")
    if fps is None:
        raise InvalidFpsError(f"{name} is a folder of frames, which have no rate of their own. Set fps, such as to 25.")
    return images, fps
