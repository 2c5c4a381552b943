"""Footage that loops as a camera: over RTSP through MediaMTX, or as MJPEG that misbehaves on request."""

import io
import random
import subprocess
import threading
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from fractions import Fraction
from http.server import ThreadingHTTPServer
from itertools import count
from pathlib import Path

import av

from benchmarks.alerts.receivers import QuietHandler, find_program, is_listening, wait_for
from benchmarks.serving import free_port
from benchmarks.streaming import jpeg
from pipeline.arrays import Array
from rendering import Actor, Scene

FPS = 25


def jumping(*, fps: float = FPS) -> Scene:
    """Three seconds of jumping jacks on the left, and three of rest."""
    return Scene([Actor([("jumping-jack", 0, 3), ("stand", 3, 6)], subject=4, x=0.3)], fps=fps)


def as_camera(pictures: Iterable[Array]) -> bytes:
    """H.264 as cameras send it: no B-frames, and a key frame every two seconds."""
    with av.open(file := io.BytesIO(), "w", format="mp4") as output:
        stream = output.add_stream("libx264", FPS, {"preset": "veryfast", "bf": "0", "g": str(2 * FPS), "crf": "23"})
        for index, picture in enumerate(pictures):
            if not index:
                stream.height, stream.width = picture.shape[:2]
            output.mux(stream.encode(av.VideoFrame.from_ndarray(picture, format="bgr24")))
        output.mux(stream.encode())
    return file.getvalue()


class RtspServer:
    def __init__(self, port: int, stopping: threading.Event) -> None:
        self._port, self._stopping = port, stopping
        self.threads: list[threading.Thread] = []

    def play(self, name: str, video: bytes) -> tuple[str, float]:
        """Loop a video from `as_camera`. Returns its address, and the Unix time of its first picture."""
        url, started_s = f"rtsp://127.0.0.1:{self._port}/{name}", time.time() + 0.5
        self.threads.append(threading.Thread(target=self._publish, args=(url, video, started_s)))
        self.threads[-1].start()
        return url, started_s

    def _publish(self, url: str, video: bytes, started_s: float) -> None:
        with av.open(io.BytesIO(video), "r") as source, av.open(url, "w", "rtsp", {"rtsp_transport": "tcp"}) as output:
            stream = output.add_stream_from_template(source.streams.video[0])
            pictures = [(bytes(packet), packet.is_keyframe) for packet in source.demux() if packet.size]
            for index in count():
                if self._stopping.wait(started_s + index / FPS - time.time()):
                    return
                data, is_keyframe = pictures[index % len(pictures)]
                packet = av.Packet(data)
                packet.stream, packet.time_base, packet.is_keyframe = stream, Fraction(1, FPS), is_keyframe
                packet.pts = packet.dts = index
                output.mux(packet)


@contextmanager
def running_rtsp(folder: Path) -> Iterator[RtspServer]:
    if not (program := find_program("mediamtx")):
        raise SystemExit("This needs MediaMTX on the PATH. It is on conda-forge, as mediamtx.")
    port, stopping, config = free_port(), threading.Event(), folder / "mediamtx.yml"
    others = "".join(f"{protocol}: false\n" for protocol in ("rtmp", "hls", "webrtc", "srt"))
    config.write_text(
        f"logLevel: error\nrtspAddress: 127.0.0.1:{port}\nrtspTransports: [tcp]\n{others}paths:\n  all:\n"
    )
    with subprocess.Popen([program, config], cwd=folder) as process:
        server = RtspServer(port, stopping)
        try:
            wait_for(lambda: is_listening(port))
            yield server
        finally:
            stopping.set()
            for thread in server.threads:
                thread.join()
            process.terminate()


@contextmanager
def mjpeg_cameras(pictures: Sequence[Array], fps: float) -> Iterator[tuple[str, dict[str, str]]]:
    """Their host, and the fault of each path, which may change at any time.

    The faults are `drops`, `stalls`, `repeats`, `resizes` and `rubbish`.
    """
    images, faults, stopping = [jpeg(each) for each in pictures], dict[str, str](), threading.Event()
    smaller = [jpeg(each[::2, ::2].copy()) for each in pictures]

    class Camera(QuietHandler):
        def do_GET(self) -> None:
            self.send_response(200)
            self.send_header("Content-Type", "multipart/x-mixed-replace; boundary=cut")
            self.end_headers()
            started_s = time.monotonic()
            for index in count():
                fault = faults.get(self.path.strip("/").partition("?")[0])
                if stopping.wait(started_s + index / fps - time.monotonic()) or fault == "drops":
                    return
                image = (smaller if fault == "resizes" else images)[0 if fault == "repeats" else index % len(images)]
                image = random.Random(index).randbytes(len(image)) if fault == "rubbish" else image
                if fault != "stalls":
                    head = b"--cut\r\nContent-Type: image/jpeg\r\nContent-Length: %d\r\n\r\n" % len(image)
                    self.wfile.write(head + image + b"\r\n")

    with ThreadingHTTPServer(("127.0.0.1", 0), Camera) as server:
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        try:
            yield f"127.0.0.1:{server.server_port}", faults
        finally:
            stopping.set()
            server.shutdown()
