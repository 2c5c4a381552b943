"""Parameters that several routes take."""

from typing import Annotated, cast

from fastapi import Depends, Query
from pydantic import WithJsonSchema
from starlette.requests import HTTPConnection

from service.runtime import Runtime


async def _runtime(connection: HTTPConnection) -> Runtime:
    return cast(Runtime, connection.state.runtime)


Running = Annotated[Runtime, Depends(_runtime)]
# A query parameter can be absent but not null, which the generated schemas would claim.
ModelQuery = Annotated[
    str | None,
    WithJsonSchema({"type": "string"}),
    Query(description="`name`, `name:3` or `name@alias`. Without it, the server's default: normally `basic-actions`."),
]
ThresholdQuery = Annotated[
    float | None,
    WithJsonSchema({"type": "number", "minimum": 0, "maximum": 1}),
    Query(ge=0, le=1, description="The confidence needed for `recognized`. Without it, the model's own."),
]
