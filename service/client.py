"""Recognition by a running server."""

import time
from pathlib import Path
from typing import Self

import httpx
from pydantic import BaseModel, ValidationError

from pipeline.errors import DamagedModelError, InvalidNameError, ModelNotFoundError, UnreadableVideoError
from pipeline.results import Recognition
from service.errors import OverloadedError, ServerError

_CONNECT_TIMEOUT_S = 10
_OVERLOAD_RETRIES = 30


class Refusal(BaseModel):
    """Why a file got no verdict."""

    code: str
    detail: str


class RefusedError(ServerError):
    def __init__(self, refusal: Refusal) -> None:
        super().__init__(refusal.detail)
        self.refusal = refusal

    @property
    def concerns_the_model(self) -> bool:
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
        self._http = httpx.Client(base_url=base, timeout=httpx.Timeout(None, connect=_CONNECT_TIMEOUT_S))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._http.close()

    def recognize(self, path: Path, *, model: str | None, threshold: float | None) -> Recognition:
        query = {name: value for name, value in {"model": model, "threshold": threshold}.items() if value is not None}
        for _ in range(_OVERLOAD_RETRIES):
            try:
                return self._post(path, httpx.QueryParams(query))
            except RefusedError as error:
                if error.refusal.code != OverloadedError.code:
                    raise
            time.sleep(1)
        raise OverloadedError(f"{self._shown_url} stayed too busy to take {path.name}. Try again later.")

    def _post(self, path: Path, query: httpx.QueryParams) -> Recognition:
        name = path.name.encode(errors="replace").decode()
        try:
            with path.open("rb") as file:
                response = self._http.post("/recognize", params=query, files={"file": (name, file)})
        except OSError as error:
            raise UnreadableVideoError(f"{name} cannot be read: {error.strerror}.") from None
        except httpx.HTTPError as error:
            raise ServerError(f"No answer from {self._shown_url}: {error}. Is `actrec serve` running there?") from None
        try:
            if response.is_success:
                return Recognition.model_validate_json(response.content)
            refusal = Refusal.model_validate_json(response.content)
        except ValidationError:
            raise ServerError(
                f"{self._shown_url} answered {response.status_code}, but not as actrec does. Check the address."
            ) from None
        raise RefusedError(refusal)
