"""The layout of one model's examples: `<id>.json` for each, `clips/<sha256>`, and the features cached from them."""

import hashlib
import re
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from pydantic import Field, ValidationError

from pipeline.errors import ConflictError
from pipeline.results import Result, VideoInfo
from pipeline.store.durable import put_file
from pipeline.store.model_folder import list_names

_ID = re.compile(r"[0-9a-f]{20}")
_SHA256 = re.compile(r"[0-9a-f]{64}")


class Annotation(Result):
    """What a user says about a clip."""

    filename: str = Field(description="As it was uploaded. It is only ever text, never a path in the store.")
    label: str
    subject: str | None = Field(default=None, description="Who acts. It keeps the measured accuracy honest.")
    start_s: float | None = None
    end_s: float | None = None


class StoredExample(Annotation):
    """A labelled clip, or a labelled stretch of one."""

    id: str = Field(description="Follows from the clip's content, `start_s` and `end_s`.")
    sha256: str = Field(pattern=f"^{_SHA256.pattern}$")
    size_bytes: int
    video: VideoInfo
    created_at: datetime


@dataclass(frozen=True)
class NewExample:
    """An example on its way in, and where its clip is meanwhile."""

    example: StoredExample
    clip: Path

    @classmethod
    def of(cls, clip: Path, annotation: Annotation, video: VideoInfo) -> "NewExample":
        with clip.open("rb") as file:
            sha256 = hashlib.file_digest(file, "sha256").hexdigest()
        identity = f"{sha256} {annotation.start_s or 0.0} {annotation.end_s}"
        example = StoredExample(
            **dict(annotation),
            id=hashlib.sha256(identity.encode()).hexdigest()[:20],
            sha256=sha256,
            size_bytes=clip.stat().st_size,
            video=video,
            created_at=datetime.now(UTC),
        )
        return cls(example, clip)


@dataclass(frozen=True, slots=True)
class ExampleFolder:
    """Reading needs no lock. A clip arrives before its first record, and leaves after its last."""

    path: Path

    @property
    def clips(self) -> Path:
        return self.path / "clips"

    @property
    def features(self) -> Path:
        return self.path / "features"

    def ids(self) -> list[str]:
        stems = (name.removesuffix(".json") for name in list_names(self.path) if name.endswith(".json"))
        return list(filter(_ID.fullmatch, stems))

    def read(self, example_id: str) -> StoredExample | None:
        try:
            return StoredExample.model_validate_json(self.record(example_id).read_bytes())
        except FileNotFoundError:
            return None
        except (OSError, ValidationError) as error:
            raise ConflictError(f"The example {example_id} is damaged. Delete it, and add its clip again.") from error

    def read_all(self) -> list[StoredExample]:
        """Oldest first."""
        return sorted(filter(None, map(self.read, self.ids())), key=lambda example: (example.created_at, example.id))

    def write(self, example: StoredExample, *, scratch: Path) -> None:
        put_file(self.record(example.id), example.model_dump_json().encode(), scratch=scratch)

    def record(self, example_id: str) -> Path:
        if not _ID.fullmatch(example_id):
            raise FileNotFoundError(example_id)
        return self.path / f"{example_id}.json"

    def remove_unused_clips(self) -> None:
        """Goes by the store's own names: a store may be a folder in which a user has some other `examples`."""
        with suppress(ConflictError):  # A damaged record may need any of the clips.
            used = {example.sha256 for example in self.read_all()}
            for name in set(filter(_SHA256.fullmatch, list_names(self.clips))) - used:
                (self.clips / name).unlink()
