"""Recognition by a running server."""

import os
from contextlib import suppress
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from pathlib import Path
from threading import Event
from typing import Self, TypeVar

import httpx
from pydantic import BaseModel, ValidationError

from actrec.errors import ServerError, SettingsError, WorkerCrashedError
from pipeline.errors import DamagedModelError, InvalidNameError, ModelNotFoundError, UnreadableVideoError
from pipeline.results import Recognition, Timeline

Body = TypeVar("Body", bound=BaseModel)

_KEY_VARIABLE = "ACTREC_API_KEY"
_CONNECT_TIMEOUT_S = 10
_PATIENCE_S = 120
"""The longest that one file waits, in all, for a server that asks it to come back later."""
_PNG_SIGNATURE = b"\x89PNG"


class Refusal(BaseModel):
    """Why a file got no verdict."""

    code: str
    detail: str


class RefusedError(ServerError):
    def __init__(self, refusal: Refusal) -> None:
        super().__init__(refusal.detail)
        self.refusal = refusal

    @property
    def concerns_every_file(self) -> bool:
        return self.refusal.code in {ModelNotFoundError.code, DamagedModelError.code, InvalidNameError.code}


class Client:
    """Safe to share between threads."""

    def __init__(self, url: str) -> None:
        try:
            base = httpx.URL(url if "://" in url else f"http://{url}")
        except httpx.InvalidURL as error:
            raise ServerError(f"The server's address is not valid: {error}. Try http://localhost:8000.") from None
        self._shown_url = base.copy_with(userinfo=b"")
        # No limit on the answer: the server has its own, and only it knows how long a video may take.
        timeout = httpx.Timeout(None, connect=_CONNECT_TIMEOUT_S)
        self._key = os.environ.get(_KEY_VARIABLE, "").strip()
        if not (self._key.isascii() and self._key.isprintable()):
            raise SettingsError(f"{_KEY_VARIABLE} has characters that a header cannot carry. Copy the key again.")
        self._http = httpx.Client(base_url=base, timeout=timeout, auth=self._add_key if self._key else None)
        self._closed = Event()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._closed.set()
        self._http.close()

    def recognize(self, path: Path, *, model: str | None, threshold: float | None) -> Recognition:
        return self._parse(Recognition, self._ask("/recognize", path, model, threshold))

    def timeline(self, path: Path, *, model: str | None, threshold: float | None) -> Timeline:
        return self._parse(Timeline, self._ask("/timeline", path, model, threshold))

    def explain(self, path: Path, *, model: str | None, threshold: float | None) -> bytes:
        """The content of a PNG file."""
        response = self._ask("/explain", path, model, threshold)
        if not response.content.startswith(_PNG_SIGNATURE):
            raise self._stranger(response)
        return response.content

    def _add_key(self, request: httpx.Request) -> httpx.Request:
        request.headers["Authorization"] = f"Bearer {self._key}"
        return request

    def _ask(self, route: str, path: Path, model: str | None, threshold: float | None) -> httpx.Response:
        query = {name: value for name, value in {"model": model, "threshold": threshold}.items() if value is not None}
        waited_s, has_crashed = 0.0, False
        while (wait_s := _retry_after_s(response := self._post(route, path, httpx.QueryParams(query)))) is not None:
            if (waited_s := waited_s + wait_s) > _PATIENCE_S:
                raise ServerError(f"{self._shown_url} stayed too busy to take {path.name}. Try again later.")
            crashed = _code(response) == WorkerCrashedError.code
            # A file that kills two workers would kill them all.
            if (crashed and has_crashed) or self._closed.wait(wait_s):
                break
            has_crashed |= crashed
        if response.status_code == httpx.codes.UNAUTHORIZED:
            fault = "refused the API key" if self._key else "needs an API key"
            raise ServerError(f"{self._shown_url} {fault}. Set {_KEY_VARIABLE} to the server's.")
        if not response.is_success:
            raise RefusedError(self._parse(Refusal, response))
        return response

    def _post(self, route: str, path: Path, query: httpx.QueryParams) -> httpx.Response:
        name = path.name.encode(errors="replace").decode()
        try:
            with path.open("rb") as file:
                return self._http.post(route, params=query, files={"file": (name, file)})
        except OSError as error:
            raise UnreadableVideoError(f"{name} cannot be read: {error.strerror}.") from None
        except httpx.HTTPError as error:
            raise ServerError(f"No answer from {self._shown_url}: {error}. Is `actrec serve` running there?") from None

    def _parse(self, kind: type[Body], response: httpx.Response) -> Body:
        try:
            return kind.model_validate_json(response.content)
        except ValidationError:
            raise self._stranger(response) from None

    def _stranger(self, response: httpx.Response) -> ServerError:
        status = response.status_code
        return ServerError(f"{self._shown_url} answered {status}, but not as actrec does. Check the address.")


def _retry_after_s(response: httpx.Response) -> float | None:
    """How long a 503 asks us to wait, as seconds or as a date. At least a second, so that the retries end."""
    if response.status_code != httpx.codes.SERVICE_UNAVAILABLE:
        return None
    value: str = response.headers.get("Retry-After", "")
    with suppress(ValueError, TypeError):
        if value.isdecimal():
            return max(float(value), 1)
        return max((parsedate_to_datetime(value) - datetime.now(UTC)).total_seconds(), 1)
    return None


def _code(response: httpx.Response) -> str | None:
    with suppress(ValidationError):
        return Refusal.model_validate_json(response.content).code
    return None
