"""Reading a request's body, within the limits on its size and pace."""

import asyncio
from collections.abc import Callable
from contextlib import closing

from python_multipart.multipart import parse_options_header
from starlette.requests import ClientDisconnect, Request

from service.errors import MissingInputError, UploadStalledError, UploadTooLargeError
from service.footage import ClipFootage, Footage
from service.settings import Settings
from service.uploads.form import FILE_FIELDS, REMEDY, UNNAMED_CLIP, VideoForm
from service.uploads.multipart import PartReader
from service.uploads.spool import Spool


async def receive_footage(request: Request, spool: Spool, settings: Settings) -> Footage:
    """The video that a request carries. It can be read for as long as the spool is open."""
    media_type, options = parse_options_header(request.headers.get("content-type"))
    # Any other type is a raw clip: `curl --data-binary` calls what it sends a URL-encoded form.
    if media_type != b"multipart/form-data":
        await _read_body(request, spool.append, spool, settings)
        if not spool.size:
            raise MissingInputError(f"The request's body is empty. {REMEDY}")
        return ClipFootage(UNNAMED_CLIP, await spool.contents())

    form = VideoForm(max_frames=settings.max_frames)
    with closing(
        PartReader(options.get(b"boundary", b""), spool, spooled_fields=FILE_FIELDS, on_part=form.add)
    ) as parts:
        await _read_body(request, parts.write, spool, settings)
        parts.finish()
    return form.footage(await spool.contents())


async def _read_body(request: Request, consume: Callable[[bytes], None], spool: Spool, settings: Settings) -> None:
    _check_size(int(request.headers.get("content-length", 0)), settings)
    received_bytes = 0
    more = True
    while more:
        chunk, more = await _next_chunk(request, settings.upload_stall_s)
        received_bytes += len(chunk)
        _check_size(received_bytes, settings)
        consume(chunk)
        await spool.spill()


async def _next_chunk(request: Request, stall_s: float) -> tuple[bytes, bool]:
    try:
        async with asyncio.timeout(stall_s):
            message = await request.receive()
    except TimeoutError:
        raise UploadStalledError(
            f"No data arrived for {stall_s:g} s. Check the connection and send it again."
        ) from None
    if message["type"] == "http.disconnect":
        raise ClientDisconnect
    return message.get("body", b""), message.get("more_body", False)


def _check_size(size_bytes: int, settings: Settings) -> None:
    limit = min(settings.max_upload_bytes, settings.max_temp_bytes)
    if size_bytes > limit:
        raise UploadTooLargeError(
            f"The upload is over this server's limit of {limit.human_readable(separator=' ')}. "
            "Shorten the video, or lower its resolution."
        )
