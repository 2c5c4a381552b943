"""Answers that are files."""

from collections.abc import Iterator
from typing import Any, BinaryIO
from urllib.parse import quote

from service.uploads.form import BINARY

NO_STORE = {"Cache-Control": "no-store"}
"""For pictures of people's homes, which no cache should keep."""


def documented(media_type: str, description: str) -> dict[int | str, dict[str, Any]]:
    return {200: {"description": description, "content": {media_type: {"schema": BINARY}}}}


def attachment(filename: str) -> dict[str, str]:
    """Headers that make a browser save the answer, and never run it, whatever a user put in it or called it."""
    encoded = quote(filename.rpartition("/")[2], safe="")
    return {
        "Content-Disposition": f"attachment; filename=\"{encoded}\"; filename*=UTF-8''{encoded}",
        "X-Content-Type-Options": "nosniff",
    }


def chunks(file: BinaryIO) -> Iterator[bytes]:
    with file:
        while chunk := file.read(2**18):
            yield chunk
