"""Writes to a store whose disk fills at every point of them."""

import os
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

from benchmarks.reliability.material import Material
from benchmarks.reliability.writer import Writer
from benchmarks.serving import ACTREC, serving

# A small disk that only the command which follows can see, and that goes when it ends.
ON_SMALL_DISK = ("unshare", "-rm", "sh", "-c", 'mount -t tmpfs -o size=64m tmpfs "$0" && exec "$@"')
_PAGE_BYTES = 4096


@dataclass(frozen=True)
class FullDisk:
    writer: Writer
    losses: list[str]
    recovered: bool


def can_mount() -> bool:
    with tempfile.TemporaryDirectory() as folder:
        try:
            return subprocess.run([*ON_SMALL_DISK, folder, "true"], capture_output=True).returncode == 0
        except FileNotFoundError:
            return False


def fill_disk(material: Material, steps: int) -> FullDisk:
    """Try each kind of write with no page free, then one, then ever more. The temporary folder is on that disk too."""
    writer, losses = Writer(material), []
    with (
        tempfile.TemporaryDirectory() as disk,
        serving(store=Path(disk, "store"), settings={"temp_dir": disk}, command=[*ON_SMALL_DISK, disk, *ACTREC]) as s,
    ):
        admin, filler = s.admin, Path(f"/proc/{s.process.pid}/root{disk}/filler")
        writer.begin(admin)
        for step in range(steps):
            slow = [writer.train] if step % 4 == 0 else []
            for write in (writer.add_example, writer.import_version, writer.move_alias, *slow):
                leave_free(filler, (round(1.7**step) - 1) * _PAGE_BYTES)
                write(admin)
            losses += writer.find_losses(admin)
        filler.unlink()
        refused = writer.statuses.total() - writer.acknowledged
        writer.begin(admin)
        losses += writer.find_losses(admin)
        return FullDisk(writer, losses, recovered=writer.statuses.total() - writer.acknowledged == refused)


def leave_free(filler: Path, free_bytes: int) -> None:
    with filler.open("wb") as file:
        disk = os.fstatvfs(file.fileno())
        os.posix_fallocate(file.fileno(), 0, disk.f_bavail * disk.f_frsize - free_bytes)
