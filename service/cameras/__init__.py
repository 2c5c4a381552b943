"""Cameras that the server watches day and night, and their alerts.

`config` is what the cameras file says, and `file` reads it. `supervisor` keeps worker processes alive, each with a
`group` of cameras. There, a `camera` analyses pictures, and its `alerter` applies the `rules`. Back in the server, the
`writer` puts each alert in the `store`, and then in the `outbox`, where it waits for `webhooks` and `mqtt`. `leader`
ties these together in the one replica that runs the cameras, and `replica` is what the routes of any replica see.
"""
