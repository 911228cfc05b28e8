"""The library's async forms. The plain ones in `serinus` wrap these.

Bad input raises `ConfigError` or `Refused`, with nothing touched. Cancelling a call that drives a
rollout withdraws the canary first; cancel again to leave that to a later driver.
"""

from collections.abc import AsyncIterator, Callable, Mapping, Sequence
from contextlib import asynccontextmanager
from dataclasses import replace
from datetime import datetime
from os import PathLike
from typing import Any, TypedDict, Unpack

from serinus.backtesting.results import BacktestResult
from serinus.control import Control
from serinus.engine.actions import Verb
from serinus.engine.errors import CannotAct, Refused
from serinus.engine.events import Event
from serinus.engine.evidence import Provider
from serinus.engine.state import Outcome, Purpose
from serinus.engine.store import Store
from serinus.engine.world import Change, Target
from serinus.following import Follower
from serinus.listening import Listener
from serinus.orders import Order, with_args
from serinus.pipeline import Pipeline, needs_a_person, never
from serinus.rehearsal import manifest_of, rehearse
from serinus.rehearsal_args import stand_in_args
from serinus.results import RunResult, VerifyResult
from serinus.site import Cluster, open_hub, site_named, site_of
from serinus.spec.config import Bundle, Config
from serinus.spec.documents import read_objects
from serinus.spec.scenario import read_scenario
from serinus.verifying import verify_templates

Source = str | PathLike[str] | Mapping[str, Any]


class Options(TypedDict, total=False):
    """What every command that acts on a rollout by name takes."""

    namespace: str | None
    context: str | None
    kubeconfig: str | None
    files: Config | None
    """For inline credentials, which the record does not keep, and workloads outside Kubernetes."""
    args: Mapping[str, object] | None
    """Those that `run` was given and are secrets, which the record does not keep either."""
    wait: bool
    providers: Mapping[str, Provider] | None
    on_event: Callable[[Event], object] | None
    on_progress: Callable[[RunResult], object] | None


async def run(
    config: Config,
    *,
    image: str | Mapping[str, str] | None = None,
    manifest: Source | None = None,
    rollout: str | None = None,
    args: Mapping[str, object] | None = None,
    promote: bool = True,
    wait: bool = False,
    retry: bool = False,
    dry_run: bool = False,
    scenario: Source | None = None,
    live: bool = False,
    namespace: str | None = None,
    context: str | None = None,
    kubeconfig: str | None = None,
    target: Target | None = None,
    store: Store | None = None,
    providers: Mapping[str, Provider] | None = None,
    on_event: Callable[[Event], object] | None = None,
    on_progress: Callable[[RunResult], object] | None = None,
) -> RunResult:
    """Roll out an image (`REF`, `CONTAINER=REF` or a mapping) or a manifest, and wait."""
    order = with_args(Order(Change(), config.bundle(rollout), retry=retry), _texts(args))
    bundle, given = order.bundle, order.args
    assert bundle
    if not dry_run and (scenario is not None or live):
        raise Refused("a scenario and --live belong to a dry run; add --dry-run")
    if config.is_from_argo(bundle.rollout):
        if not dry_run:
            raise Refused(
                f"{bundle.rollout.name} is Argo's Rollout, and its pods are Argo's to move; add "
                "--dry-run, or `serinus convert` it and hand it over, as docs/from-argo.md tells"
            )
        given = given if live else stand_in_args(bundle, config.objects) | dict(given)
    if not dry_run and not image and manifest is None:
        raise Refused("there is nothing to roll out; give --image or --manifest, or --dry-run")
    change = Change(_images(image), _manifest(bundle, manifest), promote)
    purpose = Purpose.RELEASE if promote else Purpose.TRIAL
    order = replace(order, change=change, purpose=purpose, args=given)
    listener = Listener(on_event, on_progress)
    workload = bundle.rollout.workloads[0]

    async with Cluster(context, kubeconfig) as cluster:
        if dry_run:
            script = read_scenario({} if scenario is None else scenario)
            where = workload.namespace or namespace
            async with open_hub(bundle.accounts, where, cluster, providers or {}) as hub:
                real = hub if live else None
                return await rehearse(
                    order, config.objects, where, script, real, listener, wait=wait
                )
        site = None
        try:
            site = site_of(bundle, cluster, namespace, providers or {}, target, store)
            leave_when = never if wait else needs_a_person
            if await site.is_the_daemons():
                return await Follower(site, listener, leave_when).roll_out(order)
            return await Pipeline(site, listener, leave_when).roll_out(order)
        except CannotAct as error:
            return RunResult(
                outcome=Outcome.ERROR,
                reason=str(error),
                serving="nothing was changed, so what was serving still is",
                rollout=bundle.rollout.name,
                workload=workload.name,
                namespace=site.namespace if site else workload.namespace or namespace or "",
            )
        finally:
            if site:
                await site.release()


async def verify(
    config: Config,
    *,
    template: str | Sequence[str] | None = None,
    args: Mapping[str, object] | None = None,
    namespace: str | None = None,
    context: str | None = None,
    kubeconfig: str | None = None,
    providers: Mapping[str, Provider] | None = None,
    on_event: Callable[[Event], object] | None = None,
    on_progress: Callable[[VerifyResult], object] | None = None,
) -> VerifyResult:
    """Run verification templates, by default all of them, against the real providers."""
    names = [template] if isinstance(template, str) else template or ()
    listener = Listener(on_event, on_progress)
    async with Cluster(context, kubeconfig) as cluster:
        return await verify_templates(
            config, names, _texts(args), namespace, cluster, providers or {}, listener
        )


async def backtest(
    config: Config,
    *,
    start: datetime | str | float | None = None,
    end: datetime | str | float | None = None,
    csv: str | PathLike[str] | None = None,
    regression: float | str = 0.2,
    rollouts: int | None = None,
    template: str | Sequence[str] | None = None,
    args: Mapping[str, object] | None = None,
    namespace: str | None = None,
    context: str | None = None,
    kubeconfig: str | None = None,
    providers: Mapping[str, Provider] | None = None,
    on_progress: Callable[[str, float], object] | None = None,
) -> BacktestResult:
    """Replay a past period through the checks. A time may be text, such as `7d` for so long ago."""
    from serinus.backtesting.conducting import backtest_templates

    names = [template] if isinstance(template, str) else template or ()
    async with Cluster(context, kubeconfig) as cluster:
        return await backtest_templates(
            config,
            names,
            _texts(args),
            (start, end),
            csv,
            regression,
            rollouts,
            namespace,
            cluster,
            providers or {},
            on_progress or (lambda *_: None),
        )


async def status(name: str, **options: Unpack[Options]) -> RunResult:
    """The latest rollout of a Deployment, by its name or its RolloutSpec's."""
    async with _control(name, options) as control:
        return await control.status()


async def promote(
    name: str, *, full: bool = False, skip_checks: bool = False, **options: Unpack[Options]
) -> RunResult:
    """End the present pause or hold. `full` skips every remaining step and check."""
    async with _control(name, options) as control:
        return await control.act(
            Verb.PROMOTE_FULL if full else Verb.PROMOTE, skip_checks=skip_checks
        )


async def pause(name: str, **options: Unpack[Options]) -> RunResult:
    """Hold the weight. Background checks go on while the rollout has a driver."""
    async with _control(name, options) as control:
        return await control.act(Verb.PAUSE)


async def resume(name: str, **options: Unpack[Options]) -> RunResult:
    """End a hold, and measure again whatever caused it."""
    async with _control(name, options) as control:
        return await control.act(Verb.RESUME)


async def abort(name: str, **options: Unpack[Options]) -> RunResult:
    """Withdraw the canary, and wait until it is gone."""
    async with _control(name, options) as control:
        return await control.act(Verb.ABORT)


async def retry(name: str, **options: Unpack[Options]) -> RunResult:
    """Roll the last withdrawn revision out again, from the first step."""
    async with _control(name, options) as control:
        return await control.retry()


async def rollback(
    name: str, *, to: str | int | None = None, **options: Unpack[Options]
) -> RunResult:
    """Abort a running rollout, or else restore an earlier revision with no steps or checks."""
    async with _control(name, options) as control:
        return await control.roll_back(None if to is None else str(to))


async def restart(name: str, **options: Unpack[Options]) -> RunResult:
    """Replace every pod with a new one of the same version."""
    async with _control(name, options) as control:
        return await control.restart()


@asynccontextmanager
async def _control(name: str, options: Options) -> AsyncIterator[Control]:
    async with Cluster(options.get("context"), options.get("kubeconfig")) as cluster:
        providers, files = options.get("providers") or {}, options.get("files")
        site = await site_named(name, cluster, options.get("namespace"), providers, files)
        listener = Listener(options.get("on_event"), options.get("on_progress"))
        try:
            args = _texts(options.get("args"))
            yield Control(site, listener, files, options.get("wait", False), args)
        finally:
            await site.release()


def _texts(args: Mapping[str, object] | None) -> dict[str, str]:
    return {name: str(value) for name, value in (args or {}).items()}


def _images(image: str | Mapping[str, str] | None) -> dict[str, str]:
    if isinstance(image, str):
        container, _, reference = image.rpartition("=")
        image = {container: reference}
    for reference in (image or {}).values():
        # An unset CI variable gives `shop:`, which Kubernetes would accept and never start.
        if reference.split() != [reference] or reference.endswith((":", "@", "/")):
            raise Refused(f"{reference!r} is not an image; write it like shop:1.4.2")
    return dict(image or {})


def _manifest(bundle: Bundle, source: Source | None) -> Mapping[str, Any] | None:
    if source is None:
        return None
    workload = bundle.rollout.workloads[0]
    objects = [source] if isinstance(source, Mapping) else read_objects(source)
    if found := manifest_of(workload, objects):
        return found
    where = f" in namespace {workload.namespace}" if workload.namespace else ""
    raise Refused(f"the manifest has no {workload.kind} named {workload.name}{where}")
