"""A result at a glance: each side, each step, and each metric against its limit."""

import io
import json
import sys
import time
from collections.abc import Sequence
from typing import TextIO, cast

from rich.console import Console, Group, RenderableType
from rich.table import Table
from rich.text import Text

from serinus.cli import output
from serinus.cli.progress import Result
from serinus.engine.verdicts import Verdict
from serinus.results import MetricResult, RunResult, StepResult

_MARKS = {
    "done": ("✓", "green"),
    "passed": ("✓", "green"),
    "running": ("▶", "cyan"),
    "pending": ("·", "dim"),
    "cancelled": ("-", "dim"),
    "stopped": ("✗", "red"),
    "failed": ("✗", "red"),
    "error": ("!", "red"),
    "undecided": ("?", "yellow"),
    "no-data": ("?", "yellow"),
}
_BAR = 20
_UNANSWERED = (Verdict.NO_DATA, Verdict.ERROR)
_LONGEST_VALUE = 24
_LOG_WIDTH = 200
_OVERDUE = 2
"""Seconds after which a due time says nothing: nobody is measuring, or it is slow."""

Row = Sequence[Text]


class _Forgiving(io.TextIOBase):
    """rich exits 1 on a broken pipe, and a terminal that has gone must not stop a rollout."""

    def __init__(self, stream: TextIO) -> None:
        self._stream = stream

    def write(self, text: str) -> int:
        output.write(self._stream, text)
        return len(text)


def console(stream: TextIO) -> Console:
    terminal = output.is_terminal(stream)
    width = None if terminal else _LOG_WIDTH
    return Console(file=cast(TextIO, _Forgiving(stream)), force_terminal=terminal, width=width)


def text(words: str, style: str = "") -> Text:
    """A plain `str` would be read as markup."""
    return Text(output.printable(words), style)


def show(result: Result) -> None:
    screen = console(sys.stdout)
    with screen.capture() as drawn:
        screen.print(of(result))
    output.write(sys.stdout, "".join(f"{line.rstrip()}\n" for line in drawn.get().splitlines()))


def of(result: Result, most_rows: int | None = None) -> RenderableType:
    baselines = _section("baselines", result.baselines)
    if not isinstance(result, RunResult):
        return Group(_grid([*baselines, *_section("checks", result.metrics)]), "")
    others = [*baselines, *_section("background", result.background)]
    steps = _steps(result.steps, None if most_rows is None else most_rows - len(others))
    title = text(f"{result.namespace}/{result.workload}", "bold")
    title.append(f"  {output.span(result.seconds)}", "not bold dim")
    head = Group(title, _sides(result), "")
    return Group(head, _grid([*steps, *others]), "") if steps else head


def _sides(result: RunResult) -> Table:
    table = Table.grid(padding=(0, 2))
    for justify in ("left", "left", "right", "left", "left"):
        table.add_column(justify=justify, overflow="fold")
    for name, side, colour in (
        ("stable", result.stable, "blue"),
        ("canary", result.canary, "yellow"),
    ):
        if side:
            filled = -(-side.weight * _BAR // 100)
            bar = Text.assemble(("█" * filled, colour), ("░" * (_BAR - filled), "dim"))
            pods = f"{side.ready}/{side.pods} {side.unit} ready"
            table.add_row(f"  {name}", bar, f"{side.weight:3}%", pods, text(side.image))
    return table


def _grid(rows: Sequence[Row]) -> Table:
    table = Table.grid(padding=(0, 2))
    for _ in ("name", "value"):
        table.add_column(no_wrap=True, max_width=32)
    table.add_column(overflow="fold", max_width=60)
    table.add_column(overflow="fold")
    for row in rows:
        table.add_row(*row)
    return table


def _steps(steps: Sequence[StepResult], most_rows: int | None) -> list[Row]:
    """Where they do not all fit, the present step and its neighbours."""
    every = [row for step in steps for row in _step(step)]
    if most_rows is None or len(every) <= most_rows:
        return every
    at = next((index for index, step in enumerate(steps) if step.status != "done"), len(steps))
    rows: list[Row] = [[text(f"✓ {output.counted(at, 'step')} done", "green")]] if at else []
    for index, step in enumerate(steps[at:], at):
        own = _step(step) if index == at else _step(step)[:1]
        if index > at and len(rows) + len(own) >= most_rows:
            return [*rows, [text(f"· {len(steps) - index} more", "dim")]]
        rows += own
    return rows


def _step(step: StepResult) -> list[Row]:
    style = {"running": "bold", "pending": "dim"}.get(step.status, "")
    head = [_marked(step.status, step.name, style), text(f"{step.weight}%", style)]
    return [[*head, Text(), _time_left(step.metrics)], *map(_metric, step.metrics)]


def _section(title: str, metrics: Sequence[MetricResult]) -> list[Row]:
    rows = [_metric(metric) for metric in metrics]
    return [[text(f"  {title}"), Text(), Text(), _time_left(metrics)], *rows] if rows else []


def _metric(metric: MetricResult) -> Row:
    style = "dim" if metric.verdict is Verdict.PENDING else ""
    name = metric.name + " (dryRun)" * metric.dry_run
    return (
        Text("  ") + _marked(metric.verdict, name, style),
        _value(metric),
        text(metric.condition, "dim"),
        text(_standing(metric), style),
    )


def _marked(status: str, name: str, style: str) -> Text:
    return Text.assemble(_MARKS[status], " ", text(name, style))


def _value(metric: MetricResult) -> Text:
    if not metric.measurements:
        return Text()
    last = metric.measurements[-1]
    words = str(last.verdict).replace("-", " ") if last.value is None else _brief(last.value)
    value = text(words, _MARKS[last.verdict][1])
    value.truncate(_LONGEST_VALUE, overflow="ellipsis")
    return value


def _brief(value: object) -> str:
    if isinstance(value, float):
        return f"{value:.6g}"
    if isinstance(value, list):
        return f"[{', '.join(map(_brief, value[:_LONGEST_VALUE]))}]"
    return json.dumps(value, ensure_ascii=False)


def _standing(metric: MetricResult) -> str:
    if metric.verdict is Verdict.PENDING:
        return ""
    of_count = f"/{metric.count}" if metric.count else ""
    parts = [f"{metric.passed}{of_count} passed"]
    if metric.failed or metric.failure_limit:
        parts.append(f"{metric.failed} failed (limit {metric.failure_limit})")
    last = metric.measurements[-1] if metric.measurements else None
    judged = last and last.message == metric.message and last.verdict not in _UNANSWERED
    if metric.verdict is Verdict.RUNNING and metric.message and not judged:
        parts.append(metric.message)
    return ", ".join(parts)


def _time_left(metrics: Sequence[MetricResult]) -> Text:
    """Until the last counted metric ends, where its pace is known; else until the next is due."""
    now = time.time()
    dues, ends = [], []
    for metric in metrics:
        if metric.verdict is Verdict.RUNNING and metric.next_at:
            dues.append(due := metric.next_at.timestamp())
            last = metric.measurements[-1] if metric.measurements else None
            if metric.count and last and last.verdict in (Verdict.PASSED, Verdict.FAILED):
                later = max(0, metric.count - metric.passed - metric.failed - 1)
                ends.append(due + later * (due - last.at.timestamp()))
    if not dues or max(dues) < now - _OVERDUE:
        return Text()
    if ends:
        return text(f"about {output.span(max(ends) - now)} left", "cyan")
    return text(f"next in {output.span(min(dues) - now)}", "dim")
