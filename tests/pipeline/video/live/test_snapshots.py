import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import cv2
import numpy as np
import pytest

from pipeline.video.frame import FrameParameters
from pipeline.video.limits import DEFAULT_LIMITS
from pipeline.video.live.address import parse_addresses
from pipeline.video.live.connection import SourceLostError
from pipeline.video.live.playback import Playback


@pytest.mark.parametrize(
    ("path", "suffix", "has_length"),
    [("snap.jpg", ".jpg", True), ("cgi?channel=1", ".jpg", False), ("picture", ".png", True)],
)
def test_a_snapshot_address_is_polled_until_it_fails(path, suffix, has_length):
    first, second, third = (cv2.imencode(suffix, np.full((48, 64), n, np.uint8))[1].tobytes() for n in (40, 80, 120))
    answers = [first, second, second[:40], b"", third]

    class Camera(BaseHTTPRequestHandler):
        def do_GET(self):
            if not answers:
                self.send_error(503)
                return
            image = answers.pop(0)
            self.send_response(200)
            if has_length:
                self.send_header("Content-Length", str(len(image)))
            self.end_headers()
            self.wfile.write(image)

    with ThreadingHTTPServer(("127.0.0.1", 0), Camera) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        (address,) = parse_addresses([f"http://127.0.0.1:{server.server_port}/{path}"])
        frames = Playback(FrameParameters(rate_hz=50), DEFAULT_LIMITS, timeout_s=30).frames(address)
        seen = [next(frames).frame for _ in range(3)]
        with pytest.raises(SourceLostError, match="503"):
            next(frames)
        server.shutdown()
    assert [frame.grey[0, 0] for frame in seen] == pytest.approx([40, 80, 120], abs=2)
    assert seen[0].time_s < seen[1].time_s < seen[2].time_s
