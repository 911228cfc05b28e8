"""The last words of a command: what happened, why, what is serving, and what to do next."""

import shlex
import sys
from argparse import Namespace
from collections.abc import Iterator, Sequence

from serinus.cli import output
from serinus.cli.progress import activity
from serinus.engine.state import HeldBy, Outcome
from serinus.results import RunResult, VerifyResult

_INDENT = "  "


def of_rollout(result: RunResult, options: Namespace, files: Sequence[str] = ()) -> None:
    output.show(*_rollout_lines(result, options, files), as_json=options.json)
    if options.json:
        output.write(sys.stdout, f"{result.to_json()}\n")


def of_verification(result: VerifyResult, options: Namespace) -> None:
    metrics = (
        f"{_INDENT}{each.template}/{each.name}{' (dryRun)' * each.dry_run}: {each.verdict}"
        + f": {each.message}" * bool(each.message)
        for each in result.metrics
    )
    doubts = (f"{_INDENT}not verified: {doubt}" for doubt in result.doubts)
    output.show(f"{result.verdict}: {result.reason}", *metrics, *doubts, as_json=options.json)
    if options.json:
        output.write(sys.stdout, f"{result.to_json()}\n")


def how_to_finish(
    options: Namespace, name: str, namespace: str | None, files: Sequence[str]
) -> str:
    status, abort = (
        _command(verb, name, namespace, options, *_file_flags(files))
        for verb in ("status", "abort")
    )
    return f"`{status}` says what is serving, and `{abort}` withdraws a canary that is left"


def _rollout_lines(result: RunResult, options: Namespace, files: Sequence[str]) -> Iterator[str]:
    unfinished = result.phase != "done"
    unwatched = unfinished and not result.driver and not result.dry_run
    notes = {"dry run": result.dry_run, "unwatched": unwatched, "verified": result.verified}
    note = "".join(f" ({word})" for word, applies in notes.items() if applies)
    reason = result.reason
    if result.outcome is Outcome.RUNNING:
        reason = "; ".join(filter(None, (activity(result), reason)))
    yield f"{result.outcome}{note}: {reason}"
    yield f"{_INDENT}{'would serve' if result.dry_run else 'serving'}: {result.serving}"
    for doubt in result.doubts:
        yield f"{_INDENT}not verified: {doubt}"
    if result.dry_run:
        if result.outcome is Outcome.PAUSED:
            yield f"{_INDENT}a scenario's `actions`, or --wait at a `pause: {{}}`, plays the rest"
        return
    if result.driver:
        yield f"{_INDENT}driven by: {result.driver}"
    if until := _until_a_person_acts(result, unwatched):
        yield f"{_INDENT}{until} one of these is run:"
        for words, meaning in _next_steps(result):
            verb, *flags = words.split()
            if verb != "abort" or result.found_by_files:
                flags += _file_flags(files) or ["--files", "PATH"] * result.found_by_files
            for name in result.secret_args if verb in ("promote", "resume") else ():
                flags += ["--arg", f"{name}=VALUE"]
            namespace = None if result.found_by_files else result.namespace
            command = _command(verb, result.workload, namespace, options, *flags)
            yield f"{_INDENT * 2}{command}  # {meaning}"
        if result.outcome is Outcome.RUNNING and result.phase != "withdrawing":
            yield f"{_INDENT * 2}or the command that began the rollout, which resumes it"


def _until_a_person_acts(result: RunResult, unwatched: bool) -> str:
    if unwatched:
        return "nothing watches the canary until"
    if result.outcome is Outcome.PAUSED:
        return "it is held until"
    return "it stays so until the stable side recovers, or" if result.stranded else ""


def _file_flags(files: Sequence[str]) -> list[str]:
    return [word for path in files if path != "-" for word in ("--files", path)]


def _next_steps(result: RunResult) -> Iterator[tuple[str, str]]:
    if result.held_by is HeldBy.CHECK:
        yield "resume", "measure again"
        yield "promote", "go on, unverified"
    elif result.held_by:
        yield "promote" if result.held_by is HeldBy.STEP else "resume", "go on"
    if result.stranded and result.canary and not result.found_by_files:
        yield "rollback --to REVISION", "go to an earlier revision, without checks"
        for side in (each for each in (result.canary, *result.older) if each.ready):
            yield f"rollback --to {side.revision}", f"keep {side.image}, although it was withdrawn"
    if not (result.stranded and result.driver):
        yield "abort", "withdraw the canary"


def _command(verb: str, name: str, namespace: str | None, options: Namespace, *flags: str) -> str:
    where = {
        "-n": namespace or options.namespace,
        "--context": options.context,
        "--kubeconfig": options.kubeconfig,
    }
    words = (word for pair in where.items() if pair[1] for word in pair)
    return shlex.join(["serinus", verb, name, *words, *flags])
