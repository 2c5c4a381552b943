"""A multipart body as parts of one spool.

Starlette's form parser opens a temporary file for every part, and a worker process could not read those by name.
"""

import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from python_multipart.exceptions import FormParserError
from python_multipart.multipart import MultipartParser, parse_options_header

from actrec.errors import MalformedUploadError
from service.uploads.scratch import Spool

_MAX_NAME_LENGTH = 200
_MAX_TEXT_BYTES = 1024

# The parser logs every fault that it then raises. They are the client's, who is told.
logging.getLogger("python_multipart").setLevel(logging.ERROR)


@dataclass(slots=True)
class Part:
    field: str
    filename: str
    offset: int
    """Where the content starts in the spool, if its field is spooled."""
    size: int = 0
    text: bytes = b""
    """The content, if its field is not spooled."""

    @property
    def is_blank(self) -> bool:
        """How a browser sends a control that was left blank."""
        return not self.size and not self.filename


class PartReader:
    """Appends the content of `spooled_fields` to the spool, and passes each finished part to `on_part`."""

    def __init__(
        self, boundary: bytes, spool: Spool, *, spooled_fields: frozenset[str], on_part: Callable[[Part], None]
    ) -> None:
        if not boundary:
            raise MalformedUploadError(
                "The Content-Type header gives no multipart boundary. Let your HTTP client set that header itself."
            )
        self._spool = spool
        self._spooled_fields = spooled_fields
        self._on_part = on_part
        self._header_name = self._header_value = self._disposition = b""
        self._part = Part("", "", 0)
        self._ended = False
        with _parser_errors():
            self._parser = MultipartParser(
                boundary,
                {
                    "on_header_field": self._add_to_header_name,
                    "on_header_value": self._add_to_header_value,
                    "on_header_end": self._end_header,
                    "on_headers_finished": self._begin_content,
                    "on_part_data": self._add_to_content,
                    "on_part_end": lambda: self._on_part(self._part),
                    "on_end": self._end,
                },
            )

    def write(self, chunk: bytes) -> None:
        with _parser_errors():
            self._parser.write(chunk)

    def finish(self) -> None:
        if not self._ended:
            raise MalformedUploadError("The multipart body ends before its closing boundary. Send it again, whole.")

    def close(self) -> None:
        """Break the cycle through the callbacks, which would keep the upload in memory until a garbage collection."""
        self._parser.callbacks = {}

    def _add_to_header_name(self, data: bytes, start: int, end: int) -> None:
        self._header_name += data[start:end]

    def _add_to_header_value(self, data: bytes, start: int, end: int) -> None:
        self._header_value += data[start:end]

    def _end_header(self) -> None:
        if self._header_name.lower() == b"content-disposition":
            self._disposition = self._header_value
        self._header_name = self._header_value = b""

    def _begin_content(self) -> None:
        _, options = parse_options_header(self._disposition)
        self._disposition = b""
        field, filename = (
            options.get(key, b"").decode(errors="replace")[:_MAX_NAME_LENGTH] for key in (b"name", b"filename")
        )
        self._part = Part(field, filename, offset=self._spool.size)

    def _add_to_content(self, data: bytes, start: int, end: int) -> None:
        part = self._part
        part.size += end - start
        if part.field in self._spooled_fields:
            self._spool.append(memoryview(data)[start:end])
        else:
            part.text = (part.text + data[start:end])[:_MAX_TEXT_BYTES]

    def _end(self) -> None:
        self._ended = True


@contextmanager
def _parser_errors() -> Iterator[None]:
    try:
        yield
    except FormParserError as error:
        raise MalformedUploadError(
            f"The body is not valid multipart/form-data: {error}. Let your HTTP client encode the form."
        ) from error
