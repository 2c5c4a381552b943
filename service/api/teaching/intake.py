"""Storing an uploaded clip or zip as a model's examples."""

from collections.abc import Mapping
from functools import partial
from typing import Annotated

from fastapi.exceptions import RequestValidationError
from pydantic import BaseModel, ConfigDict, Field, ValidationError, WithJsonSchema
from starlette.concurrency import run_in_threadpool
from starlette.requests import Request

from actrec.errors import ConflictingInputsError
from pipeline.errors import DatasetError, ExampleConflictError, LimitExceededError
from pipeline.learning.datasets import SkippedClip
from pipeline.learning.datasets.columns import parse_columns
from pipeline.results import Result
from pipeline.store import Annotation, ExampleStore, StoredExample
from service.api.runtime import Runtime
from service.api.teaching import inspection
from service.api.teaching.inspection import clean_label, clean_subject
from service.uploads.body import receive_file
from service.uploads.form import UploadedFile

_Text = Annotated[str | None, WithJsonSchema({"type": "string"})]
_Seconds = Annotated[float | None, Field(ge=0), WithJsonSchema({"type": "number", "minimum": 0})]
_Rate = Annotated[float | None, Field(gt=0), WithJsonSchema({"type": "number", "exclusiveMinimum": 0})]


class ExampleFields(BaseModel):
    """Given in the URL or in the form."""

    model_config = ConfigDict(allow_inf_nan=False, extra="forbid")

    label: _Text = Field(default=None, description="The action, in any script. A clip needs one; a zip has its own.")
    subject: _Text = Field(default=None, description="Who acts. It keeps the measured accuracy honest.")
    start_s: _Seconds = Field(default=None, description="Learn only from this time on.")
    end_s: _Seconds = Field(default=None, description="Learn only up to this time.")
    fps: _Rate = Field(default=None, description="Frames per second: of a zip's folders of images, or of the video.")
    columns: _Text = Field(default=None, description="For a zip's label file, such as `label=Behavior,start_s=From`.")


class AddedZip(Result):
    """What became of each clip in a zip."""

    added: list[StoredExample]
    existing: list[StoredExample] = Field(description="Already among the model's examples.")
    skipped: list[SkippedClip]
    notes: list[str]


async def add_examples(
    runtime: Runtime, request: Request, name: str, in_url: ExampleFields
) -> tuple[StoredExample | AddedZip, bool]:
    """What was stored, and whether any of it is new. The server writes, because a worker's task may run twice."""
    await run_in_threadpool(runtime.store.check_name_is_usable, name)
    async with runtime.receiving() as spool:
        upload = await receive_file(request, spool, runtime.settings, text_fields=ExampleFields.model_fields)
        fields = _merge(in_url, upload.fields)
        if upload.is_zip():
            outcome = await _add_zip(runtime, request, name, upload, fields)
            return outcome, bool(outcome.added)
        if fields.columns:
            raise ConflictingInputsError("`columns` is for a label file. Send that in a zip, with its videos.")
        annotation = Annotation(
            filename=upload.name,
            label=clean_label(fields.label or ""),
            subject=clean_subject(fields.subject),
            start_s=fields.start_s,
            end_s=fields.end_s,
            fps=fields.fps,
        )
        inspect = partial(inspection.inspect_clip, upload.path, annotation, runtime.settings.limits)
        new = await runtime.run_for(request, inspect, size_bytes=spool.size)
        return await run_in_threadpool(runtime.examples.add, name, new)


def _merge(in_url: ExampleFields, in_form: Mapping[str, str]) -> ExampleFields:
    given = in_url.model_dump(exclude_none=True)
    if twice := given.keys() & in_form.keys():
        raise ConflictingInputsError(f"`{min(twice)}` is in both the URL and the form. Give it once.")
    try:
        return ExampleFields.model_validate({**given, **in_form})
    except ValidationError as error:
        raise RequestValidationError(error.errors()) from None


async def _add_zip(
    runtime: Runtime, request: Request, name: str, upload: UploadedFile, fields: ExampleFields
) -> AddedZip:
    if fields.label or fields.start_s is not None or fields.end_s is not None:
        raise ConflictingInputsError(
            "A zip takes its labels from its folders, or labels and times from its label file. "
            "Leave out `label`, `start_s` and `end_s`."
        )
    settings, subject = runtime.settings, clean_subject(fields.subject)
    columns = parse_columns(fields.columns or "")
    size = await runtime.run(partial(inspection.unpacked_size, upload.path), urgent=True)
    if size > (limit := min(settings.max_unpacked_bytes, settings.max_temp_bytes - upload.path.stat().st_size)):
        raise LimitExceededError(
            f"The zip unpacks to {size:,} bytes, and this server's limit is {limit:,}. Send it as several zips."
        )
    async with runtime.scratch.folder(size) as scratch:
        inspect = partial(
            inspection.inspect_zip,
            upload.path,
            scratch,
            settings.limits,
            size,
            subject=subject,
            columns=columns,
            fps=fields.fps,
        )
        unpacked = await runtime.run_for(request, inspect, size_bytes=size)
        if not unpacked.examples:
            causes = " ".join(each.cause for each in unpacked.skipped[:5])
            raise DatasetError(f"None of the zip's clips can be used. {causes}")
        return await run_in_threadpool(_store_all, runtime.examples, name, unpacked)


def _store_all(examples: ExampleStore, name: str, unpacked: inspection.Unpacked) -> AddedZip:
    outcome = AddedZip(added=[], existing=[], skipped=unpacked.skipped, notes=unpacked.notes)
    for new in unpacked.examples:
        try:
            example, is_new = examples.add(name, new)
        except ExampleConflictError as error:
            outcome.skipped.append(SkippedClip(clip=new.example.filename, reason="duplicate", cause=str(error)))
        else:
            (outcome.added if is_new else outcome.existing).append(example)
    return outcome
