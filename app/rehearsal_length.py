"""Tells early that a dry run has more measuring ahead than it can play."""

import math
from collections.abc import Mapping
from typing import NamedTuple

from serinus.engine.checks import Check
from serinus.engine.plan import Plan, step_scope
from serinus.engine.state import ENDING, Phase, State
from serinus.engine.verification import BACKGROUND


class _Ahead(NamedTuple):
    check: Check
    measurements: float
    may_fail: bool


def least_rounds_left(plan: Plan, state: State, scripts: Mapping[str, int], *, wait: bool) -> int:
    """Up to the end, or to a script or an open pause that may end it. No action may be ahead.

    `scripts` holds the number of values that each scripted metric has.
    """
    if state.step < 0 or state.phase in ENDING or state.hold:
        return 0
    background = _ahead(plan, state, BACKGROUND, scripts)
    if any(each.may_fail for each in background):
        return 0
    rounds = 0.0
    seconds = state.since - state.decided_at if state.phase is Phase.PAUSING else 0
    first = state.step + (state.phase in (Phase.LEAVING, Phase.CLOSING))
    for index, step in enumerate(plan.steps[first:], first):
        ahead = _ahead(plan, state, step_scope(index), scripts)
        if any(each.may_fail for each in ahead):
            break
        counted = [each for each in ahead if not each.check.endless]
        rounds += max((each.measurements for each in counted), default=0)
        seconds += max(map(_seconds, counted), default=0)
        if step.pause:
            if step.pause.duration is None and not wait:
                break
            seconds += step.pause.duration or 0
    else:  # promotion waits for a background metric's count
        rounds = max([rounds, *(e.measurements for e in background if not e.check.endless)])
    for each in background if BACKGROUND in state.ledger.tallies else ():
        if interval := each.check.metric.interval:
            beside = (seconds - each.check.metric.initial_delay) / interval
            rounds = max(rounds, min(each.measurements, beside))
    return int(rounds)


def _ahead(plan: Plan, state: State, scope: str, scripts: Mapping[str, int]) -> list[_Ahead]:
    ahead = []
    for check in plan.checks[scope]:
        metric, tally = check.metric, state.ledger.tallies.get(scope, {}).get(check.key)
        if tally and tally.due is None:
            continue
        needed = min(metric.count or math.inf, metric.consecutive_success_limit or math.inf)
        taken, streak = (tally.counted, tally.success_streak) if tally else (0, 0)
        # A streak as long as the script has reached its last value, which repeats.
        may_fail = streak < scripts.get(metric.name, 0)
        ahead.append(_Ahead(check, max(1, needed - taken), may_fail))
    return ahead


def _seconds(ahead: _Ahead) -> float:
    return (ahead.measurements - 1) * (ahead.check.metric.interval or 0)
