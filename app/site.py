"""Where a rollout happens: the workload, and the ports that reach it."""

import asyncio
import getpass
import os
import secrets
import time
from collections.abc import AsyncIterator, Callable, Mapping
from contextlib import AbstractAsyncContextManager, asynccontextmanager, nullcontext, suppress
from dataclasses import dataclass, replace

from serinus.clients.kubernetes import Kind, KubeconfigError, Kubernetes, KubernetesError
from serinus.courier import Courier
from serinus.engine.actions import Action, Verb
from serinus.engine.errors import CannotAct, Refused
from serinus.engine.evidence import Provider
from serinus.engine.state import State
from serinus.engine.store import Store
from serinus.engine.world import Target
from serinus.platforms import Platform, platform_of
from serinus.providers.credentials import LocalCredentials
from serinus.providers.hub import ProviderHub
from serinus.spec.account import VerificationProvider
from serinus.spec.config import Bundle, Config
from serinus.spec.faults import did_you_mean
from serinus.spec.rollout import RolloutSpec
from serinus.spec.traffic import Traffic
from serinus.targets.kubernetes.api import DEPLOYMENT, SPOT_DEPLOYMENT, WORKLOADS, translated
from serinus.targets.kubernetes.deployment import DeploymentTarget
from serinus.targets.kubernetes.lease import Lease
from serinus.targets.kubernetes.record import RecordStore, known_rollouts, record_name
from serinus.targets.memory import MemoryStore

_LONGEST_LAST_SAVE = 5


class Cluster:
    """A connection that is made only if something needs it."""

    def __init__(self, context: str | None, kubeconfig: str | None) -> None:
        self._options = context, kubeconfig
        self._kube: Kubernetes | None = None

    def __call__(self) -> Kubernetes:
        if self._kube is None:
            try:
                self._kube = Kubernetes.connect(*self._options)
            except KubeconfigError as error:
                raise CannotAct(str(error)) from error
        return self._kube

    async def __aenter__(self) -> "Cluster":
        return self

    async def __aexit__(self, *_: object) -> None:
        if self._kube:
            await self._kube.aclose()


@dataclass(frozen=True)
class Site:
    workload: str
    namespace: str
    store: Store
    target_for: Callable[[Traffic | None], Target]
    hub: Callable[[Bundle | None], AbstractAsyncContextManager[ProviderHub]]
    cluster: Callable[[], Kubernetes]
    courier: Courier
    kind: Kind | None = None
    """None outside Kubernetes, and for a caller's own target."""
    platform: Platform | None = None

    async def is_the_daemons(self) -> bool:
        state = await self.store.load()
        return self.kind == SPOT_DEPLOYMENT or bool(state and state.standing)

    async def action(
        self, verb: Verb, state: State, *, skip_checks: bool = False, to: str | None = None
    ) -> Action:
        with translated():
            who = await self.cluster().whoami() if self.kind else _local_user()
        return Action.on(state, action_id(), verb, who, skip_checks, to)

    async def strike_delivered(self) -> None:
        """Take the notices that have arrived out of the record. For its driver, between drives."""
        state = await self.store.load()
        if state and (owed := self.courier.owed(state)) != state.notices:
            await self.store.claim()
            await self.store.save(replace(state, notices=owed))

    async def release(self) -> None:
        try:
            if self.platform:
                await self.platform.aclose()
            await self.courier.last_call()
            if self.courier.has_settled_any:
                with suppress(CannotAct, Refused, TimeoutError):  # then they arrive twice
                    await asyncio.wait_for(self.strike_delivered(), _LONGEST_LAST_SAVE)
        finally:
            await self.courier.aclose()
            with suppress(CannotAct):  # the claim runs out by itself
                await self.store.release()


def _local_user() -> str:
    try:
        return getpass.getuser()
    except (KeyError, OSError):  # a container may run as an id that has no name
        return f"user {os.getuid()}"


def action_id() -> str:
    """Ids sort by time, so that requests are taken in the order that they were made."""
    return f"{time.time_ns()}-{secrets.token_hex(2)}"


@asynccontextmanager
async def open_hub(
    accounts: Mapping[str, VerificationProvider],
    namespace: str | None,
    cluster: Callable[[], Kubernetes],
    providers: Mapping[str, Provider],
) -> AsyncIterator[ProviderHub]:
    hub = ProviderHub(accounts, namespace=namespace, kubernetes=cluster, overrides=providers)
    try:
        yield hub
    finally:
        await hub.aclose()


def site_of(
    bundle: Bundle,
    cluster: Cluster,
    namespace: str | None,
    providers: Mapping[str, Provider],
    target: Target | None,
    store: Store | None,
) -> Site:
    workload = bundle.rollout.workloads[0]
    if namespace and workload.namespace and namespace != workload.namespace:
        raise Refused(
            f"RolloutSpec {bundle.rollout.name} is for namespace {workload.namespace}, "
            f"not {namespace}; leave the namespace out of one of them"
        )
    namespace = workload.namespace or namespace
    if target:
        site = _site(None, cluster, namespace or "default", workload.name, providers, store)
        return replace(site, target_for=lambda _: target)
    if platform := platform_of(bundle.rollout):
        return _outside(platform, cluster, namespace, workload.name, providers)
    if len(bundle.rollout.workloads) > 1:
        raise Refused(
            f"RolloutSpec {bundle.rollout.name} names several workloads, and `run` drives one; "
            "apply their manifests, and follow each with `serinus status NAME --watch`"
        )
    kind, namespace = WORKLOADS[workload.kind], namespace or cluster().namespace
    return _site(kind, cluster, namespace, workload.name, providers, store)


async def site_named(
    name: str,
    cluster: Cluster,
    namespace: str | None,
    providers: Mapping[str, Provider],
    files: Config | None = None,
) -> Site:
    """`name` is a workload's, as NAME or KIND/NAME, or its RolloutSpec's."""
    if (spec := _spec_named(name, files)) and (platform := platform_of(spec)):
        return _outside(platform, cluster, namespace, spec.workloads[0].name, providers)
    try:
        own = cluster().namespace
    except CannotAct as error:
        raise CannotAct(f"{error}; for hosts or an ECS service, add --files PATH") from None
    namespace = namespace or own
    known = await known_rollouts(cluster(), namespace)
    matches = [each for each in known if name in (each[1], "/".join(each).lower(), "/".join(each))]
    matches = matches or [each for each in known if known[each] == name]
    if len(matches) > 1:
        names = ", ".join("/".join(each).lower() for each in matches)
        raise Refused(f"{name} could mean {names}; name one of those")
    for kind in () if matches else WORKLOADS.values():
        with translated(), suppress(KubernetesError) if kind != DEPLOYMENT else nullcontext():
            matches = matches or [(kind.kind, name)] * bool(
                await cluster().get(kind, namespace, name)
            )
    if not matches:
        fix = did_you_mean(name, {*(each for _, each in known), *known.values()})
        fix = fix or "is it in another (-n)?"
        raise Refused(f"namespace {namespace} has no rollout or Deployment named {name}; {fix}")
    return _site(WORKLOADS[matches[0][0]], cluster, namespace, matches[0][1], providers)


def _spec_named(name: str, files: Config | None) -> RolloutSpec | None:
    specs = list(files.rollouts.values()) if files else []
    named = [each for each in specs if each.name == name]
    named = named or [each for each in specs if each.outside and each.outside.name == name]
    if len(named) > 1:
        raise Refused(f"{name} could mean {', '.join(each.name for each in named)}; name one")
    if specs and not named and all(each.outside for each in specs):
        fix = f"they have {', '.join(each.name for each in specs)}"
        raise Refused(f"the files have no rollout named {name}; {fix}")
    return named[0] if named else None


def _outside(
    platform: Platform,
    cluster: Cluster,
    namespace: str | None,
    name: str,
    providers: Mapping[str, Provider],
) -> Site:
    """`namespace` is only where checks find their Secrets and run their Jobs."""
    site = _site(None, cluster, namespace, name, providers, platform.store)
    site.courier.found_by_files = True
    return replace(
        site, namespace=platform.place, target_for=lambda _: platform.target, platform=platform
    )


def _site(
    kind: Kind | None,
    cluster: Cluster,
    namespace: str | None,
    name: str,
    providers: Mapping[str, Provider],
    store: Store | None = None,
) -> Site:
    place, lease = namespace or "", None
    if kind and not store:
        lease = Lease(cluster(), place, record_name(kind, name))
        store = RecordStore(cluster(), kind, place, name, lease)

    def fenced() -> Kubernetes:
        return cluster().behind(lease) if lease else cluster()

    def target_for(traffic: Traffic | None) -> Target:
        return DeploymentTarget(fenced(), place, name, traffic)

    def hub(bundle: Bundle | None) -> AbstractAsyncContextManager[ProviderHub]:
        return open_hub(bundle.accounts if bundle else {}, namespace, fenced, providers)

    store = store or MemoryStore()
    courier = Courier(LocalCredentials(namespace, cluster))
    return Site(name, place, store, target_for, hub, cluster, courier, kind)
