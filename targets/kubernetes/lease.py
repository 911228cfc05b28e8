"""The Lease that lets one driver at a time act on a workload.

A successor times, on its own clock, how long the Lease has stayed unchanged. A holder's write can
land long after its last renewal, so it says in the Lease when it is writing, before it does. Only
then need a successor sit that time out.
"""

import asyncio
import os
import secrets
import socket
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from datetime import UTC, datetime
from typing import Protocol

from serinus.clients.kubefence import WRITE_DEADLINE, Check, InFlight
from serinus.clients.kubernetes import Kubernetes, KubernetesError, Object
from serinus.engine.errors import Busy
from serinus.targets.kubernetes.api import LEASE, MANAGED_BY, annotations

PERIOD = 15
RENEW_AFTER = 2.5
_TRUSTED_FOR = 5
"""A holder sends no write later than this after a renewal."""
_SILENT_AFTER = _TRUSTED_FOR + WRITE_DEADLINE + 0.5
"""And none lands later than this."""
_WRITING = "serinus.dev/writing"
_POLL = 0.5


class Claim(Protocol):
    """The right to write a record."""

    @property
    def identity(self) -> str: ...

    async def claim(self) -> None: ...

    async def release(self) -> None: ...

    async def holder(self) -> str | None: ...


class Lease:
    """A pipeline's `Claim` and `Fence`."""

    def __init__(self, kube: Kubernetes, namespace: str, name: str) -> None:
        self._kube = kube
        self._namespace = namespace
        self._name = name
        self.identity = new_identity()
        self._renewed_at: tuple[float, float] | None = None
        self._claiming = asyncio.Lock()
        self._writers = 0
        self._in_flight = InFlight()
        self._announced = False
        """The Lease is sure to say that we are writing."""
        self._unchanged = "", 0.0
        """The version last read, and when it was first."""

    @asynccontextmanager
    async def writing(self) -> AsyncIterator[Check | None]:
        if self._renewed_at is None:  # before the claim, there are only dry runs
            yield None
            return
        self._writers += 1
        try:
            await self.claim()
            with self._in_flight.checked_by(self._check) as last_check:
                yield last_check
        finally:
            self._writers -= 1

    async def claim(self) -> None:
        if not self._holds(RENEW_AFTER):
            async with self._claiming:
                # The process may freeze, and lose the Lease, while a renewal is being answered.
                for longest in (RENEW_AFTER, _TRUSTED_FOR):
                    if not self._holds(longest):
                        await self._renew()
                self._check()

    async def release(self) -> None:
        if self._renewed_at is None:
            return
        await self._in_flight.landed()  # a successor that finds no Lease waits for nothing
        self._renewed_at = None
        if (lease := await self._read()) and _holder(lease) == self.identity:
            version = lease["metadata"]["resourceVersion"]
            await self._kube.delete(LEASE, self._namespace, self._name, resource_version=version)

    async def holder(self) -> str | None:
        lease = await self._read()
        return _holder(lease) if lease and not _expired(lease) else None

    def _holds(self, seconds: float) -> bool:
        return self._renewed_within(seconds) and (self._announced or not self._writers)

    def _renewed_within(self, seconds: float) -> bool:
        if self._renewed_at is None:
            return False
        # Both clocks: one can be set back, and the other stands still while a machine is suspended.
        wall, steady = self._renewed_at
        return 0 <= time.time() - wall < seconds and time.monotonic() - steady < seconds

    def _check(self) -> None:
        if not self._renewed_within(_TRUSTED_FOR):
            raise KubernetesError(0, "Fenced", "the Lease has not been renewed")

    async def _renew(self) -> None:
        lease = await self._read()
        if self._renewed_at is None:
            lease = await self._wait_out(lease)
        elif _holder(lease) != self.identity:
            raise Busy(f"another driver took the rollout over: {_holder(lease) or 'it has left'}")
        started, writing = (time.time(), time.monotonic()), bool(self._writers or self._in_flight)
        self._announced &= writing  # from now, as the renewal may land and its reply be lost
        await self._write(lease, writing)
        self._renewed_at, self._announced = started, writing

    async def _wait_out(self, lease: Object | None) -> Object | None:
        """Wait for a dead driver's claim to run out. A live one shows itself by renewing."""
        first = lease
        while first and lease and _holder(lease) not in (None, self.identity):
            if lease["spec"] != first["spec"]:
                raise Busy(f"{_holder(lease)} is driving this rollout; use `status` or `abort`")
            if time.monotonic() - self._unchanged[1] >= _watch_for(lease):
                break
            await asyncio.sleep(_POLL)
            lease = await self._read()
        return lease

    async def _read(self) -> Object | None:
        lease = await self._kube.get(LEASE, self._namespace, self._name)
        if lease and (version := lease["metadata"]["resourceVersion"]) != self._unchanged[0]:
            self._unchanged = version, time.monotonic()
        return lease

    async def _write(self, lease: Object | None, writing: bool) -> None:
        ours = lease_object(self._namespace, self._name, self.identity)
        old = lease or ours
        notes = annotations(old) | {_WRITING: str(writing).lower()}
        new = old | {"metadata": old["metadata"] | {"annotations": notes}, "spec": ours["spec"]}
        await (self._kube.replace if lease else self._kube.create)(new)


def new_identity() -> str:
    return f"{socket.gethostname()}:{os.getpid()}:{secrets.token_hex(5)}"


def lease_object(namespace: str, name: str, holder: str) -> Object:
    """Renewed just now."""
    spec = {
        "holderIdentity": holder,
        "leaseDurationSeconds": PERIOD,
        "renewTime": datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%S.%fZ"),
    }
    metadata = {"name": name, "namespace": namespace, "labels": {**MANAGED_BY}}
    return {"apiVersion": LEASE.api_version, "kind": "Lease", "metadata": metadata, "spec": spec}


def _holder(lease: Object | None) -> str | None:
    return lease["spec"].get("holderIdentity") or None if lease else None


def _expired(lease: Object) -> bool:
    renewed = lease["spec"].get("renewTime")
    return not renewed or datetime.fromisoformat(renewed).timestamp() + PERIOD < time.time()


def _watch_for(lease: Object) -> float:
    """It may look expired only because our clock is ahead, so that alone is never enough."""
    if not _expired(lease):
        return PERIOD
    return _TRUSTED_FOR if annotations(lease).get(_WRITING) == "false" else _SILENT_AFTER
