import asyncio
import time
from datetime import UTC, datetime, timedelta

import pytest

from pipeline.errors import StorageError
from service.cameras.config import Config, Retention
from service.cameras.messages import Raised
from service.cameras.outbox import Outbox, RefusedError
from service.cameras.records import AlertEvent
from service.cameras.store import Delivery, EventStore
from service.cameras.writer import AlertWriter
from service.monitoring.metrics import Metrics

SMALL = Retention(days=2, max_size="1MB")


@pytest.fixture
def store(tmp_path):
    (store := EventStore(tmp_path / "cameras")).create()
    return store


def event(number, age_days=0):
    moment = datetime.now(UTC) - timedelta(days=age_days)
    return AlertEvent(id=f"{number:020x}", alert="fall", camera="hall", time=moment, clip="a route")


def test_the_oldest_clips_make_room_and_their_events_stay(store):
    for each in map(event, range(10)):
        store.add(each, [], 0)
        store.put_clip(each.id, bytes(200_000), None, SMALL)
        assert sum(path.stat().st_size for path in store.folder.rglob("*")) <= SMALL.max_size
    assert [bool(each.clip) for each in store.find(limit=99)] == [True] * 3 + [False] * 7


def test_old_events_go_with_their_files_but_what_is_owed_stays(store):
    old, cut_short, owed = event(1, age_days=3), event(2), Delivery("mqtt", "1", "{}", 0)
    store.add(old, [owed], 0)
    store.put_clip(old.id, b"clip", None, SMALL)
    store.add(cut_short, [], time.time() - 1)
    store.sweep(SMALL)
    assert [(each.id, each.clip) for each in store.find(limit=9)] == [(cut_short.id, None)]
    assert not store.path(old.id, ".mp4").exists()
    assert store.deliveries() == [owed]


def test_room_for_a_full_disk_is_set_aside_again_as_events_use_it(store):
    def add(numbers):
        for each in map(event, numbers):
            store.add(each, [], 0)
        return sum(path.stat().st_size for path in store.folder.glob("*.sqlite3*"))

    add(range(250))
    store.sweep(Retention())
    assert add([]) == add(range(250, 350))


async def first_deliveries(outbox, count, refused=()):
    taken = asyncio.Queue()

    async def send(delivery):
        if delivery.id in refused:
            raise RefusedError
        taken.put_nowait(delivery.id)

    sending = asyncio.create_task(outbox.deliver("webhook:fall", send))
    ids = [await asyncio.wait_for(taken.get(), 60) for _ in range(count)]
    sending.cancel()
    return ids


def test_the_outbox_is_bounded_and_a_refused_or_expired_alert_blocks_no_other(store):
    async def run():
        outbox = Outbox(store, Metrics().cameras)
        for name in "abcde":
            outbox.add(Delivery("webhook:fall", name, "{}", time.time() + (-1 if name == "d" else 600)))
        await outbox.trim(4)
        return await first_deliveries(outbox, 2, refused="b")

    assert asyncio.run(run()) == ["c", "e"]


def test_an_alert_that_cannot_be_written_is_sent_and_written_later(store, monkeypatch):
    def refuse(*_):
        raise StorageError("The disk is full.")

    async def run():
        config = Config(cameras={}, alerts={"fall": {"webhook": "http://hub.invalid"}})
        writer = AlertWriter(store, config, Metrics().cameras)
        writing = asyncio.create_task(writer.run())
        with monkeypatch.context() as patch:
            patch.setattr(EventStore, "add", refuse)
            writer.put(Raised(event(1), None))
            (sent,) = await first_deliveries(writer.outbox, 1)
        writer.put(Raised(event(2), None))
        writer.put(None)
        await writing
        return sent

    assert asyncio.run(run()) == store.find(limit=9)[1].id
