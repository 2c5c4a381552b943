"""Routes that decide what callers get, and that carry versions between stores."""

from functools import partial
from typing import Annotated

from fastapi import APIRouter, Path, Request, Response
from pydantic import Field
from starlette.concurrency import run_in_threadpool

from pipeline.results import Result
from pipeline.store import DEFAULT_ALIAS, Manifest, VersionId
from pipeline.store.references import AliasId
from service.api import problems, rollout
from service.api.routes import downloads
from service.api.routes.access import KeyedRoute
from service.api.routes.parameters import VERSION_LIMIT, JsonBody, OwnName, Running, Version
from service.uploads.file_form import request_body

router = APIRouter(
    prefix="/models/{name}", tags=["Rollout"], route_class=KeyedRoute, responses=problems.documented(404, 409, 422, 507)
)

AliasName = Annotated[str, Path(examples=[DEFAULT_ALIAS])]


class AliasTarget(JsonBody):
    version: int = Field(ge=1, lt=VERSION_LIMIT, strict=True, examples=[1])


class Alias(Result):
    name: str
    alias: str
    version: int


class MovedAlias(Alias):
    lost_labels: list[str] = Field(description="The labels that the alias's previous version has, and this one lacks.")


@router.get("/aliases/{alias}", summary="Read an alias")
def read_alias(runtime: Running, name: OwnName, alias: AliasName) -> Alias:
    return Alias(name=name, alias=alias, version=runtime.store.resolve(str(AliasId(name, alias))).version)


@router.put("/aliases/{alias}", summary="Promote or roll back", responses=problems.documented(400, 413, 503))
async def set_alias(runtime: Running, name: OwnName, alias: AliasName, target: AliasTarget) -> MovedAlias:
    """Create or move an alias. Callers who name no alias get `default`, on every replica from the next request on."""
    lost = await run_in_threadpool(runtime.store.lost_labels, VersionId(name, target.version), alias)
    await rollout.set_alias(runtime, VersionId(name, target.version), alias)
    return MovedAlias(name=name, alias=alias, version=target.version, lost_labels=lost)


@router.delete("/aliases/{alias}", summary="Remove an alias", status_code=204)
def remove_alias(runtime: Running, name: OwnName, alias: AliasName) -> None:
    """Any but `default`."""
    runtime.store.remove_alias(name, alias)


@router.get(
    "/versions/{version}/export",
    summary="Export a version",
    response_class=Response,
    responses=downloads.documented("application/zip", "The version as one file") | problems.documented(503),
)
async def export_version(runtime: Running, name: OwnName, version: Version) -> Response:
    """It holds no clips, but does hold the subjects' names."""
    archive = await runtime.run(partial(runtime.store.archive, VersionId(name, version)))
    return Response(archive, media_type="application/zip", headers=downloads.attachment(f"{name}-{version}.zip"))


@router.post(
    "/import",
    summary="Import a version",
    status_code=201,
    openapi_extra=request_body("An exported version."),
    responses=problems.documented(400, 413, 503),
)
async def import_version(request: Request, runtime: Running, name: OwnName) -> Manifest:
    """Verify an export, and add it as this model's next version."""
    return await rollout.import_version(runtime, request, name)


@router.delete("/versions/{version}", summary="Delete a version", status_code=204)
def delete_version(runtime: Running, name: OwnName, version: Version) -> None:
    """Refused while an alias points to it."""
    runtime.store.delete(VersionId(name, version))


@router.delete("", summary="Delete a model", status_code=204)
def delete_model(runtime: Running, name: OwnName) -> None:
    """With all its versions, aliases and examples. Refused while it is being trained."""
    runtime.jobs.store.delete_model(name)
