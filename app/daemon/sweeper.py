"""Undoes the pins and routes of workloads that were deleted while nobody looked after them.

A record goes with its workload, so only the Services and the RolloutSpec still tell of a rollout.
"""

import asyncio
import logging
from collections.abc import Callable, Collection
from contextlib import aclosing

from serinus.clients.kubecache import Cache, View
from serinus.clients.kubernetes import Kubernetes, Object, Urgency
from serinus.daemon import telemetry
from serinus.daemon.catalog import Catalog
from serinus.daemon.grant import Grant
from serinus.daemon.shards import shard_of
from serinus.spec.traffic import Traffic
from serinus.targets.kubernetes import services
from serinus.targets.kubernetes.api import SERVICE, WORKLOADS
from serinus.targets.kubernetes.deployment import DeploymentTarget
from serinus.targets.kubernetes.record import RecordStore

_log = logging.getLogger(__name__)

_FIRST_RETRY, _LONGEST_RETRY = 0.5, 600

Name = tuple[str, str]
"""With its namespace first. A pin does not say of which kind its workload is."""


class Sweeper:
    def __init__(
        self, cache: Cache, catalog: Catalog, grant_for: Callable[[int], Grant | None]
    ) -> None:
        self._cache, self._catalog, self._grant_for = cache, catalog, grant_for
        # Not through the cache, which would watch every Service from then on.
        self._kube = cache.kube.at(Urgency.ROUTINE)
        self._kube.on_write = cache.on_write
        self._unswept: set[int] = set()
        self._news = asyncio.Event()

    def took(self, shards: Collection[int]) -> None:
        self._unswept.update(shards)
        self._news.set()

    async def run(self) -> None:
        pause = _FIRST_RETRY
        while True:
            try:
                await asyncio.wait_for(self._news.wait(), pause if self._unswept else None)
            except TimeoutError:
                pause = min(2 * pause, _LONGEST_RETRY)
            else:
                pause = _FIRST_RETRY
            self._news.clear()
            shards, self._unswept = set(filter(self._grant_for, self._unswept)), set()
            try:
                await self._sweep(shards)
            except Exception as error:
                self._failed(shards, "the Services", error)

    async def _sweep(self, shards: set[int]) -> None:
        pins = await self._pins() if shards else {}
        pinned: dict[Name, list[Object]] = {}
        for (namespace, _), service in pins.items():
            pinned.setdefault((namespace, services.pinned_for(service)), []).append(service)
        routed = self._routed_but_absent(pins)
        for name in sorted(pinned.keys() | routed.keys()):
            if (shard := shard_of(*name)) in shards and (grant := self._grant_for(shard)):
                try:
                    await self._clear(name, routed.get(name), pinned.get(name, []), grant)
                except Exception as error:
                    self._failed({shard}, "/".join(name), error)
                await asyncio.sleep(0)

    async def _pins(self) -> dict[Name, Object]:
        return {
            (each["metadata"]["namespace"], each["metadata"]["name"]): _bare(each)
            async for page, _ in self._kube.pages(SERVICE, self._cache.namespace)
            for each in page
            if services.pinned_for(each)
        }

    def _routed_but_absent(self, pins: dict[Name, Object]) -> dict[Name, Traffic]:
        """One that is there has its routes restored when it is adopted."""
        found = {}
        for (kind, namespace, name), traffic in self._catalog.traffic():
            shared = (pins.get((namespace, each)) for each in traffic.services)
            if all(services.pinned_for(each) == name for each in shared if each) and not _exists(
                self._cache.informer(WORKLOADS[kind]).get(namespace, name)
            ):
                found[namespace, name] = traffic
        return found

    async def _clear(
        self, name: Name, traffic: Traffic | None, pinned: list[Object], grant: Grant
    ) -> None:
        # The cache settles most at no cost, but it may be behind a pipeline.
        async with aclosing(View(self._cache, lambda: None)) as view:
            if await _is_rolling_out(view, *name) or await _is_rolling_out(self._kube, *name):
                return
        kube = self._kube.behind(grant)
        if traffic:
            await DeploymentTarget(kube, *name, traffic).restore_traffic()
        for service in pinned:
            if not traffic or service["metadata"]["name"] not in traffic.services:
                await services.pin(kube, service, name[1], None, if_unchanged=True)
        if pinned:
            _log.info("unpinned the Services of %s/%s, whose rollout is gone", *name)

    def _failed(self, shards: set[int], what: str, error: Exception) -> None:
        self._unswept |= shards
        telemetry.ERRORS.labels("kubernetes").inc()
        _log.warning("cannot check %s for what a deleted workload left: %s", what, error)


def _bare(service: Object) -> Object:
    """Enough to unpin it, as every rollout under way has some."""
    kept = ("namespace", "name", "resourceVersion", "annotations")
    return {"metadata": {key: service["metadata"][key] for key in kept}}


def _exists(workload: Object | None) -> bool:
    return bool(workload and not workload["metadata"].get("deletionTimestamp"))


async def _is_rolling_out(kube: Kubernetes, namespace: str, name: str) -> bool:
    for kind in WORKLOADS.values():
        if (workload := await kube.get(kind, namespace, name)) and _exists(workload):
            store = RecordStore(kube, kind, namespace, name)
            if not await store.is_foreign(workload) and store.known and not store.known.done:
                return True
    return False
