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
from serinus.daemon.catalog import Catalog, Key
from serinus.daemon.grant import Grant
from serinus.daemon.shards import shard_of
from serinus.spec.traffic import Traffic
from serinus.targets.kubernetes import services
from serinus.targets.kubernetes.api import SERVICE, WORKLOADS
from serinus.targets.kubernetes.record import RecordStore
from serinus.targets.kubernetes.traffic import TrafficControl
from serinus.targets.routers.rivals import claimant_of, workload_of

_log = logging.getLogger(__name__)

_FIRST_RETRY, _LONGEST_RETRY = 0.5, 600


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
        pinned = await self._pins() if shards else {}
        # One that is there has its routes restored when it is adopted.
        routed = {
            key: traffic
            for key, traffic in self._catalog.traffic()
            if not _exists(self._cache.informer(WORKLOADS[key[0]]).get(*key[1:]))
        }
        for key in sorted(pinned.keys() | routed.keys()):
            if (shard := shard_of(*key[1:])) in shards and (grant := self._grant_for(shard)):
                try:
                    await self._clear(key, routed.get(key), pinned.get(key, []), grant)
                except Exception as error:
                    self._failed({shard}, "/".join(key[1:]), error)
                await asyncio.sleep(0)

    async def _pins(self) -> dict[Key, list[Object]]:
        pinned: dict[Key, list[Object]] = {}
        async for page, _ in self._kube.pages(SERVICE, self._cache.namespace):
            for each in filter(services.pinned_for, page):
                kind, name = workload_of(services.pinned_for(each))
                pinned.setdefault((kind, each["metadata"]["namespace"], name), []).append(
                    _bare(each)
                )
        return pinned

    async def _clear(
        self, key: Key, traffic: Traffic | None, pinned: list[Object], grant: Grant
    ) -> None:
        # The cache settles most at no cost, but it may be behind a pipeline.
        async with aclosing(View(self._cache, lambda: None)) as view:
            if await _is_rolling_out(view, key) or await _is_rolling_out(self._kube, key):
                return
        kind, namespace, name = key
        kube = self._kube.behind(grant)
        if traffic:
            await TrafficControl(kube, namespace, name, traffic, WORKLOADS[kind]).restore()
        for service in pinned:
            if not traffic or service["metadata"]["name"] not in traffic.services:
                await services.pin(kube, service, claimant_of(kind, name), None)
        if pinned:
            _log.info("unpinned the Services of %s/%s, whose rollout is gone", namespace, name)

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


async def _is_rolling_out(kube: Kubernetes, key: Key) -> bool:
    kind, place = WORKLOADS[key[0]], key[1:]
    if not (workload := await kube.get(kind, *place)) or not _exists(workload):
        return False
    store = RecordStore(kube, kind, *place)
    return not await store.is_foreign(workload) and bool(store.known and not store.known.done)
