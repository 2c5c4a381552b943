"""Promotions and rollbacks while two replicas answer requests."""

import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import httpx

from benchmarks.reliability.material import MODEL, Material, import_both
from benchmarks.reliability.site import Alerts, open_site
from benchmarks.serving import Server

_CLIENTS_PER_REPLICA = 2


@dataclass(frozen=True)
class Promotions:
    requests: int
    failed: int
    misattributed: int
    """Answers whose scores are not those of the version that they name."""
    stale: int
    """Answers by the old version to a request sent after the promotion was acknowledged."""
    alerts: Alerts


def promote_under_load(material: Material, count: int) -> Promotions:
    def ask(server: Server, ref: str = MODEL) -> httpx.Response:
        return server.client.post("/recognize", params={"model": ref}, content=material.clip)

    def keep_asking(server: Server) -> None:
        while not done.is_set():
            answers.append(ask(server))

    done, stale = threading.Event(), 0
    answers: list[httpx.Response] = []
    with open_site() as site, site.serve() as first, site.serve() as second:
        import_both(first, material)
        scores = {version: ask(first, f"{MODEL}:{version}").json()["scores"] for version in (1, 2)}
        replicas = [first, second]
        with ThreadPoolExecutor(len(replicas) * _CLIENTS_PER_REPLICA) as clients:
            load = [clients.submit(keep_asking, server) for server in replicas * _CLIENTS_PER_REPLICA]
            try:
                for turn in range(count):
                    version, admin = 2 - turn % 2, replicas[turn // 2 % 2].admin
                    admin.put(f"/models/{MODEL}/aliases/default", json={"version": version}).raise_for_status()
                    answers += (after := [ask(server) for server in replicas])
                    stale += sum(each.is_success and each.json()["model"]["version"] != version for each in after)
            finally:
                done.set()
            for client in load:
                client.result()
        alerts = site.check_alerts(second)
    verdicts = [answer.json() for answer in answers if answer.is_success]
    misattributed = sum(verdict["scores"] != scores[verdict["model"]["version"]] for verdict in verdicts)
    return Promotions(len(answers), len(answers) - len(verdicts), misattributed, stale, alerts)
