"""Routes for the cameras that the server watches. Their addresses come only from its file."""

from typing import Annotated

from fastapi import APIRouter, Path, Query, Response

from service.api import problems
from service.api.routes import downloads
from service.api.routes.access import KeyedRoute
from service.api.routes.parameters import Running
from service.cameras.records import CameraStatus

router = APIRouter(tags=["Cameras"], route_class=KeyedRoute, responses=problems.documented(503, 507))


@router.get("/cameras", summary="List the cameras, with their state and who is in view")
async def list_cameras(runtime: Running) -> list[CameraStatus]:
    """Empty unless the server was started with a cameras file."""
    return await runtime.cameras.statuses()


@router.get(
    "/cameras/{name}/snapshot",
    summary="Fetch a camera's newest picture",
    response_class=Response,
    responses=downloads.documented("image/jpeg", "The picture") | problems.documented(404, 422),
)
async def fetch_camera_snapshot(
    runtime: Running,
    name: Annotated[str, Path(examples=["lounge"])],
    people: Annotated[bool, Query(description="Draw each person's box and skeleton on it.")] = False,
) -> Response:
    """A camera that keeps no pictures shows skeletons on a blank ground."""
    picture = await runtime.cameras.snapshot(name, marked=people)
    return Response(picture, media_type="image/jpeg", headers=downloads.NO_STORE)
