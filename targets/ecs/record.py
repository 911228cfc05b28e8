"""A rollout's record: one S3 object with its state, its driver's claim and people's requests.

Every write names the ETag that it read, so a save and the claim that allows it are checked at once.
"""

import asyncio
import os
import secrets
import socket
import time
from collections.abc import Callable, Sequence

from pydantic import BaseModel, ValidationError

from serinus.engine.actions import Action
from serinus.engine.errors import Busy, CannotAct, Refused, Unavailable
from serinus.engine.state import State, decode, encode
from serinus.engine.store import check_ending
from serinus.spec.ecs import EcsService
from serinus.targets.ecs.api import Aws, Declined

PERIOD = 15.0
RENEW_AFTER = 2.5
_POLL = 0.5
_MOST_CONFLICTS = 8
_CONFLICTS = ("PreconditionFailed", "ConditionalRequestConflict", "NoSuchKey")


class _Record(BaseModel, extra="forbid"):
    state: str | None = None
    writer: str | None = None
    requests: list[Action] = []
    holder: str | None = None
    renewed_at: float = 0
    suspended_scale_in: bool = False

    @property
    def expired(self) -> bool:
        return self.renewed_at + PERIOD < time.time()


class S3Store:
    def __init__(self, aws: Aws, service: EcsService) -> None:
        self._aws = aws
        bucket, _, prefix = service.state.removeprefix("s3://").partition("/")
        account = service.listeners[0].split(":")[4]
        parts = prefix.strip("/"), account, service.region, service.cluster, f"{service.name}.json"
        self._place = {"Bucket": bucket, "Key": "/".join(filter(None, parts))}
        self._url = f"s3://{bucket}/{self._place['Key']}"
        self._identity = f"{socket.gethostname()}:{os.getpid()}:{secrets.token_hex(3)}"
        self._renewed_at: float | None = None
        self._known_state: str | None = None

    async def load(self) -> State | None:
        try:
            record, _ = await self._read()
        except Declined as error:
            raise Refused(f"the record {self._url} cannot be read: {error}") from None
        self._known_state = record.state
        return decode(record.state) if record.state else None

    async def save(self, state: State) -> None:
        text = encode(state)

        def change(record: _Record) -> None:
            self._check_unchanged(record)
            if self._renewed_at is not None:
                self._check_held(record)
            if state.done and record.state:
                check_ending(decode(record.state), state, record.requests)
            record.state, record.writer = text, self._identity
            record.requests = [each for each in record.requests if each.id not in state.handled]

        await self._update(change)
        self._known_state = text

    async def submit(self, action: Action) -> None:
        await self._update(lambda record: record.requests.append(action))

    async def requests(self) -> Sequence[Action]:
        record, _ = await self._read()
        self._check_unchanged(record)
        return record.requests

    async def claim(self) -> None:
        # The wall clock, as the monotonic one stands still while a machine is suspended.
        if self._renewed_at is not None and 0 <= time.time() - self._renewed_at < RENEW_AFTER:
            return
        dead = await self._wait_out() if self._renewed_at is None else None
        started = time.time()

        def change(record: _Record) -> None:
            if self._renewed_at is not None:
                self._check_held(record)
            elif self._is_anothers(record) and (record.holder, record.renewed_at) != dead:
                raise _driven_by(record)
            record.holder, record.renewed_at = self._identity, started

        await self._update(change)
        self._renewed_at = started

    async def release(self) -> None:
        def change(record: _Record) -> None:
            if record.holder == self._identity:
                record.holder = None

        if self._renewed_at is not None:
            self._renewed_at = None
            await self._update(change)

    async def driver(self) -> str | None:
        record, _ = await self._read()
        return None if record.expired else record.holder

    async def has_suspension(self) -> bool:
        """A rollout has suspended the service's scale-in, or was about to."""
        record, _ = await self._read()
        return record.suspended_scale_in

    async def note_suspension(self, suspended: bool) -> None:
        def change(record: _Record) -> None:
            if self._renewed_at is not None:
                self._check_held(record)
            record.suspended_scale_in = suspended

        await self._update(change)

    async def _wait_out(self) -> tuple[str | None, float]:
        """Wait for a dead driver's claim to run out. A live one shows itself by renewing."""
        record, _ = await self._read()
        first, since = (record.holder, record.renewed_at), time.monotonic()
        while self._is_anothers(record):
            if (record.holder, record.renewed_at) != first:
                raise _driven_by(record)
            # It may look expired only because our clock is ahead of the holder's.
            if time.monotonic() - since >= (PERIOD / 3 if record.expired else PERIOD):
                break
            await asyncio.sleep(_POLL)
            record, _ = await self._read()
        return first

    def _is_anothers(self, record: _Record) -> bool:
        return record.holder not in (None, self._identity)

    def _check_held(self, record: _Record) -> None:
        if record.holder != self._identity:
            raise Busy(f"another driver took the rollout over: {record.holder or 'it has left'}")

    def _check_unchanged(self, record: _Record) -> None:
        if self._known_state and record.state is None:
            raise CannotAct(f"the record {self._url} was deleted")
        # The writer's name covers a save of ours that landed although its reply was lost.
        if record.state != self._known_state and record.writer != self._identity:
            raise Busy(f"{record.writer} has taken the rollout over")

    async def _read(self) -> tuple[_Record, str | None]:
        try:
            found = await self._aws.call("s3", "GetObject", **self._place)
            return _Record.model_validate_json(found["Body"]), found["ETag"]
        except Declined as error:
            if error.code != "NoSuchKey":
                raise
            return _Record(), None
        except ValidationError:
            raise Refused(f"{self._url} is not a rollout's record; choose another prefix") from None

    async def _update(self, change: Callable[[_Record], None]) -> None:
        for _ in range(_MOST_CONFLICTS):
            record, etag = await self._read()
            before = record.model_dump_json()
            change(record)
            if (body := record.model_dump_json()) == before:
                return
            condition = {"IfMatch": etag} if etag else {"IfNoneMatch": "*"}
            try:
                await self._aws.call("s3", "PutObject", **self._place, Body=body, **condition)
            except Declined as error:
                if error.code not in _CONFLICTS:
                    raise
            else:
                return
        raise Unavailable(f"others keep writing to {self._url}")


def _driven_by(record: _Record) -> Busy:
    return Busy(f"{record.holder} is driving this rollout; use `status` or `abort`")
