"""The route that says which methods this server can train with."""

from fastapi import APIRouter, Request
from pydantic import Field

from pipeline.methods import AUTO_METHOD, DEFAULT_METHOD, methods_for
from pipeline.results import Result
from service.api import problems
from service.api.routes.access import PublicRoute
from service.api.routes.parameters import Running

router = APIRouter(tags=["Training and jobs"], route_class=PublicRoute)

_SUMMARIES = {
    "pose-motion": "follows people's joints, so it knows still postures too and ignores other motion",
    "motion-fisher": "learns how anything moves before a fixed camera, at the lowest cost",
    "fuzzy-logpolar": "learns where the moving points are around one person, before a fixed camera",
    "silhouette-hausdorff": "compares one person's outlines, against a steady background",
    "video-embedding": "recognises objects and settings with a large network, and is slow",
    "fusion": "joins motion with a large network, for film and hand-held footage, and is slow",
    AUTO_METHOD: "tries each method on your clips, and keeps the cheapest of the best",
}


class MethodSummary(Result):
    name: str
    summary: str = Field(description="What it does, in a phrase.")
    default: bool


@router.get("/methods", summary="List the installed methods", responses=problems.documented(422, 503))
async def list_methods(request: Request, runtime: Running) -> list[MethodSummary]:
    """What a training's `method` may be on this server."""
    names = [*await runtime.run(_installed, request=request), AUTO_METHOD]
    return [MethodSummary(name=name, summary=_SUMMARIES[name], default=name == DEFAULT_METHOD) for name in names]


def _installed() -> list[str]:
    """Runs in a worker, because making a method loads the image libraries."""
    return [method.name for method in methods_for(AUTO_METHOD)]
