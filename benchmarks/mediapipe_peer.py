"""Stock MediaPipe Pose on every frame. It runs in an environment of its own: `make .venv-mediapipe/bin/python`.

    .venv-mediapipe/bin/python -P benchmarks/mediapipe_peer.py poses.npz clip.mp4 ...

For the video at place N among the arguments, the file holds `N/times_s`, `N/points` (frame, 33, 2) in pixels,
`N/world` (frame, 33, 3) in metres, `N/visibility` (frame, 33) and `N/cpu_s`. A frame in which it found nobody is NaN.
The CPU time is that of all of MediaPipe's threads, without decoding and without the first frame, which loads it.
"""

import sys
from time import process_time
from typing import Any

import cv2
import numpy as np
from mediapipe.python.solutions.pose import Pose


def follow(path: str) -> dict[str, Any]:
    video = cv2.VideoCapture(path, cv2.CAP_FFMPEG, [cv2.CAP_PROP_N_THREADS, 1])
    if not video.isOpened():
        sys.exit(f"Cannot read {path}")
    rows: list[Any] = []
    times_s, cpu_s = [], 0.0
    with Pose() as pose:
        while (picture := video.read()[1]) is not None:
            started_s = process_time()
            found = pose.process(cv2.cvtColor(picture, cv2.COLOR_BGR2RGB))
            cpu_s += process_time() - started_s if rows else 0.0
            row = np.full((33, 6), np.nan, np.float32)
            if found.pose_landmarks:
                height, width = picture.shape[:2]
                row[:, :3] = [(at.x * width, at.y * height, at.visibility) for at in found.pose_landmarks.landmark]
                row[:, 3:] = [(at.x, at.y, at.z) for at in found.pose_world_landmarks.landmark]
            times_s.append(video.get(cv2.CAP_PROP_POS_MSEC) / 1000)
            rows.append(row)
    table = np.array(rows)
    joints = {"points": table[..., :2], "visibility": table[..., 2], "world": table[..., 3:]}
    return {"times_s": np.array(times_s) - times_s[0], "cpu_s": cpu_s, **joints}


if __name__ == "__main__":
    _, output, *paths = sys.argv
    arrays = {f"{index}/{name}": array for index, path in enumerate(paths) for name, array in follow(path).items()}
    np.savez(output, **arrays)
