"""A JPEG or PNG that has not been decoded yet. Light to import and to pickle."""

from dataclasses import dataclass
from pathlib import Path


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
