"""The command line. Each command imports what it needs, so that `validate` starts quickly."""

import atexit
import gc
import os
import signal
import sys
from collections.abc import Sequence

from serinus.cli import output
from serinus.cli.failures import BAD_INPUT, CANNOT_ACT, BadUsage, Interrupted, fail
from serinus.cli.parser import parser, recognise


def main(argv: Sequence[str] | None = None) -> int:
    words = sys.argv[1:] if argv is None else list(argv)
    output.prepare()
    atexit.register(gc.freeze)  # the last collection would be a fifth of a short command's time
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, _interrupt)
    options = recognise(words)
    try:
        options = parser().parse_args(words)
        return int(options.command.run(options))
    except Interrupted as interruption:
        return fail(options, CANNOT_ACT, str(interruption))
    except BadUsage as error:
        return fail(options, BAD_INPUT, str(error))
    except Exception as error:
        from serinus import CannotAct, ConfigError, Refused

        if isinstance(error, ConfigError):
            return fail(options, BAD_INPUT, str(error), error.problems)
        if isinstance(error, Refused | CannotAct):
            return fail(
                options, BAD_INPUT if isinstance(error, Refused) else CANNOT_ACT, str(error)
            )
        if os.environ.get("SERINUS_DEBUG"):
            sys.excepthook(type(error), error, error.__traceback__)
        # Python would exit 1, which a pipeline reads as a clean rollback.
        reason = f"a bug in Serinus: {type(error).__name__}: {str(error)[:300]}"
        return fail(options, CANNOT_ACT, f"{reason}; SERINUS_DEBUG=1 shows where")


def _interrupt(number: int, _: object) -> None:
    raise Interrupted(f"interrupted by {signal.Signals(number).name}")
