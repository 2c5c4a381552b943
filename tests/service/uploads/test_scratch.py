import asyncio
import fcntl
import os
import stat
from pathlib import Path

from service.uploads.scratch import Scratch


def test_sweeping_spares_a_live_replica_and_strangers(tmp_path):
    (tmp_path / "actrec-upload-abandoned").write_bytes(b"x")
    (stranger := tmp_path / "notes.txt").write_bytes(b"x")
    with Scratch(tmp_path, budget_bytes=9).create() as in_use:
        in_use.write(b"x")
        in_use.flush()
        Scratch(tmp_path, budget_bytes=9).sweep()
        assert set(tmp_path.iterdir()) == {Path(in_use.name), stranger}


def test_a_sweep_takes_even_empty_leftovers_but_no_folder_in_use(tmp_path, monkeypatch):
    def flock_as_on_nfs(file, operation, flock=fcntl.flock):
        """Another host does not see a lock on a folder."""
        if not stat.S_ISDIR(os.fstat(file if isinstance(file, int) else file.fileno()).st_mode):
            flock(file, operation)

    monkeypatch.setattr(fcntl, "flock", flock_as_on_nfs)
    (tmp_path / "actrec-upload-file").touch()
    (tmp_path / "actrec-upload-folder").mkdir()

    async def sweep_beside_a_folder():
        async with Scratch(tmp_path, budget_bytes=1).folder() as folder:
            Scratch(tmp_path, budget_bytes=1).sweep()
            assert set(tmp_path.iterdir()) == {folder, Path(f"{folder}.lock")}

    asyncio.run(sweep_beside_a_folder())
    assert list(tmp_path.iterdir()) == []
