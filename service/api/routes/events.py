"""Routes for the cameras' alerts."""

import asyncio
import time
from collections.abc import AsyncIterator
from pathlib import Path
from typing import Annotated

from fastapi import APIRouter, Header, Query, Response
from fastapi.responses import FileResponse
from pydantic import AwareDatetime, BaseModel, Field, WithJsonSchema
from sse_starlette import EventSourceResponse, ServerSentEvent

from actrec.errors import NotRecordedError
from service.api import problems
from service.api.routes import downloads
from service.api.routes.access import KeyedRoute
from service.api.routes.parameters import JsonBody, Running
from service.api.teaching.corrections import EventExample, add_event_example
from service.cameras.records import AlertEvent, EventPage
from service.cameras.store import EVENT_ID, EventStore

router = APIRouter(tags=["Cameras"], route_class=KeyedRoute, responses=problems.documented(404, 422, 507))

_POLL_S = 0.2
_SEND_TIMEOUT_S = 60
_Text = Annotated[str | None, WithJsonSchema({"type": "string"})]
_Id = Annotated[
    str | None, Field(pattern=f"^{EVENT_ID}$"), WithJsonSchema({"type": "string", "pattern": f"^{EVENT_ID}$"})
]
_Time = Annotated[AwareDatetime | None, WithJsonSchema({"type": "string", "format": "date-time"})]


class EventFilter(BaseModel):
    camera: _Text = None
    alert: _Text = None
    label: _Text = None


class PageQuery(EventFilter):
    since: _Time = Field(default=None, description="From this time on, such as 2027-01-02T09:00:00Z.")
    until: _Time = None
    before: _Id = Field(default=None, description="The `next` of the page before.")
    limit: int = Field(default=50, ge=1, le=500)


class StreamQuery(EventFilter):
    after: _Id = Field(default=None, description="Start with the events that followed this one.")


class ExampleRequest(JsonBody):
    label: str | None = Field(
        default=None,
        description="What really happened, or `_background` for none of the actions. Else the alert's own.",
    )
    model: str | None = Field(
        default=None, description="The model to teach. Else the camera's, or `NAME-corrected` if that is built in."
    )


@router.get("/events", summary="List past alerts")
def list_events(runtime: Running, query: Annotated[PageQuery, Query()]) -> EventPage:
    found = runtime.cameras.events.find(limit=query.limit + 1, **query.model_dump(exclude={"limit"}))
    return EventPage(events=found[: query.limit], next=found[-2].id if len(found) > query.limit else None)


@router.get(
    "/events/stream",
    summary="Follow new alerts, as server-sent events",
    response_class=Response,
    responses=downloads.documented("text/event-stream", "One message for each alert, with the event as its data"),
)
async def stream_events(
    runtime: Running, query: Annotated[StreamQuery, Query()], last_event_id: Annotated[_Id, Header()] = None
) -> Response:
    """With `Last-Event-ID` or `after`, it starts with those that were missed."""
    store = runtime.cameras.events
    wanted = query.model_dump(exclude={"after"})
    start = last_event_id or query.after or await asyncio.to_thread(store.newest_id)

    async def messages(after: str) -> AsyncIterator[ServerSentEvent]:
        yield ServerSentEvent(id=after, retry=1000)  # So that a client can resume before it has had an event.
        while True:
            for event in await asyncio.to_thread(store.find, limit=500, after=after, **wanted):
                yield ServerSentEvent(event.model_dump_json(), id=(after := event.id))
            await asyncio.sleep(_POLL_S)

    return EventSourceResponse(messages(start), send_timeout=_SEND_TIMEOUT_S)


@router.get("/events/{id}", summary="Describe an alert")
def describe_event(runtime: Running, id: str) -> AlertEvent:
    return runtime.cameras.events.get(id)


@router.get(
    "/events/{id}/snapshot",
    summary="Fetch an alert's snapshot",
    response_class=Response,
    responses=downloads.documented("image/jpeg", "The picture, with the person marked"),
)
def fetch_event_snapshot(runtime: Running, id: str) -> Response:
    store = runtime.cameras.events
    try:
        return Response(store.path(store.get(id).id, ".jpg").read_bytes(), 200, downloads.NO_STORE, "image/jpeg")
    except FileNotFoundError:
        raise _not_recorded("snapshot") from None


@router.get(
    "/events/{id}/clip",
    summary="Fetch an alert's clip",
    response_class=Response,
    responses=downloads.documented("video/mp4", "H.264, from some seconds before the alert to some after"),
)
async def fetch_event_clip(runtime: Running, id: str) -> Response:
    """If it is still being recorded, the answer waits for it."""
    return FileResponse(await _await_clip(runtime.cameras.events, id), 200, downloads.NO_STORE, "video/mp4")


@router.delete("/events/{id}", summary="Delete an alert, with its snapshot and clip", status_code=204)
def delete_event(runtime: Running, id: str) -> None:
    """An example that was made from it stays."""
    runtime.cameras.events.delete(id)


@router.post(
    "/events/{id}/example",
    summary="Turn an alert into a training example",
    status_code=201,
    responses={
        200: {"description": "It was an example already, and now has this label", "model": EventExample},
        **problems.documented(400, 409, 413, 503),
    },
)
async def add_example_from_event(
    response: Response, runtime: Running, id: str, wanted: ExampleRequest | None = None
) -> EventExample:
    """The example is about the person that the alert was about. Then train the answer's `model`, and promote it."""
    wanted = wanted or ExampleRequest()
    clip = await _await_clip(runtime.cameras.events, id)
    example, is_new = await add_event_example(runtime, id, clip, label=wanted.label, name=wanted.model)
    response.status_code = 201 if is_new else 200
    return example


async def _await_clip(store: EventStore, event_id: str) -> Path:
    while (await asyncio.to_thread(store.get, event_id)).clip:
        if time.time() > (await asyncio.to_thread(store.recording, event_id)).recorded_by_s:
            if (path := store.path(event_id, ".mp4")).exists():
                return path
            break
        await asyncio.sleep(_POLL_S)
    raise _not_recorded("clip")


def _not_recorded(what: str) -> NotRecordedError:
    return NotRecordedError(
        f"This alert has no {what}: its camera was down or keeps nothing, the server stopped, or there was no room. "
        "See `keep` and `retention` in the cameras file."
    )
