"""The rollout state machine. `decide` does no I/O and reads no clock.

    baseline ─▶ (shifting ─▶ verifying ─▶ pausing ─▶ leaving) per step ─▶ closing ─▶ promoting
        └──────────────────────── from anywhere ─▶ withdrawing ─▶ done ◀──────────────┘

A hold stops the phases where they are. Background checks, scaling and the deadline go on.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from serinus.engine import actions, deadline, gate, hooks
from serinus.engine.actions import Action
from serinus.engine.events import Event, EventKind
from serinus.engine.plan import Plan, built_in_args
from serinus.engine.serving import describe_serving, note_serving
from serinus.engine.shifting import Goal, Shift, not_ready, shift
from serinus.engine.state import ENDING, HeldBy, Outcome, Phase, Purpose, Stall, State
from serinus.engine.turn import Turn
from serinus.engine.verdicts import BAD, Verdict
from serinus.engine.verification import BACKGROUND, BASELINES, Answers, Look, explain
from serinus.engine.world import Observation, Steering
from serinus.spec.fields import format_duration
from serinus.strategies.steps import Exposure

_CONCLUSIONS = {
    Purpose.ROLLBACK: "an earlier revision is restored, as asked, without checks",
    Purpose.RESTART: "every pod is replaced, as asked, without checks",
}
_NONE = Exposure()
_ALL = Exposure(weight=100)


@dataclass(frozen=True, slots=True)
class Decision:
    state: State
    """Its `wanted` is the world to bring about."""
    durable: bool
    """The state must be saved before anything is done about it."""
    looks: Sequence[Look]
    events: Sequence[Event]
    wake: float | None
    waiting_for: str
    """What the world still owes, if anything."""


def decide(
    plan: Plan,
    state: State,
    seen: Observation,
    now: float,
    answers: Answers | None = None,
    requests: Sequence[Action] = (),
) -> Decision:
    if state.done:
        return Decision(state, False, (), (), None, "")
    turn, seen = Turn(plan, state, now), plan.limited(seen)
    turn.events += (Event(now, EventKind.WARNING, text) for text in seen.warnings)
    if answers:
        turn.checks.take(answers, _not_serving(state, seen))
        hooks.take(turn, answers)
    # Evidence comes first, so that no request can slip past a failure that arrived with it.
    _heed_checks(turn, seen)
    for action in requests:
        actions.apply(turn, action, seen)
    if seen.interference and turn.state.phase is not Phase.WITHDRAWING and not state.let_go:
        turn.withdraw(Outcome.ROLLED_BACK, seen.interference)

    while True:
        position = _position(turn.state)
        gate.mind(turn, seen)
        move = shift(_goal(turn, seen), state.switch, seen, now)
        waiting_for = _advance(turn, move, seen)
        _heed_checks(turn, seen)
        if _position(turn.state) == position:
            deadline.mind(turn, waiting_for, seen)
        if _position(turn.state) == position:
            break

    hooks.mind(turn)
    new = turn.state
    if new.leave_on is None:
        new.pods, new.switch, new.weight = dict(move.pods), move.switch, move.weight
    note_serving(new, seen)
    if new.done:
        turn.say(EventKind.FINISHED, f"finished: {new.reason}")
    if notable := [event for event in turn.events if event.measurement is None]:
        new.remember(*notable)
    durable = bool(notable) or turn.checks.durable or _essence(new) != _essence(state)
    args = built_in_args(new, seen)
    looks = turn.checks.looks(args) + hooks.looks(turn, args)
    wake = _wake(turn, move, seen)
    return Decision(new, durable, looks, turn.events, wake, waiting_for)


def _position(state: State) -> tuple[object, ...]:
    return state.phase, state.step, state.reached, state.hold, state.lenient, bool(state.stuck)


def _essence(state: State) -> tuple[object, ...]:
    return _position(state), state.pods, state.switch, state.leave_on, state.stall, state.handled


def _not_serving(state: State, seen: Observation) -> str:
    canary = seen.pods(state.canary.revision)
    if canary.available:
        return ""
    return "no canary pod is ready" + (f" ({canary.problem})" if canary.problem else "")


def _goal(turn: Turn, seen: Observation) -> Goal:
    state, floor = turn.state, seen.capacity.floor
    takeover = state.outcome is Outcome.PROMOTED
    if takeover:
        exposure = _ALL
    elif state.phase in ENDING:
        exposure = _NONE
        floor = min(floor, deadline.lenient_floor(state, seen)) if state.lenient else floor
    else:
        at = state.reached if hooks.pending(turn.plan, state) else state.step
        exposure = turn.plan.steps[at].exposure if at >= 0 else _NONE
        if state.hold and state.hold.weight is not None:
            routes = state.switch.routing.routes if state.switch else ()
            exposure = replace(exposure, weight=state.hold.weight, routes=routes)
        exposure = gate.allowed(turn, exposure)
    plan = turn.plan
    drain = min(plan.drain, plan.scale_down_delay) if takeover else plan.drain
    linger = plan.scale_down_delay if state.lingers else 0
    sides, shrinks = (state.stable.revision, state.canary.revision), plan.shrinks_stable
    return Goal(*sides, exposure, floor, drain, takeover, state.baseline, shrinks, linger)


def _advance(turn: Turn, move: Shift, seen: Observation) -> str:
    """Move on by one phase if its work is done. Returns what the world still owes."""
    state, checks = turn.state, turn.checks
    if state.phase in ENDING:
        return _finish(turn, move, seen)
    if state.hold or gate.stops_phases(state) or hooks.pending(turn.plan, state):
        return move.blocked
    match state.phase:
        case Phase.BASELINE if not checks.started(BASELINES):
            checks.start(BASELINES)
            if checks.finished(BASELINES):
                turn.next_step()
        case Phase.BASELINE if checks.finished(BASELINES):
            turn.next_step()
        case Phase.SHIFTING if move.reached:
            _begin_verifying(turn, move, seen)
        case Phase.VERIFYING if checks.finished(turn.scope):
            checks.close(turn.scope)
            _begin_pause(turn)
        case Phase.PAUSING:
            _sit_out_pause(turn)
        case Phase.LEAVING if move.reached and checks.answered_since(BACKGROUND, state.since):
            turn.next_step()
        # A rollback must not wait for the side that it replaces to be in order.
        case Phase.CLOSING if move.reached or state.purpose is Purpose.ROLLBACK:
            _close(turn, move)
    return move.blocked


def _begin_verifying(turn: Turn, move: Shift, seen: Observation) -> None:
    state = turn.state
    state.reached = state.step
    note_serving(state, seen)
    turn.say(EventKind.TRAFFIC, describe_serving(state))
    exposure = turn.plan.steps[state.step].exposure
    by_ratio = seen.steering is not Steering.ROUTER
    if move.canary_target and (exposure.weight or exposure.routes or by_ratio):
        if state.ledger.serving_since is None:
            state.ledger.serving_since = turn.now
        if state.step >= turn.plan.background_from and not turn.checks.started(BACKGROUND):
            turn.checks.start(BACKGROUND)
    _start(turn, turn.scope, move)
    turn.enter(Phase.VERIFYING)


def _start(turn: Turn, scope: str, move: Shift) -> None:
    turn.checks.start(scope)
    if not move.canary_target:
        turn.checks.stop(scope, "there is no canary pod to verify", Verdict.UNDECIDED)


def _begin_pause(turn: Turn) -> None:
    pause = turn.plan.steps[turn.state.step].pause
    turn.enter(Phase.PAUSING if pause else Phase.LEAVING)
    if pause and pause.duration:
        turn.say(EventKind.PAUSED, f"pausing for {format_duration(pause.duration)}")


def pause_ends(plan: Plan, state: State) -> float | None:
    pause = plan.steps[state.step].pause if state.phase is Phase.PAUSING else None
    if state.hold or pause is None or pause.duration is None:
        return None
    return state.since + pause.duration


def _sit_out_pause(turn: Turn) -> None:
    ends = pause_ends(turn.plan, turn.state)
    if ends is None:
        turn.hold(HeldBy.STEP, f"{turn.plan.steps[turn.state.step].name} waits for `promote`")
    elif turn.now >= ends:
        turn.enter(Phase.LEAVING)


def _close(turn: Turn, move: Shift) -> None:
    checks = turn.checks
    if not checks.started(BACKGROUND):
        _start(turn, BACKGROUND, move)
    if checks.objections(BACKGROUND) or not checks.finished(BACKGROUND):
        return
    ready = not turn.state.wait and checks.answered_since(BACKGROUND, turn.state.since)
    if ready and not checks.object_if_unconvinced(BACKGROUND):
        turn.conclude(_CONCLUSIONS.get(turn.state.purpose, "every step is done"))


def _finish(turn: Turn, move: Shift, seen: Observation) -> str:
    """Let go once the side that stays is whole and alone."""
    state = turn.state
    if state.leave_on is not None:
        if not (seen.released or state.let_go):
            return seen.waiting_for or "the workload has not been handed back"
        state.stuck = ""
        if hooks.owed(turn.plan, state):
            state.let_go = True
        elif not state.ledger.leftovers:
            turn.enter(Phase.DONE)
        return ""
    promoting = state.phase is Phase.PROMOTING
    staying = (state.canary if promoting else state.stable).revision
    needed = seen.capacity.replicas - (0 if promoting else state.stable_shortfall)
    alone = not any(
        pods.desired or pods.existing for name, pods in seen.sets.items() if name != staying
    )
    whole = seen.pods(staying).available >= needed
    if alone and (whole or state.stuck):
        if not whole:
            state.reason += f"; note that {not_ready('stable', staying, seen, needed)}"
        state.leave_on, state.stall, state.stuck = staying, Stall(), ""
        state.pods = dict(move.pods)  # they stay as they are from here on
        return "the workload has not been handed back"
    # With nothing else owed and no timer running, the others stay because this side is too weak.
    if not whole or not (move.blocked or move.wake):
        return not_ready("canary" if promoting else "stable", staying, seen, seen.capacity.replicas)
    return move.blocked


def _heed_checks(turn: Turn, seen: Observation) -> None:
    """Apply the failure policy. It fires in every phase, and during a hold too."""
    state, checks, policy = turn.state, turn.checks, turn.plan.on_failure
    if state.phase in ENDING:
        return
    objections = [
        (scope, check, tally)
        for scope in (turn.scope, BACKGROUND)
        for check, tally in checks.objections(scope)[:1]
        # An undecided metric lets the others of its step finish: one of them may still fail.
        if tally.verdict is not Verdict.UNDECIDED or scope == BACKGROUND or checks.finished(scope)
    ]
    if not objections:
        return
    scope, check, tally = min(objections, key=lambda each: BAD.index(each[2].verdict))
    reason = explain(check, tally)
    if scope != BACKGROUND:
        checks.stop(scope, f"stopped, as {check.label} did not pass")
    undecided = tally.verdict is Verdict.UNDECIDED
    if policy == "promote":
        checks.accept(scope)
        turn.say(EventKind.WARNING, f"going on unverified, as failurePolicy is promote: {reason}")
        _heed_checks(turn, seen)
    elif policy == "pause" or (undecided and state.standing):
        if not state.hold or (state.hold.by, state.hold.reason) != (HeldBy.CHECK, reason):
            weight = state.hold.weight if state.hold else actions.present_weight(state, seen)
            turn.hold(HeldBy.CHECK, reason, weight)
    elif undecided:
        turn.withdraw(Outcome.UNDECIDED, reason)
    else:
        # A provider's errors are no evidence against the release, so they do not reject it.
        turn.withdraw(Outcome.ROLLED_BACK, reason, reject=tally.verdict is Verdict.FAILED)


def _wake(turn: Turn, move: Shift, seen: Observation) -> float | None:
    state = turn.state
    times = (
        turn.checks.next_due(),
        hooks.next_due(turn),
        move.wake,
        pause_ends(turn.plan, state),
        gate.next_change(turn),
        deadline.expiry(state.stall, seen),
    )
    return min(
        (at for at in times if at is not None and turn.now < at < float("inf")), default=None
    )
