"""Runs groups of checks side by side. Pure: rollouts and `verify` both drive it.

A *scope* is one group: a step's checks, the background checks, or the baselines.
"""

import math
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Annotated

from pydantic import Field

from serinus.engine import comparing
from serinus.engine import tally as tallies
from serinus.engine.checks import Check
from serinus.engine.events import Event, EventKind
from serinus.engine.evidence import History, Pending, Query, Reading
from serinus.engine.judging import Judgement, judge
from serinus.engine.tally import Tally
from serinus.engine.verdicts import BAD, Measurement, Verdict

BASELINES = "baseline"
BACKGROUND = "background"
_DETAILED_STEPS = 10


@dataclass(frozen=True, slots=True)
class Look:
    """One measurement that is due."""

    id: str
    queries: tuple[Query, ...]
    cancel: bool = False
    """Stop the work that it started, instead."""
    due: float = 0


@dataclass(frozen=True, slots=True)
class Leftover:
    """Work that a provider started for a measurement that has since ended, or been stopped."""

    scope: str
    key: str
    look_id: str
    handle: str


@dataclass(slots=True)
class Ledger:
    """The stored part of a verification."""

    name: str
    tallies: dict[str, dict[str, Tally]] = field(default_factory=dict)
    starts: int = 0
    leftovers: tuple[Leftover, ...] = ()
    judges: dict[str, comparing.Memory] = field(default_factory=dict)
    serving_since: float | None = None
    """When the canary first took traffic."""
    active: Annotated[tuple[str, ...], Field(exclude=True)] = field(default=(), compare=False)
    """The scopes that a pass looks at. The rest have nothing due, and copies share them."""

    def __post_init__(self) -> None:
        self.active = self.active or tuple(self.tallies)

    def copy(self) -> "Ledger":
        scopes = self.tallies.copy()
        for scope in self.active:
            scopes[scope] = scopes[scope].copy()
        return replace(self, tallies=scopes, judges=dict(self.judges))

    def edit(self, scope: str) -> dict[str, Tally]:
        """The scope's tallies, to be changed before another scope's are asked for."""
        if scope not in self.active:
            self.tallies[scope] = dict(self.tallies.get(scope, {}))
            running = {scope, *filter(self._is_running, self.active)}
            self.active = tuple(name for name in self.tallies if name in running)
        return self.tallies[scope]

    def _is_running(self, scope: str) -> bool:
        return any(tally.due is not None for tally in self.tallies[scope].values())


Answers = Mapping[str, Mapping[str, Reading | History]]
"""Readings by look id, then by role."""


class Verification:
    """Changes `ledger` in place, and adds to `events`."""

    def __init__(
        self,
        checks: Mapping[str, tuple[Check, ...]],
        ledger: Ledger,
        events: list[Event],
        now: float,
    ) -> None:
        self._checks = checks
        self._ledger = ledger
        self._events = events
        self._now = now
        self.durable = False
        """Something changed that a crash must not lose."""

    def started(self, scope: str) -> bool:
        return scope in self._ledger.tallies

    def entries(self, scope: str) -> Iterator[tuple[Check, Tally]]:
        if group := self._ledger.tallies.get(scope):
            for check in self._checks[scope]:
                yield check, group[check.key]

    def start(self, scope: str, only: Iterable[Check] | None = None) -> None:
        """Begin afresh, forgetting earlier measurements."""
        ledger = self._ledger
        ledger.starts += 1
        group = ledger.edit(scope)
        for check in self._checks[scope] if only is None else only:
            if (earlier := group.get(check.key)) and earlier.due is not None:
                self._put(scope, check, tallies.stop(earlier, Verdict.CANCELLED, "started again"))
            name = f"{ledger.name}/{ledger.starts}/{check.key}"
            earliest = 0 if ledger.serving_since is None else ledger.serving_since + check.lag
            group[check.key] = tallies.begin(check, name, max(self._now, earliest))
        # Older steps keep only their last measurement, so that a long rollout's state stays small.
        steps = [name for name in ledger.tallies if name not in (BASELINES, BACKGROUND)]
        for name in steps[-_DETAILED_STEPS - 1 : -_DETAILED_STEPS]:
            ledger.tallies[name] = {
                key: replace(tally, recent=tally.recent[-1:])
                for key, tally in ledger.tallies[name].items()
            }
        self.durable = True

    def take(self, answers: Answers, not_serving: str = "") -> None:
        """Count the answers. While the canary is `not_serving`, only a failure is evidence."""
        for leftover in self._ledger.leftovers:
            if (readings := answers.get(_cancel_id(leftover))) is not None:
                self._cancelled(leftover, readings)
        for scope, check, tally in self._open():
            if (readings := answers.get(tally.look_id)) is not None:
                self._put(scope, check, self._count(scope, check, tally, readings, not_serving))

    def stop(self, scope: str, why: str, verdict: Verdict = Verdict.CANCELLED) -> None:
        for check, tally in self.entries(scope):
            if tally.due is not None:
                self._put(scope, check, tallies.stop(tally, verdict, why))

    def stop_all(self, why: str) -> None:
        for scope in self._ledger.active:
            self.stop(scope, why)

    def close(self, scope: str) -> None:
        """Pass the endless metrics that have shown enough, and stop the rest."""
        for check, tally in self.entries(scope):
            if check.endless and tally.due is not None and tallies.may_close(tally):
                self._put(scope, check, tallies.close(tally))
        self.stop(scope, "still running at the end")

    def object_if_unconvinced(self, scope: str) -> bool:
        """An endless metric has no last look, so its judge must speak before a promotion."""
        for check, tally in self.entries(scope):
            if tallies.unconvinced(tally):
                self._put(scope, check, replace(tally, verdict=Verdict.UNDECIDED))
        return bool(self.objections(scope))

    def finished(self, scope: str) -> bool:
        """Every metric has a verdict, or has no end of its own and could be closed."""
        return all(
            tally.verdict is not Verdict.RUNNING
            or (check.endless and (check.metric.dry_run or tallies.may_close(tally)))
            for check, tally in self.entries(scope)
        )

    def answered_since(self, scope: str, moment: float, *, dry_run_too: bool = False) -> bool:
        """No measurement that was due by `moment` is still unanswered, long jobs aside."""
        return not any(
            tally.verdict is Verdict.RUNNING and tally.slot <= moment and tally.handle is None
            for check, tally in self.entries(scope)
            if dry_run_too or not check.metric.dry_run
        )

    def objections(self, scope: str) -> list[tuple[Check, Tally]]:
        """The bad verdicts that count and have not been accepted, worst first."""
        group = self._ledger.tallies.get(scope, {})
        if {tally.verdict for tally in group.values()}.isdisjoint(BAD):  # as in nearly every pass
            return []
        bad = [
            (check, tally)
            for check, tally in self.entries(scope)
            if tally.verdict in BAD and not tally.accepted and not check.metric.dry_run
        ]
        return sorted(bad, key=lambda entry: BAD.index(entry[1].verdict))

    def accept(self, scope: str) -> None:
        for check, tally in self.objections(scope):
            self._put(scope, check, replace(tally, accepted=True))

    def looks(self, built_in: Mapping[str, str]) -> list[Look]:
        """Everything due, including what may be under way already."""
        now = self._now
        looks = [
            Look(tally.look_id, self._queries(check, tally, built_in), due=tally.due or 0)
            for _, check, tally in self._open(due_by=now)
        ]
        for leftover in self._ledger.leftovers:
            check = next(each for each in self._checks[leftover.scope] if each.key == leftover.key)
            queries = check.queries(leftover.look_id, built_in, now, leftover.handle)
            looks.append(Look(_cancel_id(leftover), queries, cancel=True))
        return looks

    def next_due(self) -> float | None:
        now, ledger = self._now, self._ledger
        dues = [
            tally.due
            for scope in ledger.active
            for tally in ledger.tallies[scope].values()
            if tally.due is not None and tally.due > now
        ]
        return min(dues, default=None)

    def _queries(
        self, check: Check, tally: Tally, built_in: Mapping[str, str]
    ) -> tuple[Query, ...]:
        queries = check.queries(tally.look_id, built_in, self._now, tally.handle)
        if check.rule and check.judge_key not in self._ledger.judges:
            queries += comparing.history_queries(check, queries)
        return queries

    def _open(self, due_by: float = math.inf) -> list[tuple[str, Check, Tally]]:
        groups = self._ledger.tallies
        return [
            (scope, check, tally)
            for scope in self._ledger.active
            for check in self._checks[scope]
            if (tally := groups[scope][check.key]).due is not None and tally.due <= due_by
        ]

    def _count(
        self,
        scope: str,
        check: Check,
        tally: Tally,
        readings: Mapping[str, Reading | History],
        not_serving: str,
    ) -> Tally:
        judges = self._ledger.judges
        if check.rule and check.judge_key not in judges:
            judges[check.judge_key], trouble = comparing.begin(check, readings)
            if trouble:
                warning = f"{check.label} is judged without its history: {trouble}"
                self._events.append(Event(self._now, EventKind.WARNING, warning))
        final = {}
        for role, reading in readings.items():
            if isinstance(reading, History) or role not in check.blocks:
                continue
            if isinstance(reading, Pending):
                tally = tallies.wait(check, tally, reading, self._now)
                if tally.handle is None:  # no work is under way: the provider has turned us away
                    why = f"no data: {reading.note}"
                    self._tell(scope, check, Measurement(self._now, Verdict.NO_DATA, None, why))
                return tally
            final[role] = reading
        baseline = self._ledger.tallies.get(BASELINES, {}).get(check.key)
        if check.rule:
            memory, judgement = comparing.compare(check, judges[check.judge_key], tally, final)
            if judgement.outlook is Verdict.FAILED:
                del judges[check.judge_key]  # a fail is final, so measuring again starts afresh
            elif not not_serving:
                judges[check.judge_key] = memory
        else:
            judgement = judge(check, final, baseline.number if baseline else None)
        if not_serving and not check.is_baseline and judgement.verdict is not Verdict.FAILED:
            judgement = Judgement(Verdict.NO_DATA, f"no data: {not_serving}", sent=judgement.sent)
        tally = tallies.record(check, tally, judgement, self._now)
        self._tell(scope, check, tally.recent[-1])
        return tally

    def _tell(self, scope: str, check: Check, measurement: Measurement) -> None:
        message = f"{check.label}: {measurement.message}"
        self._events.append(
            Event(self._now, EventKind.MEASUREMENT, message, scope, check.key, measurement)
        )

    def _put(self, scope: str, check: Check, tally: Tally) -> None:
        group = self._ledger.edit(scope)
        before, group[check.key] = group[check.key], tally
        if before.handle is not None and tally.handle is None:
            self._ledger.leftovers += (Leftover(scope, check.key, before.look_id, before.handle),)
        self.durable |= _must_keep(before) != _must_keep(tally)
        if tally.verdict is not before.verdict:
            message = explain(check, tally)
            self._events.append(Event(self._now, EventKind.VERDICT, message, scope, check.key))

    def _cancelled(self, leftover: Leftover, readings: Mapping[str, object]) -> None:
        self._ledger.leftovers = tuple(each for each in self._ledger.leftovers if each != leftover)
        self.durable = True
        for reading in readings.values():
            why = getattr(reading, "message", "")
            message = f"could not stop the work of {leftover.key}, which may still run: {why}"
            self._events.append(Event(self._now, EventKind.WARNING, message))


def explain(check: Check, tally: Tally) -> str:
    state = {Verdict.ERROR: "could not be measured", Verdict.UNDECIDED: "is undecided"}
    note = " (dryRun, so it does not count)" if check.metric.dry_run else ""
    query = f"; query: {tally.sent}" if tally.sent and tally.verdict in BAD else ""
    return f"{check.label} {state.get(tally.verdict, tally.verdict)}{note}: {tally.message}{query}"


def _must_keep(tally: Tally) -> tuple[object, ...]:
    """All but passing measurements: losing one of those only repeats it."""
    return (
        tally.verdict,
        tally.failed,
        tally.inconclusive,
        tally.error_streak,
        tally.no_data_since,
        tally.handle,
        tally.accepted,
        tally.due is None,
    )


def _cancel_id(leftover: Leftover) -> str:
    return f"{leftover.look_id}/cancel"
