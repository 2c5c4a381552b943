"""Cameras that the server watches day and night, and their alerts.

`config` is what the cameras file says, and `file` reads it. `camera` and `rules` run in worker processes, which
`supervisor` keeps alive. An alert is written to the `store`, and then waits in the `outbox` for `webhooks` and `mqtt`.
`leader` ties these together in the one replica that runs the cameras, and `replica` is what the routes of any see.
"""
