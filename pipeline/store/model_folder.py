"""The layout of one model's folder: `<version>/` for each version, and `aliases/<alias>` holding a number."""

import os
from dataclasses import dataclass
from pathlib import Path

from pipeline.store.bundle import Bundle
from pipeline.store.durable import move, put_file, stage_folder, sync_folder
from pipeline.store.references import ALIAS, DEFAULT_ALIAS, VERSION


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

    def add_version(self, bundle: Bundle, *, scratch: Path) -> None:
        staged = stage_folder(bundle.files(), scratch=scratch)
        # The alias goes first: a folder without versions is no model, so none is ever seen without its default.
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
    put_file(path, f"{number}\n".encode(), scratch=scratch)
