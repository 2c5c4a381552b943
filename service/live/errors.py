"""The branches of the error tree that only a stream can raise."""

from pipeline.errors import ActrecError, InputError, LimitExceededError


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
