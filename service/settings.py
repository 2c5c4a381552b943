"""Everything an operator can set, by option or by `ACTREC_*` environment variable."""

from pathlib import Path
from typing import Any

from joblib import cpu_count
from pydantic import ByteSize, DirectoryPath, Field, ValidationError
from pydantic_settings import BaseSettings, SettingsConfigDict

from pipeline.store import DEFAULT_MODEL
from pipeline.video.limits import Limits
from service.cli.options import DEFAULT_STORE
from service.errors import SettingsError

_ENV_PREFIX = "ACTREC_"
_LIMITS = Limits()


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix=_ENV_PREFIX, env_ignore_empty=True, frozen=True, allow_inf_nan=False)

    host: str = "127.0.0.1"
    port: int = Field(default=8000, ge=0, le=65535)
    store: Path = DEFAULT_STORE
    default_model: str = DEFAULT_MODEL
    """Answers requests that name no model, and is loaded before the server is ready."""
    access_log: bool = False
    """Uvicorn writes the line before the response, which adds about 0.2 ms to each."""

    workers: int = Field(default_factory=cpu_count, ge=1)
    """joblib's count, unlike the standard library's, respects a container's CPU quota."""
    queue_per_worker: int = Field(default=16, ge=0)
    """Requests that may wait, for each worker. Any more are refused."""

    max_upload_bytes: ByteSize = Field(default=ByteSize(2 * 2**30), gt=0)
    max_side_px: int = Field(default=_LIMITS.max_side_px, gt=0)
    max_duration_s: float = Field(default=_LIMITS.max_duration_s, gt=0)
    max_frames: int = Field(default=_LIMITS.max_frames, gt=0)
    """Images in one batch."""
    temp_dir: DirectoryPath | None = None
    """Holds large uploads while they are in use. Without one, the system's temporary folder does."""
    max_temp_bytes: ByteSize = Field(default=ByteSize(8 * 2**30), gt=0)

    request_timeout_s: float = Field(default=600, gt=0)
    """For uploading, waiting and recognising together."""
    upload_stall_s: float = Field(default=30, gt=0)
    drain_s: int = Field(default=25, ge=0)
    """How long running requests may take to finish after SIGTERM."""

    @property
    def limits(self) -> Limits:
        return Limits(max_side_px=self.max_side_px, max_duration_s=self.max_duration_s, max_frames=self.max_frames)


def read_settings(**options: Any) -> Settings:
    """The environment's settings, overridden by the options that were given."""
    try:
        return Settings(**{name: value for name, value in options.items() if value is not None})
    except ValidationError as error:
        faults = (f"{_ENV_PREFIX}{str(f['loc'][0]).upper()} is {f['input']!r}: {f['msg']}." for f in error.errors())
        raise SettingsError(" ".join(faults)) from None
