"""The form that carries one `file`, with some text fields beside it."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from actrec.errors import ConflictingInputsError, UnknownFieldError
from service.uploads.form import BINARY
from service.uploads.multipart import Part


@dataclass(frozen=True)
class UploadedFile:
    name: str
    path: Path
    fields: Mapping[str, str]

    def is_zip(self) -> bool:
        with self.path.open("rb") as file:
            return file.read(4) in (b"PK\x03\x04", b"PK\x05\x06")


class FileForm:
    def __init__(self, text_fields: Collection[str]) -> None:
        self.file: Part | None = None
        self.fields: dict[str, str] = {}
        self._text_fields = text_fields

    def add(self, part: Part) -> None:
        if part.is_blank:
            return
        if part.field in self.fields or (part.field == "file" and self.file):
            raise ConflictingInputsError(f"The form has more than one `{part.field}`. Send one per request.")
        if part.field == "file":
            self.file = part
        elif part.field in self._text_fields:
            self.fields[part.field] = part.text.decode(errors="replace")
        else:
            known = ", ".join(["file", *self._text_fields])
            raise UnknownFieldError(f"The form has an unknown field {part.field!r}. Its fields are: {known}.")


def request_body(description: str) -> dict[str, Any]:
    """The `openapi_extra` of a route that takes one file."""
    form = {"type": "object", "required": ["file"], "properties": {"file": {**BINARY, "description": description}}}
    content = {"multipart/form-data": {"schema": form}, "application/octet-stream": {"schema": BINARY}}
    return {"requestBody": {"required": True, "content": content}}
