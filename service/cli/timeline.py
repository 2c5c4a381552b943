"""`actrec timeline`."""

from pathlib import Path
from typing import Annotated

import typer

import actrec
from pipeline.results import Timeline
from pipeline.store import DEFAULT_STORE
from pipeline.timeline.exports.spreadsheet import write_csv
from pipeline.timeline.exports.subtitles import write_vtt
from pipeline.timeline.exports.wording import action_text, clock_time
from service.cli.options import (
    FpsOption,
    JsonOption,
    ModelOption,
    ServerOption,
    StoreOption,
    ThresholdOption,
    load_model,
)
from service.cli.output_files import check_outputs, replacing
from service.cli.progress import claimed_duration_s, show_video_progress
from service.cli.terminal import print_notes, print_table, say
from service.settings import read_settings


def timeline(
    file: Annotated[Path, typer.Argument(metavar="FILE", readable=False, help="A video.")],
    model: ModelOption = None,
    threshold: ThresholdOption = None,
    fps: FpsOption = None,
    store: StoreOption = DEFAULT_STORE,
    server: ServerOption = None,
    csv: Annotated[Path | None, typer.Option("--csv", metavar="OUT", help="Save the segments as a table.")] = None,
    vtt: Annotated[Path | None, typer.Option("--vtt", metavar="OUT", help="Save them as WebVTT subtitles.")] = None,
    video: Annotated[
        Path | None, typer.Option("--video", metavar="OUT.mp4", help="Save the video with boxes and labels on it.")
    ] = None,
    as_json: JsonOption = False,
) -> None:
    """Tell who did what, and when, in a video of any length."""
    check_outputs({"--csv": csv, "--vtt": vtt, "--video": video}, source=file)
    settings = read_settings(store=store)
    if server:
        with actrec.Client(server) as client, show_video_progress("Waiting for the server", None) as progress:
            progress(0)
            result = client.timeline(file, model=model, fps=fps, threshold=threshold)
    else:
        loaded = load_model(settings, model)
        with show_video_progress("Analysing", claimed_duration_s(file)) as progress:
            result = loaded.timeline(file, fps=fps, threshold=threshold, progress=progress)

    # A closed pipe must not cost the files, nor a full disk the answer.
    try:
        if as_json:
            print(result.model_dump_json(ensure_ascii=True), flush=True)
        else:
            _print_timeline(result)
    finally:
        for path, write in ((csv, write_csv), (vtt, write_vtt)):
            if path:
                with replacing(path) as draft:
                    write(result, draft)
        if video:
            with replacing(video) as draft, show_video_progress("Drawing", result.video.duration_s) as progress:
                actrec.annotate(
                    file, result, draft, fps=fps, limits=settings.limits, threads=settings.workers, progress=progress
                )


def _print_timeline(result: Timeline) -> None:
    rows = [
        [clock_time(each.start_s), clock_time(each.end_s), str(each.actor), action_text(each)]
        for each in result.segments
    ]
    whole = f"{clock_time(result.video.duration_s)} of video, by {result.model.name}:{result.model.version}"
    if rows:
        print_table([["Start", "End", "Actor", "Action"], *rows], right=range(2, 3))
        say()
        say(f"Actors: {len({each.actor for each in result.segments})}, segments: {len(rows)}, in {whole}")
    else:
        say(f"No motion in {whole}")
    if result.video.truncated:
        print_notes(["The file is cut short. This covers what could be read."])
