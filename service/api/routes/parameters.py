"""Parameters that several routes take."""

from typing import Annotated, cast

from fastapi import Depends, Path, Query
from pydantic import BaseModel, ConfigDict, WithJsonSchema
from starlette.requests import HTTPConnection

from service.api.runtime import Runtime

VERSION_LIMIT = 2**31


class JsonBody(BaseModel):
    # A misspelt field must not pass for one that was left out.
    model_config = ConfigDict(extra="forbid")


async def _runtime(connection: HTTPConnection) -> Runtime:
    return cast(Runtime, connection.state.runtime)


Running = Annotated[Runtime, Depends(_runtime)]
OwnName = Annotated[str, Path(examples=["gestures"])]
Version = Annotated[int, Path(ge=1, lt=VERSION_LIMIT, examples=[1])]
# A query parameter can be absent but not null, which the generated schemas would claim.
ModelQuery = Annotated[
    str | None,
    WithJsonSchema({"type": "string"}),
    Query(description="`name`, `name:3` or `name@alias`. Without it, the server's default: normally `basic-actions`."),
]
ThresholdQuery = Annotated[
    float | None,
    WithJsonSchema({"type": "number", "minimum": 0, "maximum": 1}),
    Query(ge=0, le=1, description="The confidence needed for `recognized`. Without it, 0.5."),
]
KeypointsQuery = Annotated[bool, Query(description="Add the person's named joints to each box.")]
