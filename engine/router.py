"""The router port: given the user's objects and a split, what those objects should be.

A router reads and writes nothing itself. One applier fetches what it names, takes our earlier
changes out, calls `shape`, and writes whatever differs; a dry run prints the same differences.
"""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from copy import deepcopy
from dataclasses import dataclass, field
from typing import Any, ClassVar
from zlib import crc32

from serinus.engine.errors import Refused
from serinus.engine.world import Effect, Routing
from serinus.spec.fields import Model
from serinus.spec.traffic import Traffic

Object = dict[str, Any]


@dataclass(frozen=True, slots=True)
class Resource:
    """A namespaced kind. Its version is the one that the cluster prefers."""

    group: str
    kind: str

    def named(self, name: str) -> "Ref":
        return Ref(self, name)


@dataclass(frozen=True, slots=True)
class Ref:
    """An object in the workload's namespace."""

    resource: Resource
    name: str

    def __str__(self) -> str:
        return f"{self.resource.kind} {self.name}"


@dataclass(frozen=True, slots=True)
class Scene:
    found: Mapping[Ref, Object]
    """The user's objects, with our changes taken out."""
    live: Mapping[Ref, Object]
    """The same objects as they stand."""
    services: Mapping[str, Object] = field(default_factory=dict)
    pinned: Mapping[str, str] = field(default_factory=dict)
    """The revision that each pinned Service selects."""
    endpoints: Mapping[str, frozenset[str]] = field(default_factory=dict)
    """Each Service's ready addresses. Given only to `lagging` and `effect`."""
    baseline_waits: bool = False
    """A fresh baseline is to be listed at weight 0, until the router has come to know it."""

    def copy_of(self, ref: Ref) -> Object:
        if ref not in self.found:
            raise Refused(f"`traffic` names {ref}, and the workload's namespace has none")
        return deepcopy(self.found[ref])


def baseline_name(stable: str) -> str:
    """For the Service or subset of a fresh baseline. It must be a DNS label."""
    if len(stable) > 54:
        stable = f"{stable[:45]}-{crc32(stable.encode()):08x}"
    return f"{stable}-baseline"


class Router(ABC):
    settle: float = 5
    """Seconds that the router may take to apply a change, unless `traffic.settleTime` says."""
    reads: Sequence[Ref] = ()
    """The user's objects that are only read."""
    edits: Sequence[Ref] = ()
    """The user's objects that are changed, and restored at the end."""
    makes: Sequence[Resource] = ()
    """The kinds of the objects that are created, and deleted at the end."""

    settings_model: ClassVar[type[Model] | None] = None
    """For a plug-in: checks its block under `traffic.plugins`."""
    header_routes: ClassVar[bool] = False
    """For a plug-in: whether `shape` carries out `Routing.header_routes`."""
    mirror_routes: ClassVar[bool] = False
    """For a plug-in: whether `shape` carries out `Routing.mirror_routes`."""
    fresh_baseline: ClassVar[bool] = False
    """Whether `shape` gives a third Service its part of `shares`."""

    def __init__(self, traffic: Traffic, namespace: str, workload: str) -> None:
        self.traffic = traffic
        self.namespace = namespace
        self.workload = workload
        self.claimant = workload
        """The name under which its changes are noted."""
        self.stable_service, self.canary_service = (name or "" for name in traffic.sides)
        needs_one = self.fresh_baseline and self.stable_service
        self.baseline_service = baseline_name(self.stable_service) if needs_one else ""
        """The Service that is made for a routing with a baseline."""

    def shares(
        self, scene: Scene, routing: Routing, names: tuple[str, str, str] | None = None
    ) -> dict[str, int]:
        """The percentages of the stable Service, the canary's and any baseline's, in that order."""
        stable, canary, baseline = names or (
            self.stable_service,
            self.canary_service,
            self.baseline_service,
        )
        third = (
            {baseline: 0 if scene.baseline_waits else routing.weight} if routing.baseline else {}
        )
        return {stable: 100 - routing.weight - sum(third.values()), canary: routing.weight} | third

    @abstractmethod
    def shape(self, scene: Scene, routing: Routing) -> Mapping[Ref, Object]:
        """The edited and the created objects under this routing, in the order to write them.

        Raises `Refused` if the user's objects cannot carry it. An object to create needs only
        its `spec`, and any labels and annotations.
        """

    def leave(self, scene: Scene) -> Mapping[Ref, Object]:
        """The edited objects that must not go back to how they were found."""
        return {}

    def pins(self, scene: Scene, routing: Routing) -> Mapping[str, str]:
        """The revision for each Service that `traffic` names. One left out is unpinned."""
        return {self.stable_service: routing.stable, self.canary_service: routing.canary}

    async def check(self, scene: Scene, pod_labels: Sequence[Mapping[str, str]]) -> list[str]:
        """Before anything moves, with all Services in the scene: refuse, or return warnings."""
        return []

    async def lagging(self, scene: Scene, routing: Routing) -> str:
        """Why the router cannot yet reach the Services' pods. Like `effect`, it must not wait."""
        return ""

    async def effect(self, scene: Scene, routing: Routing) -> tuple[Effect, str]:
        """How far the routing holds now that it is written, and what keeps it pending."""
        return Effect.WRITTEN, ""
