"""Rollouts with many steps or measurements, and dry runs with too many."""

import re

import pytest

import serinus
from serinus.engine import timers
from serinus.engine.plan import plan_of, step_scope
from serinus.engine.state import Purpose, decode, encode
from serinus.engine.verdicts import Verdict
from serinus.engine.verification import BACKGROUND, Verification
from serinus.ports import Proposal, Release
from serinus.starting import first_state
from tests.files import config, metric, rehearse, step

MILLION = metric(count=1_000_000, interval="1s")
WATCH = metric("watch", interval="1s")
MONTH = step(20, verify=False, pause={"duration": "720h"})


@pytest.mark.parametrize(
    ("steps", "metrics", "background", "scenario", "rounds"),
    [
        ([step(20)], [MILLION], [], {}, 1_000_000),
        ([step(20)], [MILLION], [], {"metrics": {"errors": [None, 0]}}, 1_000_000),
        ([step(20)], [metric(interval="1s", consecutiveSuccessLimit=500_000)], [], {}, 500_000),
        ([step(10), step(20), step(30)], [metric(count=50_000, interval="1s")], [], {}, 150_000),
        ([step(20, verify=False)], None, [MILLION], {}, 1_000_000),
        ([MONTH], None, [WATCH], {}, 720 * 3600),
        ([MONTH], None, [WATCH], {"actions": [{"at": "3m", "do": "resume"}]}, 720 * 3600),
    ],
)
def test_too_many_rounds_are_refused_without_playing_them(
    steps, metrics, background, scenario, rounds
):
    events = []
    with pytest.raises(serinus.Refused, match="at most 100,000; try it with a lower") as refused:
        rehearse(config(steps, metrics, background), events=events, **scenario)
    left = int(re.search(r"at least ([\d,]+)", str(refused.value))[1].replace(",", ""))
    assert len(events) < 300
    assert rounds - 300 < left < rounds


@pytest.mark.parametrize(
    ("steps", "metrics", "background", "scenario", "outcome"),
    [
        (None, [MILLION], [], {"metrics": {"errors": [0] * 200 + [1]}}, "rolled-back"),
        (None, [MILLION | {"failureLimit": 200}], [], {"metrics": {"errors": [1]}}, "rolled-back"),
        (None, [MILLION], [], {"metrics": {"errors": [0, None]}}, "undecided"),
        (None, [MILLION], [], {"actions": [{"at": "3m", "do": "abort"}]}, "rolled-back"),
        (None, [MILLION], [WATCH], {"metrics": {"watch": [0] * 200 + [1]}}, "rolled-back"),
        (None, [MILLION | {"consecutiveSuccessLimit": 200}], [], {}, "promoted"),
        ([MONTH], None, [metric("watch", interval="1s", count=200)], {}, "promoted"),
        ([step(10, pause={}), MONTH], [metric(count=200, interval="1s")], [WATCH], {}, "paused"),
    ],
)
def test_a_dry_run_that_ends_sooner_is_played(steps, metrics, background, scenario, outcome):
    assert rehearse(config(steps, metrics, background), **scenario).outcome == outcome


@pytest.fixture
def late():
    """A state at its 20th step, and a way to go on verifying it or a copy."""
    bundle = config([step(n) for n in range(1, 21)], None, [WATCH]).bundle(None)
    proposal = Proposal(Release("old", "shop:1"), Release("new", "shop:2"))
    state = first_state("shop", "shop", Purpose.RELEASE, bundle, proposal, {}, 0)

    def verifying(each):
        return Verification(plan_of(state).checks, each.ledger, [], 0)

    checks = verifying(state)
    checks.start(BACKGROUND)
    for index in range(19):
        checks.start(step_scope(index))
        checks.stop(step_scope(index), "it failed", Verdict.FAILED)
    checks.start(step_scope(19))
    return state, verifying


def test_a_pass_leaves_finished_steps_out_and_a_stored_state_misses_nothing(late):
    state, verifying = late
    assert state.ledger.active == (BACKGROUND, "step-20")
    stored = decode(encode(state))
    assert stored.ledger == state.ledger and '"active"' not in encode(state)
    due = [[look.id for look in verifying(each).looks({})] for each in (state, stored)]
    assert due[0] == due[1] and len(due[0]) == 2


def test_changing_a_copy_leaves_the_original_alone(late):
    state, verifying = late
    before = encode(state)
    checks = verifying(state.copy())
    checks.accept("step-2")
    checks.start("step-3")
    checks.stop(BACKGROUND, "enough")
    assert not checks.objections("step-2") and len(checks.looks({})) == 2
    timers.moved(state, 60)
    assert encode(state) == before
