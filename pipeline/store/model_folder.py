"""One model's folder (`<version>/`, `aliases/<alias>` holding a number, `sources/<version>.json`), and its listing."""

import json
import os
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from datetime import datetime
from pathlib import Path

from pydantic import Field

from pipeline.results import Result
from pipeline.store.bundle import PROVENANCE, Bundle
from pipeline.store.durable import (
    PRIVATE_FILE,
    PRIVATE_FOLDER,
    PUBLIC_FILE,
    make_folder,
    make_private,
    move,
    put_file,
    sync_folder,
    write_file,
)
from pipeline.store.references import ALIAS, DEFAULT_ALIAS, VERSION


class VersionSummary(Result):
    """One version at a glance. A damaged one has only its number and the damage."""

    version: int
    method: str | None = None
    labels: list[str] = Field(default_factory=list)
    accuracy: float | None = Field(default=None, description="Cross-validated, from 0 to 1; null if not measurable.")
    optimistic: bool = Field(default=False, description="The accuracy was measured without knowing the subjects.")
    created_at: datetime | None = None
    damage: str | None = Field(default=None, description="Why this version cannot be used; null when it is sound.")


class ModelSummary(Result):
    """A model with all its versions, oldest first."""

    name: str
    built_in: bool = Field(description="Ships with the package, and is read-only.")
    aliases: dict[str, int] = Field(description="The version that each alias points to. `name` means `name@default`.")
    versions: list[VersionSummary]


@dataclass(frozen=True, slots=True)
class SourceClip:
    """A clip outside the store that a version was trained on. The next training can use it while it stays there."""

    path: str
    """Absolute: of the clip, or of the zip that holds it."""
    zipped: bool
    sha256: str
    name: str
    """Relative to its dataset."""
    label: str
    subject: str | None
    start_s: float | None
    end_s: float | None
    fps: float | None = None


@dataclass(frozen=True, slots=True)
class ModelFolder:
    """Reading needs no lock. A writer holds the store's lock, and passes an empty `scratch` folder."""

    path: Path

    def versions(self) -> list[int]:
        return sorted(int(name) for name in list_names(self.path) if VERSION.fullmatch(name))

    def version_path(self, version: int) -> Path:
        return self.path / str(version)

    def has_version(self, version: int) -> bool:
        return os.access(f"{self.path}/{version}", os.F_OK)

    def alias_target(self, alias: str) -> int | None:
        return read_number(f"{self.path}/aliases/{alias}")

    def aliases(self) -> dict[str, int]:
        names = sorted(filter(ALIAS.fullmatch, list_names(self.path / "aliases")))
        return {alias: version for alias in names if (version := self.alias_target(alias))}

    def sources_path(self, version: int) -> Path:
        """Outside the version's own folder, which holds no paths and can be copied anywhere."""
        return self.path / "sources" / f"{version}.json"

    def sources(self, version: int) -> list[SourceClip] | None:
        """None if they are not known, as for an imported version. Empty if it learned only from stored examples."""
        try:
            return [SourceClip(**fields) for fields in json.loads(self.sources_path(version).read_bytes())]
        except (OSError, ValueError, TypeError):
            return None

    def make_private(self) -> None:
        """Close what release 0.1 left open to other users."""
        make_private(self.path / "examples")
        for version in self.versions():
            make_private(self.version_path(version) / PROVENANCE)

    def add_version(self, bundle: Bundle, sources: Sequence[SourceClip] | None = None, *, scratch: Path) -> None:
        (staged := scratch / "version").mkdir()
        for name, content in bundle.files().items():
            write_file(staged / name, content, PRIVATE_FILE if name == PROVENANCE else PUBLIC_FILE)
        sync_folder(staged)
        record = self.sources_path(bundle.id.version)
        record.unlink(missing_ok=True)  # A killed writer may have left one under this number.
        if sources is not None:
            make_folder(record.parent, PRIVATE_FOLDER)
            put_file(record, json.dumps([asdict(clip) for clip in sources]).encode(), scratch=scratch)
        # The alias is written first, so that no reader finds a model that has a version but no default.
        if not self.versions():
            self.set_alias(DEFAULT_ALIAS, bundle.id.version, scratch=scratch)
        move(staged, self.version_path(bundle.id.version))

    def set_alias(self, alias: str, version: int, *, scratch: Path) -> None:
        write_number(self.path / "aliases" / alias, version, scratch=scratch)

    def remove_alias(self, alias: str) -> None:
        (self.path / "aliases" / alias).unlink()
        sync_folder(self.path / "aliases")


def list_names(folder: Path) -> list[str]:
    try:
        return [entry.name for entry in folder.iterdir()]
    except OSError:  # Absent, or another user's, like the lost+found of a volume.
        return []


def read_number(path: Path | str) -> int | None:
    try:
        with open(path, "rb", buffering=0) as file:  # noqa: PTH123 - on every request; pathlib would double the cost
            return int(file.read(16))
    except (OSError, ValueError):
        return None


def write_number(path: Path, number: int, *, scratch: Path) -> None:
    put_file(path, f"{number}\n".encode(), scratch=scratch, mode=PUBLIC_FILE)
