"""What the cameras file may say. A validator's message never quotes a value, which may hold a password."""

import re
import ssl
from typing import Annotated, Literal, Self
from urllib.parse import urlsplit

import httpx
from pydantic import AfterValidator, BaseModel, BeforeValidator, ByteSize, ConfigDict, Field, FilePath, model_validator
from standardwebhooks import Webhook

from pipeline.recognition.recognizer import DEFAULT_THRESHOLD

CAMERA_DOWN = "camera-down"
"""The alert that every camera has."""

_NAME = re.compile(r"(?=.{1,64}$)[A-Za-z0-9]+([_-][A-Za-z0-9]+)*")
_MIN_SECRET_LENGTH = 32


def _check_name(name: str) -> str:
    """A name is part of URLs and of MQTT topics."""
    if not _NAME.fullmatch(name):
        raise ValueError("A name is up to 64 of A-Z, a-z and 0-9, with single '-' or '_' between words")
    return name


def _url(*schemes: str) -> AfterValidator:
    def check(url: str) -> str:
        try:
            parts = urlsplit(url)
            if parts.scheme in schemes and parts.hostname and parts.port != 0 and httpx.URL(url).host:
                parts.hostname.encode("idna")
                return url
        except (ValueError, httpx.InvalidURL):
            pass
        raise ValueError(
            f"Give a URL that starts with {':// or '.join(schemes)}://. Percent-encode / ? # in a password"
        )

    return AfterValidator(check)


def _check_secret(secret: str) -> str:
    try:
        if re.fullmatch(rf"(whsec_)?[A-Za-z0-9+/=]{{{_MIN_SECRET_LENGTH},}}", secret) and Webhook(secret):
            return secret
    except ValueError:
        pass
    raise ValueError("Give whsec_ and at least 24 bytes in Base64: echo whsec_$(openssl rand -base64 32)")


Name = Annotated[str, AfterValidator(_check_name)]
Names = Annotated[tuple[Name, ...], BeforeValidator(lambda given: [given] if isinstance(given, str) else given)]
Fraction = Annotated[float, Field(ge=0, le=1)]
Polygon = Annotated[tuple[tuple[Fraction, Fraction], ...], Field(min_length=3)]
Seconds = Annotated[float, Field(ge=0, le=366 * 86400)]
Keep = Literal["pictures", "skeletons", "nothing"]
_TopicLevel = Annotated[str, Field(pattern=r"^[A-Za-z0-9_-]{1,64}$")]


class _Section(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, hide_input_in_errors=True)


class CameraConfig(_Section):
    source: str = Field(repr=False)
    model: str = "everyday"
    zones: dict[Name, Polygon] = Field(default_factory=dict)
    keep: Keep = "pictures"
    before_s: float = Field(default=5, ge=0, le=30)
    after_s: float = Field(default=5, ge=0, le=30)
    timeout_s: float = Field(default=10, gt=0, le=3600)
    frozen_s: Seconds = 30


class Rule(_Section):
    label: str | None = None
    threshold: Fraction = DEFAULT_THRESHOLD
    for_s: Seconds = 0
    repetitions: int = Field(default=0, ge=0)
    cameras: Names = ()
    inside: Names = ()
    outside: Names = ()
    cooldown_s: Seconds = 0
    webhook: Annotated[str, _url("http", "https")] | None = Field(default=None, repr=False)
    retry_for_s: Seconds = Field(default=86400, ge=1)


class MqttConfig(_Section):
    url: Annotated[str, _url("mqtt", "mqtts")] = Field(repr=False)
    prefix: _TopicLevel = "actrec"
    discovery: bool = True
    discovery_prefix: _TopicLevel = "homeassistant"
    ca_file: FilePath | None = None

    @model_validator(mode="after")
    def _check_certificate(self) -> Self:
        if self.ca_file and not self.url.startswith("mqtts"):
            raise ValueError("`ca_file` is for an encrypted connection. Start the URL with mqtts://")
        try:
            self.tls_context()
        except OSError:
            raise ValueError("`ca_file` cannot be read as a certificate. Give one in PEM format") from None
        return self

    def tls_context(self) -> ssl.SSLContext | None:
        return ssl.create_default_context(cafile=self.ca_file) if self.url.startswith("mqtts") else None


class Retention(_Section):
    days: float = Field(default=7, gt=0, le=36500)
    max_size: ByteSize = Field(default=ByteSize(500 * 10**6), ge=10**6)


class Config(_Section):
    cameras: dict[Name, CameraConfig]
    alerts: dict[Name, Rule] = Field(default_factory=dict)
    mqtt: MqttConfig | None = None
    retention: Retention = Retention()
    webhook_secret: Annotated[str, AfterValidator(_check_secret)] | None = Field(default=None, repr=False)

    def rule(self, alert: str) -> Rule:
        """With the defaults of `CAMERA_DOWN`, which need not be in the file."""
        rule = self.alerts.get(alert, Rule())
        is_default = alert == CAMERA_DOWN and "for_s" not in rule.model_fields_set
        return rule.model_copy(update={"for_s": 10}) if is_default else rule
