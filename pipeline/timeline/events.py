"""What live input reports. Light to import, like `pipeline.results`."""

from typing import Literal

from pipeline.results import Span


class ActionEvent(Span):
    """A recognized action has begun, and `end_s` is only how far it is known; or it has ended."""

    type: Literal["start", "end"]
