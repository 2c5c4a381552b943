"""`actrec timeline`."""

import sys
from collections.abc import Iterable, Sequence
from contextlib import ExitStack, closing
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

import actrec
from actrec.batch import find_videos
from actrec.results import Failure
from pipeline.results import Timeline
from pipeline.store import DEFAULT_STORE
from pipeline.timeline.exports.spreadsheet import write_csv
from pipeline.timeline.exports.subtitles import write_vtt
from pipeline.timeline.exports.wording import action_text, clock_time
from pipeline.video.files import spelled_on_disk
from service.cli.answers import print_failure, print_json_line
from service.cli.options import (
    FpsOption,
    JsonOption,
    ModelOption,
    SchedulerOption,
    ServerOption,
    StoreOption,
    ThresholdOption,
    VideosArgument,
    load_model,
)
from service.cli.output_files import check_outputs, replacing
from service.cli.progress import claimed_duration_s, show_video_progress
from service.cli.terminal import print_notes, print_table, printable, say
from service.settings import read_settings


def timeline(
    paths: VideosArgument,
    model: ModelOption = None,
    threshold: ThresholdOption = None,
    fps: FpsOption = None,
    store: StoreOption = DEFAULT_STORE,
    server: ServerOption = None,
    scheduler: SchedulerOption = None,
    csv: Annotated[Path | None, typer.Option("--csv", metavar="OUT", help="Save the segments as a table.")] = None,
    vtt: Annotated[Path | None, typer.Option("--vtt", metavar="OUT", help="Save them as WebVTT subtitles.")] = None,
    video: Annotated[
        Path | None, typer.Option("--video", metavar="OUT.mp4", help="Save the video with people and labels marked.")
    ] = None,
    keypoints: Annotated[bool, typer.Option("--keypoints", help="Add the joints to each box of the JSON.")] = False,
    as_json: JsonOption = False,
) -> None:
    """Tell who did what, and when, in videos of any length.

    Several files go into one table. A bad file does not stop the rest, but makes the exit status 1.
    """
    if scheduler and server:
        raise typer.BadParameter("it cannot be combined with --server.", param_hint="--scheduler")
    files = find_videos(paths)
    if (vtt or video) and len(files) > 1:
        option = "--vtt" if vtt else "--video"
        raise typer.BadParameter(f"it is made for one video, and {len(files)} were given.", param_hint=option)
    for source in {files[0], *paths}:
        check_outputs({"--csv": csv, "--vtt": vtt, "--video": video}, source=source)
    settings, with_joints = read_settings(store=store), keypoints or video is not None

    # One named video is not worth starting a worker for, and its fault is the command's.
    is_lone = not scheduler and len(files) == 1 and files[0] == spelled_on_disk(paths[0])
    done: list[tuple[str, Timeline]] = []
    unprinted: OSError | None = None
    with ExitStack() as stack:
        answers: Iterable[Timeline | Failure]
        if server:
            client = stack.enter_context(actrec.Client(server))
            many = partial(client.timeline_many, model=model)
        else:
            loaded = load_model(settings, model)
            many = partial(loaded.timeline_many, workers=None if scheduler else settings.workers, scheduler=scheduler)
        if is_lone and server:
            with show_video_progress("Waiting for the server", None) as progress:
                progress(0)
                answers = [client.timeline(files[0], model=model, fps=fps, threshold=threshold, keypoints=with_joints)]
        elif is_lone:
            with show_video_progress("Analysing", claimed_duration_s(files[0])) as progress:
                answers = [
                    loaded.timeline(files[0], fps=fps, threshold=threshold, keypoints=with_joints, progress=progress)
                ]
        else:
            answers = stack.enter_context(closing(many(files, fps=fps, threshold=threshold, keypoints=with_joints)))
        for number, (file, answer) in enumerate(zip(files, answers, strict=True), 1):
            if isinstance(answer, Timeline):
                done.append((str(file), answer if video else _without_boxes(answer)))
            shown = _without_joints(answer) if video and not keypoints and isinstance(answer, Timeline) else answer
            # A closed pipe must not cost the files, nor a full disk the answer.
            try:
                _announce(file, shown, None if is_lone else f"{number}/{len(files)}", as_json=as_json)
            except OSError as error:
                if not (csv or vtt or video):
                    raise
                unprinted = error

    try:
        if unprinted:
            raise unprinted
        if done and not as_json:
            _print_table(done, with_files=not is_lone)
    finally:
        if csv and done:
            with replacing(csv) as draft:
                write_csv(done, draft)
        if vtt and done:
            with replacing(vtt) as draft:
                write_vtt(done[0][1], draft)
        if video and done:
            result, limits = done[0][1], settings.limits
            with replacing(video) as draft, show_video_progress("Drawing", result.video.duration_s) as progress:
                actrec.annotate(
                    files[0],
                    result,
                    draft,
                    fps=fps,
                    limits=limits,
                    threads=settings.decoding_threads,
                    progress=progress,
                )
    raise typer.Exit(int(len(done) < len(files)))


def _without_boxes(result: Timeline) -> Timeline:
    """They are nearly all of its size, and no table has them."""
    return result.model_copy(update={"segments": [each.model_copy(update={"boxes": []}) for each in result.segments]})


def _without_joints(result: Timeline) -> Timeline:
    return Timeline(**result.model_dump(exclude={"segments": {"__all__": {"boxes": {"__all__": {"keypoints"}}}}}))


def _announce(file: Path, answer: Timeline | Failure, place: str | None, *, as_json: bool) -> None:
    if as_json:
        print_json_line(file, answer)
    elif isinstance(answer, Failure):
        print_failure(file, answer)
    elif place:
        print(printable(f"Analysed {place}: {file}"), file=sys.stderr)


def _print_table(timelines: Sequence[tuple[str, Timeline]], *, with_files: bool) -> None:
    rows = [
        [clock_time(each.start_s), clock_time(each.end_s), str(each.actor), action_text(each), file]
        for file, result in timelines
        for each in result.segments
    ]
    duration_s, model = sum(result.video.duration_s for _, result in timelines), timelines[0][1].model
    whole = f"{clock_time(duration_s)} of video, by {model.name}:{model.version}"
    if rows:
        table = [["Start", "End", "Actor", "Action", "File"], *rows]
        print_table(table if with_files else [row[:-1] for row in table], right=range(2, 3))
        say()
        actors = {(file, each.actor) for file, result in timelines for each in result.segments}
        counted = f"Files: {len(timelines)}, actors" if with_files else "Actors"
        say(f"{counted}: {len(actors)}, segments: {len(rows)}, in {whole}")
    else:
        say(f"No motion in {whole}")
    notes = [f"No motion in {file}." for file, result in timelines if rows and not result.segments]
    for file, result in timelines:
        if result.video.truncated:
            notes.append(f"{file if with_files else 'The file'} is cut short. This covers what could be read.")
        if result.video.low_frame_rate:
            notes.append(f"{file if with_files else 'The file'} has too low a frame rate to judge movement by.")
    print_notes(notes)
