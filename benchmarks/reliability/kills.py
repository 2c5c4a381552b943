"""SIGKILL at random points of writing."""

import random
import threading
import time
from contextlib import suppress
from dataclasses import dataclass

import httpx

from benchmarks.reliability.material import Material
from benchmarks.reliability.site import Alerts, open_site
from benchmarks.reliability.writer import Writer

_QUICK_WRITES_S = 0.2


@dataclass(frozen=True)
class Kills:
    writer: Writer
    losses: list[str]
    left_behind: int
    """Temporary and half-written files that a restart did not sweep."""
    alerts: Alerts


def kill_repeatedly(material: Material, count: int) -> Kills:
    """Each round repeats one kind of write until the kill, and the next round's server checks the store."""
    chance, writer = random.Random(0), Writer(material)
    losses, left_behind, training_s = [], 0, 0.0
    with open_site() as site:
        for turn in range(count + 1):
            with site.serve() as server:
                if turn:
                    losses += writer.find_losses(server.admin)
                    left_behind += site.temporary_files() + len(list(site.store.glob(".*scratch")))
                else:
                    writer.begin(server.admin)
                    started_s = time.monotonic()
                    writer.train(server.admin)
                    training_s = time.monotonic() - started_s
                if turn == count:
                    alerts = site.check_alerts(server)
                    break
                write = (writer.train, writer.import_version, writer.move_alias)[turn % 3]
                within_s = 1.2 * training_s if write == writer.train else _QUICK_WRITES_S
                if write != writer.train:
                    write(server.admin)  # A first one mostly waits for imports, and no kill there meets a write.
                site.await_alert(server)  # So that kills also meet deliveries, and clips that are being recorded.
                threading.Timer(chance.uniform(0, within_s), server.process.kill).start()
                with suppress(httpx.TransportError):
                    if write == writer.train and turn % 4 == 0:
                        writer.add_example(server.admin)  # So that some trainings have features to extract.
                    while True:
                        write(server.admin)
                server.process.wait()
    return Kills(writer, losses, left_behind, alerts)
