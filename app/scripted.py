"""A dry run's provider: scripted values, real ones, or the assumption that a check passes."""

import asyncio
import math
import time
from collections import Counter
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from serinus.engine.checks import BASELINE, CANARY, Check, total_of
from serinus.engine.evidence import Fault, Gap, Outcome, Pending, Provider, Query, Reading, Value
from serinus.providers.hub import is_read_only
from serinus.spec.faults import ConfigError, Problem, did_you_mean
from serinus.spec.hooks import is_hook
from serinus.spec.scenario import Scenario
from serinus.spec.template import RUNNERS

_ASSUMED = Outcome(True, "assumed to pass", assumed=True)
_SENT = "(scripted)"
_LISTS = ("prometheus", "graphite", "influxdb")


class ScriptedProvider:
    def __init__(self, scenario: Scenario, live: Provider | None) -> None:
        baselines = {
            name: values if isinstance(values, list) else [values]
            for name, values in scenario.baselines.items()
        }
        self._scripts = {CANARY: scenario.metrics, BASELINE: baselines}
        self._scripts |= {total_of(side): script for side, script in self._scripts.items()}
        self._live = live
        self._taken: Counter[tuple[str, str]] = Counter()

    @property
    def script_lengths(self) -> dict[str, int]:
        """By metric: after how many measurements every value repeats."""
        canary, baseline = self._scripts[CANARY], self._scripts[BASELINE]
        return {
            name: max(len(canary.get(name, ())), len(baseline.get(name, ())))
            for name in (*canary, *baseline)
        }

    def check_names(self, checks: Iterable[Check]) -> None:
        """A misspelt name would leave its metric assumed to pass."""
        metrics = {check.metric.name: check.metric for check in checks}
        with_baseline = [name for name, metric in metrics.items() if metric.baseline]
        problems = [
            Problem(
                field=f"{section}.{name}",
                message=f"the scenario scripts {name!r}, and the rollout has no such {what}",
                fix=did_you_mean(name, known),
            )
            for role, section, what, known in (
                (CANARY, "metrics", "metric", list(metrics)),
                (BASELINE, "baselines", "baseline", with_baseline),
            )
            for name in self._scripts[role]
            if name not in known
        ]
        problems += [
            Problem(
                field="baselines",
                message=f"the scenario scripts {name!r}, but not its baseline",
                fix=f"add `baselines: {{{name}: NUMBER}}`",
            )
            for name in with_baseline
            if name in self._scripts[CANARY]
            and name not in self._scripts[BASELINE]
            and not self._live
        ]
        if problems:
            raise ConfigError(problems)

    async def measure(self, query: Query) -> Reading:
        if is_hook(query.template):
            return Outcome(True, f"a dry run does not run this {query.provider} hook", assumed=True)
        if script := self._scripts.get(query.role, {}).get(query.metric):
            position = self._taken[query.role, query.metric]
            self._taken[query.role, query.metric] += 1
            return as_reading(_part(script[min(position, len(script) - 1)], query), query.provider)
        if not self._live or not is_read_only(query.provider, query.block):
            return _ASSUMED
        # The virtual clock runs ahead, and no provider has data from the future.
        reading = await self._live.measure(replace(query, at=time.time()))
        if isinstance(reading, Pending):
            await asyncio.sleep(reading.retry_after)
        return reading


class FailingProvider:
    """What a release that is thoroughly broken would measure."""

    async def measure(self, query: Query) -> Reading:
        if query.role == CANARY and not is_hook(query.template):
            return Outcome(False, "assumed to fail")
        return _ASSUMED


def _part(value: Any, query: Query) -> Any:
    """A side of a rate is scripted as `{events: N, total: N}`, and asked for in two queries."""
    if not query.counts or value is None or (isinstance(value, dict) and "error" in value):
        return value
    if not isinstance(value, dict) or value.keys() != {"events", "total"}:
        return {"error": "the scenario must script a rate as {events: NUMBER, total: NUMBER}"}
    return value["events" if query.role in (CANARY, BASELINE) else "total"]


def as_reading(value: Any, provider: str) -> Reading:
    if isinstance(value, dict) and value.keys() == {"error"}:
        return Fault(f"{provider}: {value['error']}", _SENT)
    if provider in RUNNERS:
        passed = None if value is None else value in (True, "passed", "pass")
        return Outcome(passed, f"the scenario says {value}", _SENT)
    if provider not in (*_LISTS, "cloudWatch"):
        return _value(_as_floats(value))
    items = [] if value is None else _as_floats(value if isinstance(value, list) else [value])
    if provider in _LISTS:
        return _value(items, per_series=True)
    if all(type(item) is float for item in items):
        return Value([{"Values": items}], _SENT, gap=None if items else Gap.EMPTY)
    return _value(items)


def _value(result: Any, *, per_series: bool = False) -> Value:
    if result is None or result == []:
        return Value(result, _SENT, gap=Gap.NIL if result is None else Gap.EMPTY)
    items = result if isinstance(result, list) else [result]
    series = tuple(f"series {number}" for number in range(1, len(items) + 1)) if per_series else ()
    present = [item for item in items if not (type(item) is float and math.isnan(item))]
    if len(present) == len(items):
        return Value(result, _SENT, series)
    rest = _value(present, per_series=per_series) if present else None
    return Value(result, _SENT, series, Gap.NAN, rest)


def _as_floats(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _as_floats(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_as_floats(item) for item in value]
    return float(value) if type(value) is int or value == "NaN" else value
