"""Routes that turn any video into something that a browser can show."""

from functools import partial
from pathlib import Path

from fastapi import APIRouter, Request, Response

from actrec.video import EncodedVideo
from pipeline.store import StoredExample
from pipeline.video.limits import Limits
from service.api import problems
from service.api.routes import downloads
from service.api.routes.access import KeyedRoute, PublicRoute
from service.api.routes.parameters import OwnName, Running
from service.uploads.body import receive_video
from service.uploads.form import VIDEO_REQUEST

uploads = APIRouter(tags=["Recognition"], route_class=PublicRoute)
examples = APIRouter(
    prefix="/models/{name}/examples/{id}",
    tags=["Examples"],
    route_class=KeyedRoute,
    responses=problems.documented(404, 409, 422, 503),
)

_MP4 = downloads.documented("video/mp4", "H.264 without sound")

_MAX_SKIP_S = 5.0


@uploads.post(
    "/preview",
    summary="Make a video playable in a browser",
    openapi_extra=VIDEO_REQUEST,
    response_class=Response,
    responses=_MP4 | problems.documented(400, 413, 422, 503, 507),
)
async def preview(request: Request, runtime: Running) -> Response:
    """A small copy, which a timeline's times fit exactly. The video is not kept."""
    async with runtime.receiving() as spool:
        task = partial(_preview, await receive_video(request, spool, runtime.settings), runtime.settings.limits)
        return Response(await runtime.run_for(request, task, size_bytes=spool.size), media_type="video/mp4")


@examples.get("/preview", summary="Play an example", response_class=Response, responses=_MP4)
async def preview_example(request: Request, runtime: Running, name: OwnName, id: str) -> Response:
    """Only the stretch that is learned from."""
    clips, example = runtime.examples.folder(name).clips, runtime.examples.get(name, id)
    task = partial(_show_example, clips, example, runtime.settings.limits, still=False)
    return Response(await runtime.run(task, request=request), media_type="video/mp4")


@examples.get(
    "/thumbnail",
    summary="Picture an example",
    response_class=Response,
    responses=downloads.documented("image/jpeg", "A small picture"),
)
async def example_thumbnail(request: Request, runtime: Running, name: OwnName, id: str) -> Response:
    clips, example = runtime.examples.folder(name).clips, runtime.examples.get(name, id)
    task = partial(_show_example, clips, example, runtime.settings.limits, still=True)
    return Response(await runtime.run(task, request=request), media_type="image/jpeg")


def _preview(video: EncodedVideo, limits: Limits) -> bytes:
    from pipeline.video.preview import preview  # In a worker only.

    return preview(video.open(limits))


def _show_example(clips: Path, example: StoredExample, limits: Limits, *, still: bool) -> bytes:
    from pipeline.video.clip import Clip  # In a worker only.
    from pipeline.video.preview import preview, thumbnail

    path = clips / example.sha256
    stretch = partial(Clip, path, name=example.filename, fps=example.fps, end_s=example.end_s, limits=limits)
    if not still:
        return preview(stretch(start_s=example.start_s))
    # A video often opens on an empty room, so the picture comes from further in.
    return thumbnail(stretch(start_s=(example.start_s or 0) + min(example.video.duration_s / 3, _MAX_SKIP_S)))
