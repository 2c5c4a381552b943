"""Parameters that several routes take."""

from typing import Annotated, cast

from fastapi import Depends, Query
from starlette.requests import HTTPConnection

from service.runtime import Runtime


async def _runtime(connection: HTTPConnection) -> Runtime:
    return cast(Runtime, connection.state.runtime)


Running = Annotated[Runtime, Depends(_runtime)]
ModelQuery = Annotated[
    str | None,
    Query(description="`name`, `name:3` or `name@alias`. Without it, the server's default: normally `basic-actions`."),
]
ThresholdQuery = Annotated[
    float | None,
    Query(ge=0, le=1, description="The confidence needed for `recognized`. Without it, the model's own."),
]
