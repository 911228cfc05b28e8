"""The progress deadline: what happens when the world does not do its part."""

from dataclasses import replace

from serinus.engine.events import EventKind
from serinus.engine.state import ENDING, Outcome, Phase, Stall, State
from serinus.engine.turn import Turn
from serinus.engine.world import Observation
from serinus.spec.fields import format_duration


def lenient_floor(state: State, seen: Observation) -> int:
    return max(1, seen.capacity.replicas - state.stable_shortfall)


def mind(turn: Turn, waiting_for: str, seen: Observation) -> None:
    """The clock runs whenever the world owes something. Pauses and checks cost nothing."""
    state, now, stall = turn.state, turn.now, turn.state.stall
    if not waiting_for:
        if state.stuck or state.phase not in (Phase.SHIFTING, *ENDING):
            state.stall, state.stuck = Stall(), ""
        elif stall.since is not None:  # banked, so that a flapping pod cannot reset it for ever
            state.stall = Stall(stall.best, stall.banked + now - stall.since)
        return
    growing = (state.stable if state.phase is Phase.WITHDRAWING else state.canary).revision
    leaving = sum(pods.existing for name, pods in seen.sets.items() if name != growing)
    progress = seen.pods(growing).available - leaving
    if state.phase not in ENDING:
        baseline = seen.pods(state.baseline)
        progress += baseline.existing + baseline.available
    if stall.best is None or progress > stall.best:
        stall, state.stuck = Stall(progress), ""
    state.stall = stall = replace(stall, since=now) if stall.since is None else stall
    failure = seen.pods(growing).failure
    if seen.deadline == float("inf") and not failure:
        state.stuck = ""  # a new driver's target is trying again
    if state.stuck or (now < expiry(stall, seen) and not failure):
        return
    reason = failure or f"no progress for {format_duration(seen.deadline)}: {waiting_for}"
    as_at_the_start = seen.pods(growing).available >= lenient_floor(state, seen)
    if (
        state.phase is Phase.WITHDRAWING
        and state.stable_shortfall
        and as_at_the_start
        and not state.lenient
    ):
        state.lenient, state.stall = True, Stall()
        turn.say(EventKind.WARNING, f"going back to as few ready pods as at the start: {reason}")
    elif state.phase is Phase.WITHDRAWING or state.leave_on is not None:
        state.stuck = reason
        turn.say(EventKind.HELD, f"cannot finish: {reason}")
    elif _only_the_baseline_lacks(state, seen):
        turn.withdraw(Outcome.UNDECIDED, reason)
    else:
        turn.withdraw(Outcome.ROLLED_BACK, reason, reject=True)


def _only_the_baseline_lacks(state: State, seen: Observation) -> bool:
    """Its pods are the stable release's, so that is no evidence against the canary."""
    canary, baseline = seen.pods(state.canary.revision), seen.pods(state.baseline)
    return canary.available >= canary.desired and baseline.available < baseline.desired


def expiry(stall: Stall, seen: Observation) -> float:
    return float("inf") if stall.since is None else stall.since + seen.deadline - stall.banked
