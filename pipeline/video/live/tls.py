"""Checking a camera's certificate, so that its password goes to nobody else."""

import io
import ssl
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import unquote

import certifi
import httpx

from pipeline.errors import InputError

OPTIONS = ("ca_file", "verifyhost", "tls_verify")
_MAX_SEGMENT_BYTES = 2**28


@dataclass(frozen=True, slots=True)
class Trust:
    """The fields are FFmpeg's options of the same names."""

    ca_file: str = ""
    verifyhost: str = ""
    """The name that the certificate must have, if not the URL's."""
    tls_verify: str = "1"

    @classmethod
    def parse(cls, text: str) -> "Trust":
        """From text like `ca_file=door.pem&verifyhost=ipcam`."""
        given = {name: unquote(value) for name, _, value in (each.partition("=") for each in text.split("&"))}
        if not given.keys() <= set(OPTIONS) or given.get("tls_verify", "1") not in ("0", "1"):
            raise InputError("After its #, a URL takes ca_file=FILE, verifyhost=NAME and tls_verify=0, joined by &.")
        if "ca_file" in given:
            given["ca_file"] = str(Path(given["ca_file"]).expanduser().absolute())
            try:
                ssl.create_default_context(cafile=given["ca_file"])
            except (OSError, ValueError):
                raise InputError(f"ca_file {given['ca_file']!r} is not a readable certificate in PEM form.") from None
        return cls(**given)

    def ffmpeg_options(self) -> dict[str, str]:
        # PyAV's own TLS library does not know where this system keeps its authorities.
        ca_file = self.ca_file or ssl.get_default_verify_paths().cafile or certifi.where()
        options = {"ca_file": ca_file, "verifyhost": self.verifyhost, "tls_verify": self.tls_verify}
        return {name: value for name, value in options.items() if value}


class HttpClient(httpx.Client):
    """Fetches snapshots, and HLS for FFmpeg, which would check the certificate of only its first request."""

    def __init__(self, trust: Trust, timeout_s: float) -> None:
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        context.load_verify_locations(trust.ffmpeg_options()["ca_file"])
        super().__init__(verify=trust.tls_verify == "1" and context, timeout=timeout_s, follow_redirects=True)
        self._extensions = {"sni_hostname": trust.verifyhost} if trust.verifyhost else {}

    def fetch(self, address: str, headers: dict[str, str]) -> tuple[str, bytes]:
        """The address after any redirects, and the content."""
        url = httpx.URL(address)
        # httpx sends a URL's password by Basic authentication, but many cameras take only Digest.
        for auth in (None, httpx.DigestAuth(url.username, url.password)):
            with self.stream("GET", url, headers=headers, auth=auth, extensions=self._extensions) as response:
                if response.status_code == httpx.codes.UNAUTHORIZED and auth is None:
                    continue
                content = bytearray()
                for chunk in response.raise_for_status().iter_bytes():
                    content += chunk
                    if len(content) > _MAX_SEGMENT_BYTES:
                        raise InputError(f"A segment or a snapshot is over {_MAX_SEGMENT_BYTES // 2**20} MiB.")
                break
        return str(response.url), bytes(content)

    def open_for_ffmpeg(self, address: str, _flags: int, options: dict[str, str]) -> io.BytesIO:
        byte_range = "end_offset" in options and f"bytes={options['offset']}-{int(options['end_offset']) - 1}"
        return io.BytesIO(self.fetch(address, {"Range": byte_range} if byte_range else {})[1])
