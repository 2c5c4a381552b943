import asyncio

import pytest

from benchmarks.alerts.receivers import find_program, running_broker
from service.cameras.config import MqttConfig
from service.cameras.mqtt import MqttPublisher
from service.cameras.outbox import Outbox
from service.cameras.store import EventStore
from service.monitoring.metrics import Metrics


@pytest.mark.skipif(not find_program("mosquitto"), reason="Mosquitto is not installed")
@pytest.mark.parametrize("turns", range(6))
def test_it_stops_even_if_the_broker_goes_at_the_same_moment(tmp_path, turns):
    async def run(broker):
        store, connected = EventStore(tmp_path), asyncio.Event()
        publisher = MqttPublisher(
            MqttConfig(url=broker.url), Outbox(store, Metrics().cameras), store, lambda: connected.set() or []
        )
        running = asyncio.create_task(publisher.run())
        await connected.wait()
        broker.stop()
        for _ in range(turns):
            await asyncio.sleep(0)
        running.cancel()
        await asyncio.wait([running], timeout=30)
        assert running.cancelled()

    with running_broker(tmp_path) as broker:
        asyncio.run(run(broker))
