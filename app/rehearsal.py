"""The dry run's driver: the same rollout on a virtual clock and a simulated workload."""

import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import count
from typing import Any, Self

from serinus.engine.actions import Action, Verb
from serinus.engine.clock import VirtualClock
from serinus.engine.driver import Driver, Pace, Ports
from serinus.engine.errors import Refused
from serinus.engine.events import Event, EventKind
from serinus.engine.evidence import Provider
from serinus.engine.plan import Plan, plan_of
from serinus.engine.rollout import Decision
from serinus.engine.state import HeldBy, Outcome, Purpose, State
from serinus.engine.verification import BACKGROUND
from serinus.listening import Listener
from serinus.orders import Order
from serinus.platforms import platform_of
from serinus.rehearsal_length import least_rounds_left
from serinus.rerouting import Rerouting
from serinus.results import Journal, RunResult, run_result
from serinus.scripted import FailingProvider, ScriptedProvider
from serinus.spec.config import Bundle
from serinus.spec.fields import format_duration
from serinus.spec.outlines import misshapen
from serinus.spec.rollout import Workload
from serinus.spec.scenario import Scenario
from serinus.starting import first_state
from serinus.strategies.replicas import Capacity
from serinus.targets.kubernetes.replicasets import capacity_of
from serinus.targets.kubernetes.traffic import settle_time, steering_of
from serinus.targets.memory import MemoryStore
from serinus.targets.simulated import Shape, SimulatedTarget

_DEFAULT_REPLICAS = 10
_MOST_ROUNDS = 100_000
# A round of measurements takes one pass to ask, and one to count the answers.
_MOST_PASSES = 2 * _MOST_ROUNDS
_WORST_CASE_PASSES = 1000
_FORESEE_AT = frozenset(2**power for power in range(8, 18))
_SHORTEN = "try it with a lower count, a longer interval or a shorter pause"
_VERBS = {verb.value: verb for verb in Verb} | {
    "promoteFull": Verb.PROMOTE_FULL,
    "rollback": Verb.ABORT,
}


class _Endless(Refused):
    """The rollout was still going when the dry run gave up."""


class _ScriptedStore(MemoryStore):
    """Hands the driver the scenario's actions when their time comes."""

    def __init__(self, scenario: Scenario, clock: VirtualClock) -> None:
        super().__init__()
        self._clock = clock
        self.ahead = sorted(
            ((clock.now() + each.at, _VERBS[each.do]) for each in scenario.actions),
            key=lambda action: action[0],
        )
        clock.stop_at(at for at, _ in self.ahead)

    async def requests(self) -> Sequence[Action]:
        while self.ahead and self.ahead[0][0] <= self._clock.now() and (state := await self.load()):
            _, verb = self.ahead.pop(0)
            await self.submit(Action.on(state, str(len(self.ahead)), verb, "the scenario"))
        return await super().requests()


@dataclass
class _Stage:
    """A rollout's first state and its simulated world, to be played once."""

    plan: Plan
    state: State
    target: SimulatedTarget
    store: _ScriptedStore
    clock: VirtualClock
    notes: Sequence[str]

    @classmethod
    async def set(
        cls,
        order: Order,
        objects: Sequence[Mapping[str, Any]],
        namespace: str | None,
        scenario: Scenario,
    ) -> Self:
        assert order.bundle
        workload = order.bundle.rollout.workloads[0]
        clock = VirtualClock(
            float(int(scenario.start_at.timestamp() if scenario.start_at else time.time()))
        )
        notes: Sequence[str] = ()
        namespace = workload.namespace or namespace or "default"
        if platform := platform_of(order.bundle.rollout):
            shape, namespace = platform.shape(scenario.pods.replicas), platform.place
            target, notes = _shaped(shape, workload, scenario, clock), shape.notes
        else:
            manifest = order.change.manifest
            target = _simulated(order.bundle, manifest, objects, scenario, clock)
        proposal = await target.propose(order.change, None)
        if proposal.manifest and not platform:
            proposal = replace(proposal, manifest=in_namespace(proposal.manifest, namespace))
        state = first_state(
            workload.name, namespace, order.purpose, order.bundle, proposal, order.args, clock.now()
        )
        return cls(plan_of(state), state, target, _ScriptedStore(scenario, clock), clock, notes)

    async def play(
        self,
        provider: Provider,
        on_decision: Callable[[Decision], None],
        *,
        wait: bool,
        most_passes: int = _MOST_PASSES,
    ) -> State:
        passes = 0

        def until(decision: Decision) -> bool:
            nonlocal passes
            if (passes := passes + 1) > most_passes:
                rounds = f"{most_passes // 2:,} rounds of measurements"
                raise _Endless(f"the dry run has not ended after {rounds}; {_SHORTEN}")
            now = decision.state
            if not now.hold or self.store.ahead:
                return bool(now.stuck)
            if wait and now.hold.by is HeldBy.STEP:
                driver.request(Action.on(now, f"step-{now.step}", Verb.PROMOTE, "assumption"))
                return False
            return True

        await self.store.save(self.state)
        ports = Ports(self.target, self.store, provider, self.clock)
        driver = Driver(self.plan, self.state, ports, Pace(), on_decision)
        await driver.run(until)
        return driver.state


async def rehearse(
    order: Order,
    objects: Sequence[Mapping[str, Any]],
    namespace: str | None,
    scenario: Scenario,
    live: Provider | None,
    listener: Listener[RunResult],
    *,
    wait: bool,
) -> RunResult:
    """With `wait`, a person is assumed to promote at each open pause that no action ends."""
    assert order.bundle
    stage = await _Stage.set(order, objects, namespace, scenario)
    plan, state, clock, journal = stage.plan, stage.state, stage.clock, Journal()
    provider = ScriptedProvider(scenario, live)
    provider.check_names(plan.every_check)
    rerouting = Rerouting(order.bundle.rollout.traffic, state.namespace, state.workload, objects)
    rerouting.check(plan)

    passes, scripts = count(1), provider.script_lengths

    def on_decision(decision: Decision) -> None:
        if next(passes) in _FORESEE_AT and not stage.store.ahead:
            _refuse_too_many(least_rounds_left(plan, decision.state, scripts, wait=wait))
        for event in (*decision.events, *rerouting.follow(decision.state.wanted, clock.now())):
            journal.add(event)
            listener.tell(event)

    unscripted = "read from the providers" if live else "assumed to pass"
    note = f"dry run: nothing is changed, and checks that no scenario scripts are {unscripted}"
    notes = [note, *stage.notes]
    if not live and scenario == Scenario() and order.purpose is Purpose.RELEASE:
        notes.append(await _worst_case(await _Stage.set(order, objects, namespace, scenario)))
    for line in notes:
        listener.tell(Event(clock.now(), EventKind.WARNING, line))
    listener.tell(state.history[0])
    state = await stage.play(provider, on_decision, wait=wait)
    update = {"dry_run": True, "router_changes": rerouting.changes}
    return run_result(plan, state, clock.now(), journal).model_copy(update=update)


def _refuse_too_many(rounds: int) -> None:
    if rounds > _MOST_ROUNDS:
        raise Refused(
            f"the rollout has at least {rounds:,} rounds of measurements left, "
            f"and a dry run plays at most {_MOST_ROUNDS:,}; {_SHORTEN}"
        )


async def _worst_case(stage: _Stage) -> str:
    """How far a release gets that fails every measurement, with a person who always promotes."""
    began, shares, caught = stage.clock.now(), [0], list[float]()

    def watch(decision: Decision) -> None:
        shares.extend(side.weight for side in decision.state.sides[1:2])
        caught.extend(each.at for each in decision.events if each.kind is EventKind.WITHDRAWING)

    if not stage.plan.every_check:
        return "no check measures this release, so nothing would notice if it misbehaved"
    # These decide nothing, and would go on measuring through every pause.
    deciding = tuple(each for each in stage.plan.checks[BACKGROUND] if not each.metric.dry_run)
    stage.plan = replace(stage.plan, checks={**stage.plan.checks, BACKGROUND: deciding})
    try:
        state = await stage.play(
            FailingProvider(), watch, wait=True, most_passes=_WORST_CASE_PASSES
        )
    except _Endless:
        ending = "still be running"
    else:
        if state.outcome is Outcome.PROMOTED:
            return "a release that failed every measurement would still be promoted"
        ending = "be held"
    ending = "be rolled back" if caught else ending
    after = format_duration(round((caught or [stage.clock.now()])[0] - began))
    return (
        f"a release that failed every measurement would {ending} after {after}, "
        f"having served up to {max(shares)}% of the traffic"
    )


def _shaped(
    shape: Shape, workload: Workload, scenario: Scenario, clock: VirtualClock
) -> SimulatedTarget:
    return SimulatedTarget(
        clock,
        shape.capacity,
        name=workload.name,
        image=shape.image,
        ready_after=scenario.pods.ready_after,
        deadline=shape.deadline,
        steering=shape.steering,
        settle=shape.settle,
    )


def _simulated(
    bundle: Bundle,
    manifest: Mapping[str, Any] | None,
    objects: Sequence[Mapping[str, Any]],
    scenario: Scenario,
    clock: VirtualClock,
) -> SimulatedTarget:
    workload, traffic = bundle.rollout.workloads[0], bundle.rollout.traffic
    current = manifest_of(workload, objects)
    manifest = manifest or current
    replicas = scenario.pods.replicas
    try:
        if manifest:
            capacity = capacity_of(manifest, replicas)
            deadline = float(manifest["spec"].get("progressDeadlineSeconds", 600))
        else:
            capacity, deadline = (
                Capacity.of(_DEFAULT_REPLICAS if replicas is None else replicas),
                600,
            )
        image = _image(current) or "current"
        next_image = _image(manifest) if manifest is not current else None
    except (LookupError, TypeError, ValueError, AttributeError, OverflowError) as error:
        raise Refused(
            f"the manifest of {workload.name} is not a valid workload: {misshapen(error)}"
        ) from None
    return SimulatedTarget(
        clock,
        capacity,
        name=workload.name,
        image=image,
        next_image=next_image or "next",
        manifest=manifest,
        ready_after=scenario.pods.ready_after,
        deadline=deadline,
        steering=steering_of(traffic),
        settle=settle_time(traffic),
    )


def manifest_of(
    workload: Workload, objects: Sequence[Mapping[str, Any]]
) -> Mapping[str, Any] | None:
    for each in objects:
        metadata = each.get("metadata") or {}
        if (each.get("kind"), metadata.get("name")) == (workload.kind, workload.name):
            namespaces = {metadata.get("namespace"), workload.namespace} - {None}
            if len(namespaces) <= 1:
                return each
    return None


def in_namespace(manifest: Mapping[str, Any], namespace: str | None) -> Mapping[str, Any]:
    """As a cluster would give it, for an arg that reads metadata.namespace."""
    metadata = {"namespace": namespace, **(manifest.get("metadata") or {})}
    return {**manifest, "metadata": metadata}


def _image(manifest: Mapping[str, Any] | None) -> str | None:
    return str(manifest["spec"]["template"]["spec"]["containers"][0]["image"]) if manifest else None
