"""Turning an alert into a training example, so that its camera learns."""

import json
from functools import partial
from pathlib import Path

from pydantic import Field
from starlette.concurrency import run_in_threadpool

from pipeline.errors import ConflictError
from pipeline.methods import DEFAULT_METHOD
from pipeline.store import Annotation, NewExample, StoredExample
from service.api.runtime import Runtime
from service.api.teaching import inspection
from service.cameras.file import corrected_name
from service.cameras.records import AlertEvent, Correction


class EventExample(StoredExample):
    model: str = Field(description="The model that it belongs to.")
    next_step: str


async def add_event_example(
    runtime: Runtime, event_id: str, clip: Path, *, label: str | None, name: str | None
) -> tuple[EventExample, bool]:
    """The example, and whether it is new."""
    events = runtime.cameras.events
    event, recording = await run_in_threadpool(lambda: (events.get(event_id), events.recording(event_id)))
    if not (recording.annotation and event.model and event.label):
        raise ConflictError("A model learns from pictures, and this clip has none. Give its camera `keep: pictures`.")
    name = corrected_name(event.model.name if name is None else name)
    if name == corrected_name(event.model.name) != event.model.name and event.model.method != DEFAULT_METHOD:
        raise ConflictError(
            f"{event.model.name} cannot be trained further. Give the camera `model: everyday`, which can, or name a "
            "model of your own as `model`."
        )
    await run_in_threadpool(runtime.store.check_name_is_usable, name)
    annotation = Annotation(
        filename=f"{event.camera}-{event.alert}-{event.time:%Y%m%d-%H%M%S}.mp4",
        label=inspection.clean_label(event.label if label is None else label),
        **json.loads(recording.annotation),
    )
    new = await runtime.run(partial(inspection.inspect_clip, clip, annotation, runtime.settings.limits))
    example, is_new = await run_in_threadpool(_store, runtime, event, name, new)
    next_step = f"Train it: POST /models/{name}/train. Its cameras use the version that is promoted to default."
    return EventExample(**dict(example), model=name, next_step=next_step), is_new


def _store(runtime: Runtime, event: AlertEvent, name: str, new: NewExample) -> tuple[StoredExample, bool]:
    assert event.model is not None
    is_new_model = name not in runtime.store.names()
    if runtime.examples.folder(name).read(new.example.id):
        example, is_new = runtime.examples.change(name, new.example.id, label=new.example.label), False
    else:
        example, is_new = runtime.examples.add(name, new)
    is_derived = name != event.model.name and (is_new_model or name == corrected_name(event.model.name))
    if is_derived and event.model.method == DEFAULT_METHOD:
        runtime.examples.set_base(name, event.model.name)
    runtime.cameras.events.change(event.id, example=Correction(model=name, id=example.id, label=example.label))
    return example, is_new
