"""A workload's Lease in virtual time: nothing of one holder's happens once another has it."""

import asyncio
import random
import time
from contextlib import suppress
from math import inf

import pytest

from serinus.clients.kubefence import WRITE_DEADLINE
from serinus.clients.kubernetes import KubernetesError
from serinus.control import Control
from serinus.engine.actions import Verb
from serinus.engine.errors import Busy
from serinus.engine.evidence import Query, Value
from serinus.engine.measuring import Measuring
from serinus.engine.verification import Look
from serinus.listening import Listener
from serinus.providers.hub import ProviderHub
from serinus.spec.providers import Queries
from serinus.targets.kubernetes.lease import PERIOD, Lease
from tests.simulation.api import Api
from tests.simulation.loop import CURRENT
from tests.simulation.test_cases import HOUR, Stage, verifying


@pytest.fixture
def stage():
    return Stage()


@pytest.fixture
def landings(monkeypatch):
    """A write's body is its delay before the last check, and after. Its reply is lost."""
    times = []

    async def send(api, method, path, query, delays, media_type, last_check):
        await asyncio.sleep(delays[0])
        last_check()
        times.append(time.monotonic() + delays[1])
        raise KubernetesError(0, "Unreachable", "the connection was cut")

    monkeypatch.setattr(Api, "_send", send)
    return times


def lease_of(stage):
    return Lease(stage.api, "shop", "shop")


async def write(stage, lease, before, after):
    with suppress(KubernetesError):
        await stage.api.behind(lease)._request("PATCH", "", {}, (before, after))


async def take_over(stage, skew):
    """When another process has the Lease."""

    async def claim(_):
        lease = lease_of(stage)
        while True:
            with suppress(Busy, KubernetesError):
                await lease.claim()
                return time.monotonic()

    return await stage.start(claim, skew).task


@pytest.mark.parametrize("skew", [-HOUR, 0, 10, HOUR])
def test_the_latest_write_that_a_holder_can_make_lands_before_a_takeover(stage, landings, skew):
    async def plot():
        await (lease := lease_of(stage)).claim()
        writing = asyncio.create_task(write(stage, lease, 4.9, WRITE_DEADLINE))
        await asyncio.sleep(0.05)
        taken_at = await take_over(stage, skew)
        await writing
        return taken_at

    taken_at = stage.play(plot())
    assert 11.9 < landings[0] < taken_at < PERIOD + 1


def test_a_renewal_does_not_hide_a_write_that_may_still_land(stage, landings):
    async def plot():
        await (lease := lease_of(stage)).claim()
        await write(stage, lease, 3, WRITE_DEADLINE)
        await lease.claim()
        return await take_over(stage, HOUR)

    taken_at = stage.play(plot())
    assert landings[0] < taken_at


def test_a_write_is_announced_anew_after_a_renewal_without_an_answer(stage, landings):
    async def plot():
        await (lease := lease_of(stage)).claim()
        async with lease.writing():
            pass
        stage.chaos.roll, stage.chaos.rng.choice = lambda fault: fault == "lost reply", min
        CURRENT.get().skew -= 1  # which calls for a renewal at once
        with pytest.raises(KubernetesError):
            await lease.claim()
        del stage.chaos.roll
        await asyncio.sleep(1)
        await write(stage, lease, 0, WRITE_DEADLINE)
        return await take_over(stage, HOUR)

    taken_at = stage.play(plot())
    assert landings[0] < taken_at


def test_a_lease_is_not_given_up_while_a_write_may_land(stage, landings):
    async def plot():
        await (lease := lease_of(stage)).claim()
        await write(stage, lease, 0, WRITE_DEADLINE)
        await lease.release()
        return await take_over(stage, 0)

    taken_at = stage.play(plot())
    assert landings[0] < taken_at < WRITE_DEADLINE + 1


def test_no_write_lands_after_a_takeover_whatever_the_holder_does(landings):
    def play(seed):
        stage, rng = Stage(), random.Random(seed)
        stage.chaos.odds["lost reply"] = 0.2

        async def hold(_):
            await (lease := lease_of(stage)).claim()
            stage.chaos.odds["slow call"] = 0.3
            held.set()
            async with asyncio.TaskGroup() as tasks:
                for _ in range(12):
                    delays = rng.uniform(0, 6), rng.uniform(0, WRITE_DEADLINE)
                    tasks.create_task(act(lease, delays if rng.random() < 0.3 else None))
                    await asyncio.sleep(rng.choice([0, 0.002, 1, 3]))
                    if rng.random() < 0.15:
                        CURRENT.get().thaw_at = time.monotonic() + rng.uniform(0, 20)

        async def act(lease, delays):
            with suppress(Busy, KubernetesError):
                await (write(stage, lease, *delays) if delays else lease.claim())

        async def plot():
            lost_replies = stage.chaos.odds.pop("lost reply")
            holder = stage.start(hold)
            await held.wait()
            stage.chaos.odds["lost reply"] = lost_replies
            await take_over(stage, HOUR)
            await holder.task

        held = asyncio.Event()
        stage.play(plot())
        takeovers = [line for line in stage.chaos.trace if "takes the Lease" in line]
        return float(takeovers[1].split()[0])

    written = 0
    for seed in range(150):
        landings.clear()
        taken_at = play(seed)
        assert all(each < taken_at for each in landings), seed
        written += len(landings)
    assert written > 100


@pytest.mark.parametrize(("dead_for", "within"), [(PERIOD + 1, 6), (0, PERIOD + 1)])
def test_abort_waits_no_longer_than_it_must_for_a_driver_that_died_idle(stage, dead_for, within):
    async def plot():
        run = stage.run()
        await stage.until(verifying)
        stage.chaos.roll = lambda fault: fault == "no data"
        await asyncio.sleep(4)
        run.thaw_at = inf
        await asyncio.sleep(dead_for)
        began = time.monotonic()
        abort = stage.start(lambda s: Control(s, Listener(), None, False).act(Verb.ABORT))
        await stage.until(lambda state: state.handled)
        waited = time.monotonic() - began
        return waited, await abort.task

    waited, result = stage.play(plot())
    assert waited < within
    assert result.outcome == "rolled-back"


def test_a_claim_that_froze_while_it_was_being_answered_does_not_hold(stage):
    async def hold(_):
        def freeze_once_it_has_landed(process):
            if process is holder and stage.api._lease and not process.thaw_at:
                process.thaw_at = time.monotonic() + 100
            return process.thaw_at > time.monotonic()

        stage.chaos.strike = freeze_once_it_has_landed
        await lease_of(stage).claim()

    async def plot():
        nonlocal holder
        holder = stage.start(hold)
        await asyncio.sleep(1)
        await take_over(stage, 0)
        with pytest.raises(Busy):
            await holder.task

    holder = None
    stage.play(plot())


def test_a_driver_that_thaws_starts_no_job_that_its_successor_cancelled(stage, monkeypatch):
    pursue, started = Measuring.pursue, []

    def pursue_and_freeze(measuring, looks):
        if not frozen.is_set() and any(look.queries[0].handle for look in looks):
            CURRENT.get().thaw_at = time.monotonic() + 100
            frozen.set()
        pursue(measuring, looks)

    async def plot():
        stage.chaos.roll = lambda fault: fault == "job"
        run = stage.run()
        await frozen.wait()
        abort = stage.start(lambda s: Control(s, Listener(), None, False).act(Verb.ABORT))
        return await abort.task, await run.task

    frozen = asyncio.Event()
    monkeypatch.setattr(Measuring, "pursue", pursue_and_freeze)
    monkeypatch.setattr(stage.referee, "job_started", lambda _: started.append(time.monotonic()))
    aborted, thawed = stage.play(plot())
    assert (aborted.outcome, thawed.outcome) == ("rolled-back", "error")
    assert not [each for each in started if each > 100]


@pytest.mark.parametrize(
    ("block", "sent"),
    [
        ({"prometheus": {"query": "up"}}, True),
        ({"web": {"url": "http://shop"}}, True),
        ({"web": {"url": "http://shop", "method": "POST"}}, False),
    ],
)
def test_only_a_check_with_side_effects_needs_the_claim(stage, block, sent):
    class Answering:
        async def measure(self, query):
            return Value(1.0)

    async def lost():
        raise Busy("another driver took the rollout over")

    async def plot():
        (kind,), woken = block, asyncio.Event()
        query = Query("1", "m", "canary", kind, Queries.model_validate(block).block, {}, 0)
        hub = ProviderHub({}, overrides={kind: Answering()})
        measuring = Measuring(hub, woken.set, claim=lost)
        measuring.pursue([Look("1", (query,))])
        await woken.wait()
        return bool(measuring.answers()), measuring.busy

    assert stage.play(plot()) == (sent, False)
