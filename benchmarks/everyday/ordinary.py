"""Makes the sample of ordinary activity that training uses as negatives.

ACTREC_TEST_DATA=... python -m benchmarks.everyday.ordinary
"""

from collections import Counter
from itertools import groupby

import numpy as np
import typer

from benchmarks.everyday import footage
from benchmarks.everyday.gestures import gestures
from benchmarks.everyday.skeletons import FlowLender, skeletons
from benchmarks.recordings import DEFAULT_CACHE, CacheOption, Recorder
from benchmarks.scorecard import DataOption
from pipeline.learning.examples import Track
from pipeline.learning.ordinary import SAMPLE, Recording, write_sample
from pipeline.methods import create_method

_LONGEST_S = 3.0
"""Of a stretch of one activity, only this much of each end is kept. The changes between activities matter most."""
_JHMDB_CLIPS_PER_LABEL = 24


def main(data: DataOption, cache: CacheOption = DEFAULT_CACHE) -> None:
    recorder, rooms, films = Recorder(create_method("pose-motion"), cache), footage.le2i(data), footage.jhmdb(data)
    recorder.record([each.video for each in rooms + films])
    recordings = []
    for video, group in groupby(sorted(rooms), key=lambda each: each.video):
        stretches = list(group)
        for times_s, steps in recorder[video].example().tracks:
            activities = np.full(len(times_s), "", "U20")
            for _, label, _, (start_s, end_s) in stretches:
                activities[(times_s >= start_s - 0.2) & (times_s <= end_s + 0.2) & (activities == "")] = label
                activities[(times_s >= start_s) & (times_s <= end_s)] = label
                activities[(times_s > start_s + _LONGEST_S) & (times_s < end_s - _LONGEST_S / 2)] = "-"
            if (kept := ~np.isin(activities, ["", "-"])).any():
                recordings.append(Recording(stretches[0].source, Track(times_s[kept], steps[kept]), activities[kept]))
    counts: Counter[str] = Counter()
    for index in np.random.default_rng(0).permutation(len(films)):
        video, label, source, _ = films[index]
        if counts[label] < _JHMDB_CLIPS_PER_LABEL and (tracks := recorder[video].example().tracks):
            counts[label] += 1
            recordings.append(Recording(source, tracks[0], np.full(len(tracks[0].steps), label)))
    lender = FlowLender(np.concatenate([each.track.steps for each in recordings]))
    examples = ((recorder[each.video].example(each.stretch), each.label, each.source) for each in rooms)
    for label, source, track in (*skeletons(data, lender, 8), *gestures(examples, lender, 30)):
        recordings.append(Recording(source, track, np.full(len(track.steps), label)))
    write_sample(recordings)
    minutes = sum(len(each.activities) for each in recordings) / recorder.method.frames.rate_hz / 60
    print(f"{len(recordings)} recordings, {minutes:.0f} minutes, {SAMPLE.stat().st_size / 1e6:.1f} MB")


if __name__ == "__main__":
    typer.run(main)
