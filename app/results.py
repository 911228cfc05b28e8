"""What a rollout or a verification came to. `--json` prints exactly these fields."""

from collections import deque
from collections.abc import Iterable, Mapping, Sequence
from datetime import UTC, datetime
from typing import Any

from pydantic import BaseModel, ConfigDict, Field
from pydantic.alias_generators import to_camel

from serinus.changes import changes_between
from serinus.engine.checks import Check
from serinus.engine.events import Event, EventKind
from serinus.engine.judging import range_around
from serinus.engine.plan import Plan, plan_of, step_scope
from serinus.engine.rollout import pause_ends
from serinus.engine.serving import describe_serving
from serinus.engine.state import HeldBy, Outcome, Purpose, Side, State
from serinus.engine.tally import Tally, doubt
from serinus.engine.verdicts import BAD, Measurement, Verdict
from serinus.engine.verification import BACKGROUND, BASELINES, Ledger, explain
from serinus.engine.verifier import SCOPE
from serinus.spec.judge import describe_rule

_EXIT_CODES = {
    Outcome.ROLLED_BACK: 1,
    Outcome.UNDECIDED: 3,
    Outcome.ERROR: 4,
    Outcome.PAUSED: 5,
    Verdict.FAILED: 1,
}


class Result(BaseModel):
    model_config = ConfigDict(
        alias_generator=to_camel,
        validate_by_name=True,
        serialize_by_alias=True,
        frozen=True,
        defer_build=True,
    )

    def to_json(self) -> str:
        return self.model_dump_json(indent=2)


class MeasurementResult(Result):
    at: datetime
    value: Any
    baseline: float | None = None
    """For a judge: the baseline's value over the same window. A rate is events over total."""
    verdict: Verdict
    message: str


class MetricResult(Result):
    name: str
    template: str
    verdict: Verdict
    dry_run: bool
    message: str = ""
    doubt: str = ""
    """Why its verdict does not verify the release."""
    query: str = ""
    """As last sent, without secrets."""
    condition: str
    limits: list[float] = []
    """Where passing turns into failing, as far as the conditions and the baseline say so."""
    baseline: float | None = None
    count: int | None
    failure_limit: int
    passed: int = 0
    failed: int = 0
    next_at: datetime | None = None
    measurements: list[MeasurementResult] = []


class StepResult(Result):
    name: str
    weight: int
    status: str
    """`pending`, `running`, `done`, or `stopped` where the rollout ended in it."""
    metrics: list[MetricResult]


class HistoryEntry(Result):
    at: datetime
    kind: EventKind
    message: str


class RouterChange(Result):
    at: datetime
    object: str
    diff: str


class FieldChange(Result):
    field: str
    before: str | None
    after: str | None


class VerifyResult(Result):
    verdict: Verdict
    verified: bool
    reason: str
    doubts: list[str]
    """Why it is not verified."""
    metrics: list[MetricResult]
    baselines: list[MetricResult]

    @property
    def exit_code(self) -> int:
        return _EXIT_CODES.get(self.verdict, 0)


class RunResult(Result):
    outcome: Outcome
    verified: bool = False
    reason: str
    doubts: list[str] = []
    """Why it is not verified."""
    serving: str
    """Each side's image and weight, in words."""
    stable: Side | None = None
    canary: Side | None = None
    older: list[Side] = []
    """Other revisions that still have ready pods, such as a superseded canary."""
    weight_effect: str | None = None
    """With a router: `pending`, only `written`, or `confirmed`."""
    rollout: str
    workload: str
    namespace: str
    found_by_files: bool = Field(default=False, exclude=True)
    """The workload is outside Kubernetes, so commands that act on it need `--files`."""
    stranded: bool = Field(default=False, exclude=True)
    """The withdrawal cannot end by itself."""
    secret_args: tuple[str, ...] = Field(default=(), exclude=True)
    """The record keeps only their names, so commands that measure need them again."""
    dry_run: bool = False
    phase: str = "done"
    held_by: HeldBy | None = None
    waiting_for: str = ""
    closed_by: str | None = None
    """`window` or `freeze`, while the rollout waits for releases to be allowed."""
    closed_until: datetime | None = None
    pause_ends_at: datetime | None = None
    driver: str | None = None
    """From `status`: who drives it. An unfinished rollout without one is unwatched."""
    started_at: datetime | None = None
    seconds: float = 0
    changes: list[FieldChange] = []
    """From the stable pod template to the canary's. Values that look secret are hidden."""
    steps: list[StepResult] = []
    background: list[MetricResult] = []
    baselines: list[MetricResult] = []
    history: list[HistoryEntry] = []
    router_changes: list[RouterChange] = []
    """From a dry run whose files hold the router's objects."""

    @property
    def exit_code(self) -> int:
        return _EXIT_CODES.get(self.outcome, 0)


class Journal:
    """Every measurement that this process has seen. The state keeps only the latest few."""

    def __init__(self, ledger: Ledger | None = None, keep: int | None = None) -> None:
        """`keep` bounds the measurements of each metric."""
        self._keep = keep
        self._measurements = {
            (scope, key): deque(tally.recent, keep)
            for scope, group in (ledger.tallies if ledger else {}).items()
            for key, tally in group.items()
        }

    def add(self, event: Event) -> None:
        if event.measurement:
            key, empty = (event.scope, event.metric), deque[Measurement](maxlen=self._keep)
            self._measurements.setdefault(key, empty).append(event.measurement)

    def of(self, scope: str, key: str) -> Sequence[Measurement]:
        return self._measurements.get((scope, key), ())


Shown = dict[tuple[str, str], tuple[Tally | None, MetricResult]]
"""Kept from one report of progress to the next, so that only a metric that changed is made anew."""


def run_result(
    plan: Plan, state: State, now: float, journal: Journal | None = None, shown: Shown | None = None
) -> RunResult:
    def metrics(scope: str) -> list[MetricResult]:
        return _metrics(plan.checks, state.ledger, scope, journal, shown)

    if state.done:
        outcome, reason, now = state.outcome, state.reason, state.since
        if state.purpose is Purpose.ROLLBACK:  # its success is a release rolled back
            outcome = Outcome.ROLLED_BACK if outcome is Outcome.PROMOTED else Outcome.ERROR
    elif state.stuck:
        outcome, reason = Outcome.ERROR, f"{state.reason}; cannot finish: {state.stuck}"
    elif state.hold:
        outcome, reason = Outcome.PAUSED, state.hold.reason
    else:
        outcome, reason = Outcome.RUNNING, state.reason
    succeeded = outcome in (Outcome.PROMOTED, Outcome.UNCHANGED)
    doubts = [*state.overrides, *_doubts(plan.checks, state.ledger)] if succeeded else []
    return RunResult(
        outcome=outcome,
        verified=succeeded and not doubts,
        reason=reason,
        doubts=doubts,
        serving=describe_serving(state),
        stable=state.sides[0] if state.sides else None,
        canary=state.sides[1] if state.sides else None,
        older=list(state.sides[2:]),
        weight_effect=state.effect or None,
        rollout=state.name,
        workload=state.workload,
        namespace=state.namespace,
        found_by_files=bool(state.bundle and state.bundle.rollout.outside),
        stranded=state.is_stranded,
        secret_args=state.given_secrets,
        phase=state.phase,
        held_by=state.hold.by if state.hold else None,
        waiting_for=str(state.wait or ""),
        closed_by=state.wait.by if state.wait else None,
        closed_until=_moment(state.wait.until if state.wait else None),
        pause_ends_at=_moment(pause_ends(plan, state)),
        started_at=_moment(state.started_at),
        seconds=round(now - state.started_at, 3),
        changes=[
            FieldChange(field=field, before=before, after=after)
            for field, before, after in changes_between(state.stable, state.canary)
        ],
        steps=[
            StepResult(
                name=step.name,
                weight=step.exposure.weight,
                status=_step_status(state, index),
                metrics=metrics(step_scope(index)),
            )
            for index, step in enumerate(plan.steps)
        ],
        background=metrics(BACKGROUND),
        baselines=metrics(BASELINES),
        history=[
            HistoryEntry(at=_time(event.at), kind=event.kind, message=event.message)
            for event in state.history
        ],
    )


def kept_is_verified(state: State) -> bool:
    if not state.done or state.outcome is not Outcome.PROMOTED or state.purpose is Purpose.RESTART:
        return state.stable_verified
    return run_result(plan_of(state), state, state.since).verified


def untouched(result: RunResult, outcome: Outcome, reason: str) -> RunResult:
    """For a request that began no rollout, given the result of the one before."""
    emptied = ("changes", "steps", "background", "baselines", "doubts")
    empty: dict[str, object] = {name: [] for name in emptied}
    return result.model_copy(
        update=empty | {"outcome": outcome, "reason": reason, "verified": False}
    )


def verify_result(
    checks: Mapping[str, tuple[Check, ...]],
    ledger: Ledger,
    journal: Journal | None = None,
    shown: Shown | None = None,
) -> VerifyResult:
    counted = [(check, tally) for check, tally in _entries(checks, ledger) if tally]
    bad = [(check, tally) for check, tally in counted if tally.verdict in BAD]
    if bad:
        check, tally = min(bad, key=lambda entry: BAD.index(entry[1].verdict))
        verdict, reason = tally.verdict, explain(check, tally)
    elif any(
        tally.due is not None for group in ledger.tallies.values() for tally in group.values()
    ):
        verdict, reason = Verdict.RUNNING, ""
    elif SCOPE in ledger.tallies and all(tally.verdict is Verdict.PASSED for _, tally in counted):
        verdict, reason = Verdict.PASSED, "every check passed" if counted else "no check counts"
    else:
        verdict, reason = Verdict.UNDECIDED, "interrupted before the checks had finished"
    doubts = _doubts(checks, ledger) if verdict is Verdict.PASSED else []
    return VerifyResult(
        verdict=verdict,
        verified=verdict is Verdict.PASSED and not doubts,
        reason=reason,
        doubts=doubts,
        metrics=_metrics(checks, ledger, SCOPE, journal, shown),
        baselines=_metrics(checks, ledger, BASELINES, journal, shown),
    )


def _entries(
    checks: Mapping[str, tuple[Check, ...]], ledger: Ledger
) -> Iterable[tuple[Check, Tally | None]]:
    for scope, group in checks.items():
        for check in group:
            if not check.metric.dry_run:
                yield check, ledger.tallies.get(scope, {}).get(check.key)


def _doubts(checks: Mapping[str, tuple[Check, ...]], ledger: Ledger) -> list[str]:
    entries = list(_entries(checks, ledger))
    if not entries:
        return ["every check is dryRun" if any(checks.values()) else "nothing was checked"]
    found = (
        doubt(check, tally) if tally else f"{check.label} was skipped" for check, tally in entries
    )
    return list(dict.fromkeys(filter(None, found)))


def _step_status(state: State, index: int) -> str:
    if index > state.step:
        return "pending"
    if index < state.step or state.outcome in (Outcome.PROMOTED, Outcome.UNCHANGED):
        return "done"
    return "running" if state.outcome is Outcome.RUNNING else "stopped"


def _metrics(
    checks: Mapping[str, tuple[Check, ...]],
    ledger: Ledger,
    scope: str,
    journal: Journal | None,
    shown: Shown | None,
) -> list[MetricResult]:
    results, shown = [], {} if shown is None else shown
    for check in checks[scope]:
        tally = ledger.tallies.get(scope, {}).get(check.key)
        before = None if check.is_baseline else ledger.tallies.get(BASELINES, {}).get(check.key)
        baseline = before.number if before else None
        last = shown.get((scope, check.key))
        if last is None or last[0] is not tally or last[1].baseline != baseline:
            recent = tally.recent if tally else ()
            measurements = journal.of(scope, check.key) if journal else recent
            last = shown[scope, check.key] = tally, _metric(check, tally, baseline, measurements)
        results.append(last[1])
    return results


def _metric(
    check: Check, tally: Tally | None, baseline: float | None, measurements: Sequence[Measurement]
) -> MetricResult:
    metric = check.metric
    result = MetricResult(
        name=metric.name,
        template=metric.template,
        verdict=Verdict.PENDING,
        dry_run=metric.dry_run,
        condition=condition_of(check),
        limits=_limits(check, baseline),
        baseline=baseline,
        count=metric.count,
        failure_limit=metric.failure_limit,
    )
    if not tally:
        return result
    measured = {
        "verdict": tally.verdict,
        "message": tally.message,
        "doubt": "" if tally.due is not None else doubt(check, tally) or "",
        "query": tally.sent,
        "passed": tally.passed,
        "failed": tally.failed,
        "next_at": _moment(tally.due),
        "measurements": [
            MeasurementResult(
                at=_time(m.at),
                value=m.value,
                baseline=m.baseline,
                verdict=m.verdict,
                message=m.message,
            )
            for m in measurements
        ],
    }
    return result.model_copy(update=measured)


def condition_of(check: Check) -> str:
    baseline = None if check.is_baseline else check.metric.baseline
    parts = (
        baseline and baseline.threshold and f"{baseline.threshold} baseline",
        check.rule and describe_rule(check.rule),
        check.success and check.success.text,
        check.failure and f"fails if {check.failure.text}",
    )
    return "; ".join(part for part in parts if part)


def _limits(check: Check, baseline: float | None) -> list[float]:
    limits = {bound for each in (check.success, check.failure) if each for bound in each.bounds}
    rule = check.metric.baseline
    if rule and baseline is not None and rule.threshold == "range":
        limits.update(range_around(baseline, rule))
    return sorted(limits)


def _time(at: float) -> datetime:
    return datetime.fromtimestamp(at, UTC)


def _moment(at: float | None) -> datetime | None:
    return None if at is None else _time(at)
