"""Probes for orchestrators, load balancers and Prometheus."""

from typing import Literal

from fastapi import APIRouter, Response
from fastapi.responses import PlainTextResponse
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, generate_latest
from pydantic import BaseModel

from service.api import problems
from service.api.routes.parameters import Running

router = APIRouter(tags=["Operations"])


class Health(BaseModel):
    status: Literal["ok"]


@router.get("/health/live", summary="Is the server running?")
async def live() -> Health:
    """Answers however busy the workers are."""
    return Health(status="ok")


@router.get("/health/ready", summary="Can it recognise?", responses=problems.documented(503))
async def ready(runtime: Running) -> Health:
    """Fails until each worker has recognised a sample clip, and whenever no such worker is alive."""
    runtime.pool.check_ready()
    return Health(status="ok")


@router.get("/metrics", summary="Read the metrics", response_class=PlainTextResponse)
async def metrics(runtime: Running) -> Response:
    """This replica's requests, queue, time per stage and verdicts per model version, for Prometheus."""
    return Response(generate_latest(runtime.metrics.registry), media_type=CONTENT_TYPE_PLAIN_0_0_4)
