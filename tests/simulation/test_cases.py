"""Faults that the simulation found, each by itself."""

import asyncio
import time
from dataclasses import replace
from math import inf

import pytest

from serinus.control import Control
from serinus.engine.actions import Action, Verb
from serinus.engine.clock import RealClock
from serinus.engine.errors import Busy
from serinus.engine.state import Phase, Purpose
from serinus.engine.world import Change, Steering
from serinus.listening import Listener
from serinus.orders import Order
from serinus.pipeline import Pipeline, never
from serinus.targets.kubernetes.lease import PERIOD, Lease
from tests.simulation.api import Api
from tests.simulation.chaos import Chaos
from tests.simulation.drivers import Daemon, site_in
from tests.simulation.files import VARIANTS, files_of
from tests.simulation.guard import Guard
from tests.simulation.loop import CURRENT, Process
from tests.simulation.referee import Referee
from tests.simulation.virtual import run_virtually
from tests.simulation.world import World

HOUR = 3600


class Stage:
    """A calm world behind a router, with the simulation's own checks."""

    def __init__(self, suits=None):
        self.chaos = chaos = Chaos(0, tracing=True)
        chaos.odds.clear()
        self.world = world = World(chaos, Steering.ROUTER)
        world.broken = ()
        self.referee = Referee(chaos, world)
        self.api = Api(chaos, self.referee.record_changed, world.history)
        world.guard = Guard(chaos, world, self.referee)
        every = (files_of(Steering.ROUTER, variant) for variant in range(VARIANTS))
        self.files = next(each for each in every if _is_simple(each) and (suits or _lingers)(each))

    def play(self, plot):
        task = run_virtually(self.chaos.loop, plot, until=300)
        assert not self.chaos.violation, "\n".join(self.chaos.trace)
        assert not task.cancelled(), "it did not end"
        return task.result()

    def site(self):
        return site_in(self.chaos, self.api, self.world, self.referee)

    def order(self, image):
        return Order(Change({"": image}), self.files.bundle)

    def start(self, work, skew=0):
        async def main():
            return await work(self.site())

        self.chaos.loop.start(process := Process(f"at {time.monotonic()}", skew), main())
        return process

    def run(self, skew=0):
        return self.start(lambda s: Pipeline(s, Listener(), never).roll_out(self.order("v2")), skew)

    async def until(self, holds):
        while not (self.referee.saved and holds(self.referee.saved)):  # noqa: ASYNC110
            await asyncio.sleep(0.002)


def _is_simple(files):
    return not files.windows and not files.hooks and "pause" not in str(files.settings)


def _lingers(files):
    return files.strategy == "blueGreen" and "scaleDownDelay" in files.settings and files.count > 1


def _shrinks(files):
    return "dynamicStableScale" in files.settings and _weights(files)[0] >= 25


def _weights(files):
    return [step["setWeight"] for step in files.settings["steps"]]


def verifying(state):
    return state.phase is Phase.VERIFYING


def draining(state):
    return state.switch and state.switch.idle_since


@pytest.fixture
def stage():
    return Stage()


def test_an_abort_outlives_a_save_whose_reply_is_lost(stage):
    async def plot():
        run = stage.run()
        await stage.until(verifying)
        await stage.site().store.submit(Action.on(stage.referee.saved, "1", Verb.ABORT, "me"))
        stage.chaos.roll = lambda fault: fault == "lost reply" and stage.referee.saved.handled
        await stage.until(lambda state: state.handled)
        del stage.chaos.roll
        return await run.task

    assert stage.play(plot()).reason == "aborted by me"


@pytest.mark.parametrize("jump", [-HOUR, HOUR])
@pytest.mark.parametrize("moment", [verifying, draining])
def test_a_clock_that_jumps_neither_stalls_a_rollout_nor_cuts_its_waits(stage, moment, jump):
    async def plot():
        run = stage.run()
        await stage.until(moment)
        run.skew += jump
        return await run.task

    assert stage.play(plot()).verified


@pytest.mark.parametrize("skew", [-HOUR, HOUR])
def test_a_successor_with_another_clock_finishes(stage, skew):
    async def plot():
        first = stage.run()
        await stage.until(verifying)
        first.thaw_at = inf
        return await stage.run(skew).task

    assert stage.play(plot()).verified


def test_measurements_that_a_clock_far_ahead_has_planned_are_not_waited_for(stage):
    async def plot():
        first = stage.run()
        await stage.until(verifying)
        first.thaw_at = inf
        stage.chaos.roll = lambda fault: fault == "no data"  # which is saved
        ahead = stage.run(HOUR)
        await stage.until(lambda state: state.decided_at > time.time() + HOUR / 2)
        assert verifying(stage.referee.saved)
        ahead.thaw_at = inf
        del stage.chaos.roll
        return await stage.run().task

    assert stage.play(plot()).verified


def test_a_wait_ends_although_the_clock_was_set_back_just_as_it_was_due(stage):
    async def plot():
        with RealClock() as clock:
            waiting = asyncio.create_task(clock.wait(asyncio.Event(), clock.now() + 1, False))
            for jump in (-HOUR, HOUR):
                await asyncio.sleep(0.7)
                CURRENT.get().skew += jump
            await waiting
        return time.monotonic()

    assert stage.play(plot()) < 5


def test_a_clock_that_is_ahead_takes_no_lease_from_a_live_driver(stage):
    async def plot():
        stage.run()
        await stage.until(verifying)
        with pytest.raises(Busy):
            await stage.start(lambda _: Lease(stage.api, "shop", "shop").claim(), HOUR).task

    stage.play(plot())


def test_abort_acts_by_itself_although_its_clock_shows_a_dead_driver_as_alive(stage):
    async def plot():
        run = stage.run()
        await stage.until(verifying)
        run.thaw_at = inf
        abort = stage.start(lambda s: Control(s, Listener(), None, False).act(Verb.ABORT), -HOUR)
        return await abort.task

    assert stage.play(plot()).outcome == "rolled-back"


def test_a_driver_that_thaws_in_the_middle_of_a_write_changes_nothing(stage, monkeypatch):
    send, frozen = Api._send, []

    async def freeze_first(*request):
        if not frozen and stage.referee.saved.step > 0:
            frozen.append(first)
            first.thaw_at = time.monotonic() + 100
        await send(*request)

    async def plot():
        nonlocal first
        first = stage.run()
        await stage.until(lambda _: frozen)
        return await stage.run().task, await first.task

    first = None
    monkeypatch.setattr(Api, "_send", freeze_first)
    successor, thawed = stage.play(plot())
    assert (successor.outcome, thawed.outcome) == ("promoted", "error")


def test_the_old_version_asked_for_during_the_delay_serves_again_at_once(stage):
    async def plot():
        wish = stage.order("v2")
        daemon = stage.start(lambda s: Daemon(s, Listener(), stage.world, lambda: wish).run())
        await stage.until(draining)
        pods, wish = stage.world.scene.pods["v1"], stage.order("v1")
        stage.world.tell_watchers()
        await daemon.task
        return pods

    assert stage.play(plot()) == stage.world.scene.pods["v1"]
    assert stage.referee.endings == ["rolled-back"]


def test_a_withdrawal_does_not_write_a_rise_that_a_dead_driver_had_only_decided():
    stage = Stage(_shrinks)
    world = stage.world

    async def plot():
        run = stage.run()
        await stage.until(lambda state: state.switch and state.switch.routing.weight)
        run.thaw_at = inf
        assert not world.scene.written.weight
        world.scale_workload(10 * world.scene.replicas)
        abort = stage.start(lambda site: Control(site, Listener(), None, False).act(Verb.ABORT))
        return await abort.task

    assert stage.play(plot()).outcome == "rolled-back"
    assert stage.referee.account.weights <= {0}


def test_a_trial_finishes_the_promotion_of_its_image_that_a_dead_driver_began(stage):
    warnings = []

    async def plot():
        run = stage.run()
        await stage.until(lambda state: state.phase is Phase.PROMOTING)
        run.thaw_at = inf
        trial = replace(stage.order("v2"), purpose=Purpose.TRIAL)
        listener = Listener(lambda event: warnings.append(event.message))
        return await stage.start(lambda site: Pipeline(site, listener, never).roll_out(trial)).task

    assert stage.play(plot()).outcome == "promoted"
    assert "an earlier run began to promote it, so this one finishes that" in warnings


def test_a_run_of_a_rejected_image_withdraws_a_canary_that_has_no_driver(stage):
    def run(image):
        return stage.start(lambda s: Pipeline(s, Listener(), never).roll_out(stage.order(image)))

    async def plot():
        first = run("v2")
        await stage.until(verifying)
        await stage.site().store.submit(Action.on(stage.referee.saved, "1", Verb.ABORT, "me"))
        await first.task
        await asyncio.sleep(PERIOD)
        second = run("v3")
        await stage.until(verifying)
        second.thaw_at = inf
        return await run("v2").task

    assert "it was rejected before" in stage.play(plot()).reason
    assert not stage.world.scene.pods["v3"]
    assert list(stage.referee.saved.rejected) == ["v2"]


def test_an_abort_between_the_last_decision_and_its_save_still_counts(stage):
    async def trial(site):
        save = site.store.save

        async def save_late(state):
            if state.done and not state.handled:
                await stage.site().store.submit(Action.on(state, "1", Verb.ABORT, "me"))
            await save(state)

        site.store.save = save_late
        order = replace(stage.order("v2"), purpose=Purpose.TRIAL)
        return await Pipeline(site, Listener(), never).roll_out(order)

    async def plot():
        return await stage.start(trial).task

    result = stage.play(plot())
    assert (result.outcome, result.reason) == ("rolled-back", "aborted by me")


def test_a_second_abort_finishes_a_stuck_withdrawal_that_needs_only_time():
    stage = Stage(_shrinks)
    world = stage.world
    world.confirms = True

    def abort():
        return stage.start(lambda site: Control(site, Listener(), None, False).act(Verb.ABORT)).task

    async def plot():
        run = stage.run()
        await stage.until(verifying)
        run.thaw_at = inf
        world._change(lagging=1)
        first = await abort()
        world._change(lagging=0)
        await asyncio.sleep(PERIOD)
        return first.outcome, (await abort()).outcome

    assert stage.play(plot()) == ("error", "rolled-back")


def test_a_baseline_that_never_starts_is_not_held_against_the_fix():
    stage = Stage(lambda files: files.settings.get("steps", [{}])[0].get("freshBaseline"))
    stage.world.broken = ("v1",)

    async def plot():
        return await stage.run().task

    result = stage.play(plot())
    assert (result.outcome, stage.referee.saved.rejected) == ("undecided", {})
    assert "baseline pods are ready" in result.reason


def test_a_withdrawal_keeps_an_unconfirmed_rise_while_stable_lacks_pods():
    stage = Stage(lambda files: _shrinks(files) and _weights(files)[:2] in ([25, 80], [50, 80]))
    first = _weights(stage.files)[0]
    world = stage.world
    world.confirms = True

    async def plot():
        run = stage.run()
        await stage.until(lambda _: world.scene.written and world.scene.written.weight > first)
        world.broken, world.disturbed_at = ("v1",), time.monotonic()
        world._resize("v1", world.scene.replicas, spared=1)
        run.task.cancel()
        await stage.until(lambda state: state.phase is Phase.WITHDRAWING)
        await asyncio.sleep(5)
        return world.scene.written.weight

    assert stage.play(plot()) > first


def test_a_successor_does_not_write_a_decided_rise_for_pods_that_have_gone_since():
    stage = Stage(_shrinks)
    world = stage.world

    async def plot():
        first = stage.run()
        await stage.until(lambda state: state.switch and state.switch.routing.weight)
        first.thaw_at = inf
        world.broken = ("v2",)
        world._resize("v2", len(world.scene.pods["v2"]), spared=1)
        world.disturbed_at = time.monotonic()
        return await stage.run().task

    assert "1 of 2 canary pods are ready" in stage.play(plot()).reason
    assert stage.referee.account.weights <= {0}
