"""The target port: what the engine wants of the thing rolled out, and what it is told of it."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from functools import lru_cache
from typing import Any, Protocol

from serinus.spec.pod_metadata import PodMetadata
from serinus.spec.routes import HeaderRoute, MirrorRoute, Route
from serinus.strategies.replicas import Capacity


@dataclass(frozen=True, slots=True)
class Release:
    revision: str
    """Names the release's pod set. The same content gives the same revision."""
    image: str
    """For people to read."""
    template: dict[str, Any] = field(default_factory=dict)
    """Whatever JSON the target needs to start the release. It is kept in the state."""


@dataclass(frozen=True, slots=True)
class Change:
    """What to roll out. Images apply on top of the manifest, or else of what is running."""

    images: Mapping[str, str] = field(default_factory=dict)
    """By container name; the key "" means the obvious container."""
    manifest: Mapping[str, Any] | None = None
    promote: bool = True
    restart: bool = False
    again: Release | None = None
    """A release that this target proposed before."""
    back_to: str | None = None
    """An earlier revision to return to; "" means the latest one that is not in `rejected`."""
    rejected: frozenset[str] = frozenset()
    replaced: tuple[str, Release] | None = None
    """For a target without history: the last promoted revision, and the release it replaced."""
    routings: tuple["Routing", ...] = ()
    """A sample of each kind that the steps ask for, so that a router can refuse them in time."""
    roles: tuple[PodMetadata, ...] = ()
    """What pods will be given, for the same purpose."""


@dataclass(frozen=True, slots=True)
class Proposal:
    stable: Release
    canary: Release
    """Has the stable revision when there is nothing to change."""
    manifest: Mapping[str, Any] | None = None
    """The workload as it will be, for `fieldRef` args."""
    warnings: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True)
class Routing:
    """The revision behind each side of the split, and what the canary side receives."""

    stable: str
    canary: str
    weight: int = 0
    routes: tuple[Route, ...] = ()
    baseline: str = ""
    """A third set, which gets `weight` percent too, out of the stable side's share."""

    @property
    def header_routes(self) -> tuple[HeaderRoute, ...]:
        return tuple(route for route in self.routes if isinstance(route, HeaderRoute))

    @property
    def mirror_routes(self) -> tuple[MirrorRoute, ...]:
        return tuple(route for route in self.routes if isinstance(route, MirrorRoute))

    @property
    def stable_weight(self) -> int:
        return 100 - self.weight * (2 if self.baseline else 1)

    @property
    def idle(self) -> bool:
        """The canary side receives nothing."""
        return not self.weight and not self.routes


@dataclass(frozen=True, slots=True)
class Roles:
    by_revision: Mapping[str, PodMetadata]
    """What each revision's pods are to carry."""
    every: tuple[PodMetadata, ...]
    """Also a role that no revision has, so that it can be taken off."""


@dataclass(frozen=True, slots=True)
class Wanted:
    stable: Release
    canary: Release
    pods: Mapping[str, int] = field(default_factory=dict)
    """By revision. A set that is not named is left alone."""
    routing: Routing | None = None
    leave_on: str | None = None
    """Set at the end: make this revision the workload's own, undo all else, and let go."""
    condemned: bool = False
    """The canary did not pass, so the workload must not be left asking for it."""
    weight: int | None = None
    """In place: the canary's share, for a target that can set one apart from the counts."""
    baseline: str = ""
    """The revision of a set in `pods` that is to be made anew from the stable release."""
    roles: Roles | None = None

    def release_of(self, revision: str) -> Release | None:
        if revision == self.canary.revision:
            return self.canary
        return self.stable if revision in (self.stable.revision, self.baseline) else None


@lru_cache(maxsize=4096)
def baseline_revision(stable: str, canary: str) -> str:
    """Unlike either name, so that no query that matches pods by prefix mixes them up."""
    return hashlib.sha256(f"baseline {stable} {canary}".encode()).hexdigest()[:10]


class Steering(StrEnum):
    """How a target divides traffic."""

    PODS = "pods"
    """By the ratio of pods alone; `Wanted.routing` stays None."""
    SERVICES = "services"
    """The same, but each side also has an address, which `Wanted.routing` points."""
    ROUTER = "router"
    IN_PLACE = "in place"
    """By ratio, among a fixed number of pods. The target is given the final counts, and keeps
    enough available on its way there; `PodSet.desired` counts those that it has begun on."""


class Effect(StrEnum):
    """How far `Wanted.routing` is known to hold."""

    PENDING = "pending"
    WRITTEN = "written"
    CONFIRMED = "confirmed"


@dataclass(frozen=True, slots=True)
class PodSet:
    desired: int = 0
    available: int = 0
    """Never more than `desired`: pods about to be removed do not count."""
    existing: int = 0
    pattern: str = ""
    """A regular expression that matches these pods' names and no others."""
    problem: str = ""
    """Why some are not available, if the target knows."""
    failure: str = ""
    """Why the target has given up on making this set whole. It ends the deadline at once."""


NO_PODS = PodSet()


@dataclass(frozen=True, slots=True)
class Freeze:
    """No weight may rise, and no promotion begin."""

    reason: str
    until: float | None = None


@dataclass(frozen=True, slots=True)
class Observation:
    capacity: Capacity
    sets: Mapping[str, PodSet]
    deadline: float = 600
    """Seconds that the rollout may wait without progress. Infinite if it reports `failure`."""
    released: bool = False
    """`Wanted.leave_on` is fully carried out."""
    steering: Steering = Steering.PODS
    effect: Effect = Effect.PENDING
    settle: float = 0
    """Seconds from a routing being seen in place until all traffic follows it."""
    waiting_for: str = ""
    """What keeps the routing pending, or the target from letting go."""
    interference: str = ""
    """Set when someone else changed the workload so that the rollout cannot go on."""
    freeze: Freeze | None = None
    weight: int | None = None
    """The last `Wanted.weight` that was set, if the target sets any."""
    warnings: tuple[str, ...] = ()
    """New since the last observation."""
    largest_set: int | None = None
    """The most pods that one revision can have, if the target has a limit."""
    unwritten: bool = False
    """The routing is pending because it is not written, and not because the router lags."""

    def pods(self, revision: str) -> PodSet:
        return self.sets.get(revision, NO_PODS)


class Target(Protocol):
    """Methods raise the errors of `engine.errors`."""

    async def propose(self, change: Change, running: Wanted | None) -> Proposal:
        """Check that the change can be rolled out, and name both sides. Touches nothing.

        `running` is set while an unfinished rollout has the target: its stable side stays stable.
        """

    async def observe(self, wanted: Wanted) -> Observation:
        """Report the world, compared with `wanted`."""

    async def converge(self, wanted: Wanted) -> bool:
        """Move towards `wanted` without waiting, and say whether anything was changed.

        It follows each `observe`, and may act on what that saw. It must be safe to repeat and to
        cut short at any point.
        """
