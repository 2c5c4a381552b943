"""The answers that only the library gives. The others are in `pipeline.results`."""

from dataclasses import dataclass, field

from pipeline.results import Recognition


@dataclass(frozen=True)
class Explanation:
    """A verdict with a picture of what the method saw. A notebook shows the picture."""

    recognition: Recognition
    png: bytes = field(repr=False)

    def _repr_png_(self) -> bytes:
        return self.png
