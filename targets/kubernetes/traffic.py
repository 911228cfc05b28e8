"""Carries out a `Routing` in a cluster: Service pins, then their endpoints, then the router."""

import asyncio
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial

from serinus.clients.kubernetes import Kind, Kubernetes, Object
from serinus.engine.errors import Refused
from serinus.engine.router import Ref, Scene
from serinus.engine.world import NO_PODS, Effect, PodSet, Routing, Steering
from serinus.spec.traffic import Traffic
from serinus.targets.kubernetes import services
from serinus.targets.kubernetes.api import CONFIG_MAP, DEPLOYMENT, SERVICE, Permission, require
from serinus.targets.kubernetes.record import record_name
from serinus.targets.kubernetes.replicasets import revision_of
from serinus.targets.routers import router_for
from serinus.targets.routers.applier import Applier
from serinus.targets.routers.baseline import Introduction, service_ref
from serinus.targets.routers.rivals import Taken, claimant_of
from serinus.targets.routers.writes import Write, is_adopted, restoring, scene_of, writes_for

# kube-proxy applies endpoint changes at most once a second.
_SETTLE = 2.0


def steering_of(traffic: Traffic | None) -> Steering:
    if traffic and traffic.router:
        return Steering.ROUTER
    return Steering.SERVICES if traffic and traffic.services else Steering.PODS


def settle_time(traffic: Traffic | None) -> float:
    if traffic and traffic.settle_time is not None:
        return traffic.settle_time
    router = router_for(traffic, "", "")
    return router.settle if router else _SETTLE


@dataclass(frozen=True, slots=True)
class TrafficSeen:
    effect: Effect
    waiting_for: str = ""
    repins: Sequence[tuple[Object, str | None]] = ()
    writes: Sequence[Write] = ()
    """Those that are safe now. They go before the repins."""
    unwritten: bool = False
    """The router's objects do not hold the routing."""
    interference: str = ""
    """Another workload has a Service or a route, so requests do not follow the routing."""


class TrafficControl:
    """A routing of None means everything as the user had it."""

    def __init__(
        self,
        kube: Kubernetes,
        namespace: str,
        workload: str,
        traffic: Traffic | None,
        kind: Kind = DEPLOYMENT,
    ) -> None:
        self._kube = kube
        self._namespace = namespace
        self._workload = workload
        self._traffic = traffic or Traffic.model_validate({})
        self._claimant = claimant_of(kind.kind, workload)
        self._router = router_for(traffic, namespace, workload)
        if self._router:
            self._router.claimant = self._claimant
        self._applier = Applier(kube, self._router, self._record) if self._router else None
        self._record_name = record_name(kind, workload)
        self.steering = steering_of(traffic)
        self.settle = settle_time(traffic)
        self._introduction = Introduction(self.settle)
        self._baseline = service_ref(self._router) if self._router else None

    @property
    def permissions(self) -> Sequence[Permission]:
        for_services = services.PERMISSIONS if self._traffic.services else ()
        return [*for_services, *(self._applier.permissions if self._applier else ())]

    async def check(
        self,
        stable: Mapping[str, str],
        canary: Mapping[str, str],
        routings: Sequence[Routing] = (),
    ) -> list[str]:
        """Refuse what cannot work, and return warnings.

        It takes each side's pod labels, and a sample of the routings to come.
        """
        found = _by_name(await self._kube.list(SERVICE, self._namespace))
        named = self._traffic.services
        for name in named:
            if name not in found:
                raise Refused(f"`traffic` names Service {name}, and {self._namespace} has none")
            services.check_free(found[name], self._claimant)
            for pod_labels in (stable, canary):
                services.check_pinnable(found[name], self._workload, pod_labels)
        warnings = []
        shared = (each for name, each in found.items() if name not in named)
        if self._router:
            warnings = await self._check_router(found, (stable, canary), routings)
        elif not any(services.selects(each, canary) for each in shared):
            which = "no unpinned Service" if named else "no Service"
            warnings = [f"{which} selects the new pods, so the canary may get no requests"]
        # Any Service may mend a refusal. From here on, others' pins need not wake this workload.
        self._kube.done_with_list(SERVICE, self._namespace)
        return warnings

    async def observe(
        self, routing: Routing | None, sets: Mapping[str, PodSet], pods: Sequence[Object]
    ) -> TrafficSeen:
        scene, made = await self._read()
        try:
            for service in scene.services.values() if routing else ():
                services.check_free(service, self._claimant)
            return await self._compare(scene, made, routing, sets, pods)
        except Taken as taken:
            assert routing
            seen = TrafficSeen(Effect.PENDING, taken.by)
            if routing.idle:
                seen = await self._give_way(scene, made, routing.stable, sets, pods)
            return replace(seen, interference=f"{taken.by}; `retry` when that is over")

    async def converge(self, seen: TrafficSeen) -> bool:
        wrote = self._applier is not None and await self._applier.apply(seen.writes)
        for service, revision in seen.repins:
            await services.pin(self._kube, service, self._claimant, revision)
        return wrote or bool(seen.repins)

    async def restore(self) -> None:
        while await self.converge(await self.observe(None, {}, ())):
            pass

    async def _give_way(
        self,
        scene: Scene,
        made: Mapping[Ref, Object],
        stable: str,
        sets: Mapping[str, PodSet],
        pods: Sequence[Object],
    ) -> TrafficSeen:
        """Takes back its own changes. Pinning a free Service now could make the other lose too."""
        routing, writes = Routing(stable, stable), self._restoring(scene, made)
        repins = [each for each in self._repins(scene, routing) if services.pinned_for(each[0])]
        if writes or repins:
            return TrafficSeen(Effect.PENDING, "its routes are not restored yet", repins, writes)
        _, lagging = await self._with_endpoints(scene, made, routing, sets, pods)
        return TrafficSeen(Effect.PENDING if lagging else Effect.WRITTEN, lagging)

    def _restoring(self, scene: Scene, made: Mapping[Ref, Object]) -> list[Write]:
        unwanted = {ref: obj for ref, obj in made.items() if ref != self._baseline}
        return restoring(self._router, scene, unwanted) if self._router else []

    async def _compare(
        self,
        scene: Scene,
        made: Mapping[Ref, Object],
        routing: Routing | None,
        sets: Mapping[str, PodSet],
        pods: Sequence[Object],
    ) -> TrafficSeen:
        router = self._router
        try:
            scene, staged = self._staged(scene, made, routing)
            writes = await self._writes(scene, made, staged)
        except Taken:
            raise
        except Refused as misfit:
            if routing and not routing.idle:
                return TrafficSeen(Effect.PENDING, str(misfit), self._repins(scene, routing))
            # Someone has changed the router beyond our reach. That must not keep a canary serving.
            writes, router = self._restoring(scene, made), None
            routing = routing and Routing(routing.stable, routing.stable)

        repins = self._repins(scene, routing)
        if routing is None and router and (writes or repins) and (pod := _departing(sets, pods)):
            # Unpinned, a Service lists it again, and some routers use terminating endpoints.
            return TrafficSeen(Effect.PENDING, f"pod {pod} has not finished terminating")
        pending = partial(TrafficSeen, Effect.PENDING, unwritten=bool(writes))
        unwritten = pending(writes=writes)
        if writes:
            unwritten = replace(unwritten, waiting_for=f"{writes[0].ref} is not written yet")
            if self._waits_for_nothing(scene, made, routing):
                return replace(unwritten, repins=repins)
        if own := [write for write in writes if write.ref == self._baseline]:
            return pending(f"{own[0].ref} is not written yet", repins, own)
        if repins:
            name = repins[0][0]["metadata"]["name"]
            return pending(f"Service {name} is not switched yet", repins)
        if routing is None:
            return TrafficSeen(Effect.WRITTEN)

        scene, lagging = await self._with_endpoints(scene, made, routing, sets, pods)
        if router and writes and not lagging and not routing.idle:
            lagging = await router.lagging(scene, routing)
        if lagging:
            return pending(lagging)
        if writes:
            return unwritten
        if scene.baseline_waits:
            return pending("the router is taking up the baseline")
        return TrafficSeen(*await router.effect(scene, routing) if router else (Effect.WRITTEN, ""))

    async def _check_router(
        self,
        found: Mapping[str, Object],
        pod_labels: Sequence[Mapping[str, str]],
        routings: Sequence[Routing],
    ) -> list[str]:
        assert self._router and self._applier
        if unserved := await self._applier.unserved():
            raise Refused(
                f"`traffic` needs the kind {unserved[0].kind} of {unserved[0].group}, "
                "which the cluster does not have; install its CRD"
            )
        if self._router.baseline_service and any(each.baseline for each in routings):
            await require(self._kube, self._namespace, services.BASELINE_PERMISSIONS)
        live, made = await self._applier.read()
        scene = scene_of(self._router, live, found, services.pinned_revisions(found))
        for ref in (*self._router.reads, *self._router.edits):
            scene.copy_of(ref)
        # Another's weight may be the very one that is tried below.
        writes_for(self._router, scene, made, Routing("stable", "stable"))
        for trial in routings or [Routing("stable", "canary", 50)]:
            await self._applier.try_out(await self._writes(scene, made, trial))
        return await self._router.check(scene, pod_labels)

    async def _read(self) -> tuple[Scene, Mapping[Ref, Object]]:
        reads = (self._kube.get(SERVICE, self._namespace, name) for name in self._traffic.services)
        if not (self._router and self._applier):
            found = _by_name(await asyncio.gather(*reads))
            return Scene({}, {}, found, services.pinned_revisions(found)), {}
        named, (live, made) = await asyncio.gather(asyncio.gather(*reads), self._applier.read())
        found = _by_name(named)
        return scene_of(self._router, live, found, services.pinned_revisions(found)), made

    def _staged(
        self, scene: Scene, made: Mapping[Ref, Object], routing: Routing | None
    ) -> tuple[Scene, Routing | None]:
        if not (routing and (router := self._router)):
            return scene, routing
        return self._introduction.stage(scene, routing, lambda s, r: writes_for(router, s, made, r))

    async def _writes(
        self, scene: Scene, made: Mapping[Ref, Object], routing: Routing | None
    ) -> list[Write]:
        if not (self._router and self._applier):
            return []
        writes = writes_for(self._router, scene, made, routing)
        await self._applier.check_new(writes)
        return writes

    def _waits_for_nothing(
        self, scene: Scene, made: Mapping[Ref, Object], routing: Routing | None
    ) -> bool:
        """Letting go, or taking traffic off a canary. The first write of all does wait."""
        if routing is None or self._router is None:
            return True
        begun = routing.stable != routing.canary or is_adopted(self._router, scene, made)
        return routing.idle and begun

    def _repins(self, scene: Scene, routing: Routing | None) -> list[tuple[Object, str | None]]:
        pins: Mapping[str, str] = {}
        if routing and self._router:
            pins = self._router.pins(scene, routing)
        elif routing:
            stable, canary = self._traffic.stable_service, self._traffic.canary_service
            pins = {stable or "": routing.stable, canary or "": routing.canary}
        return [
            (service, pins.get(name))
            for name, service in scene.services.items()
            if not services.is_pinned(service, pins.get(name))
            and services.is_free(service, self._claimant)
        ]

    async def _with_endpoints(
        self,
        scene: Scene,
        made: Mapping[Ref, Object],
        routing: Routing,
        sets: Mapping[str, PodSet],
        pods: Sequence[Object],
    ) -> tuple[Scene, str]:
        """Also says which Service's endpoints have not followed its pin."""
        # A canary Service that is gone must not keep a withdrawal from ending.
        unneeded = self._traffic.sides[1] if routing.idle else None
        if gone := sorted(set(self._traffic.services) - {*scene.services, unneeded}):
            return scene, f"Service {gone[0]} was deleted"
        revisions = {pod["metadata"]["name"]: revision_of(pod) for pod in pods}
        pinned = {name: (scene.services[name], pin) for name, pin in scene.pinned.items()}
        if routing.baseline and self._baseline and self._baseline in made:
            pinned[self._baseline.name] = made[self._baseline], routing.baseline
        listed = await asyncio.gather(
            *(services.ready_endpoints(self._kube, service) for service, _ in pinned.values())
        )
        addresses = {}
        for (name, (_, revision)), ready in zip(pinned.items(), listed, strict=True):
            served = {revisions[pod] for pod in ready.values() if pod in revisions}
            if served - {revision} or (sets.get(revision, NO_PODS).available and not served):
                return scene, f"the endpoints of Service {name} have not followed"
            addresses[name] = frozenset(ready)
        return replace(scene, endpoints=addresses), ""

    async def _record(self) -> Object | None:
        return await self._kube.get(CONFIG_MAP, self._namespace, self._record_name)


def _departing(sets: Mapping[str, PodSet], pods: Sequence[Object]) -> str:
    """A pod of a version that has been scaled away, which still passes its readiness probe."""
    for pod in pods:
        conditions = pod.get("status", {}).get("conditions") or ()
        ready = any(each["type"] == "Ready" and each["status"] == "True" for each in conditions)
        deleted = pod["metadata"].get("deletionTimestamp")
        if ready and deleted and not sets.get(revision_of(pod), NO_PODS).desired:
            return str(pod["metadata"]["name"])
    return ""


def _by_name(objects: Sequence[Object | None]) -> dict[str, Object]:
    return {each["metadata"]["name"]: each for each in objects if each}
