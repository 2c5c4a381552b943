"""Reading a request's body, within the limits on its size and pace."""

import asyncio
from collections.abc import Callable, Collection
from contextlib import closing

from python_multipart.multipart import parse_options_header
from starlette.datastructures import MutableHeaders
from starlette.requests import ClientDisconnect, Request
from starlette.types import Message

from actrec.errors import MissingInputError, UnknownFieldError, UploadStalledError, UploadTooLargeError
from actrec.video import EncodedClip, EncodedVideo
from service.settings import Settings
from service.uploads.form import FILE_FIELDS, REMEDY, UNNAMED_CLIP, FileForm, UploadedFile, VideoForm, parse_fps
from service.uploads.multipart import Part, PartReader
from service.uploads.scratch import Spool

_MAX_JSON_BYTES = 2**16


async def receive_video(request: Request, spool: Spool, settings: Settings) -> EncodedVideo:
    """The video that a request carries. It can be read for as long as the spool is open."""
    fps = parse_fps(text) if (text := request.query_params.get("fps")) else None
    form = VideoForm(max_frames=settings.max_frames, fps=fps)
    if await _receive(request, spool, settings, FILE_FIELDS, form.add):
        return form.video(await spool.contents())
    if not spool.size:
        raise MissingInputError(f"The request's body is empty. {REMEDY}")
    return EncodedClip(UNNAMED_CLIP, await spool.contents(), fps=fps)


async def receive_file(
    request: Request, spool: Spool, settings: Settings, *, text_fields: Collection[str] = ()
) -> UploadedFile:
    """The one file that a request carries. It exists for as long as the spool is open."""
    form = FileForm(text_fields)
    await _receive(request, spool, settings, frozenset({"file"}), form.add)
    if not spool.size:
        raise MissingInputError("The request has no file, or an empty one. Send it as `file`, or as the raw body.")
    return UploadedFile((form.file and form.file.filename) or "upload", await spool.path(), form.fields)


async def with_json_body(request: Request, settings: Settings) -> Request:
    """The request with its body read within limits, and taken as JSON: `curl -d` calls what it sends a form."""
    if request.query_params:
        raise UnknownFieldError(f"`{next(iter(request.query_params))}` does not go in the URL. Send a JSON body.")
    body, more = b"", True
    while more:
        chunk, more = await _next_chunk(request, settings.upload_stall_s)
        body += chunk
        if len(body) > _MAX_JSON_BYTES:
            raise UploadTooLargeError(f"This route takes a JSON object of up to {_MAX_JSON_BYTES // 1024} KiB.")

    unread = [{"type": "http.request", "body": body}]

    async def replay() -> Message:
        return unread.pop() if unread else await request.receive()

    MutableHeaders(scope=request.scope)["content-type"] = "application/json"
    return Request(request.scope, replay)


async def _receive(
    request: Request, spool: Spool, settings: Settings, file_fields: frozenset[str], on_part: Callable[[Part], None]
) -> bool:
    """Spool a raw body, or the files of a form. True for a form."""
    media_type, options = parse_options_header(request.headers.get("content-type"))
    # Any other type is a raw file: `curl --data-binary` calls what it sends a URL-encoded form.
    if media_type != b"multipart/form-data":
        await _read_body(request, spool.append, spool, settings)
        return False
    with closing(
        PartReader(options.get(b"boundary", b""), spool, spooled_fields=file_fields, on_part=on_part)
    ) as parts:
        await _read_body(request, parts.write, spool, settings)
        parts.finish()
    return True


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
