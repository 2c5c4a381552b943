"""The forms: a video, as one `file` or as `frames` with `fps`; and one `file` with text fields beside it."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from actrec.errors import ConflictingInputsError, MissingInputError, UnknownFieldError
from actrec.video import EncodedClip, EncodedFrames, EncodedVideo
from pipeline.errors import InvalidFpsError, LimitExceededError
from pipeline.video.encoded import EncodedImage
from pipeline.video.limits import check_fps
from service.uploads.multipart import Part

FILE_FIELDS = frozenset({"file", "frames"})
UNNAMED_CLIP = "The upload"
REMEDY = "Send one clip as `file`, or images as `frames` with `fps`, or a clip as the raw body."

# Swagger UI offers a file picker for a list only with `format: binary`, which FastAPI no longer writes.
BINARY = {"type": "string", "format": "binary"}
_VIDEO_BODY: dict[str, Any] = {
    "description": REMEDY,
    "required": True,
    "content": {
        "multipart/form-data": {
            "schema": {
                "type": "object",
                "additionalProperties": False,
                "properties": {
                    "file": {**BINARY, "description": "A video in any common format."},
                    "frames": {
                        "type": "array",
                        # Without these defaults, Swagger UI sends the word "string" for a picker left blank.
                        "items": {**BINARY, "default": ""},
                        "default": [],
                        "description": "Instead of `file`: JPEG or PNG images of one size, in order.",
                    },
                    "fps": {
                        "type": "number",
                        "exclusiveMinimum": 0,
                        "default": "",
                        "description": "The rate of `frames`. With `file`, it replaces the file's own rate.",
                    },
                },
            }
        },
        "application/octet-stream": {"schema": BINARY},
    },
}
_FPS_QUERY = {
    "name": "fps",
    "in": "query",
    "description": "The same as the form's `fps`, for a clip that is sent as the raw body.",
    "schema": {"type": "number", "exclusiveMinimum": 0},
}
VIDEO_REQUEST = {"requestBody": _VIDEO_BODY, "parameters": [_FPS_QUERY]}
"""The `openapi_extra` of a route that takes a video."""


class VideoForm:
    """Checks each part as it arrives, so that an invalid upload is refused before the rest of it is read."""

    def __init__(self, *, max_frames: int, fps: float | None) -> None:
        self._max_frames = max_frames
        self._file: Part | None = None
        self._frames: list[Part] = []
        self._fps = fps

    def add(self, part: Part) -> None:
        if part.is_blank:
            return
        match part.field:
            case "file" if self._file:
                raise ConflictingInputsError("The form has more than one `file`. Send one clip per request.")
            case "file":
                self._file = part
            case "frames" if len(self._frames) == self._max_frames:
                raise LimitExceededError(
                    f"The batch has more than {self._max_frames} frames. Split it, or send a video file."
                )
            case "frames":
                self._frames.append(part)
            case "fps":
                self._fps = parse_fps(part.text.decode(errors="replace"))
            case "model" | "threshold":
                raise UnknownFieldError(f"`{part.field}` is no form field. Put it in the URL: ?{part.field}=...")
            case _:
                raise UnknownFieldError(f"The form has an unknown field {part.field!r}. {REMEDY}")
        if self._file and self._frames:
            raise ConflictingInputsError("The form has both `file` and `frames`. Send only one of the two.")

    def video(self, spooled: Path | bytes) -> EncodedVideo:
        if self._file:
            return EncodedClip(self._file.filename or UNNAMED_CLIP, spooled, fps=self._fps)
        if not self._frames:
            raise MissingInputError(f"The form has neither `file` nor `frames`. {REMEDY}")
        if self._fps is None:
            raise InvalidFpsError("`frames` need their rate. Add a form field `fps`, such as fps=25.")
        images = [
            EncodedImage(part.filename or f"frame {number}", spooled, offset=part.offset, size=part.size)
            for number, part in enumerate(self._frames, start=1)
        ]
        return EncodedFrames(images, self._fps)


def parse_fps(text: str) -> float | None:
    try:
        return check_fps(float(text))
    except ValueError:
        raise InvalidFpsError(
            f"`fps` is {text!r}, which is not a number. Give frames per second, such as 25."
        ) from None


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
