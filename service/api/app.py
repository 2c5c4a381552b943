"""The ASGI application, assembled."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from importlib.metadata import metadata

from fastapi import FastAPI
from fastapi.middleware.cors import CORSMiddleware
from fastapi_offline import FastAPIOffline
from starlette.types import ASGIApp

from pipeline.store import ModelStore
from service.api import problems
from service.api.api_key import load_key
from service.api.openapi import complete_document
from service.api.origins import CrossSiteGuard
from service.api.request_log import RequestLog
from service.api.routes import (
    cameras,
    events,
    examples,
    health,
    jobs,
    methods,
    models,
    page,
    previews,
    recognition,
    rollout,
    stream,
)
from service.api.runtime import Runtime, start_runtime
from service.cameras.file import read_setup
from service.monitoring.metrics import Metrics
from service.settings import Settings

_ROUTERS = [
    routes.router for routes in (recognition, stream, models, examples, jobs, methods, rollout, cameras, events, health)
]
_ROUTERS += [previews.uploads, previews.examples]
_SWAGGER_UI = {
    "tryItOutEnabled": True,
    "displayRequestDuration": True,
    "defaultModelsExpandDepth": 0,
    "validatorUrl": None,  # Or the page would send its address to an online validator.
}


def create_app(settings: Settings) -> ASGIApp:
    key, metrics = load_key(settings), Metrics()
    # Read now, so that a mistake in it stops the start with a plain message.
    setup = read_setup(settings.cameras, ModelStore(settings.store)) if settings.cameras else None

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[dict[str, Runtime]]:
        async with start_runtime(settings, key, metrics, setup) as runtime:
            yield {"runtime": runtime}

    package = metadata("actrec")
    app = FastAPIOffline(
        title=package["Name"],
        summary=package["Summary"],
        version=package["Version"],
        lifespan=lifespan,
        exception_handlers=problems.HANDLERS,
        redoc_url=None,
        swagger_ui_parameters=_SWAGGER_UI,
        generate_unique_id_function=lambda route: route.name,
    )
    for router in _ROUTERS:
        app.include_router(router)
    page.add_page(app)
    complete_document(app, _ROUTERS, settings)
    # Wrapped rather than added, so that even the answer to a bug passes through them.
    guarded = CrossSiteGuard(_allow_origins(app, settings.cors_origins), settings)
    return RequestLog(guarded, metrics, access_log=settings.access_log)


def _allow_origins(app: ASGIApp, origins: tuple[str, ...]) -> ASGIApp:
    if not origins:
        return app
    return CORSMiddleware(
        app,
        allow_origins=origins,
        allow_methods=["*"],
        allow_headers=["Authorization", "Last-Event-ID", "X-Request-ID"],
        expose_headers=["Actrec-Model", "Content-Disposition", "Location", "Retry-After", "X-Request-ID"],
    )
