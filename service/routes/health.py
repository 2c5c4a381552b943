"""Probes for orchestrators and load balancers."""

from typing import Literal

from fastapi import APIRouter
from pydantic import BaseModel

from service import problems
from service.errors import NotReadyError
from service.routes.parameters import Running

router = APIRouter(prefix="/health", tags=["Health"])


class Health(BaseModel):
    status: Literal["ok"]


@router.get("/live", summary="Is the server running?")
async def live() -> Health:
    """Answers however busy the workers are."""
    return Health(status="ok")


@router.get("/ready", summary="Can it recognise?", responses=problems.documented(503))
async def ready(runtime: Running) -> Health:
    """Fails until the workers have warmed up, and whenever none is alive."""
    if not runtime.pool.ready:
        raise NotReadyError("The workers are starting. Try again shortly.")
    return Health(status="ok")
