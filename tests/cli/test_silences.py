"""When nothing is being measured, the output says why."""

import io
from dataclasses import replace

import pytest
from rich.console import Console

import serinus
from serinus.cli import board
from serinus.engine.evidence import Fault, Pending, Value
from serinus.engine.plan import plan_of, step_scope
from serinus.engine.state import Phase, Purpose, Standing
from serinus.engine.verification import Verification
from serinus.following import standing_result
from serinus.ports import Proposal, Release
from serinus.starting import first_state
from tests.files import config, metric, rehearse, step

GOOD = Value([0.0], series=("a",))


class Scripted:
    def __init__(self, *readings):
        self.readings = iter(readings)

    async def measure(self, query):
        return next(self.readings)


@pytest.mark.parametrize(
    ("trouble", "verdict", "words"),
    [(Pending(0.01, note="rate limit"), "no-data", "rate limit"), (Fault("hung"), "error", "hung")],
)
def test_trouble_after_a_pass_is_counted_and_on_the_board(trouble, verdict, words):
    screen, events = Console(file=io.StringIO(), width=200), []
    serinus.verify(
        config(metrics=[metric(count=2, interval="10ms")]),
        args={"canary-pods": "a"},
        providers={"prometheus": Scripted(GOOD, trouble, GOOD)},
        on_event=events.append,
        on_progress=lambda result: screen.print(board.of(result)),
    )
    measured = [event.measurement.verdict for event in events if event.measurement]
    assert measured == ["passed", verdict, "passed"]
    assert any("1/2 passed, " in line and words in line for line in _lines(screen))


def _lines(screen):
    return screen.file.getvalue().splitlines()


@pytest.mark.parametrize(
    ("now", "driver"),
    [
        (600 + 110, "the daemon"),
        (600 + 180, "the daemon, which is 3m overdue; see whether it is running"),
    ],
)
def test_status_tells_of_a_daemon_that_no_longer_measures(now, driver):
    bundle = config(metrics=[metric(count=5, interval="10m")]).bundle()
    sides = Proposal(Release("a", "shop:1"), Release("b", "shop:2"))
    state = first_state("shop", "shop", Purpose.RELEASE, bundle, sides, {}, 0)
    state = replace(state, standing=Standing("", ""), phase=Phase.VERIFYING, step=0)
    Verification(plan_of(state).checks, state.ledger, [], 0).start(step_scope(0))
    assert standing_result(state, now).driver == driver


def test_a_promote_that_overrules_a_check_says_so():
    files, events = config([step(20)], policy="pause"), []
    rehearse(files, [1], events=events, actions=[{"at": "1m", "do": "promote"}])
    assert any("overrules: errors failed" in event.message for event in events)
