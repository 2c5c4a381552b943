"""Who may call a route. These are route classes because FastAPI reads a JSON body before it runs any dependency."""

from collections.abc import Callable, Coroutine
from typing import Any

from fastapi import Request, Response
from fastapi.routing import APIRoute
from fastapi.security.utils import get_authorization_scheme_param

from service.api.runtime import Runtime
from service.settings import Settings
from service.uploads.body import with_json_body

Handler = Callable[[Request], Coroutine[Any, Any, Response]]


class KeyedRoute(APIRoute):
    """Always needs the API key."""

    @staticmethod
    def needs_key(settings: Settings) -> bool:
        return True

    def get_route_handler(self) -> Handler:
        handle = super().get_route_handler()

        async def handle_if_allowed(request: Request) -> Response:
            runtime: Runtime = request.state.runtime
            if self.needs_key(runtime.settings):
                scheme, offered = get_authorization_scheme_param(request.headers.get("authorization"))
                runtime.key.check(offered if scheme.lower() == "bearer" else None)
            return await handle(await with_json_body(request, runtime.settings) if self.body_field else request)

        return handle_if_allowed


class PublicRoute(KeyedRoute):
    """Needs the key only if the operator says so."""

    @staticmethod
    def needs_key(settings: Settings) -> bool:
        return settings.require_key
