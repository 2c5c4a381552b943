"""Live streams: frames in over a WebSocket, verdicts out."""
