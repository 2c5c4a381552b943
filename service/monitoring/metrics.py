"""Prometheus metrics. No label takes a value that a caller can make up."""

from collections import OrderedDict
from collections.abc import Callable, Mapping
from contextlib import suppress
from http import HTTPMethod
from typing import Literal, get_args

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, ProcessCollector

from pipeline.results import Recognition, Status, Timeline

RequestPhase = Literal["upload", "queue", "decode", "analyse"]

_BUCKETS_S = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10, 60, 600)
_METHODS = frozenset(HTTPMethod)
_MAX_VERSIONS = 100


class CameraMetrics:
    """Names come from the cameras file. Only the replica that runs the cameras has values."""

    def __init__(self, registry: CollectorRegistry) -> None:
        def gauge(name: str, description: str, *labels: str) -> Gauge:
            return Gauge(f"actrec_{name}", description, labels, registry=registry)

        self._state = gauge("camera_state", "1, with the camera's state as a label.", "camera", "state")
        self._up = gauge("camera_up", "Whether the camera is being watched.", "camera")
        self._fps = gauge("camera_frames_per_second", "Pictures analysed.", "camera")
        self._lag_s = gauge("camera_lag_seconds", "Age of the newest picture once it had been analysed.", "camera")
        self.pending = gauge("deliveries_pending", "Alerts that a receiver has not taken yet.", "receiver")
        self.alerts = Counter("actrec_alerts", "Alerts raised.", ["camera", "alert"], registry=registry)
        self.deliveries = Counter(
            "actrec_deliveries",
            "Alerts delivered or dropped, and failed tries.",
            ["receiver", "outcome"],
            registry=registry,
        )

    def show_cameras(self, cameras: Mapping[str, tuple[str, float, float]]) -> None:
        """Each one's state, rate and lag, by its name. Those that are left out are forgotten."""
        for gauge in (self._state, self._up, self._fps, self._lag_s):
            gauge.clear()
        for name, (state, fps, lag_s) in cameras.items():
            self._state.labels(name, state).set(1)
            self._up.labels(name).set(state == "connected")
            self._fps.labels(name).set(fps)
            self._lag_s.labels(name).set(lag_s)


class Metrics:
    def __init__(self) -> None:
        self.registry = registry = CollectorRegistry()
        ProcessCollector(registry=registry)
        self.cameras = CameraMetrics(registry)
        self._requests = Counter(
            "actrec_requests", "Requests answered.", ["method", "route", "status"], registry=registry
        )
        self._request_s = Histogram(
            "actrec_request_seconds", "Time to answer a request.", ["route"], buckets=_BUCKETS_S, registry=registry
        )
        stage_s = Histogram(
            "actrec_stage_seconds", "Time of a video in each stage.", ["stage"], buckets=_BUCKETS_S, registry=registry
        )
        self._stage_s = {stage: stage_s.labels(stage) for stage in get_args(RequestPhase)}
        self._verdicts = Counter(
            "actrec_verdicts", "Verdicts on clips and segments.", ["model", "version", "status"], registry=registry
        )
        self._versions: OrderedDict[tuple[str, int], None] = OrderedDict()
        self._jobs = Counter("actrec_jobs_ended", "Jobs that ended here.", ["kind", "status"], registry=registry)

    def watch(self, name: str, description: str, read: Callable[[], float]) -> None:
        """A gauge that is read only when scraped."""
        Gauge(f"actrec_{name}", description, registry=self.registry).set_function(read)

    def count_request(self, method: str, route: str, status: int, duration_s: float) -> None:
        self._requests.labels(method if method in _METHODS else "other", route, status).inc()
        self._request_s.labels(route).observe(duration_s)

    def time_stage(self, stage: RequestPhase, duration_s: float) -> None:
        self._stage_s[stage].observe(duration_s)

    def count_verdicts(self, answer: Recognition | Timeline) -> None:
        version = answer.model.name, answer.model.version
        for status in [each.status for each in answer.segments] if isinstance(answer, Timeline) else [answer.status]:
            self._verdicts.labels(*version, status).inc()
        self._versions[version] = None
        self._versions.move_to_end(version)
        if len(self._versions) > _MAX_VERSIONS:
            oldest, _ = self._versions.popitem(last=False)
            for status in get_args(Status):
                with suppress(KeyError):
                    self._verdicts.remove(*oldest, status)

    def count_job(self, kind: str, status: str) -> None:
        self._jobs.labels(kind, status).inc()
