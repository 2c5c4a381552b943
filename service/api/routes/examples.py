"""Routes for the clips that a model is taught from."""

from typing import Annotated

from fastapi import APIRouter, Query, Request, Response
from fastapi.responses import StreamingResponse
from pydantic import Field

from pipeline.store import ExampleSummary, StoredExample
from service.api import problems
from service.api.routes import downloads
from service.api.routes.access import KeyedRoute
from service.api.routes.parameters import JsonBody, OwnName, Running
from service.api.teaching import intake
from service.api.teaching.inspection import clean_label, clean_subject
from service.api.teaching.intake import AddedZip, ExampleFields
from service.uploads.form import request_body

router = APIRouter(tags=["Examples"], route_class=KeyedRoute, responses=problems.documented(404, 409, 422))


class ExampleChange(JsonBody):
    """A field that is left out stays as it is."""

    label: str = Field(default="", examples=["wave"])
    subject: str | None = Field(default=None, description="Null removes it.", examples=["ann"])


@router.get("/examples", summary="List the models that have examples")
def summarize_examples(runtime: Running) -> list[ExampleSummary]:
    """Unlike `GET /models`, this includes the models that have not been trained yet."""
    return runtime.examples.summarize()


@router.post(
    "/models/{name}/examples",
    summary="Add a clip, or a zip of clips",
    status_code=201,
    openapi_extra=request_body("A video in any common format, or a zip with one folder of videos per label."),
    responses={
        200: {"description": "Nothing was new", "model": StoredExample | AddedZip},
        **problems.documented(400, 413, 503, 507),
    },
)
async def add_examples(
    request: Request, response: Response, runtime: Running, name: OwnName, fields: Annotated[ExampleFields, Query()]
) -> StoredExample | AddedZip:
    """The first example creates the model. The parameters may also be sent as form fields."""
    outcome, is_new = await intake.add_examples(runtime, request, name, fields)
    response.status_code = 201 if is_new else 200
    return outcome


@router.get("/models/{name}/examples", summary="List a model's examples")
def list_examples(runtime: Running, name: OwnName) -> list[StoredExample]:
    """Oldest first."""
    return runtime.examples.of_model(name)


@router.get("/models/{name}/examples/{id}", summary="Describe an example")
def describe_example(runtime: Running, name: OwnName, id: str) -> StoredExample:
    return runtime.examples.get(name, id)


@router.get(
    "/models/{name}/examples/{id}/clip",
    summary="Fetch an example's clip",
    response_class=Response,
    responses=downloads.documented("application/octet-stream", "The whole file, as it was uploaded"),
)
def fetch_clip(runtime: Running, name: OwnName, id: str) -> Response:
    example = runtime.examples.get(name, id)
    headers = downloads.attachment(example.filename) | {"Content-Length": str(example.size_bytes)}
    # Opened now, so that a deletion cannot break an answer that has begun.
    chunks = downloads.chunks(runtime.examples.open_clip(name, example))
    return StreamingResponse(chunks, media_type="application/octet-stream", headers=headers)


@router.patch(
    "/models/{name}/examples/{id}", summary="Relabel an example", responses=problems.documented(400, 413, 507)
)
def change_example(runtime: Running, name: OwnName, id: str, change: ExampleChange) -> StoredExample:
    """Change its label, its subject or both. Trained versions stay as they are."""
    fields: dict[str, str | None] = {}
    if "label" in change.model_fields_set:
        fields["label"] = clean_label(change.label)
    if "subject" in change.model_fields_set:
        fields["subject"] = clean_subject(change.subject)
    return runtime.examples.change(name, id, **fields)


@router.delete(
    "/models/{name}/examples/{id}", summary="Delete an example", status_code=204, responses=problems.documented(507)
)
def delete_example(runtime: Running, name: OwnName, id: str) -> None:
    """Its clip goes too, unless another example is a stretch of the same file."""
    runtime.examples.delete(name, id)
