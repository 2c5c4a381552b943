"""Every file in the `formats` folder of the real data, through the decoder, against its `truth.json`."""

import json
import os
import sys
from pathlib import Path
from typing import Any

from pipeline.errors import InputError, NoVideoTrackError
from pipeline.video.clip import Clip
from pipeline.video.frame import FrameParameters
from pipeline.video.limits import Limits

TOLERANCE_S = 0.15


def check(folder: Path, truth: dict[str, Any]) -> tuple[bool, str]:
    """Whether one file decodes as its entry says, and what was found."""
    clip = Clip(folder / truth["file"], limits=Limits(min_duration_s=0))
    try:
        for _ in clip.frames(FrameParameters()):
            pass
    except InputError as error:
        return truth["displayed"] is None and isinstance(error, NoVideoTrackError), error.code
    info = clip.info
    size = f"{info.width}x{info.height}"
    timely = truth["duration"] is None or abs(info.duration_s - truth["duration"]) <= TOLERANCE_S
    found = f"{size}, {info.duration_s:.2f} s{', truncated' if info.truncated else ''}"
    return size == truth["displayed"] and timely and not info.truncated, found


def main() -> int:
    if not os.environ.get("ACTREC_TEST_DATA"):
        sys.exit("Set ACTREC_TEST_DATA to the folder of real video.")
    folder = Path(os.environ["ACTREC_TEST_DATA"]) / "formats"
    truths = json.loads((folder / "truth.json").read_text(encoding="utf-8"))
    met = 0
    for truth in truths:
        passed, found = check(folder, truth)
        met += passed
        duration = "" if truth["duration"] is None else f", {truth['duration']:.2f} s"
        expected = f"{truth['displayed'] or 'no video'}{duration}"
        print(f"{'ok' if passed else 'MISS':5}{truth['file']:34}{found:22}expected {expected}")
    print(f"Displayed size, and duration within {TOLERANCE_S} s: {met} of {len(truths)} files (target: all)")
    return int(met < len(truths))


if __name__ == "__main__":
    sys.exit(main())
