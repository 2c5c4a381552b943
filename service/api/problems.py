"""Every failure as an RFC 9457 problem: the one place where errors meet HTTP."""

from collections.abc import Mapping
from http import HTTPStatus
from typing import Any

from fastapi import Request, Response
from fastapi.exceptions import RequestValidationError
from pydantic import BaseModel, Field
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect

from actrec.errors import (
    BUG_CODE,
    BUG_DETAIL,
    ForbiddenHostError,
    ForbiddenOriginError,
    MalformedUploadError,
    UnauthorizedError,
    UnavailableError,
    UploadTooLargeError,
)
from pipeline.errors import ActrecError, ConflictError, InputError, NotFoundError, StorageError

MEDIA_TYPE = "application/problem+json"

# An error has the status of its nearest ancestor here.
_STATUS: dict[type, int] = {
    MalformedUploadError: 400,
    UnauthorizedError: 401,
    ForbiddenHostError: 403,
    ForbiddenOriginError: 403,
    NotFoundError: 404,
    ConflictError: 409,
    UploadTooLargeError: 413,
    InputError: 422,
    ActrecError: 500,
    UnavailableError: 503,
    StorageError: 507,
}
_EXAMPLES = {
    400: ("malformed_upload", "The multipart body ends before its closing boundary. Send it again, whole."),
    401: ("unauthorized", "This needs the API key. Send the header `Authorization: Bearer KEY`."),
    404: ("model_not_found", "No model named 'fals'. Available: basic-actions, falls"),
    409: ("damaged_model", "falls:2 fails its checksum. Train it again, or use another version."),
    413: ("upload_too_large", "The upload is over this server's limit of 2.0 GiB."),
    422: ("invalid_parameter", "`threshold` is '2': Input should be less than or equal to 1."),
    503: ("overloaded", "The server's queue is full. Try again shortly."),
    507: ("storage_failed", "The server cannot hold the upload: No space left on device."),
}
_HEADERS = {401: {"WWW-Authenticate": "Bearer"}, 503: {"Retry-After": "1"}}
_MAX_FAULTS = 5
_CLIENT_CLOSED_REQUEST = 499


class Problem(BaseModel):
    """RFC 9457 problem details."""

    type: str = "about:blank"
    title: str = Field(description="The name of the HTTP status.")
    status: int
    code: str = Field(description="Stable, for programs to test.")
    detail: str = Field(description="The cause and the remedy, for people to read.")


def documented(*statuses: int) -> dict[int | str, dict[str, Any]]:
    """The `responses` of a route that can fail in these ways. `Problem` must be among the document's schemas."""
    schema = {"$ref": f"#/components/schemas/{Problem.__name__}"}
    examples = (_problem(status, *_EXAMPLES[status]) for status in statuses)
    return {
        example.status: {
            "description": example.title,
            "content": {MEDIA_TYPE: {"schema": schema, "example": example.model_dump()}},
        }
        for example in examples
    }


def respond_to(error: ActrecError) -> Response:
    status = next(_STATUS[ancestor] for ancestor in type(error).__mro__ if ancestor in _STATUS)
    return response(status, error.code, str(error), _HEADERS.get(status))


async def answer(request: Request, error: Exception) -> Response:
    match error:
        case ActrecError():
            request.state.logged = {"code": error.code}
            return respond_to(error)
        case RequestValidationError():
            return response(422, "invalid_parameter", " ".join(map(_describe, error.errors()[:_MAX_FAULTS])))
        case HTTPException():
            detail = f"{request.method} {request.scope['path']}: {error.detail}. The routes are listed at /docs."
            headers = _with_every_method(request, error.headers or {})
            return response(error.status_code, HTTPStatus(error.status_code).name.lower(), detail, headers)
        case ClientDisconnect():
            return Response(status_code=_CLIENT_CLOSED_REQUEST)
        case _:
            # Uvicorn logs the traceback and then drops the connection, so the client must not reuse it.
            return response(500, BUG_CODE, BUG_DETAIL, {"Connection": "close"})


HANDLERS: dict[int | type[Exception], Any] = dict.fromkeys(
    [ActrecError, RequestValidationError, HTTPException, ClientDisconnect, Exception], answer
)


def _with_every_method(request: Request, headers: Mapping[str, str]) -> Mapping[str, str]:
    """The router's `Allow` has only the methods of the first route with this path."""
    if "Allow" not in headers:
        return headers
    operations = request.app.openapi()["paths"].get(getattr(request.scope.get("route"), "path", None), ())
    return {"Allow": ", ".join(sorted({*headers["Allow"].split(", "), *map(str.upper, operations)}))}


def _describe(fault: Mapping[str, Any]) -> str:
    if fault["type"] == "json_invalid":
        return 'The body is not valid JSON. Send an object, like {"name": "value"}.'
    if fault["type"] == "missing":
        return f"`{fault['loc'][-1]}` is missing."
    return f"`{fault['loc'][-1]}` is {fault['input']!r:.80}: {fault['msg']}."


def _problem(status: int, code: str, detail: str) -> Problem:
    # A path that is not valid UTF-8 reaches a message as lone surrogates, which JSON cannot carry.
    detail = detail.encode(errors="backslashreplace").decode()
    return Problem(title=HTTPStatus(status).phrase, status=status, code=code, detail=detail)


def response(status: int, code: str, detail: str, headers: Mapping[str, str] | None = None) -> Response:
    return Response(_problem(status, code, detail).model_dump_json(), status, headers, MEDIA_TYPE)
