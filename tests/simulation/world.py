"""Pods and a router, as they really are, and the target through which drivers see and change them.

Pods start slowly or never, and get evicted. The router lags, goes down, and has its weight reset by
a Git sync; one that confirms may lag far beyond its settle time.
"""

from functools import partial
from math import inf
from typing import NamedTuple

from serinus.clients.kubernetes import KubernetesError
from serinus.engine.errors import Refused
from serinus.engine.world import (
    Effect,
    Freeze,
    Observation,
    PodSet,
    Proposal,
    Release,
    Routing,
    Steering,
)
from serinus.strategies.replicas import Capacity
from serinus.targets.kubernetes.api import translated
from serinus.targets.kubernetes.traffic import steering_of
from tests.simulation.chaos import History
from tests.simulation.files import DEADLINE, SETTLE
from tests.simulation.loop import EPOCH

FIRST = "v1"
_SIZES = (1, 2, 3, 4, 4, 10)


class Scene(NamedTuple):
    replicas: int
    pods: dict
    """For each revision, when each pod is ready, earliest first."""
    own: str = FIRST
    """The revision that the workload asks for."""
    held: bool = False
    """A rollout has the workload."""
    written: Routing | None = None
    live: Routing | None = None
    lagging: int = 0
    """Writes that the router has yet to follow."""
    freeze: Freeze | None = None

    def ready(self, revision, at):
        return sum(ready_at <= at for ready_at in self.pods.get(revision, ()))


class World:
    def __init__(self, chaos, steering):
        self._chaos, self.steering, rng = chaos, steering, chaos.rng
        self.limits = rng.choice([(), (), (0, 1), (1, 0), ("100%", "50%")])
        replicas = rng.choice(_SIZES[self.limits == (0, 1) :])
        self.history = History(chaos, Scene(replicas, {FIRST: (-1,) * replicas}))
        self.broken = rng.choices([(), ("v2",), (FIRST,)], [40, 2, 1])[0]
        self.confirms = steering is Steering.ROUTER and rng.random() < 0.4
        self.copies = {}
        """For each fresh baseline, the revision that it is made from."""
        self.earlier = []
        self.watchers = []
        self.disturbed_at = self.reset_at = -inf
        self.guard = None
        self._start_up = rng.choice([0, 0.5, 3])
        self._live_at = self._down_until = 0.0

    def __str__(self):
        router = "a router that confirms" if self.confirms else self.steering
        size = f"{self.scene.replicas} replicas, limits {self.limits or 'as usual'}"
        return f"{size}, steered by {router}; never ready: {', '.join(self.broken) or 'none'}"

    @property
    def scene(self):
        return self.history.latest

    def route(self, routing):
        chaos = self._chaos
        if chaos.loop.now < self._down_until:
            raise KubernetesError(500, "InternalError", "the router's webhook is down")
        chaos.note("> routes", shown(routing))
        self.guard.before_routing(routing)
        self._write(routing)

    def scale(self, revision, count):
        self._chaos.note("> scales", revision, "to", count)
        self.guard.before_scaling(revision, count)
        self._resize(revision, count)

    def take_hold(self):
        self._chaos.note("> takes hold of the workload")
        self.guard.before_taking_hold()
        self._change(held=True)

    def hand_back(self, revision):
        self._chaos.note("> hands the workload back, on", revision)
        self.guard.before_handing_back(revision)
        if revision != self.scene.own:
            self.earlier.append(self.scene.own)
        self._live_at = -inf
        self._change(own=revision, held=False, written=None, live=None)
        self._resize(revision, self.scene.replicas)

    def scale_workload(self, replicas):
        self._chaos.note("! the workload is scaled to", replicas)
        self.disturbed_at = self._chaos.loop.now
        self._change(replicas=replicas)
        if not self.scene.held:
            self._resize(self.scene.own, replicas)

    def disturb(self):
        chaos, rng, scene, now = self._chaos, self._chaos.rng, self.scene, self._chaos.loop.now
        if chaos.roll("eviction"):
            revision = rng.choice([name for name, pods in scene.pods.items() if pods] or [FIRST])
            pods = scene.pods[revision]
            spared = rng.choice([0, max(0, len(pods) - 1)])
            chaos.note("!", len(pods) - spared, "pods of", revision, "are evicted")
            self.disturbed_at = now
            self._resize(revision, len(pods), spared)
        if chaos.roll("scaling"):
            self.scale_workload(rng.choice(_SIZES[1:]))
        if self.steering is Steering.ROUTER and scene.written:
            if not scene.written.idle and chaos.roll("router reset"):
                chaos.note("! a Git sync resets the weight")
                self.reset_at = now
                self._write(Routing(scene.written.stable, scene.written.canary))
            if chaos.roll("router down"):
                self._down_until = now + rng.uniform(0, 6)
        if not scene.freeze and chaos.roll("release freeze"):
            seconds = rng.choice([1, 5, 5, DEADLINE + 5])
            chaos.note("! releases are frozen for", seconds, "s")
            self._change(freeze=Freeze("frozen", rng.choice([None, EPOCH + now + seconds])))
            self._later(now + seconds, partial(self._change, freeze=None))

    def mend(self):
        self._chaos.note("! pods of", *self.broken, "start again")
        mended, self.broken, self.disturbed_at = self.broken, (), self._chaos.loop.now
        for revision in mended:
            self._resize(revision, len(self.scene.pods.get(revision, ())), spared=0)

    def _write(self, routing):
        def take_effect():
            self._change(lagging=self.scene.lagging - 1)
            if self._live_at >= at and self.scene.held:
                self._chaos.note("the router follows:", shown(routing))
                self.guard.before_effect(routing)
                self._change(live=routing)

        lag = self._chaos.rng.uniform(0, SETTLE * (3 if self.confirms else 1))
        at = self._live_at = max(self._live_at, self._chaos.loop.now + lag)
        self._change(written=routing, lagging=self.scene.lagging + 1)
        self._later(at, take_effect)

    def _resize(self, revision, count, spared=inf):
        """Kubernetes removes unready pods first."""
        pods = self.scene.pods.get(revision, ())[: min(count, spared)]
        if self.copies.get(revision, revision) in self.broken:
            new = [inf] * (count - len(pods))
        else:
            moments = [self._chaos.loop.now + self._chaos.rng.uniform(0, self._start_up)] * 2
            moments[1] += self._chaos.rng.choice([0, self._start_up / 2])
            new = [moments[index % 2] for index in range(count - len(pods))]
            for moment in dict.fromkeys(new):
                self._later(moment, self.tell_watchers)
        self._change(pods=self.scene.pods | {revision: tuple(sorted([*pods, *new]))})

    def _later(self, when, what):
        self._chaos.loop.call_at(when, what, context=self._chaos.loop.outside)

    def _change(self, **changes):
        self.history.add(self.scene._replace(**changes))
        self.tell_watchers()

    def tell_watchers(self):
        for wake in self.watchers:
            wake()


class Target:
    """Like a real one, it acts on what it last saw, with a request for each change."""

    def __init__(self, chaos, world, referee, write, traffic):
        self._chaos, self._world, self._referee, self._write = chaos, world, referee, write
        self._steering = steering_of(traffic)

    async def propose(self, change, running):
        _, scene = await self._look()
        stable = running.stable.revision if running else scene.own
        if change.again:
            canary = change.again.revision
        elif change.back_to:
            canary = change.back_to
        elif change.back_to is not None:
            earlier = [each for each in self._world.earlier if each not in change.rejected]
            if not earlier:
                raise Refused("there is no earlier revision")
            canary = earlier[-1]
        else:
            canary = change.images.get("", f"{stable}'" if change.restart else stable)
        return Proposal(Release(stable, stable), Release(canary, canary))

    async def observe(self, wanted):
        world = self._world
        at, scene = self._seen = await self._look()
        self._referee.looked(at, scene)
        routing = wanted.routing
        if routing != scene.written or (world.confirms and scene.lagging):
            effect = Effect.PENDING
        else:
            effect = Effect.CONFIRMED if world.confirms else Effect.WRITTEN
        return Observation(
            Capacity.of(scene.replicas, *world.limits),
            {
                name: PodSet(len(pods), scene.ready(name, at), len(pods))
                for name, pods in scene.pods.items()
            },
            DEADLINE,
            released=not scene.held and wanted.leave_on == scene.own,
            steering=self._steering,
            effect=effect,
            unwritten=routing != scene.written,
            settle=SETTLE,
            freeze=scene.freeze,
        )

    async def converge(self, wanted):
        world, (_, scene) = self._world, self._seen
        self._referee.acting(wanted)
        world.copies[wanted.baseline] = wanted.stable.revision
        writes = []
        if wanted.leave_on is not None:
            if scene.held or scene.own != wanted.leave_on:
                writes.append(partial(world.hand_back, wanted.leave_on))
        else:
            writes += [world.take_hold] * (not scene.held)
            if wanted.routing != scene.written:
                writes.append(partial(world.route, wanted.routing))
            for revision, count in wanted.pods.items():
                if count != len(scene.pods.get(revision, ())):
                    writes.append(partial(world.scale, revision, count))
        for write in writes:
            try:
                with translated():
                    await self._write(write)
            finally:  # the daemon's cache asks again for what it may have written
                world.history.catch_up()
        return bool(writes)

    async def _look(self):
        with translated():
            at, scene = await self._chaos.call(self._world.history.read)
        if at < self._chaos.loop.now:  # the rest of the watch is on its way
            self._chaos.loop.call_later(1, self._world.tell_watchers)
        return at, scene


def shown(routing):
    if routing is None:
        return "nothing"
    extras = [routing.baseline] * bool(routing.baseline) + [each.name for each in routing.routes]
    sides = f"{routing.stable} {routing.stable_weight}%, {routing.canary} {routing.weight}%"
    return sides + "".join(f" +{each}" for each in extras)
