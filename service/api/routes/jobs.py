"""Routes that start, follow and cancel jobs."""

from itertools import chain
from typing import BinaryIO

from fastapi import APIRouter, Request, Response
from fastapi.responses import StreamingResponse
from pydantic import Field

from pipeline.methods import AUTO_METHOD, METHOD_NAMES
from service.api import problems
from service.api.routes import downloads
from service.api.routes.access import KeyedRoute
from service.api.routes.parameters import JsonBody, KeypointsQuery, ModelQuery, OwnName, Running, ThresholdQuery
from service.api.teaching.training import start_training
from service.api.timeline_job import start_timeline
from service.jobs.records import Job, JobSummary
from service.uploads.form import VIDEO_REQUEST

router = APIRouter(tags=["Training and jobs"], route_class=KeyedRoute)

_CANNOT_START = problems.documented(400, 404, 409, 413, 422, 503, 507)


class TrainingOptions(JsonBody):
    method: str | None = Field(default=None, json_schema_extra={"enum": [*METHOD_NAMES, AUTO_METHOD, None]})
    preset: str | None = Field(default=None, description="Such as `paper`, where a method has it.", examples=[None])
    labels: list[str] | None = Field(
        default=None,
        description="Make the model from these words alone, instead of examples. Needs the `deep` extra.",
        examples=[None],
    )
    base: str | None = Field(
        default=None, alias="from", description="A model whose actions to keep, such as `everyday`.", examples=[None]
    )
    examples_only: bool = Field(default=False, description="Forget what the default version learned from other clips.")


@router.post("/models/{name}/train", summary="Train a new version", status_code=202, responses=_CANNOT_START)
async def train(response: Response, runtime: Running, name: OwnName, options: TrainingOptions | None = None) -> Job:
    """Learns from the model's examples and from the clips of its default version. The body is optional."""
    options = options or TrainingOptions()
    return _located(await start_training(runtime, name, **dict(options)), response)


@router.post(
    "/timeline/jobs",
    summary="Make a long video's timeline as a job",
    status_code=202,
    openapi_extra=VIDEO_REQUEST,
    responses=_CANNOT_START,
)
async def timeline_job(
    request: Request,
    response: Response,
    runtime: Running,
    model: ModelQuery = None,
    threshold: ThresholdQuery = None,
    keypoints: KeypointsQuery = False,
) -> Job:
    """Takes what `POST /timeline` takes, and has its answer as the result. The video is not kept."""
    return _located(await start_timeline(runtime, request, model, threshold, keypoints), response)


@router.get("/jobs", summary="List the jobs")
def list_jobs(runtime: Running) -> list[JobSummary]:
    """Those of every replica, newest first, without their results."""
    return runtime.jobs.store.summaries()


@router.get("/jobs/{id}", summary="Follow a job", response_model=Job, responses=problems.documented(404, 422))
def read_job(runtime: Running, id: str) -> Response:
    """Its progress, and in the end its result or its error."""
    return _with_result(*runtime.jobs.store.get(id), status=200)


@router.delete(
    "/jobs/{id}",
    summary="Cancel a job",
    response_model=Job,
    status_code=202,
    responses=problems.documented(404, 422, 507),
)
def cancel_job(runtime: Running, id: str) -> Response:
    """Its status becomes `cancelled` a moment later. A job that has ended stays as it is."""
    return _with_result(*runtime.jobs.store.cancel(id), status=202)


def _located(job: Job, response: Response) -> Job:
    response.headers["Location"] = f"/jobs/{job.id}"
    return job


def _with_result(job: JobSummary, result: BinaryIO | None, *, status: int) -> Response:
    """A `Job`, into which the stored result is copied piece by piece, so that its size costs no memory."""
    if result is None:
        return Response(Job(**dict(job)).model_dump_json(), status, media_type="application/json")
    head = job.model_dump_json().removesuffix("}") + ',"result":'
    return StreamingResponse(chain([head], downloads.chunks(result), ["}"]), status, media_type="application/json")
