"""The streams' share of the Prometheus metrics."""

from prometheus_client import CollectorRegistry, Counter, Histogram

_BUCKETS_S = (0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10)


class StreamMetrics:
    def __init__(self, registry: CollectorRegistry) -> None:
        frames = Counter("actrec_stream_frames", "Frames that streams received.", ["outcome"], registry=registry)
        self.analysed, self.skipped, self.dropped = (frames.labels(each) for each in ("analysed", "skipped", "dropped"))
        self.lag_s = Histogram(
            "actrec_stream_lag_seconds", "From a frame's arrival to its verdict.", buckets=_BUCKETS_S, registry=registry
        )
        self.ended = Counter("actrec_streams_ended", "Streams that ended or were refused.", ["code"], registry=registry)
