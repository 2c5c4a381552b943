"""Routes that describe the store. Verifying a version hashes it and imports its method, so a worker does that."""

from functools import partial
from typing import Annotated

from fastapi import APIRouter, Path, Request

from pipeline.store import DEFAULT_MODEL, Manifest, ModelSummary, VersionId
from service.api import problems
from service.api.routes.access import PublicRoute
from service.api.routes.parameters import Running, Version

router = APIRouter(prefix="/models", tags=["Models"], route_class=PublicRoute)

Name = Annotated[str, Path(examples=[DEFAULT_MODEL])]


@router.get("", summary="List the models", responses=problems.documented(422, 503))
async def list_models(request: Request, runtime: Running) -> list[ModelSummary]:
    """Built-in models first. A damaged version is listed with its damage."""
    return await runtime.run(runtime.store.list_models, request=request)


@router.get("/{name}", summary="Describe a model", responses=problems.documented(404, 422, 503))
async def describe_model(request: Request, runtime: Running, name: Name) -> ModelSummary:
    """Its aliases, and each version's labels and accuracy."""
    return await runtime.run(partial(runtime.store.describe, name), request=request)


@router.get("/{name}/versions/{version}", summary="Read a manifest", responses=problems.documented(404, 409, 422))
def read_manifest(runtime: Running, name: Name, version: Version) -> Manifest:
    """One version's labels, method, parameters, training data and measured accuracy."""
    return runtime.store.manifest(VersionId(name, version))
