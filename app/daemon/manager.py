"""Watches the cluster, and runs a controller for each workload of this replica's shards."""

import asyncio
import logging
import time
from collections.abc import Callable, Collection

from serinus.clients.kubecache import Cache
from serinus.clients.kubeinformer import Entry
from serinus.clients.kubernetes import Kind, Kubernetes, Object
from serinus.courier import Post
from serinus.daemon import telemetry
from serinus.daemon.budgets import SharedConnections
from serinus.daemon.catalog import ENTITY_KINDS, Catalog
from serinus.daemon.controller import Controller, Key, Shared
from serinus.daemon.grant import Grant
from serinus.daemon.outbox import Outbox
from serinus.daemon.overload import Admission
from serinus.daemon.ownership import Ownership
from serinus.daemon.shards import SHARDS, shard_of
from serinus.daemon.sweeper import Sweeper
from serinus.dashboard.records import board_of, note_change
from serinus.engine.clock import Clock
from serinus.engine.errors import CannotAct
from serinus.targets.kubernetes import record
from serinus.targets.kubernetes.api import CONFIG_MAP, DEPLOYMENT, POD, REPLICA_SET, WORKLOADS
from serinus.targets.kubernetes.freeze import PolledSwitches
from serinus.targets.kubernetes.resident import MANAGED
from serinus.targets.kubernetes.templates import HASH_LABEL

_log = logging.getLogger(__name__)

_RESYNC = 600
_FREEZE_POLL = 2
_LAST_WORDS = 2
_CLEAN_UP = 10
_WATCHED = (*ENTITY_KINDS, *WORKLOADS.values(), REPLICA_SET, POD, CONFIG_MAP)
_ENTITIES = {kind.kind: kind for kind in ENTITY_KINDS}
# Secrets may be read only by name. The others are read too rarely to be worth a watch.
_UNWATCHED = ("Secret", "Lease", "Job", "TargetGroupBinding")
_POD_STATUS = ("phase", "conditions", "containerStatuses", "initContainerStatuses", "podIP")


class Manager:
    def __init__(
        self,
        kube: Kubernetes,
        clock: Clock,
        namespace: str,
        cluster_id: str | None,
        one_namespace: bool,
    ) -> None:
        connections, self._admission = SharedConnections(), Admission()
        self._ownership = Ownership(kube, namespace, self, connections)
        self._cache = Cache(
            kube,
            namespace if one_namespace else None,
            narrowed={POD: HASH_LABEL, CONFIG_MAP: record.SELECTOR},
            unwatched=_UNWATCHED,
            trim=_trimmed,
            on_change=self._changed,
            on_write=telemetry.WRITES.inc,
        )
        self.board = board_of(kube)
        self._catalog = Catalog(namespace, cluster_id)
        self._outbox = Outbox(self._cache)
        self._sweeper = Sweeper(self._cache, self._catalog, self._ownership.grant_for)
        self._switches = PolledSwitches(kube, self._consider_all)
        self._shared = Shared(
            self._cache,
            self._catalog,
            self._admission,
            self._outbox,
            connections,
            clock,
            self._switches,
            Post(),
            board=self.board,
        )
        self._controllers: dict[Key, tuple[Controller, asyncio.Task[None]]] = {}
        self._chores: list[asyncio.Task[None]] = []
        self._entities_changed = asyncio.Event()
        telemetry.SHARE.set_function(lambda: self._ownership.share)
        telemetry.STARTS_WAITING.set_function(lambda: self._admission.waiting)

    @property
    def ready(self) -> bool:
        return all(self._cache.informer(kind).synced for kind in _WATCHED)

    @property
    def has_joined(self) -> bool:
        return self._ownership.has_joined

    @property
    def alive(self) -> bool:
        return self._cache.alive and not any(task.done() for task in self._chores)

    async def run(self) -> None:
        """Until cancelled. Rollouts are left as they stand, for their next owners."""
        try:
            for kind in _WATCHED:
                self._cache.informer(kind)
            while not self.ready:  # noqa: ASYNC110 (a list that fails is logged, and tried again)
                await asyncio.sleep(0.05)
            _log.info("ready")
            chores = (
                self._outbox.run(),
                self._admission.run(),
                self._report_entities(),
                self._resync(),
                self._sweeper.run(),
                self._follow_freezes(),
            )
            self._chores = [asyncio.create_task(chore) for chore in chores]
            await self._ownership.run()
        finally:
            await _at_most(_LAST_WORDS, lambda: self._outbox.is_empty)
            await _cancel(self._chores)
            await self._cache.aclose()
            await self._shared.connections.aclose()
            await self._shared.post.connections.aclose()

    async def catch_up(self) -> None:
        # Pods are most of a cluster, and never count as more available than their ReplicaSet says.
        await self._cache.catch_up(_WATCHED, but=[POD])

    def begin(self, shards: Collection[int]) -> None:
        self._consider_all(shards)
        self._sweeper.took(shards)

    def better_not_moved(self) -> set[int]:
        controllers = self._controllers.items()
        return {_shard(key) for key, (each, _) in controllers if each.better_not_moved}

    async def end(self, shards: Collection[int]) -> None:
        await _cancel(
            [task for key, (_, task) in self._controllers.items() if _shard(key) in shards]
        )

    async def wind_down(self) -> None:
        """A notice that is on its way would be sent again by the next owner."""
        controllers = self._controllers.values()
        await _at_most(_LAST_WORDS, lambda: not any(each.owes_notices for each, _ in controllers))

    def _grant_for(self, key: Key) -> Grant | None:
        return self._ownership.grant_for(_shard(key))

    def _changed(self, kind: Kind, old: Entry | None, new: Entry | None) -> None:
        if kind.kind in _ENTITIES:
            affected = (
                self._catalog.put(new.read())
                if new
                else self._catalog.remove(old.read())
                if old
                else ()
            )
            self._entities_changed.set()
            for key in affected:
                self._consider(key, again=True)
        elif kind == CONFIG_MAP:
            note_change(self.board, old, new)
        elif kind.kind in WORKLOADS and new:
            self._consider((kind.kind, new.namespace, new.name), managed=MANAGED in new.labels)

    def _consider(self, key: Key, *, managed: bool = False, again: bool = False) -> None:
        if key in self._controllers:
            if again:
                self._controllers[key][0].reconsider()
        elif (grant := self._grant_for(key)) and (
            managed or key[0] != DEPLOYMENT.kind or self._catalog.names(key)
        ):
            controller = Controller(key, self._shared, grant)
            task = asyncio.create_task(controller.run())
            task.add_done_callback(lambda _: self._left(key))
            self._controllers[key] = controller, task

    def _left(self, key: Key) -> None:
        del self._controllers[key]
        # It may have come back while its controller was leaving.
        if self._cache.informer(WORKLOADS[key[0]]).get(*key[1:]) and self._catalog.names(key):
            asyncio.get_running_loop().call_later(1, self._consider, key)

    def _consider_all(self, shards: Collection[int] = range(SHARDS)) -> None:
        for kind in (*ENTITY_KINDS, *WORKLOADS.values()):
            for entry in self._cache.informer(kind).entries():
                key = kind.kind, entry.namespace, entry.name
                if _shard(key) not in shards:
                    continue
                if kind.kind in _ENTITIES:  # so that a status that was not written is offered again
                    self._catalog.put(entry.read())
                else:
                    self._consider(key, managed=MANAGED in entry.labels, again=True)
        self._entities_changed.set()

    async def _resync(self) -> None:
        while True:
            await asyncio.sleep(_RESYNC)
            self._consider_all()

    async def _follow_freezes(self) -> None:
        while True:
            await asyncio.sleep(_FREEZE_POLL)
            try:
                await self._switches.since(time.monotonic())
            except CannotAct:  # what was last read stands
                telemetry.ERRORS.labels("kubernetes").inc()

    async def _report_entities(self) -> None:
        while True:
            await self._entities_changed.wait()
            await asyncio.sleep(0.1)  # entities come in batches
            self._entities_changed.clear()
            for entity, status in self._catalog.take_statuses(self._grant_for):
                kind, metadata = entity["kind"], entity["metadata"]
                if grant := self._grant_for((kind, metadata["namespace"], metadata["name"])):
                    self._outbox.status(_ENTITIES[kind], entity, status, grant)


def _shard(key: Key) -> int:
    return shard_of(*key[1:])


async def _cancel(tasks: Collection[asyncio.Task[None]]) -> None:
    """Again if need be: a cancellation can be swallowed, and would hold a shard for good."""
    while tasks:
        for task in tasks:
            task.cancel()
        _, tasks = await asyncio.wait(tasks, timeout=_CLEAN_UP)


async def _at_most(seconds: float, until: Callable[[], bool]) -> None:
    give_up = time.monotonic() + seconds
    while not until() and time.monotonic() < give_up:  # noqa: ASYNC110
        await asyncio.sleep(0.02)


def _trimmed(obj: Object) -> Object:
    """Without the bulk that nothing here reads. A write that lacks managedFields keeps them."""
    obj = {**obj, "metadata": {k: v for k, v in obj["metadata"].items() if k != "managedFields"}}
    if obj["kind"] == POD.kind:
        obj["metadata"].pop("annotations", None)
        obj["spec"] = {}
        obj["status"] = {k: v for k, v in obj.get("status", {}).items() if k in _POD_STATUS}
    return obj
