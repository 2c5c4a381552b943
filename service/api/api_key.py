"""The one secret that writing needs."""

import hmac
import logging
import secrets
from pathlib import Path

from actrec.errors import SettingsError, UnauthorizedError
from pipeline.errors import StorageError
from pipeline.store.durable import put_file, storage_errors
from pipeline.store.locks import WriteLock
from service.settings import Settings

logger = logging.getLogger(__name__)

KEY_FILE = ".api-key"


class ApiKey:
    def __init__(self, secret: bytes | None) -> None:
        """Without a secret, every key is refused."""
        self._secret = secret

    def check(self, offered: str | None) -> None:
        if self._secret is None:
            raise UnauthorizedError("This server could not keep an API key in its store. Set ACTREC_API_KEY on it.")
        if not offered or not hmac.compare_digest(offered.encode(errors="replace"), self._secret):
            raise UnauthorizedError(
                f"{'The API key is wrong' if offered else 'This needs the API key'}. Send the header `Authorization: "
                f"Bearer KEY`. The key is the server's ACTREC_API_KEY, or else in the file {KEY_FILE} in its store."
            )


def load_key(settings: Settings) -> ApiKey:
    """The configured key, else the store's, which the first start generates."""
    if settings.api_key:
        return ApiKey(settings.api_key.get_secret_value().encode())
    path = settings.store.absolute() / KEY_FILE
    try:
        secret = _read(path) or _generate(path)
    except StorageError as error:
        if settings.require_key:
            raise SettingsError(f"ACTREC_REQUIRE_KEY needs a key, so set ACTREC_API_KEY. {error}") from error
        # A read-only store is a fine way to serve finished models.
        logger.warning("There is no API key, so this server only recognises. Set ACTREC_API_KEY. %s", error)
        return ApiKey(None)
    logger.info("The API key, which teaching and rollout need, is in %s", path)
    return ApiKey(secret)


def _read(path: Path) -> bytes:
    with storage_errors(f"read {path}"):
        return path.read_bytes().strip() if path.exists() else b""


def _generate(path: Path) -> bytes:
    with WriteLock(path.parent).take_with_scratch() as scratch:
        if not _read(path):  # A replica that started at the same moment may have had its turn first.
            put_file(path, f"{secrets.token_hex(24)}\n".encode(), scratch=scratch, mode=0o600)
    return _read(path)
