"""Live streams: agreement with the timeline, the delay of events, and streams on one core. Linux only.

python -m benchmarks.live
"""

import asyncio
import io
import json
import math
import os
from collections import deque
from statistics import median
from time import perf_counter
from typing import Annotated

import av
import numpy as np
import psutil
import typer
from websockets.asyncio.client import ClientConnection, connect

from benchmarks.scorecard import Scorecard
from benchmarks.serving import Server, serving
from benchmarks.streaming import FINISH, Message, finish, frame_message, jpeg, open_stream, send_paced, stream_url
from rendering import Actor, Scene, Step, encode_video

FPS = 15
TARGET_STREAMS = 12
MAX_LAG_S = 0.25
_ACTIONS = ("jumping-jack", "wave-two-hands", "jump-in-place", "wave-right-hand")
_LABELS = {"wave-right-hand": "wave-one-hand"}


def script(seed: int) -> list[Step]:
    """Three actions that start from rest, and three that follow another."""
    first, second, third, fourth = (str(each) for each in np.random.default_rng(seed).permutation(_ACTIONS))
    return [
        Step("stand", 0, 1),
        Step(first, 1, 5),
        Step(second, 5, 9),
        Step("walk", 12, 15),
        Step(third, 15, 19),
        Step(fourth, 22, 26),
        Step("walk", 26, 29, "left"),
        Step("stand", 29, 31, "left"),
    ]


def film(seed: int) -> tuple[bytes, list[bytes]]:
    """A rendered video, and its decoded frames as JPEG."""
    scene = Scene([Actor(script(seed), subject=100 + seed, x=0.15)], width=640, height=360, fps=FPS, background=seed)
    video = encode_video(scene, fps=FPS)
    with av.open(io.BytesIO(video), "r") as container:
        pictures = container.decode(video=0)
        return video, [jpeg(np.asarray(picture.to_ndarray(format="bgr24"), np.uint8)) for picture in pictures]


def stream_in_step(server: Server, images: list[bytes]) -> list[Message]:
    """The events, each with the time at which a camera's client would have `heard_s` it."""
    events = []
    with open_stream(server.url) as socket:
        for index, image in enumerate(images):
            sent_s = perf_counter()
            heard = send_paced(socket, [(index / FPS, image)], ahead_s=0)
            events += [{**message, "heard_s": index / FPS + perf_counter() - sent_s} for message in heard]
        events += [{**message, "heard_s": len(images) / FPS} for message in finish(socket)]
    return [event for event in events if event["type"] in ("start", "end")]


def delay_s(step: Step, events: list[Message]) -> float:
    """An action that is never announced is infinitely late."""
    label = _LABELS.get(step.action, step.action)
    starts = (each for each in events if each["type"] == "start" and each["label"] == label)
    heard = (each["heard_s"] for each in starts if each["heard_s"] > step.start_s and each["start_s"] < step.end_s)
    return float(next(heard, math.inf)) - step.start_s


def agreement_and_delay(card: Scorecard, server: Server, videos: int) -> None:
    alike, worst_s = 0, 0.0
    from_rest: list[float] = []
    from_action: list[float] = []
    for seed in range(videos):
        video, images = film(seed)
        segments = server.client.post("/timeline", content=video).raise_for_status().json()["segments"]
        expected, events = [each for each in segments if each["label"]], stream_in_step(server, images)
        ended = sorted((each for each in events if each["type"] == "end"), key=lambda each: each["start_s"])
        if [each["label"] for each in ended] == [each["label"] for each in expected]:
            alike += 1
            for ours, theirs in zip(ended, expected, strict=True):
                worst_s = max(worst_s, *(abs(ours[edge] - theirs[edge]) for edge in ("start_s", "end_s")))
        steps = [step for step in script(seed) if step.action != "stand"]
        for step in steps:
            follows = any(other.end_s == step.start_s for other in steps)
            (from_action if follows else from_rest).append(delay_s(step, events))

    card.share("Streams with the same actions as /timeline", alike, videos, 1.0)
    card.row("    largest difference of a boundary", f"{worst_s:.2f} s", "at most 0.5 s", worst_s <= 0.5)

    def figure(delays: list[float]) -> str:
        return f"{median(delays):.2f} s, {delays.count(math.inf)} of {len(delays)} missed"

    delays = from_rest + from_action
    card.row("From an action's start to its event, median", figure(delays), "at most 1.5 s", median(delays) <= 1.5)
    card.row("    from rest", figure(from_rest))
    card.row("    from another action", figure(from_action))


async def play(socket: ClientConnection, images: list[bytes], start_s: float) -> tuple[list[float], int]:
    """Send in real time, come what may. Returns each frame's lag since it was due, and how many were dropped."""
    unanswered: deque[float] = deque()

    async def send() -> None:
        for index, image in enumerate(images):
            due_s = start_s + index / FPS
            await asyncio.sleep(due_s - perf_counter())
            unanswered.append(due_s)
            await socket.send(frame_message(due_s, image))
        await socket.send(FINISH)

    sending, lags, dropped = asyncio.create_task(send()), [], 0
    async for text in socket:
        if (message := json.loads(text))["type"] == "actors":
            dropped = message["dropped"]
            while unanswered and unanswered[0] <= message["time_s"]:
                lags.append(perf_counter() - unanswered.popleft())
    await sending
    return lags, dropped


async def crowd(url: str, images: list[bytes], count: int, seconds: int) -> tuple[float, int]:
    """The 95th percentile of lag, and the frames dropped. The cameras are not in step with each other."""
    sockets = [await connect(stream_url(url), proxy=None) for _ in range(count)]
    for socket in sockets:
        await socket.send("{}")
        await socket.recv()
    start_s, random = perf_counter() + 0.1, np.random.default_rng(0)
    reels = [
        [images[(first + index) % len(images)] for index in range(seconds * FPS)]
        for first in random.integers(len(images), size=count)
    ]
    results = await asyncio.gather(
        *(play(socket, reel, start_s + random.random() / FPS) for socket, reel in zip(sockets, reels, strict=True))
    )
    return float(np.percentile([lag for lags, _ in results for lag in lags], 95)), sum(each for _, each in results)


def cpu_s(server: Server) -> float:
    front = psutil.Process(server.process.pid)
    return float(sum(sum(process.cpu_times()[:2]) for process in [front, *front.children()]))


def concurrency(card: Scorecard, server: Server, seconds: int, most: int) -> None:
    """Someone moves in every frame of every stream."""
    steps = [
        Step("walk", 0, 3),
        Step("jumping-jack", 3, 7),
        Step("walk", 7, 10, "left"),
        Step("wave-two-hands", 10, 14),
    ]
    images = [jpeg(each) for each in Scene([Actor(steps, subject=100, x=0.15)], width=640, height=360, fps=FPS)]
    asyncio.run(crowd(server.url, images, 1, 1))
    held = 0
    for count in range(TARGET_STREAMS, most + 1, 4):
        before_s = cpu_s(server)
        lag_s, dropped = asyncio.run(crowd(server.url, images, count, seconds))
        load = (cpu_s(server) - before_s) / seconds
        card.row(
            f"{count} streams: lag at p95, dropped, share of the core", f"{1000 * lag_s:.0f} ms, {dropped}, {load:.0%}"
        )
        if lag_s >= MAX_LAG_S or dropped:
            break
        held = count
    figure = str(held or f"under {TARGET_STREAMS}")
    card.row("640x360 streams at 15 fps on one core, lag under 250 ms at p95", figure, "at least 12", bool(held))


def main(
    videos: Annotated[int, typer.Option(min=0, help="Videos to compare with their timelines.")] = 8,
    seconds: Annotated[int, typer.Option(min=0, help="Length of each trial of many streams.")] = 20,
    most: Annotated[int, typer.Option(min=TARGET_STREAMS, help="The most streams to try.")] = 48,
) -> None:
    card, (*others, core) = Scorecard(), sorted(os.sched_getaffinity(0))
    with serving(core=core, settings={"streams_per_worker": most}) as server:
        os.sched_setaffinity(0, others or [core])
        if videos:
            agreement_and_delay(card, server, videos)
        if seconds:
            concurrency(card, server, seconds, most)
    card.finish()


if __name__ == "__main__":
    typer.run(main)
