"""The route that takes live frames."""

from fastapi import APIRouter, WebSocket

from service.api.routes.parameters import Running
from service.api.stream_session import StreamSession

router = APIRouter()


@router.websocket("/stream")
async def stream(socket: WebSocket, runtime: Running, model: str | None = None, threshold: str | None = None) -> None:
    """`threshold` is text, because FastAPI would refuse a wrong number at the handshake, with no reason given."""
    await StreamSession(socket, runtime).hold(model, threshold)
