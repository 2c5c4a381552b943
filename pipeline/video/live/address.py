"""Where live video comes from, and a name for it that is safe to show."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Literal

from pipeline.errors import InputError
from pipeline.video.live.tls import OPTIONS, Trust

_SCHEMES = ("rtsp", "rtsps", "http", "https")
_URL = re.compile(r"([a-z][a-z0-9+.-]*)://(.*)", re.IGNORECASE | re.DOTALL)
# Some cameras take their password in the path, as in /user=admin_password=secret.
_PARAMETERS = re.compile(r"[?#;=]")
_TRUST = re.compile(rf"(.*)#((?:{'|'.join(OPTIONS)})=.*)", re.DOTALL)
_HOST_AND_PATH = re.compile(r"(?:[^/]*@)?((?:[\w.-]+|\[[\w:.%]+\])(?::\d+)?/[^@]*)")


@dataclass(frozen=True, slots=True)
class Address:
    kind: Literal["camera", "network", "file"]
    name: str
    target: str = field(repr=False)
    """It may hold a password."""
    trust: Trust = field(default_factory=Trust)


def parse_addresses(texts: Sequence[str]) -> list[Address]:
    """Sources that would share a name get their place in the list after it."""
    # A path that is not valid UTF-8 holds lone surrogates, which neither JSON nor a terminal takes.
    addresses = [
        replace(each, name=each.name.encode(errors="backslashreplace").decode()) for each in map(_parse, texts)
    ]
    uses = Counter(address.name for address in addresses)
    return [
        replace(address, name=f"{address.name} ({place})") if uses[address.name] > 1 else address
        for place, address in enumerate(addresses, 1)
    ]


def _parse(text: str) -> Address:
    if url := _URL.fullmatch(text.strip()):
        scheme, rest = url[1].lower(), url[2]
        rest, trust = (found[1], Trust.parse(found[2])) if (found := _TRUST.fullmatch(rest)) else (rest, Trust())
        name = f"{scheme}://{_without_secrets(rest)}"
        if scheme not in _SCHEMES:
            raise InputError(f"{name} cannot be watched. A URL must start with one of: {', '.join(_SCHEMES)}.")
        return Address("network", name, f"{scheme}://{rest}", trust)
    if text.isascii() and text.isdigit():
        return Address("camera", text, text)
    try:
        if Path(text).is_file():
            return Address("file", text, text)
        # One that is unplugged now may be there later.
        if text.startswith(("/dev/video", "/dev/v4l/")) or Path(text).is_char_device():
            return Address("camera", text, text)
    except OSError:
        pass
    raise InputError(
        f"{_without_secrets(text)} is not a file. Give a video file, a webcam's number or device, or a URL that "
        "starts with rtsp:// or http://."
    )


def _without_secrets(text: str) -> str:
    """Not `urlsplit`, which takes a password with an unescaped `/`, `?` or `#` for a host and a path."""
    head, *parameters = _PARAMETERS.split(text, maxsplit=1)
    if not parameters:
        return head.rpartition("@")[2]
    if "@" not in parameters[0]:
        return f"{head.rpartition('@')[2]}?***"
    # Either a parameter holds an @, or what looked like their start is the middle of a password.
    plain = _HOST_AND_PATH.fullmatch(head)
    return f"{plain[1]}?***" if plain else "***"
