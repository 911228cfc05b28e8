"""Checks each change to the world as it lands: it must hurt no request.

A driver is not blamed for an eviction or a scaling that came after the view that it decided on.
"""

from collections import defaultdict
from dataclasses import replace
from math import inf

from serinus.engine.state import Phase
from serinus.engine.world import Steering
from serinus.strategies.replicas import Capacity
from tests.simulation.files import DELAY, DRAIN


class Guard:
    def __init__(self, chaos, world, referee):
        self._chaos, self._world, self._referee = chaos, world, referee
        self._last_routed = defaultdict(lambda: -inf)
        self._asked = None
        self._shrunken = set()

    def before_taking_hold(self):
        self._chaos.require(not self._referee.over, "the workload was taken with no rollout on")

    def before_handing_back(self, revision):
        others = any(pods for name, pods in self._world.scene.pods.items() if name != revision)
        self._chaos.require(not others, "it was handed back with another revision's pods")
        self._referee.handed_back(revision)
        self._asked = None
        self._shrunken.clear()

    def before_effect(self, routing):
        for revision in self._receivers(self._world.scene.live):
            self._last_routed[revision] = self._chaos.loop.now
        self._referee.exposed(routing)

    def before_routing(self, routing):
        world, now, require = self._world, self._chaos.loop.now, self._chaos.require
        scene, before, self._asked = world.scene, self._asked, routing
        self._shrunken = {
            each for each in self._shrunken if scene.ready(each, now) < scene.replicas
        }
        require(scene.held, "a weight was written after the rollout had ended")
        if routing is None or routing == before or world.steering is not Steering.ROUTER:
            return
        require(routing.stable_weight >= 0, "the weights add up to more than 100")
        self._check_withdrawal(before, routing)
        account = self._referee.account
        for older in {routing.stable, routing.canary} - {account.stable, account.canary}:
            had = max(
                (_share(each, older) for each in (before, scene.written) if each), default=100
            )
            require(_share(routing, older) <= had, "a superseded canary got more traffic")
        # After a Git sync the router may hold a routing that the driver never had to write.
        gaining = (
            self._receivers(routing) - self._receivers(before) - self._receivers(scene.written)
        )
        if before is None or world.disturbed_at >= self._referee.decided_at(routing):
            return
        # A side that was dead when the driver looked is left at once, though it may be back now.
        looked = self._referee.decided_at(routing)
        losing = (each for each in scene.pods if _share(routing, each) < _share(before, each))
        if any(scene.ready(each, looked) for each in losing):
            require(
                all(scene.ready(each, now) for each in gaining), "weight on a side without pods"
            )
        files = self._referee.files
        sized_by_hand = files and "setCanaryScale" in str(files.settings)
        rises = _share(routing, routing.canary) > _share(before, routing.canary)
        if rises and routing.canary == self._referee.account.canary and not sized_by_hand:
            enough = 100 * scene.ready(routing.canary, now) >= scene.replicas * routing.weight
            require(enough, "the canary got more traffic than its ready pods bear")
        others = {before.stable, before.canary}
        if routing.stable in self._shrunken and any(
            scene.ready(each, looked) for each in others - {routing.stable}
        ):
            # Its pods are meant to bear the baseline's share too.
            gets, *had = (
                _share(replace(each, baseline=""), routing.stable)
                for each in (routing, before, scene.written)
            )
            bears = 100 * scene.ready(routing.stable, now) / self._floor()
            require(gets <= max(*had, bears), "stable got more traffic than its ready pods bear")

    def before_scaling(self, revision, count):
        world, referee = self._world, self._referee
        self._chaos.require(world.scene.held, "pods were scaled after the rollout had ended")
        routed = bool(referee.files or referee.saved.switch) and world.steering is Steering.ROUTER
        # A pod that became ready since the driver looked is none that it could count on.
        if not count and world.scene.written and world.scene.ready(revision, referee.view_at):
            self._check_emptying(revision, routed)
        if world.disturbed_at < referee.view_at:
            (self._check_share if routed else self._check_capacity)(revision, count)

    def _check_withdrawal(self, before, routing):
        referee, scene = self._referee, self._world.scene
        account = referee.account
        if before and referee.saved.phase is Phase.WITHDRAWING:
            rises = _share(routing, account.canary) > _share(before, account.canary)
            # A takeover shares the router with an older canary alone, which is drained first.
            rises &= not (before.stable == account.canary != before.canary)
            stable_was_dead = self._world.disturbed_at > -inf and not all(
                scene.ready(account.stable, at) for at in (referee.view_at, self._chaos.loop.now)
            )
            self._chaos.require(not rises or stable_was_dead, "a withdrawn canary got more traffic")

    def _check_emptying(self, revision, routed):
        scene, require = self._world.scene, self._chaos.require
        serving = self._receivers(scene.live) | self._receivers(scene.written)
        require(revision not in serving, "the last pod went from a side with weight")
        if routed:
            idle = self._chaos.loop.now - self._last_routed[revision]
            require(idle >= DRAIN, "pods went before they were drained")
            if self._referee.must_linger(revision):
                require(idle >= DELAY, "the old pods went before scaleDownDelay")

    def _check_share(self, revision, count):
        scene = self._world.scene
        if not scene.written or revision != scene.written.stable:
            return
        if count < min(scene.replicas, len(scene.pods.get(revision, ()))):
            self._shrunken.add(revision)
            share = max(_share(each, revision) for each in (scene.live, scene.written) if each)
            was_reset = self._world.reset_at >= self._referee.account.began_at
            enough = was_reset or 100 * count >= scene.replicas * share
            self._chaos.require(enough, "stable shrank below its share of the traffic")

    def _check_capacity(self, revision, count):
        scene, account, at = self._world.scene, self._referee.account, self._referee.view_at
        capacity, require = self._capacity(), self._chaos.require
        had, ready = len(scene.pods.get(revision, ())), scene.ready(revision, at)
        if count < ready:
            total = sum(scene.ready(name, at) for name in scene.pods)
            require(total - ready + count >= self._floor(), "capacity fell under the floor")
        if count > had:
            # One pod of each side, and as many for the baseline, may pass the surge.
            baselines = account.files and account.files.baselines
            room = 2 * -(-scene.replicas // 2) + 1 if baselines else 0
            pods = sum(map(len, scene.pods.values())) + count - had
            require(pods <= max(capacity.ceiling, room), "pods rose above the surge")

    def _floor(self):
        capacity, account = self._capacity(), self._referee.account
        if account.stable in self._world.broken:  # it may go back to as few as at the start
            return min(capacity.floor, max(1, capacity.replicas - account.shortfall))
        return capacity.floor

    def _capacity(self):
        files, replicas = self._referee.files, self._world.scene.replicas
        own, settings = Capacity.of(replicas, *self._world.limits), files.settings if files else {}
        limits = (
            settings.get("maxSurge", own.surge),
            settings.get("maxUnavailable", own.unavailable),
        )
        return Capacity.of(replicas, *limits)

    def _receivers(self, routing):
        if routing is None:
            return set()
        if self._world.steering is Steering.SERVICES:
            return {routing.stable, routing.canary}
        sides = {name for name in (routing.stable, routing.baseline) if _share(routing, name)}
        return sides | ({routing.canary} if routing.weight or routing.routes else set())


def _share(routing, revision):
    share = (revision == routing.stable) * routing.stable_weight
    return share + routing.weight * (
        (revision == routing.canary) + (revision == routing.baseline != "")
    )
