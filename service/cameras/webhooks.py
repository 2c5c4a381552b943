"""Posting alerts, signed as the Standard Webhooks specification says."""

import asyncio
import base64
import secrets
from datetime import UTC, datetime
from pathlib import Path

import httpx
from standardwebhooks import Webhook

from pipeline.store.durable import put_file, storage_errors
from pipeline.store.locks import WriteLock
from service.cameras.outbox import NotDeliveredError, Outbox, RefusedError
from service.cameras.store import Delivery

SECRET_FILE = "webhook-secret"
_TIMEOUT_S = 15.0


def receiver_of(alert: str) -> str:
    """By the rule and not by the URL, so that what is owed goes to a URL that has been corrected."""
    return f"webhook:{alert}"


def stored_secret(folder: Path) -> str:
    """The first start generates it."""
    path = folder / SECRET_FILE
    if not path.exists():
        with WriteLock(folder.parent).take_with_scratch() as scratch:
            if not path.exists():
                put_file(path, b"whsec_%b\n" % base64.b64encode(secrets.token_bytes(32)), scratch=scratch)
    with storage_errors(f"read {path}"):
        return path.read_text().strip()


async def run_webhook(outbox: Outbox, alert: str, url: str, secret: str) -> None:
    signer = Webhook(secret)

    async def post(delivery: Delivery) -> None:
        now = datetime.now(UTC)
        headers = {
            "Content-Type": "application/json",
            "webhook-id": delivery.id,
            "webhook-timestamp": str(int(now.timestamp())),
            "webhook-signature": signer.sign(delivery.id, now, delivery.body),
        }
        try:
            # The answer's body is never read, so an endless one costs nothing.
            async with (
                asyncio.timeout(_TIMEOUT_S),
                client.stream("POST", url, content=delivery.body, headers=headers) as answer,
            ):
                if not answer.is_success:
                    raise RefusedError(f"It answered {answer.status_code}.")
        except TimeoutError:
            raise RefusedError(f"It gave no answer in {_TIMEOUT_S:g} s.") from None
        except httpx.HTTPError as error:
            raise NotDeliveredError(f"It cannot be reached: {type(error).__name__}. Check its URL.") from None

    async with await asyncio.to_thread(httpx.AsyncClient, timeout=None) as client:
        await outbox.deliver(receiver_of(alert), post)
