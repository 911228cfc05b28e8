"""The commands that act on a rollout by name."""

from argparse import Namespace
from collections.abc import Sequence
from functools import partial
from typing import Any

from serinus.cli.command import (
    ARG,
    CLUSTER,
    JSON,
    WAIT,
    Command,
    Option,
    by_name,
    cluster_of,
    flag,
    given,
    loaded,
    option,
    repeatable,
)
from serinus.cli.failures import CANNOT_ACT

_NAME = option("name", type=given, metavar="NAME", help="the Deployment, or its RolloutSpec")
_FILES = repeatable(
    "--files", "PATH", "the rollout's files: for inline credentials, hosts and ECS", given
)
_AGAIN = (_FILES, ARG)
_PASSED_ON = ("wait", "full", "skip_checks", "to")
_WITHDRAWN = ("rolled-back", "undecided", "unchanged")


def _status(options: Namespace) -> int:
    from serinus import Outcome, aio
    from serinus.cli import attending, board, endings, watching

    files = loaded(options.files) if options.files else None
    if options.watch:
        result = attending.plainly(watching.watch(options, files))
    else:
        result = attending.plainly(aio.status(options.name, files=files, **cluster_of(options)))
    if not options.json:
        board.show(result)
    endings.of_rollout(result, options, options.files)
    if options.watch:
        return CANNOT_ACT if result.outcome is Outcome.RUNNING else result.exit_code
    return CANNOT_ACT if result.outcome is Outcome.ERROR else 0


def _act(aims: Sequence[str], options: Namespace) -> int:
    from serinus import RunResult, aio
    from serinus.cli import attending, endings

    own: dict[str, Any] = {name: getattr(options, name) for name in _PASSED_ON if name in options}
    own["args"] = by_name(options.arg, "--arg")
    files = loaded(options.files) if options.files else None
    call = partial(
        getattr(aio, options.command.name), options.name, files=files, **own, **cluster_of(options)
    )
    result: RunResult = attending.attend(
        call, options, endings.how_to_finish(options, options.name, None, options.files)
    )
    endings.of_rollout(result, options, options.files)
    if not aims:
        return result.exit_code
    return 0 if result.outcome in aims else result.exit_code or CANNOT_ACT


def _action(name: str, summary: str, *own: Option, aims: Sequence[str] = ()) -> Command:
    """`aims` are the outcomes that were asked for. Without any, it exits as `run` does."""
    return Command(name, summary, partial(_act, aims), (_NAME, *own, *_AGAIN, JSON, *CLUSTER))


COMMANDS = (
    Command(
        "status",
        "show the latest rollout of a Deployment",
        _status,
        (_NAME, flag("--watch", "follow it, and exit as `run` would"), _FILES, JSON, *CLUSTER),
    ),
    _action(
        "promote",
        "end the present pause or hold, and go on",
        flag("--full", "skip every remaining step and check"),
        flag("--skip-checks", "go on although this step's checks have not finished"),
        WAIT,
    ),
    _action("pause", "hold the present weight", aims=("paused",)),
    _action("resume", "end a hold, and measure again whatever caused it", WAIT),
    _action("abort", "withdraw the canary", aims=_WITHDRAWN),
    _action("retry", "roll out the last withdrawn revision again", WAIT),
    _action(
        "rollback",
        "abort, or else restore an earlier revision without steps or checks",
        option("--to", type=given, metavar="REVISION", help="in place of the last good one"),
        WAIT,
        aims=_WITHDRAWN,
    ),
    _action("restart", "replace every pod with a new one of the same version", WAIT),
)
