"""Recognition by a running server."""

import os
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from functools import partial
from io import BytesIO
from pathlib import Path
from threading import Event
from typing import Self, TypeVar

import httpx
from PIL import Image
from pydantic import BaseModel, ValidationError

from actrec.arguments import PathArgument, Video, accept_video, check_threshold
from actrec.batch import Answer, answers_in_order
from actrec.errors import ServerError, SettingsError, UnauthorizedError, WorkerCrashedError, error_class
from actrec.results import Explanation, Failure
from actrec.video import EncodedClip, EncodedFrames, RgbFrames
from pipeline.arrays import Pixels
from pipeline.errors import UnreadableFrameError, UnreadableVideoError
from pipeline.processes.workers import Workers
from pipeline.results import Recognition, Timeline

Body = TypeVar("Body", bound=BaseModel)

_KEY_VARIABLE = "ACTREC_API_KEY"
_CONNECT_TIMEOUT_S = 10
_CONCURRENT_UPLOADS = 4
_MAX_WAIT_S = 120
"""The longest that one video waits, in all, for a server that asks it to come back later."""
_PNG_SIGNATURE = b"\x89PNG"

_Upload = Callable[[str, httpx.QueryParams], httpx.Response]
"""Posts one video to a route. It can be called again."""


class Client:
    """The calls of a `Model`, answered by a server. They take the same video, and give the same results and errors.

    `model` names one of the server's models. `api_key` defaults to `ACTREC_API_KEY`. Threads may share a client.
    """

    def __init__(self, url: str = "http://localhost:8000", api_key: str | None = None) -> None:
        try:
            base = httpx.URL(url if "://" in url else f"http://{url}")
        except httpx.InvalidURL as error:
            raise ServerError(f"The server's address is not valid: {error}. Try http://localhost:8000.") from None
        self._shown_url = base.copy_with(userinfo=b"")
        # No limit on the answer: the server has its own, and only it knows how long a video may take.
        timeout = httpx.Timeout(None, connect=_CONNECT_TIMEOUT_S)
        self._key_source = _KEY_VARIABLE if api_key is None else "api_key"
        self._key = (os.environ.get(_KEY_VARIABLE, "") if api_key is None else api_key).strip()
        if not (self._key.isascii() and self._key.isprintable()):
            raise SettingsError(f"{self._key_source} has characters that a header cannot carry. Copy the key again.")
        self._http = httpx.Client(base_url=base, timeout=timeout, auth=self._add_key if self._key else None)
        self._closed = Event()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._closed.set()
        self._http.close()

    def recognize(
        self, video: Video, *, model: str | None = None, fps: float | None = None, threshold: float | None = None
    ) -> Recognition:
        with self._uploading(video, fps) as upload:
            return self._parse(Recognition, self._ask(upload, "/recognize", model, threshold))

    def recognize_many(
        self,
        files: Iterable[PathArgument],
        *,
        model: str | None = None,
        fps: float | None = None,
        threshold: float | None = None,
    ) -> Generator[Answer]:
        """An answer for each file, in order. A bad file gets a `Failure`."""
        return _on_each(partial(self.recognize, model=model, fps=fps, threshold=check_threshold(threshold)), files)

    def timeline(
        self,
        video: Video,
        *,
        model: str | None = None,
        fps: float | None = None,
        threshold: float | None = None,
        keypoints: bool = False,
    ) -> Timeline:
        with self._uploading(video, fps) as upload:
            return self._parse(Timeline, self._ask(upload, "/timeline", model, threshold, keypoints))

    def timeline_many(
        self,
        files: Iterable[PathArgument],
        *,
        model: str | None = None,
        fps: float | None = None,
        threshold: float | None = None,
        keypoints: bool = False,
    ) -> Generator[Timeline | Failure]:
        """A timeline for each file, in order. A bad file gets a `Failure`."""
        ask = partial(self.timeline, model=model, fps=fps, threshold=check_threshold(threshold), keypoints=keypoints)
        return _on_each(ask, files)

    def explain(
        self, video: Video, *, model: str | None = None, fps: float | None = None, threshold: float | None = None
    ) -> Explanation:
        """Uploads the video twice: for the verdict, and for the picture."""
        with self._uploading(video, fps) as upload:
            answer = self._parse(Recognition, self._ask(upload, "/recognize", model, threshold))
            # By its number, in case the alias has just moved.
            response = self._ask(upload, "/explain", f"{answer.model.name}:{answer.model.version}", threshold)
        if not response.content.startswith(_PNG_SIGNATURE):
            raise self._not_actrec(response)
        return Explanation(answer, response.content)

    def _add_key(self, request: httpx.Request) -> httpx.Request:
        request.headers["Authorization"] = f"Bearer {self._key}"
        return request

    @contextmanager
    def _uploading(self, video: Video, fps: float | None) -> Iterator[_Upload]:
        with accept_video(video, fps) as given:
            if isinstance(given, EncodedClip):
                yield partial(self._post_clip, given)
            else:
                frames = [("frames", image) for image in _images(given)]
                yield lambda route, query: self._http.post(route, params=query, data={"fps": given.fps}, files=frames)

    def _post_clip(self, clip: EncodedClip, route: str, query: httpx.QueryParams) -> httpx.Response:
        name = clip.name.encode(errors="replace").decode()
        fields = {"fps": clip.fps} if clip.fps else {}
        try:
            with clip.data.open("rb") if isinstance(clip.data, Path) else BytesIO(clip.data) as file:
                return self._http.post(route, params=query, data=fields, files={"file": (name, file)})
        except OSError as error:
            raise UnreadableVideoError(f"{name} cannot be read: {error.strerror}.") from None

    def _ask(
        self, upload: _Upload, route: str, model: str | None, threshold: float | None, keypoints: bool = False
    ) -> httpx.Response:
        given = {"model": model, "threshold": check_threshold(threshold), "keypoints": keypoints or None}
        query = httpx.QueryParams({name: value for name, value in given.items() if value is not None})
        waited_s, has_crashed = 0.0, False
        try:
            while (wait_s := _retry_after_s(response := upload(route, query))) is not None:
                if (waited_s := waited_s + wait_s) > _MAX_WAIT_S:
                    raise ServerError(f"{self._shown_url} stayed too busy to take the video. Try again later.")
                crashed = _code(response) == WorkerCrashedError.code
                # A file that kills two workers would kill them all.
                if (crashed and has_crashed) or self._closed.wait(wait_s):
                    break
                has_crashed |= crashed
        except httpx.HTTPError as error:
            raise ServerError(f"No answer from {self._shown_url}: {error}. Is a server running there?") from None
        if response.status_code == httpx.codes.UNAUTHORIZED:
            fault = "refused the API key" if self._key else "needs an API key"
            raise UnauthorizedError(f"{self._shown_url} {fault}. Set {self._key_source} to the server's.")
        if not response.is_success:
            failure = self._parse(Failure, response)
            raise error_class(failure.code)(failure.detail)
        return response

    def _parse(self, kind: type[Body], response: httpx.Response) -> Body:
        try:
            return kind.model_validate_json(response.content)
        except ValidationError:
            raise self._not_actrec(response) from None

    def _not_actrec(self, response: httpx.Response) -> ServerError:
        status = response.status_code
        return ServerError(f"{self._shown_url} answered {status}, but not as actrec does. Check the address.")


def _on_each(ask: Callable[[PathArgument], Body], files: Iterable[PathArgument]) -> Generator[Body | Failure]:
    with ThreadPoolExecutor(_CONCURRENT_UPLOADS) as threads:
        yield from answers_in_order(Workers(threads, _CONCURRENT_UPLOADS), ((ask, (file,)) for file in files))


def _images(video: EncodedFrames | RgbFrames) -> list[tuple[str, bytes]]:
    if isinstance(video, RgbFrames):
        return [("frame.png", _png(rgb)) for rgb in video]
    try:
        return [(image.name.encode(errors="replace").decode(), image.read()) for image in video.images]
    except OSError as error:
        raise UnreadableFrameError(f"{error.filename} cannot be read: {error.strerror}.") from None


def _png(rgb: Pixels) -> bytes:
    # With an alpha channel the server turns colour to grey as the library does. Without, libpng rounds differently.
    Image.fromarray(rgb).convert("RGBA").save(png := BytesIO(), "PNG", compress_level=1)
    return png.getvalue()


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
        return Failure.model_validate_json(response.content).code
    return None
