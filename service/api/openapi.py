"""What the OpenAPI document needs beyond what FastAPI infers."""

from collections.abc import Iterable
from typing import Any

from fastapi import APIRouter, FastAPI

from service.api import problems
from service.api.routes.access import KeyedRoute
from service.settings import Settings

_KEY_SCHEME = {
    "type": "http",
    "scheme": "bearer",
    "description": "The server's `ACTREC_API_KEY`, or else the content of `.api-key` in its store.",
}


def complete_document(app: FastAPI, routers: Iterable[APIRouter], settings: Settings) -> None:
    generate = app.openapi
    keyed = {
        route.name
        for router in routers
        for route in router.routes
        if isinstance(route, KeyedRoute) and route.needs_key(settings)
    }

    def openapi() -> dict[str, Any]:
        document = generate()
        components = document["components"]
        # FastAPI collects only the schemas of `application/json` responses.
        components["schemas"][problems.Problem.__name__] = problems.Problem.model_json_schema()
        components["securitySchemes"] = {"key": _KEY_SCHEME}
        for operations in document["paths"].values():
            for operation in operations.values():
                _blank_file_pickers(operation)
                if operation["operationId"] in keyed:
                    operation["security"] = [{"key": []}]
                    operation["responses"]["401"] = problems.documented(401)[401]
        return document

    app.openapi = openapi  # type: ignore[method-assign]


def _blank_file_pickers(operation: dict[str, Any]) -> None:
    """Without a default, Swagger UI's Reset fills a file picker with the word "string", and sends that as the file."""
    for content in operation.get("requestBody", {}).get("content", {}).values():
        for schema in (content["schema"], *content["schema"].get("properties", {}).values()):
            if schema.get("format") == "binary":
                schema["default"] = ""
