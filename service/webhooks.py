"""Signed calls to the URLs in `config.toml`. Each is stored, and sent until it is heard."""

import asyncio
import hmac
import json
import logging
import secrets
import time
from collections.abc import Mapping

from sqlalchemy import Connection, RowMapping, select

from halfstep.service.config import Event, Webhook
from halfstep.service.db import Database, first
from halfstep.service.db.tables import deliveries
from halfstep.service.models import Job

TIMEOUT_SECONDS = 10
MOST_TRIES = 16
"""The waits between them double from 2 s, and add up to 18 hours."""

log = logging.getLogger("halfstep")


def announce(connection: Connection, webhooks: Mapping[str, Webhook], job: Job) -> None:
    """Store the calls that the end of `job` gives rise to."""
    events: list[Event] = ["job.succeeded" if job.state == "succeeded" else "job.failed"]
    if ((job.result or {}).get("drift") or {}).get("previous_would_diverge"):
        events.append("schedule.drift")
    for name, webhook in webhooks.items():
        for event in (event for event in events if event in webhook.events):
            call = secrets.token_hex(12)
            body = json.dumps({"id": call, "event": event, "job": job.model_dump(mode="json")})
            connection.execute(
                deliveries.insert().values(id=call, webhook=name, due_at=0, body=body)
            )


def signature(secret: str, timestamp: int, body: str) -> str:
    """The value of the `Halfstep-Signature` header."""
    digest = hmac.digest(secret.encode(), f"{timestamp}.{body}".encode(), "sha256")
    return f"t={timestamp},v1={digest.hex()}"


def deliver(database: Database, name: str, webhook: Webhook) -> None:
    """Send the calls that are due to one webhook."""
    while call := _take(database, name):
        failure = asyncio.run(_post(webhook, call["body"]))
        this = deliveries.c.id == call["id"]
        if failure:
            outcome = "webhook failed" if call["tries"] < MOST_TRIES else "webhook given up"
            log.warning(outcome, extra={"webhook": name, "tries": call["tries"], "cause": failure})
        with database.write() as connection:
            if failure and call["tries"] < MOST_TRIES:
                later = database.now + 2 ** call["tries"]
                connection.execute(deliveries.update().where(this).values(due_at=later))
            else:
                connection.execute(deliveries.delete().where(this))


def _take(database: Database, name: str) -> RowMapping | None:
    # A wait longer than any that we set dates from a clock that ran ahead.
    waiting = deliveries.c.due_at.between(database.now, database.now + 2**MOST_TRIES)
    due = select(deliveries.c.id).where(deliveries.c.webhook == name, ~waiting)
    head = due.order_by(deliveries.c.due_at).limit(1).with_for_update(skip_locked=True)
    # Should this server die while it sends, the call falls due again.
    taken = {"tries": deliveries.c.tries + 1, "due_at": database.now + 4 * TIMEOUT_SECONDS}
    change = deliveries.update().where(deliveries.c.id == head.scalar_subquery()).values(taken)
    with database.write() as connection:
        return first(connection, change.returning(deliveries))


async def _post(webhook: Webhook, body: str) -> str | None:
    """Say why the call failed, if it did. A URL may be a secret, so it is never shown."""
    import httpx2

    signed = signature(webhook.secret.get_secret_value(), int(time.time()), body)
    headers = {"Content-Type": "application/json", "Halfstep-Signature": signed}
    try:
        # The client's own timeout starts anew with each byte that it receives.
        async with (
            asyncio.timeout(TIMEOUT_SECONDS),
            httpx2.AsyncClient(timeout=None) as client,
            client.stream("POST", webhook.url, content=body, headers=headers) as reply,
        ):
            return None if reply.is_success else f"status {reply.status_code}"
    except (httpx2.HTTPError, httpx2.InvalidURL, TimeoutError) as error:
        return type(error).__name__
