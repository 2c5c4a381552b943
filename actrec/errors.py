"""Every error, under `ActrecError`: those of the pipeline, and those that only a server or its client raises."""

from pipeline.errors import *  # noqa: F403
from pipeline.errors import ActrecError, InputError, LimitExceededError, NotFoundError

BUG_CODE = "internal_error"
BUG_DETAIL = "The server met a bug, and logged it. Please report it with the log."
"""What a server says of an error that is not in the tree."""


class SettingsError(ActrecError):
    code = "invalid_settings"


class ServerError(ActrecError):
    """A server cannot be reached, or does not answer as actrec does."""

    code = "server_failed"


class InternalError(ActrecError):
    """The server met a bug."""

    code = "internal_error"


class UnauthorizedError(ActrecError):
    code = "unauthorized"


class JobNotFoundError(NotFoundError):
    code = "job_not_found"


class CameraNotFoundError(NotFoundError):
    code = "camera_not_found"


class EventNotFoundError(NotFoundError):
    code = "event_not_found"


class NotRecordedError(NotFoundError):
    code = "not_recorded"


class InvalidLabelError(InputError):
    code = "invalid_label"


class InvalidArchiveError(InputError):
    code = "invalid_archive"


class MalformedUploadError(InputError):
    code = "malformed_upload"


class MissingInputError(InputError):
    code = "missing_input"


class ConflictingInputsError(InputError):
    code = "conflicting_inputs"


class UnknownFieldError(InputError):
    code = "unknown_field"


class UploadTooLargeError(LimitExceededError):
    code = "upload_too_large"


class UploadStalledError(LimitExceededError):
    code = "upload_stalled"


class RequestTimeoutError(LimitExceededError):
    code = "request_timeout"


class UnavailableError(ActrecError):
    """The same request may succeed a moment later."""

    code = "unavailable"


class NotReadyError(UnavailableError):
    code = "not_ready"


class NoPictureError(UnavailableError):
    code = "no_picture"


class OverloadedError(UnavailableError):
    code = "overloaded"


class WorkerCrashedError(UnavailableError):
    code = "worker_crashed"


class ForbiddenHostError(ActrecError):
    code = "forbidden_host"


class ForbiddenOriginError(ActrecError):
    code = "forbidden_origin"


class InvalidParameterError(InputError):
    code = "invalid_parameter"


class InvalidMessageError(InputError):
    code = "invalid_message"


class InvalidTimestampError(InputError):
    code = "invalid_timestamp"


class MessageTooLargeError(LimitExceededError):
    code = "message_too_large"


class StreamIdleError(LimitExceededError):
    code = "stream_idle"


def error_class(code: str) -> type[ActrecError]:
    """The class of a server's error. A code that this release does not know is a `ServerError`."""
    classes = [ActrecError]
    for known in classes:
        if known.code == code:
            return known
        classes += known.__subclasses__()
    return ServerError
