"""The trials of `benchmarks.reliability`, small."""

import pytest

from benchmarks.reliability import full_disk, fuzzing, mixed, promotions
from benchmarks.reliability.material import Material
from benchmarks.small_disk import can_mount
from pipeline.store import DEFAULT_MODEL, ModelStore


@pytest.fixture(scope="module")
def material(store_root, clips):
    store = ModelStore(store_root)
    exports = tuple(store.archive(store.resolve(name)) for name in ("figures", DEFAULT_MODEL))
    return Material({label: [path.read_bytes()] for label, path in clips.items()}, exports)


def test_mixed_requests_leave_nothing_behind(material):
    result = mixed.send_mixed(material, 100)
    assert max(result.statuses) < 500
    assert (result.final.handles, result.final.temporary_files) == (result.warm.handles, 0)
    assert result.alerts.faults == []


def test_promotions_fail_no_request(material):
    result = promotions.promote_under_load(material, 6)
    assert (result.failed, result.misattributed, result.stale) == (0, 0, 0)
    assert result.alerts.faults == []


def test_damaged_files_get_documented_answers(material):
    result = fuzzing.send_damaged(material, 39)
    assert result.faults == result.alerts.faults == []
    assert {200, 422} <= result.statuses.keys()


def test_a_full_disk_loses_nothing(material):
    if not can_mount():
        pytest.skip("This system cannot give a process a small disk of its own")
    result = full_disk.fill_disk(material, 1)
    assert (result.losses, result.recovered, max(result.writer.statuses)) == ([], True, 507)
    assert result.alerts.faults == []
