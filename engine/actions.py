"""What a person can ask of a running rollout, when it is refused, and what it does."""

from dataclasses import dataclass
from enum import StrEnum

from serinus.engine import gate, hooks
from serinus.engine.events import Event, EventKind
from serinus.engine.plan import Plan
from serinus.engine.state import ENDING, HeldBy, Outcome, Phase, Purpose, State
from serinus.engine.turn import Turn
from serinus.engine.verdicts import Verdict
from serinus.engine.verification import BACKGROUND
from serinus.engine.world import Observation

_KEPT_IDS = 20


class Verb(StrEnum):
    PROMOTE = "promote"
    PROMOTE_FULL = "promote-full"
    PAUSE = "pause"
    RESUME = "resume"
    ABORT = "abort"
    CANCEL = "cancel"
    """An abort that says nothing about the release, as when a pipeline is interrupted."""
    RETRY = "retry"
    ROLLBACK = "rollback"
    RESTART = "restart"


STARTING = (Verb.RETRY, Verb.ROLLBACK, Verb.RESTART)
"""These begin a rollout of their own, so only the daemon takes them as requests."""


@dataclass(frozen=True, slots=True)
class Action:
    """Bound to the rollout and the step that the person saw, so that it cannot land on another."""

    id: str
    verb: Verb
    rollout: str
    step: int
    by: str
    skip_checks: bool = False
    to: str | None = None
    overrules: bool = False
    """The person saw that a check held the rollout."""

    @classmethod
    def on(
        cls,
        state: State,
        name: str,
        verb: Verb,
        by: str,
        skip_checks: bool = False,
        to: str | None = None,
    ) -> "Action":
        return cls(name, verb, state.id, state.step, by, skip_checks, to, _held_by_a_check(state))


def refusal(plan: Plan, state: State, action: Action) -> str | None:
    if action.rollout != state.id:
        return "it was meant for an earlier rollout"
    if state.is_stranded and action.verb not in (Verb.ABORT, Verb.CANCEL):
        way_out = action.verb is Verb.ROLLBACK and action.to
        return None if way_out else "the withdrawal cannot finish; `status` shows the ways out"
    if action.verb in STARTING:
        return None if state.done else f"the rollout of {state.canary.image} is under way"
    if state.done:
        return f"the rollout has ended ({state.outcome})"
    if action.verb in (Verb.ABORT, Verb.CANCEL):
        return None
    if state.phase is Phase.WITHDRAWING:
        return "the canary is being withdrawn; use `retry` afterwards"
    if state.lingers and action.verb is Verb.PROMOTE:
        return None
    if state.phase is Phase.PROMOTING:
        return "the release is already being promoted; only `abort` stops that"
    if action.verb is Verb.PAUSE:
        return "the rollout is already held" if state.hold else None
    if action.verb is Verb.RESUME and not state.hold:
        return "the rollout is not held"
    if action.step != state.step:
        return f"it was meant for step {action.step + 1}, and the rollout is at {state.step + 1}"
    if _held_by_a_check(state) and not action.overrules:
        return "a check has held the rollout since; see `status`"
    if state.wait and not state.hold and action.verb is Verb.PROMOTE:
        return f"it goes on by itself, and waits {state.wait}"
    if (hook := hooks.pending(plan, state)) and _skips_hook(state, action, hook.at.step):
        return f"{hook} has not finished"
    if action.verb is Verb.PROMOTE and not action.skip_checks and _skips_checks(plan, state):
        return "it would skip checks that have not finished; add --skip-checks to do that"
    return None


def acknowledge(state: State, action: Action, now: float, refused: str | None) -> Event:
    """Marks the action as handled in `state`, and returns the event that tells its sender."""
    state.handled = (*state.handled, action.id)[-_KEPT_IDS:]
    message = f"{action.verb} by {action.by}"
    if refused:
        return Event(now, EventKind.REFUSED, f"{message} was refused: {refused}", action.id)
    return Event(now, EventKind.ACTION, message)


def apply(turn: Turn, action: Action, seen: Observation) -> None:
    state = turn.state
    if action.id in state.handled:
        return
    why = refusal(turn.plan, state, action) or _untimely(turn, action, seen)
    if not why and action.verb in STARTING:
        return  # it stays on record for the daemon
    turn.events.append(acknowledge(state, action, turn.now, why))
    if why:
        return
    # A trial that passed is still withdrawing, and its caller has yet to hear the verdict.
    stoppable = state.phase is not Phase.WITHDRAWING or state.outcome is Outcome.UNCHANGED
    match action.verb:
        case Verb.ABORT | Verb.CANCEL if state.let_go or (state.stuck and hooks.at_work(state)):
            hooks.give_up(turn, action.by)
        case Verb.ABORT if stoppable:
            turn.withdraw(Outcome.ROLLED_BACK, f"aborted by {action.by}", reject=True)
        case Verb.CANCEL if stoppable:
            turn.withdraw(Outcome.ROLLED_BACK, f"interrupted by {action.by}")
            state.cancelled = True
        case Verb.PAUSE:
            _pause(turn, action, seen)
        case Verb.RESUME:
            _resume(turn, action)
        case Verb.PROMOTE if state.lingers:
            state.hurried = True
        case Verb.PROMOTE:
            _promote(turn, action, seen)
        case Verb.PROMOTE_FULL:
            state.overrides += (f"{action.by} promoted it in full",)
            turn.checks.stop_all(f"skipped by {action.by}")
            turn.conclude(f"promoted in full by {action.by}")


def _untimely(turn: Turn, action: Action, seen: Observation) -> str | None:
    """Promoting opens no gate. It may end a hold, after which the rollout waits."""
    promotes_now = action.verb is Verb.PROMOTE_FULL and turn.state.purpose is Purpose.RELEASE
    wait = gate.closure(turn, seen) if promotes_now else None
    return f"releases are not allowed now: {wait.reason}" if wait else None


def _skips_hook(state: State, action: Action, step: int | None) -> bool:
    """`promote --full` skips the steps with their hooks, but never the rollout's own."""
    if action.verb is Verb.PROMOTE_FULL:
        return step is None
    return action.verb is Verb.PROMOTE and (not state.hold or state.phase is Phase.CLOSING)


def _held_by_a_check(state: State) -> bool:
    return state.hold is not None and state.hold.by is HeldBy.CHECK


def _skips_checks(plan: Plan, state: State) -> bool:
    if _held_by_a_check(state):
        return False  # the rollout itself asked for this decision
    if gate.stops_phases(state):
        return False  # it only ends a hold
    if state.phase is Phase.SHIFTING:
        return bool(plan.steps[state.step].templates)
    return state.phase in (Phase.BASELINE, Phase.VERIFYING, Phase.CLOSING)


def present_weight(state: State, seen: Observation) -> int | None:
    """The weight to stay at, if the rollout is held on its way to the next."""
    if state.phase is not Phase.SHIFTING:
        return None
    if state.effect and state.switch:
        return state.switch.routing.weight
    if seen.weight is not None:
        return seen.weight
    canary, stable = (seen.pods(side.revision).desired for side in (state.canary, state.stable))
    stable += seen.pods(state.baseline).desired
    return round(100 * canary / (canary + stable)) if canary else 0


def _pause(turn: Turn, action: Action, seen: Observation) -> None:
    if turn.state.phase is Phase.VERIFYING:
        turn.checks.stop(turn.scope, f"paused by {action.by}")
    turn.hold(HeldBy.PERSON, f"paused by {action.by}", present_weight(turn.state, seen))


def _resume(turn: Turn, action: Action) -> None:
    """Go on from the start of the present phase, measuring again whatever stood in the way."""
    state, checks = turn.state, turn.checks
    assert state.hold
    held_by, state.hold = state.hold.by, None
    if held_by is HeldBy.STEP:
        turn.enter(Phase.LEAVING)
        return
    for scope in (BACKGROUND, turn.scope):
        stopped = [each for each in checks.entries(scope) if each[1].verdict is Verdict.CANCELLED]
        again = [*checks.objections(scope), *stopped]
        for check, tally in again:
            # Failures within the limit are forgotten too, and might have added up beyond it.
            failed = tally.verdict is Verdict.FAILED
            if (failed or tally.failed) and not check.metric.dry_run:
                what = "failed" if failed else f"had failed {tally.failed} of {tally.counted}"
                state.overrides += (f"{check.label} {what}, and {action.by} had it measured again",)
        if again:
            checks.start(scope, [check for check, _ in again])
    turn.enter(state.phase)


def _promote(turn: Turn, action: Action, seen: Observation) -> None:
    state, checks = turn.state, turn.checks
    hold, state.hold = state.hold, None
    if hold and hold.by is HeldBy.CHECK:
        turn.say(EventKind.WARNING, f"going on unverified, as {action.by} overrules: {hold.reason}")
    only_background = not checks.objections(turn.scope) and bool(checks.objections(BACKGROUND))
    checks.accept(BACKGROUND)
    checks.accept(turn.scope)
    if hold and only_background:
        if any(tally.verdict is Verdict.CANCELLED for _, tally in checks.entries(turn.scope)):
            checks.start(turn.scope)
        return
    if gate.stops_phases(state):  # the step that it waits for has yet to be taken
        return
    checks.stop(turn.scope, f"skipped by {action.by}")
    if state.phase is Phase.CLOSING:
        if state.purpose is Purpose.TRIAL or not gate.closure(turn, seen):
            turn.conclude(f"promoted by {action.by}")
    elif state.phase in (Phase.BASELINE, Phase.SHIFTING):
        turn.next_step()
    elif state.phase not in ENDING:
        turn.enter(Phase.LEAVING)
