"""Delivers alerts. One is stored with its event and deleted once the webhook has taken it, so a kill loses none."""

import threading
import time
from contextlib import suppress
from urllib.parse import urlencode

import httpx
from pydantic_core import to_json

from ror_assets.errors import RorError
from ror_assets.incidents.log.records import Entry
from ror_assets.incidents.log.reporting import event_row
from ror_assets.incidents.log.store import IncidentLog, Transaction
from ror_assets.progress import notice

_ANSWER_SECONDS = 5.0
_LONGEST_PAUSE = 60
_LOOK_SECONDS = 0.5


def check_webhook(url: str) -> None:
    """No message quotes the address, whose path is often its secret."""
    with suppress(httpx.InvalidURL):
        if (parsed := httpx.URL(url)).scheme in ("http", "https") and parsed.host:
            return
    raise RorError("--webhook must be an address that starts with http:// or https://.")


def post(transaction: Transaction, entry: Entry, desk_url: str) -> None:
    link = f"{desk_url.rstrip('/')}/?{urlencode({'event': entry.event_id})}"
    body = to_json(vars(event_row(entry)) | {"url": link}).decode()
    transaction.database.execute("INSERT INTO outbox (event_id, body) VALUES (?, ?)", [entry.event_id, body])


def waiting(transaction: Transaction) -> int:
    return transaction.database.execute("SELECT count(*) FROM outbox").fetchone()[0]


class Courier:
    """Has a thread of its own, so a webhook that hangs holds nothing else up."""

    def __init__(self, log: IncidentLog, url: str) -> None:
        self._log, self._url = log, url
        self._woken, self._closing = threading.Event(), False
        self._problem: str | None = None
        with log.open(write=True) as transaction:
            transaction.database.execute("UPDATE outbox SET due = 0")
        self._thread = threading.Thread(target=self._run, daemon=True)
        self._thread.start()

    def wake(self) -> None:
        self._woken.set()

    def close(self) -> None:
        """What is due gets a moment to go out. The rest waits for the next start."""
        self._closing = True
        self.wake()
        self._thread.join(_ANSWER_SECONDS)

    def _run(self) -> None:
        with httpx.Client(timeout=_ANSWER_SECONDS, headers={"Content-Type": "application/json"}) as client:
            while True:
                is_last = self._closing
                self._woken.clear()
                # Whoever writes the log says what is wrong with it.
                with suppress(RorError):
                    while self._deliver_one(client):
                        pass
                if is_last:
                    return
                self._woken.wait(_LOOK_SECONDS)

    def _deliver_one(self, client: httpx.Client) -> bool:
        """One that the receiver keeps refusing waits longer each time, and so holds no other back."""
        with self._log.open() as transaction:
            query = "SELECT event_id, body, tries FROM outbox WHERE due <= ? ORDER BY due, rowid LIMIT 1"
            row = transaction.database.execute(query, [time.time()]).fetchone()
        if row is None:
            return False
        event_id, body, tries = row
        problem = self._send(client, event_id, body)
        with self._log.open(write=True) as transaction:
            if problem:
                later = [time.time() + min(2 ** min(tries, 10), _LONGEST_PAUSE), event_id]
                transaction.database.execute("UPDATE outbox SET tries = tries + 1, due = ? WHERE event_id = ?", later)
            else:
                transaction.database.execute("DELETE FROM outbox WHERE event_id = ?", [event_id])
        if problem != self._problem:
            notice(f"The webhook {problem}. Its alerts are kept, and tried again." if problem else "The webhook works.")
        self._problem = problem
        return True

    def _send(self, client: httpx.Client, event_id: str, body: str) -> str | None:
        try:
            # The reply's body is not read, as it may never end.
            with client.stream("POST", self._url, content=body, headers={"Idempotency-Key": event_id}) as reply:
                return None if reply.is_success else f"answers with status {reply.status_code}"
        except httpx.TimeoutException:
            return f"does not answer within {_ANSWER_SECONDS:.0f} s"
        except httpx.HTTPError as error:
            return f"cannot be reached ({type(error).__name__})"
