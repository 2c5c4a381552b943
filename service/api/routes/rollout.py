"""Routes that decide what callers get, and that carry versions between stores.

Verifying a version imports its method, so a worker does that. The server then writes on a thread, because a worker's
task may run twice.
"""

import pathlib
import time
from functools import partial
from typing import Annotated

from fastapi import APIRouter, Path, Request, Response
from pydantic import Field
from starlette.concurrency import run_in_threadpool

from actrec.errors import InvalidArchiveError
from pipeline.errors import DamagedModelError, InputError
from pipeline.results import Result
from pipeline.store import DEFAULT_ALIAS, Manifest, VersionId
from pipeline.store.archive import read_archive
from pipeline.store.bundle import Bundle, renamed
from pipeline.store.references import AliasId
from service.api import problems
from service.api.routes import downloads
from service.api.routes.access import KeyedRoute
from service.api.routes.parameters import VERSION_LIMIT, JsonBody, OwnName, Running, Version
from service.uploads.body import receive_file
from service.uploads.form import request_body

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
async def set_alias(
    request: Request, runtime: Running, name: OwnName, alias: AliasName, target: AliasTarget
) -> MovedAlias:
    """Create or move an alias. Callers who name no alias get `default`, on every replica from the next request on."""
    arrived_s, version, moved = time.monotonic(), VersionId(name, target.version), AliasId(name, alias)
    # Urgent, because a rollback must get through an overload.
    await runtime.run(partial(runtime.store.fetch, version), request=request, urgent=True)
    async with runtime.alias_lock:
        lost = await run_in_threadpool(runtime.store.lost_labels, version, alias)
        # Of two moves that overlap, the one that arrived last stands, however long the other took to verify.
        if arrived_s >= runtime.alias_moved_s.get(moved, 0):
            await run_in_threadpool(runtime.store.set_alias, version, alias, verified=True)
            runtime.alias_moved_s[moved] = arrived_s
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
async def export_version(request: Request, runtime: Running, name: OwnName, version: Version) -> Response:
    """It holds no clips, but does hold the subjects' names."""
    archive = await runtime.run(partial(runtime.store.archive, VersionId(name, version)), request=request)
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
    await run_in_threadpool(runtime.store.check_name_is_usable, name)
    async with runtime.receiving() as spool:
        upload = await receive_file(request, spool, runtime.settings)
        bundle = await runtime.run_for(request, partial(_read_upload, upload.path, upload.name), size_bytes=spool.size)
    return renamed(bundle.manifest, await run_in_threadpool(runtime.store.add, name, bundle))


def _read_upload(path: pathlib.Path, title: str) -> Bundle:
    try:
        return read_archive(path, title)
    except (DamagedModelError, InputError) as error:  # The fault is in the request, not in the store.
        raise InvalidArchiveError(str(error)) from error


@router.delete("/versions/{version}", summary="Delete a version", status_code=204)
def delete_version(runtime: Running, name: OwnName, version: Version) -> None:
    """Refused while an alias points to it."""
    runtime.store.delete(VersionId(name, version))


@router.delete("", summary="Delete a model", status_code=204)
def delete_model(runtime: Running, name: OwnName) -> None:
    """With all its versions, aliases and examples. Refused while it is being trained."""
    runtime.jobs.store.delete_model(name)
