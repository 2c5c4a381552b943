"""Routes that take a video."""

from fastapi import APIRouter, Request, Response

from actrec.results import Explanation
from pipeline.results import Recognition, Timeline
from service.api import problems
from service.api.routes import downloads
from service.api.routes.access import PublicRoute
from service.api.routes.parameters import KeypointsQuery, ModelQuery, Running, ThresholdQuery
from service.uploads.form import VIDEO_REQUEST

router = APIRouter(
    tags=["Recognition"], route_class=PublicRoute, responses=problems.documented(400, 404, 409, 413, 422, 503, 507)
)

_EXAMPLE = {
    "status": "recognized",
    "label": "walk",
    "best_match": "walk",
    "confidence": 0.98,
    "score_type": "svm",
    "scores": {"walk": 0.76, "run": -0.83, "bend": -1.05},
    "model": {"name": "basic-actions", "version": 1, "method": "motion-fisher"},
    "video": {"width": 320, "height": 240, "duration_s": 3.0, "truncated": False, "low_frame_rate": False},
    "elapsed_ms": 9.4,
}


@router.post(
    "/recognize",
    summary="Name the action in a video",
    openapi_extra=VIDEO_REQUEST,
    responses={200: {"description": "The verdict", "content": {"application/json": {"example": _EXAMPLE}}}},
)
async def recognize(
    request: Request, runtime: Running, model: ModelQuery = None, threshold: ThresholdQuery = None
) -> Recognition:
    """One verdict for the whole video, with a score for every class. The video is not kept."""
    recognition: Recognition = await runtime.analyse(request, "recognize", model, threshold=threshold)
    runtime.note_answer(request, recognition)
    return recognition


@router.post("/timeline", summary="Say who did what, when and where", openapi_extra=VIDEO_REQUEST)
async def timeline(
    request: Request,
    runtime: Running,
    model: ModelQuery = None,
    threshold: ThresholdQuery = None,
    keypoints: KeypointsQuery = False,
) -> Timeline:
    """Each tracked actor's segments, with boxes. Time without motion has no segment. The video is not kept."""
    answer: Timeline = await runtime.analyse(request, "timeline", model, threshold=threshold, keypoints=keypoints)
    runtime.note_answer(request, answer)
    return answer


@router.post(
    "/explain",
    summary="Draw what the method saw",
    openapi_extra=VIDEO_REQUEST,
    response_class=Response,
    responses=downloads.documented(
        "image/png", "The picture. The header `Actrec-Model` names the version that made it"
    ),
)
async def explain(
    request: Request, runtime: Running, model: ModelQuery = None, threshold: ThresholdQuery = None
) -> Response:
    """A captioned picture of the grounds for the verdict, with the class scores. The video is not kept."""
    explanation: Explanation = await runtime.analyse(request, "explain", model, threshold=threshold)
    recognition, png = explanation.recognition, explanation.png
    runtime.note_answer(request, recognition)
    return Response(
        png, media_type="image/png", headers={"Actrec-Model": f"{recognition.model.name}:{recognition.model.version}"}
    )
