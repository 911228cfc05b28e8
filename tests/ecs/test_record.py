"""Two drivers and one S3 object."""

import asyncio
import json
from dataclasses import replace
from itertools import islice

import pytest

from serinus.engine.actions import Action, Verb
from serinus.engine.errors import Busy, CannotAct, Refused, Unavailable
from serinus.engine.state import Outcome, Phase, Purpose
from serinus.engine.world import Proposal, Release
from serinus.starting import first_state
from serinus.targets.ecs import record
from serinus.targets.ecs.platform import EcsPlatform
from serinus.targets.hosts.store import FileStore
from tests.ecs.shop import files

SIDES = Proposal(Release("a", "shop:1"), Release("b", "shop:2"))
STATE = first_state("shop", "prod", Purpose.RESTART, None, SIDES, {}, 0)


def store():
    return EcsPlatform(files().bundle(None).rollout.ecs_service).store


def test_of_drivers_that_start_together_one_wins(cloud_with):
    cloud_with("ECS")

    async def race():
        stores = [store() for _ in range(5)]

        async def drive(each):
            await each.claim()
            while True:
                await each.save(STATE)
                await each.claim()

        drivers = [asyncio.create_task(drive(each)) for each in stores]
        for loser in islice(asyncio.as_completed(drivers), 4):
            with pytest.raises(Busy):
                await loser
        assert sum(each.done() for each in drivers) == 4

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(record, "RENEW_AFTER", 0.05)
        patch.setattr(record, "_MOST_CONFLICTS", 1000)
        asyncio.run(race())


def test_a_silent_driver_is_replaced_and_can_save_no_more(cloud_with, monkeypatch):
    cloud_with("ECS")

    async def run():
        old, new = store(), store()
        await old.claim()
        await old.save(STATE)
        monkeypatch.setattr(record, "PERIOD", 0)
        assert (await new.load(), await new.driver()) == (STATE, None)
        await new.claim()
        with pytest.raises(Busy, match="took the rollout over"):
            await old.save(replace(STATE, step=3))
        await old.release()
        await new.save(replace(STATE, step=1))
        assert (await old.load()).step == 1

    asyncio.run(run())


def test_a_request_that_crosses_a_save_is_kept(cloud_with):
    cloud = cloud_with("ECS")
    request = {"id": "1", "verb": "abort", "rollout": STATE.id, "step": 0, "by": "a test"}

    def cross(operation):
        if operation == "PutObject":
            ((key, body),) = cloud.objects.items()
            cloud.objects[key] = json.dumps(json.loads(body) | {"requests": [request]}).encode()
            cloud.before = lambda _: None

    async def run():
        await (ours := store()).claim()
        cloud.before = cross
        await ours.save(STATE)
        assert await ours.requests() == [Action("1", Verb.ABORT, STATE.id, 0, "a test")]

        (key,) = cloud.objects
        cloud.objects[key] = b'{"terraform_version": "1"}'
        with pytest.raises(Refused, match="is not a rollout's record"):
            await ours.save(STATE)
        cloud.objects.clear()
        with pytest.raises(CannotAct, match="was deleted"):
            await ours.requests()

    asyncio.run(run())


def test_a_clock_that_is_ahead_takes_no_claim_from_a_live_driver(cloud_with, monkeypatch):
    cloud_with("ECS")
    monkeypatch.setattr(record, "RENEW_AFTER", 0.05)
    monkeypatch.setattr(record._Record, "expired", True)

    async def run():
        await (live := store()).claim()
        rival = asyncio.create_task(store().claim())
        while not rival.done():
            await live.claim()
            await asyncio.sleep(0.05)
        with pytest.raises(Busy, match="is driving"):
            await rival

    asyncio.run(run())


@pytest.mark.parametrize("where", ["S3", "file"])
def test_a_promotion_is_not_saved_past_an_abort(cloud_with, tmp_path, where):
    cloud_with("ECS")
    promoted = replace(STATE, phase=Phase.DONE, outcome=Outcome.PROMOTED)

    async def run():
        ours = store() if where == "S3" else FileStore(tmp_path / "state.json", "shop")
        await ours.save(STATE)
        await ours.submit(Action.on(STATE, "1", Verb.ABORT, "a test"))
        with pytest.raises(Unavailable, match="an abort came in"):
            await ours.save(promoted)
        assert await ours.load() == STATE

    asyncio.run(run())
