"""The Lease that lets one driver at a time act on a workload."""

import asyncio
import os
import secrets
import socket
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from datetime import UTC, datetime
from typing import Protocol

from serinus.clients.kubefence import Check
from serinus.clients.kubernetes import Kubernetes, KubernetesError, Object
from serinus.engine.errors import Busy
from serinus.targets.kubernetes.api import LEASE, MANAGED_BY

PERIOD = 15
RENEW_AFTER = 2.5
_TRUSTED_FOR = 5
"""A holder sends no write later than this after a renewal."""
_LEAST_WATCH = _TRUSTED_FOR
_POLL = 0.5


class Claim(Protocol):
    """The right to write a record."""

    @property
    def identity(self) -> str: ...

    async def claim(self) -> None: ...

    async def release(self) -> None: ...

    async def holder(self) -> str | None: ...


class Lease:
    def __init__(self, kube: Kubernetes, namespace: str, name: str) -> None:
        self._kube = kube
        self._namespace = namespace
        self._name = name
        self.identity = new_identity()
        self._renewed_at: tuple[float, float] | None = None
        self._claiming = asyncio.Lock()

    @asynccontextmanager
    async def writing(self) -> AsyncIterator[Check | None]:
        if self._renewed_at is None:  # before the claim, there are only dry runs
            yield None
            return
        await self.claim()
        yield self.check

    def _renewed_within(self, seconds: float) -> bool:
        if self._renewed_at is None:
            return False
        # Both clocks: one can be set back, and the other stands still while a machine is suspended.
        wall, steady = self._renewed_at
        return 0 <= time.time() - wall < seconds and time.monotonic() - steady < seconds

    def check(self) -> None:
        """For the last moment before a write is sent."""
        if not self._renewed_within(_TRUSTED_FOR):
            raise KubernetesError(0, "Fenced", "the Lease has not been renewed")

    async def claim(self) -> None:
        if not self._renewed_within(RENEW_AFTER):
            async with self._claiming:
                if not self._renewed_within(RENEW_AFTER):
                    await self._renew()

    async def _renew(self) -> None:
        lease = await self._read()
        if self._renewed_at is None:
            lease = await self._wait_out(lease)
        elif _holder(lease) != self.identity:
            raise Busy(f"another driver took the rollout over: {_holder(lease) or 'it has left'}")
        started = time.time(), time.monotonic()
        await self._write(lease)
        self._renewed_at = started

    async def release(self) -> None:
        if self._renewed_at is None:
            return
        self._renewed_at = None
        if (lease := await self._read()) and _holder(lease) == self.identity:
            version = lease["metadata"]["resourceVersion"]
            await self._kube.delete(LEASE, self._namespace, self._name, resource_version=version)

    async def holder(self) -> str | None:
        lease = await self._read()
        return _holder(lease) if lease and not _expired(lease) else None

    async def _wait_out(self, lease: Object | None) -> Object | None:
        """Wait for a dead driver's claim to run out. A live one shows itself by renewing."""
        first, since = lease, time.monotonic()
        watched = 0.0
        while first and lease and _holder(lease) not in (None, self.identity):
            if lease["spec"] != first["spec"]:
                raise Busy(f"{_holder(lease)} is driving this rollout; use `status` or `abort`")
            # It may look expired only because our clock is ahead of the holder's.
            if watched >= (_LEAST_WATCH if _expired(lease) else PERIOD):
                break
            await asyncio.sleep(_POLL)
            watched = time.monotonic() - since
            lease = await self._read()
        return lease

    async def _read(self) -> Object | None:
        return await self._kube.get(LEASE, self._namespace, self._name)

    async def _write(self, lease: Object | None) -> None:
        ours = lease_object(self._namespace, self._name, self.identity)
        if lease:
            await self._kube.replace({**lease, "spec": ours["spec"]})
        else:
            await self._kube.create(ours)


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
