"""The ASGI application, assembled."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from importlib.metadata import metadata
from typing import Any

from fastapi import FastAPI
from fastapi.responses import RedirectResponse
from fastapi_offline import FastAPIOffline

from service import problems
from service.routes import health, models, recognition
from service.runtime import Runtime, start_runtime
from service.settings import Settings

_SWAGGER_UI = {
    "tryItOutEnabled": True,
    "displayRequestDuration": True,
    "defaultModelsExpandDepth": 0,
    "validatorUrl": None,  # Or the page would send its address to an online validator.
}


def create_app(settings: Settings) -> FastAPI:
    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[dict[str, Runtime]]:
        async with start_runtime(settings) as runtime:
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
    for routes in (recognition, models, health):
        app.include_router(routes.router)
    app.add_route("/", lambda _: RedirectResponse("docs"), include_in_schema=False)
    _declare_problem_schema(app)
    return app


def _declare_problem_schema(app: FastAPI) -> None:
    """FastAPI collects only the schemas of `application/json` responses."""
    generate = app.openapi

    def openapi() -> dict[str, Any]:
        document = generate()
        document["components"]["schemas"][problems.Problem.__name__] = problems.Problem.model_json_schema()
        return document

    app.openapi = openapi  # type: ignore[method-assign]
