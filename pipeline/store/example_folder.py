"""The layout of one model's examples: `<id>.json` for each, `clips/<sha256>`, and the features cached from them."""

import hashlib
import re
import shutil
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from pydantic import Field, ValidationError

from pipeline.errors import ConflictError
from pipeline.results import PersonMark, Result, VideoInfo
from pipeline.store.durable import PRIVATE_FILE, put_file
from pipeline.store.model_folder import list_names

_ID = re.compile(r"[0-9a-f]{20}")
_SHA256 = re.compile(r"[0-9a-f]{64}")
_DELETED = re.compile(rf"({_ID.pattern})\.({_SHA256.pattern})\.deleted")


class Annotation(Result):
    """What a user says about a clip."""

    filename: str = Field(description="As it was uploaded. It is only ever text, never a path in the store.")
    label: str
    subject: str | None = Field(default=None, description="Who acts. It keeps the measured accuracy honest.")
    start_s: float | None = None
    end_s: float | None = None
    person: PersonMark | None = Field(default=None, description="Who acts, in an example that was made from an alert.")
    fps: float | None = Field(default=None, description="The rate that replaces the clip's own, if one was given.")


class StoredExample(Annotation):
    """A labelled clip, or a labelled stretch of one."""

    id: str = Field(description="Follows from the clip's content, `start_s` and `end_s`.")
    sha256: str = Field(pattern=f"^{_SHA256.pattern}$")
    size_bytes: int
    video: VideoInfo
    created_at: datetime


def example_id(sha256: str, start_s: float | None, end_s: float | None, person: PersonMark | None = None) -> str:
    who = f" {person.time_s} {person.x} {person.y}" if person else ""
    return hashlib.sha256(f"{sha256} {start_s or 0.0} {end_s}{who}".encode()).hexdigest()[:20]


@dataclass(frozen=True)
class NewExample:
    """An example that is not stored yet, and the temporary file that holds its clip."""

    example: StoredExample
    clip: Path

    @classmethod
    def of(cls, clip: Path, annotation: Annotation, video: VideoInfo) -> "NewExample":
        with clip.open("rb") as file:
            sha256 = hashlib.file_digest(file, "sha256").hexdigest()
        example = StoredExample(
            **dict(annotation),
            id=example_id(sha256, annotation.start_s, annotation.end_s, annotation.person),
            sha256=sha256,
            size_bytes=clip.stat().st_size,
            video=video,
            created_at=datetime.now(UTC),
        )
        return cls(example, clip)


@dataclass(frozen=True, slots=True)
class ExampleFolder:
    """Reading needs no lock. A clip is written before the first record that names it, and removed after the last."""

    path: Path

    @property
    def clips(self) -> Path:
        return self.path / "clips"

    @property
    def features(self) -> Path:
        return self.path / "features"

    def base(self) -> str | None:
        """The model that a first training on these examples starts from."""
        with suppress(OSError):
            return (self.path / "base").read_text(encoding="utf-8")
        return None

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

    def note_deletion(self, example_id: str) -> None:
        """Leave an empty file, so that training can tell a clip that was deleted on purpose from a missing one."""
        with suppress(OSError, ConflictError):  # A full disk or a damaged record must not prevent the deletion.
            if example := self.read(example_id):
                (self.path / f"{example.id}.{example.sha256}.deleted").touch(PRIVATE_FILE)

    def deleted(self) -> dict[str, str]:
        """The SHA-256 of each deleted example's clip, by the example's id."""
        return {match[1]: match[2] for name in list_names(self.path) if (match := _DELETED.fullmatch(name))}

    def remove_unused(self) -> None:
        """Remove the clips that no example names, and the features if no example is left."""
        if not self.ids():
            shutil.rmtree(self.features, ignore_errors=True)
        self.remove_unused_clips()

    def remove_unused_clips(self) -> None:
        """Only files that are named by a hash: the user may keep some other `examples` folder under the store."""
        with suppress(ConflictError):  # A damaged record may need any of the clips.
            used = {example.sha256 for example in self.read_all()}
            for name in set(filter(_SHA256.fullmatch, list_names(self.clips))) - used:
                (self.clips / name).unlink()
