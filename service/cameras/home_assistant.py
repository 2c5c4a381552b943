"""The discovery messages by which Home Assistant shows each camera as a device."""

import json
from collections.abc import Iterator, Sequence
from typing import Any

import actrec
from service.cameras.config import CAMERA_DOWN, MqttConfig
from service.cameras.records import CameraStatus


def discovery_filter(config: MqttConfig) -> str:
    """Matches every discovery topic of this server, past and present."""
    return f"{config.discovery_prefix}/+/{config.prefix}/+/config"


def discovery_messages(config: MqttConfig, cameras: Sequence[CameraStatus]) -> dict[str, str]:
    """By topic. No name holds two underscores in a row, so the ids cannot collide."""
    messages = {}
    for camera in cameras if config.discovery else ():
        device = {"identifiers": [f"{config.prefix}__{camera.name}"], "name": camera.name, "manufacturer": "actrec"}
        for platform, key, entity in _entities(config.prefix, camera):
            messages[f"{config.discovery_prefix}/{platform}/{config.prefix}/{camera.name}__{key}/config"] = json.dumps(
                {
                    "unique_id": f"{config.prefix}__{camera.name}__{key}",
                    "device": device,
                    "origin": {"name": "actrec", "sw_version": actrec.__version__},
                    "availability": [{"topic": f"{config.prefix}/status"}],
                    "qos": 1,
                    **entity,
                }
            )
    return messages


def _entities(prefix: str, camera: CameraStatus) -> Iterator[tuple[str, str, dict[str, Any]]]:
    """Alerts stay available while their camera is down, because that is itself an alert."""
    base = f"{prefix}/{camera.name}"
    while_watched = {
        "availability": [{"topic": f"{prefix}/status"}, {"topic": f"{base}/availability"}],
        "availability_mode": "all",
    }
    presence = {"name": "Presence", "device_class": "occupancy", "state_topic": f"{base}/presence"}
    yield "binary_sensor", "presence", presence | while_watched
    yield "sensor", "action", {"name": "Action", "icon": "mdi:human", "state_topic": f"{base}/action"} | while_watched
    connected = {"name": "Connected", "device_class": "connectivity", "state_topic": f"{base}/availability"}
    yield "binary_sensor", "connected", connected | {"payload_on": "online", "payload_off": "offline"}
    for alert in camera.alerts:
        topic, name = f"{base}/alerts/{alert}", alert.replace("-", " ").replace("_", " ").capitalize()
        template = "{{ dict(value_json, event_type=value_json.alert) | tojson }}"
        event = {"name": name, "state_topic": topic, "event_types": [alert], "value_template": template}
        yield "event", f"alert__{alert}", event
        if camera.keep != "nothing" and alert != CAMERA_DOWN:
            image = {"name": f"{name} snapshot", "image_topic": f"{topic}/snapshot", "content_type": "image/jpeg"}
            yield "image", f"snapshot__{alert}", image
