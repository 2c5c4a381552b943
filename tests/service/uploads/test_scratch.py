import asyncio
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


def test_a_sweep_takes_even_empty_leftovers_but_no_folder_in_use(tmp_path):
    (tmp_path / "actrec-upload-file").touch()
    (tmp_path / "actrec-upload-folder").mkdir()

    async def sweep_beside_a_folder():
        async with Scratch(tmp_path, budget_bytes=1).folder() as folder:
            Scratch(tmp_path, budget_bytes=1).sweep()
            assert list(tmp_path.iterdir()) == [folder]

    asyncio.run(sweep_beside_a_folder())
    assert list(tmp_path.iterdir()) == []
