"""What every Kubernetes target shares: pod sets are ReplicaSets, behind Services and a router."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import replace
from typing import ClassVar

from serinus.clients.kubernetes import Kind, Kubernetes, Object
from serinus.engine.errors import CannotAct, Refused
from serinus.engine.world import Change, Effect, Observation, Proposal, Routing, Wanted
from serinus.spec.traffic import Traffic
from serinus.targets.kubernetes import roles
from serinus.targets.kubernetes.api import Permission, labels, require, translated
from serinus.targets.kubernetes.family import Family, read_family
from serinus.targets.kubernetes.proposal import POD_TEMPLATE
from serinus.targets.kubernetes.replicasets import capacity_of, new_replica_set, pod_sets
from serinus.targets.kubernetes.traffic import TrafficControl, TrafficSeen


class ReplicaSetTarget(ABC):
    kind: ClassVar[Kind]

    def __init__(
        self, kube: Kubernetes, namespace: str, name: str, traffic: Traffic | None = None
    ) -> None:
        self._kube = kube
        self._namespace = namespace
        self._name = name
        self._traffic = TrafficControl(kube, namespace, name, traffic, self.kind)
        self._seen: tuple[Wanted, Family, TrafficSeen] | None = None

    async def propose(self, change: Change, running: Wanted | None) -> Proposal:
        with translated():
            needed = [*self._permissions(), *self._traffic.permissions]
            needed += roles.PERMISSIONS if change.roles else ()
            await require(self._kube, self._namespace, needed)
            family = await read_family(self._kube, self.kind, self._namespace, self._name)
            if family is None or family.workload["metadata"].get("deletionTimestamp"):
                raise Refused(
                    f"there is no {self.kind.kind} {self._name} in namespace {self._namespace} of "
                    f"{self._kube.server}; a first version is deployed with kubectl or Helm"
                )
            if clashes := roles.selector_clashes(family.workload, change.roles):
                raise Refused(
                    f"the strategy gives pods the label {clashes[0]}, which the selector of "
                    f"{family.title} uses; choose another"
                )
            proposal = await self._propose(family, change, running)
            sides = (proposal.stable, proposal.canary)
            stable, canary = (labels(side.template[POD_TEMPLATE]) for side in sides)
            # The way back to stable must stay open, whatever has become of the routes.
            moves = proposal.canary.revision != proposal.stable.revision
            warnings = await self._traffic.check(stable, canary, change.routings) if moves else []
        return replace(proposal, warnings=(*proposal.warnings, *warnings))

    async def observe(self, wanted: Wanted) -> Observation:
        with translated():
            family = await read_family(self._kube, self.kind, self._namespace, self._name)
            if family is None:
                raise CannotAct(f"{self.kind.kind} {self._namespace}/{self._name} was deleted")
            sets = pod_sets(family.replica_sets, family.pods)
            traffic = await self._traffic.observe(_routing(wanted), sets, family.pods)
        self._seen = wanted, family, traffic
        leaving = wanted.leave_on is not None
        released = leaving and self._is_released(family, wanted, traffic)
        rival = traffic.interference
        return Observation(
            capacity_of(family.workload),
            sets,
            deadline=family.workload["spec"].get("progressDeadlineSeconds", 600),
            released=released,
            steering=self._traffic.steering,
            effect=Effect.PENDING if leaving else traffic.effect,
            unwritten=traffic.unwritten,
            settle=self._traffic.settle,
            waiting_for=traffic.waiting_for,
            interference="" if released else self._interference(family, wanted) or rival,
        )

    async def converge(self, wanted: Wanted) -> bool:
        assert self._seen, "converge follows observe"
        compared_with, family, traffic = self._seen
        with translated():
            if _routing(compared_with) != _routing(wanted):
                sets = pod_sets(family.replica_sets, family.pods)
                traffic = await self._traffic.observe(_routing(wanted), sets, family.pods)
            if wanted.leave_on is not None:
                acted = await self._let_go(family, wanted, traffic)
                return await roles.mark_pods(self._kube, family, wanted) or acted
            # Traffic first: on an abort it is what matters, and the core has made it safe.
            acted = await self._traffic.converge(traffic)
            acted |= await self._steer(family, wanted)
            return await roles.mark_pods(self._kube, family, wanted) or acted

    async def restore_traffic(self) -> None:
        """Undo the pins and weights of a rollout whose workload or record is gone."""
        with translated():
            await self._traffic.restore()

    async def _create(self, family: Family, owner: Object, wanted: Wanted, revision: str) -> None:
        if release := wanted.release_of(revision):
            template, count = release.template[POD_TEMPLATE], wanted.pods[revision]
            await self._kube.create(
                new_replica_set(family.workload, owner, revision, template, count)
            )

    def _interference(self, family: Family, wanted: Wanted) -> str:
        return ""

    def _permissions(self) -> Sequence[Permission]:
        return ()

    @abstractmethod
    async def _propose(
        self, family: Family, change: Change, running: Wanted | None
    ) -> Proposal: ...

    @abstractmethod
    async def _steer(self, family: Family, wanted: Wanted) -> bool:
        """Give the sets the sizes that are wanted."""

    @abstractmethod
    async def _let_go(self, family: Family, wanted: Wanted, traffic: TrafficSeen) -> bool: ...

    @abstractmethod
    def _is_released(self, family: Family, wanted: Wanted, traffic: TrafficSeen) -> bool: ...


def _routing(wanted: Wanted) -> Routing | None:
    return wanted.routing if wanted.leave_on is None else None
