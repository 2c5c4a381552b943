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
