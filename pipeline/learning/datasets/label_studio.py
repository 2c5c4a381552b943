"""Label Studio's exports of video timelines, as JSON and JSON-MIN."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from pydantic import BaseModel, Field, ValidationError

from pipeline.errors import DatasetError
from pipeline.learning.datasets.cells import cell_text, parse_time
from pipeline.learning.datasets.columns import candidates
from pipeline.learning.datasets.dataset import Entry, Listing, clean_text
from pipeline.video.files import looks_like_video


class _Range(BaseModel):
    """Frames count from 1, and both ends are included."""

    start: int = Field(ge=0, lt=2**40)
    end: int = Field(ge=0, lt=2**40)


class _Region(BaseModel):
    ranges: list[_Range] = []
    timelinelabels: list[str] = []
    choices: list[str] = []


class _Result(BaseModel):
    value: _Region = _Region()


class _Annotation(BaseModel):
    was_cancelled: bool = False
    ground_truth: bool = False
    result: list[_Result] = []


class _Task(BaseModel):
    data: dict[str, Any]
    annotations: list[_Annotation] = []


def read_label_studio(name: str, records: list[dict[str, Any]], chosen: Mapping[str, str]) -> Listing | None:
    """None if the records are not such an export."""
    try:
        tasks = [_task(record) for record in records]
    except ValidationError as error:
        place = ".".join(map(str, error.errors()[0]["loc"]))
        raise DatasetError(f"{name} is not as Label Studio writes it, at {place}. Export it again as JSON.") from error
    if not any(task.annotations for task in tasks):
        return None
    entries = [entry for task in tasks for entry in _entries(name, task, chosen)]
    note = f"{name} was read as Label Studio's, with one annotation of each task: its ground truth, or else its last."
    return Listing(entries, (note,))


def _task(record: dict[str, Any]) -> _Task:
    if isinstance(record.get("data"), dict):
        return _Task.model_validate(record)
    # JSON-MIN puts the data beside one list of regions for each control.
    regions = [each for value in record.values() if isinstance(value, list) for each in value]
    result = [{"value": each} for each in regions if isinstance(each, dict) and "ranges" in each]
    return _Task.model_validate({"data": record, "annotations": [{"result": result}] if result else []})


def _entries(name: str, task: _Task, chosen: Mapping[str, str]) -> Iterator[Entry]:
    done = [each for each in task.annotations if not each.was_cancelled]
    if not done:
        return
    regions = [result.value for result in max(reversed(done), key=lambda each: each.ground_truth).result]
    texts = [cell_text(value) for value in task.data.values()]
    path, subject, fps = (
        next((column.cell(texts) for column in candidates(list(task.data), role, chosen)), "")
        for role in ("path", "subject", "fps")
    )
    if not (path := path or next((text for text in texts if looks_like_video(Path(text))), "")):
        raise DatasetError(f"A task in {name} names no video. Set columns to path= one of {', '.join(task.data)}.")
    who = clean_text(subject).casefold() or None
    stretches = [(label, span) for region in regions for label in region.timelinelabels for span in region.ranges]
    for label, span in stretches:
        start = max(span.start - 1, 0)
        yield Entry(path, clean_text(label), who, None, start, span.end, in_frames=True, fps=parse_time(fps) or None)
    if not stretches:
        yield from (Entry(path, clean_text(label), who) for region in regions for label in region.choices)
