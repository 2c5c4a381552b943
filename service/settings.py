"""Everything an operator can set, by option or by `ACTREC_*` environment variable."""

import os
import re
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any

from pydantic import ByteSize, DirectoryPath, Field, SecretStr, ValidationError, field_validator
from pydantic_core import PydanticUseDefault
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict

from actrec.errors import SettingsError
from pipeline.processes.cores import usable_cores
from pipeline.store import DEFAULT_MODEL, DEFAULT_STORE
from pipeline.video.limits import Limits
from service.monitoring.logs import Format

_ENV_PREFIX = "ACTREC_"
_LIMITS = Limits()
_KEY = re.compile(r"[!-~]+")
_ORIGIN = re.compile(r"\*|[a-z][a-z0-9+.-]*://[^/*]+")
_HOST_NAME = re.compile(r"\*|[\w.-]+")


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix=_ENV_PREFIX, env_ignore_empty=True, frozen=True, allow_inf_nan=False)

    host: str = "127.0.0.1"
    port: int = Field(default=8000, ge=0, le=65535)
    store: Path = DEFAULT_STORE
    default_model: str = DEFAULT_MODEL
    """Answers requests that name no model, and is loaded before the server is ready."""
    cameras: Path | None = None
    """The YAML file of the cameras to watch, and of their alerts."""

    api_key: SecretStr | None = None
    """Without one, the first start generates one and keeps it in the store."""
    require_key: bool = False
    """For recognition and for reading models too."""
    cors_origins: Annotated[tuple[str, ...], NoDecode] = ()
    """Other sites whose pages may call this server, separated by commas."""
    allowed_hosts: Annotated[tuple[str, ...], NoDecode] = ()
    """The only domain names that requests may be addressed to, separated by commas."""

    access_log: bool = True
    log_format: Format = "auto"

    workers: int | None = Field(default=None, ge=1)
    """Without a number, one for each usable core."""
    queue_per_worker: int = Field(default=16, ge=0)
    """Requests that may wait, for each worker. Any more are refused."""

    max_upload_bytes: ByteSize = Field(default=ByteSize(2 * 2**30), gt=0)
    max_side_px: int = Field(default=_LIMITS.max_side_px, gt=0)
    max_duration_s: float = Field(default=_LIMITS.max_duration_s, gt=0)
    max_frames: int = Field(default=_LIMITS.max_frames, gt=0)
    """Images in one batch."""
    max_unpacked_bytes: ByteSize = Field(default=ByteSize(4 * 2**30), gt=0)
    """The content of a zip of examples."""
    temp_dir: DirectoryPath | None = None
    """Holds large uploads while they are in use. Without one, the system's temporary folder does."""
    max_temp_bytes: ByteSize = Field(default=ByteSize(8 * 2**30), gt=0)

    request_timeout_s: float = Field(default=600, gt=0)
    """For uploading, waiting and recognising together."""
    upload_stall_s: float = Field(default=30, gt=0)
    drain_s: int = Field(default=25, ge=0)
    """How long running requests may take to finish after SIGTERM."""

    streams_per_worker: int = Field(default=16, ge=0)
    """Live streams that may be open at once, for each worker. Any more are refused."""
    max_stream_message_bytes: ByteSize = Field(default=ByteSize(4 * 2**20), gt=0)
    max_stream_side_px: int = Field(default=4096, gt=0)
    """Streams take turns in a process, so one's huge frames would delay the others."""
    stream_idle_s: float = Field(default=30, gt=0)

    max_running_jobs: int = Field(default=2, ge=1)
    max_queued_jobs: int = Field(default=16, ge=0)
    job_timeout_s: float = Field(default=24 * 3600, gt=0)
    job_retention_s: float = Field(default=7 * 24 * 3600, gt=0)
    """How long a job and its result stay in the store once it has ended."""

    @field_validator("port", mode="before")
    @classmethod
    def _ignore_service_link(cls, given: object) -> object:
        """Kubernetes sets ACTREC_PORT=tcp://ADDRESS:PORT in every pod that can see a Service named actrec."""
        if isinstance(given, str) and given.startswith(("tcp://", "udp://", "sctp://")):
            raise PydanticUseDefault
        return given

    @field_validator("api_key")
    @classmethod
    def _fit_for_a_header(cls, key: SecretStr | None) -> SecretStr | None:
        if key is None:
            return None
        text = key.get_secret_value().strip()  # A secret read from a file usually ends in a line break.
        if not _KEY.fullmatch(text):
            # Not a ValueError, which would be reported with the value.
            raise SettingsError(f"{_ENV_PREFIX}API_KEY must be printable ASCII without spaces.")
        return SecretStr(text)

    @field_validator("cors_origins", mode="before")
    @classmethod
    def _split_origins(cls, given: str | tuple[str, ...]) -> tuple[str, ...]:
        return _split(given, _ORIGIN, "origins like https://app.example.com")

    @field_validator("allowed_hosts", mode="before")
    @classmethod
    def _split_hosts(cls, given: str | tuple[str, ...]) -> tuple[str, ...]:
        return _split(given, _HOST_NAME, "names like actrec.example.com, without a port")

    @cached_property
    def worker_count(self) -> int:
        return self.workers or usable_cores()

    @property
    def decoding_threads(self) -> int:
        """For a lone file, which has the cores to itself. Decoders use only a few, so a quota hardly matters."""
        return self.workers or os.cpu_count() or 1

    @property
    def limits(self) -> Limits:
        return Limits(max_side_px=self.max_side_px, max_duration_s=self.max_duration_s, max_frames=self.max_frames)

    @property
    def stream_limits(self) -> Limits:
        return Limits(max_side_px=min(self.max_side_px, self.max_stream_side_px))


def _split(given: str | tuple[str, ...], pattern: re.Pattern[str], wanted: str) -> tuple[str, ...]:
    words = given.replace(",", " ").split() if isinstance(given, str) else given
    entries = tuple(word.rstrip("/").lower() for word in words)
    if not all(map(pattern.fullmatch, entries)):
        raise ValueError(f"give {wanted}, separated by commas, or *")
    return entries


def read_settings(**options: Any) -> Settings:
    """The environment's settings, overridden by the options that were given."""
    try:
        return Settings(**{name: value for name, value in options.items() if value is not None})
    except ValidationError as error:
        faults = (f"{_ENV_PREFIX}{str(f['loc'][0]).upper()} is {f['input']!r}: {f['msg']}." for f in error.errors())
        raise SettingsError(" ".join(faults)) from None
