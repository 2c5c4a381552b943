"""Changes to a model's versions and aliases.

Verifying a version imports its method, so a worker does that, ahead of the queue: a rollback must get through an
overload. The server then writes on a thread, because a worker's task may run twice.
"""

from functools import partial
from pathlib import Path

from starlette.concurrency import run_in_threadpool
from starlette.requests import Request

from actrec.errors import InvalidArchiveError
from pipeline.errors import DamagedModelError, InputError
from pipeline.store import Manifest, VersionId
from pipeline.store.archive import read_archive
from pipeline.store.bundle import Bundle, renamed
from service.api.runtime import Runtime
from service.uploads.body import receive_file


async def set_alias(runtime: Runtime, version: VersionId, alias: str) -> None:
    await runtime.run(partial(runtime.store.fetch, version), urgent=True)
    await run_in_threadpool(runtime.store.set_alias, version, alias, verified=True)


async def import_version(runtime: Runtime, request: Request, name: str) -> Manifest:
    await run_in_threadpool(runtime.store.check_name_is_usable, name)
    async with runtime.receiving() as spool:
        upload = await receive_file(request, spool, runtime.settings)
        bundle = await runtime.run_for(request, partial(_read_upload, upload.path, upload.name), size_bytes=spool.size)
    return renamed(bundle.manifest, await run_in_threadpool(runtime.store.add, name, bundle))


def _read_upload(path: Path, title: str) -> Bundle:
    try:
        return read_archive(path, title)
    except (DamagedModelError, InputError) as error:  # The fault is in the request, not in the store.
        raise InvalidArchiveError(str(error)) from error
