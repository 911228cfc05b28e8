"""Rollouts that the daemon drives: starting one from outside, and following it."""

import asyncio
import time
from collections.abc import Callable

from serinus.clients.kubernetes import Object
from serinus.engine.actions import Action, Verb
from serinus.engine.errors import CannotAct, Refused, Unavailable
from serinus.engine.events import Event, EventKind
from serinus.engine.plan import Plan, plan_of
from serinus.engine.rollout import pause_ends
from serinus.engine.serving import describe_serving
from serinus.engine.state import Outcome, Phase, Purpose, State
from serinus.listening import Listener, winding_down
from serinus.orders import Order
from serinus.results import Journal, RunResult, run_result, untouched
from serinus.site import Site
from serinus.spec.fields import format_duration
from serinus.targets.kubernetes.api import translated
from serinus.targets.kubernetes.family import Family
from serinus.targets.kubernetes.proposal import changed_template, judged_by_the_server
from serinus.targets.kubernetes.replicasets import size_of
from serinus.targets.kubernetes.templates import template_of
from serinus.targets.templates import digest

_POLL = 0.25
_LONGEST_SILENCE = 90
_LONGEST_LAG = 120
"""The minute between saves of passing measurements, and as long again for slow ones."""
_LONGEST_OUTAGE = 120


def mind_the_daemon(asked_at: float, state: State | None) -> None:
    if time.monotonic() - asked_at > _LONGEST_SILENCE:
        serving = f". Last seen serving: {describe_serving(state)}" if state and state.sides else ""
        raise CannotAct(
            f"the daemon has not answered in {_LONGEST_SILENCE}s, and will act when it is back; "
            f"see whether it is running{serving}"
        )


def raise_if_refused(state: State, action: Action) -> None:
    for event in state.history:
        if event.scope == action.id:
            raise Refused(event.message)


class Follower:
    def __init__(
        self, site: Site, listener: Listener[RunResult], leave_when: Callable[[State], bool]
    ) -> None:
        self._site = site
        self._listener = listener
        self._leave_when = leave_when
        self._cancelled_by = ""
        self._asked_for = ""

    async def status(self) -> RunResult:
        """About the template that the workload has now, not about an earlier one."""
        workload, state = await self._workload(), await self._site.store.load()
        reason = "the daemon has not taken up the present template yet"
        if state and state.standing and state.standing.template == digest(template_of(workload)):
            ready = workload.get("status", {}).get("availableReplicas", 0)
            first = state.purpose is Purpose.ADOPTION and not state.standing.problem
            if not first or ready >= size_of(workload):
                return self._result(state)
            reason = f"{ready} of {size_of(workload)} pods of the first revision are ready"
        site = self._site
        return RunResult(
            outcome=Outcome.RUNNING,
            reason=reason,
            serving=self._result(state).serving if state else "nothing",
            rollout=state.name if state else site.workload,
            workload=site.workload,
            namespace=site.namespace,
            phase="pending",
            driver="the daemon",
        )

    async def roll_out(self, order: Order) -> RunResult:
        if order.purpose is Purpose.TRIAL or order.args or order.secrets:
            raise Refused("the daemon drives this workload, so --no-promote and --arg do not apply")
        await self._workload()
        before = await self._wait(lambda state: state.standing is not None)
        message = "the daemon drives this workload, by the entities in the cluster"
        self._listener.tell(Event(time.time(), EventKind.WARNING, message))
        asked = await self._push(order)
        state = await self._wait(lambda now: bool(now.standing and now.standing.template == asked))
        assert state.standing
        revision = state.standing.revision
        if state.standing.problem or not state.done or state.id != before.id:
            return await self._follow(state)
        if revision == state.kept.revision:
            if not before.done and revision == state.canary.revision:
                return self._result(state)
            return untouched(self._result(state), Outcome.UNCHANGED, "it is already running")
        if before.done and (order.retry or revision not in state.rejected):
            return await self.ask(Verb.RETRY)
        return self._result(state)

    async def ask(self, verb: Verb, to: str | None = None) -> RunResult:
        """Have the daemon begin a rollout, and follow it."""
        state = await self._wait(lambda now: now.phase is not Phase.WITHDRAWING or bool(now.stuck))
        action = await self._site.action(verb, state, to=to)
        await self._site.store.submit(action)
        state = await self._wait(lambda now: action.id in now.handled or now.id != action.rollout)
        raise_if_refused(state, action)
        self._asked_for = state.id
        return await self._follow(state)

    async def _push(self, order: Order) -> str:
        """Write the new template, as `kubectl set image` would, and return its digest."""
        site, family = self._site, Family(await self._workload(), {}, [])
        assert site.kind
        template = changed_template(family, order.change, "", template_of(family.workload))
        patch = [{"op": "replace", "path": "/spec/template", "value": template}]
        with translated(), judged_by_the_server(family.title):
            pushed = await site.cluster().patch(site.kind, site.namespace, site.workload, patch)
        return digest(template_of(pushed))

    async def _follow(self, first: State) -> RunResult:
        def cancel(by: str) -> None:
            self._cancelled_by = by

        return await winding_down(self._watch(first), cancel)

    async def _watch(self, state: State) -> RunResult:
        told: tuple[Event, ...] = ()
        rollout = state.id
        while state.id == rollout:
            for event in state.history:
                if event not in told:
                    self._listener.tell(event)
            told, result = state.history, self._result(state)
            self._listener.show(result.model_copy)
            if state.done or state.stuck or (self._leave_when(state) and not self._cancelled_by):
                return result
            if self._cancelled_by and state.phase is not Phase.WITHDRAWING:
                name, by = f"cancel-{state.id}", self._cancelled_by
                await self._site.store.submit(Action(name, Verb.CANCEL, state.id, state.step, by))
            await asyncio.sleep(_POLL)
            state = await self._wait(lambda _: True)
        reason = f"the rollout of {state.canary.image} superseded it"
        result = untouched(self._result(state), Outcome.ERROR, reason)
        self._listener.show(lambda: result)
        return result

    async def _wait(self, accepts: Callable[[State], bool]) -> State:
        asked_at = reached_at = time.monotonic()
        while True:
            try:
                state = await self._site.store.load()
            except Unavailable:
                if time.monotonic() - reached_at > _LONGEST_OUTAGE:
                    raise
            else:
                reached_at = time.monotonic()
                if state and accepts(state):
                    return state
                if state and state.phase in (Phase.PROMOTING, Phase.WITHDRAWING):
                    asked_at = reached_at  # the daemon finishes that first
                mind_the_daemon(asked_at, state)
            await asyncio.sleep(_POLL)

    async def _workload(self) -> Object:
        site = self._site
        assert site.kind
        with translated():
            workload = await site.cluster().get(site.kind, site.namespace, site.workload)
        if workload is None:
            raise Refused(f"there is no {site.kind.kind} {site.workload} in {site.namespace}")
        return workload

    def _result(self, state: State) -> RunResult:
        if state.done and state.id == self._asked_for:  # whatever the template asks for
            return run_result(plan_of(state), state, time.time())
        return standing_result(state, time.time())


def standing_result(state: State, now: float, journal: Journal | None = None) -> RunResult:
    """The last rollout's result, unless the workload has since asked for something else."""
    plan, standing = plan_of(state), state.standing
    result = run_result(plan, state, now, journal)
    if not state.done or standing is None:
        return result.model_copy(update={"driver": "the daemon" + _lapse(plan, state, now)})
    if standing.problem:
        return untouched(result, Outcome.ERROR, standing.problem)
    by_hand = state.purpose is Purpose.ROLLBACK and standing.revision == state.stable.revision
    if standing.revision in ("", state.canary.revision) or by_hand:
        return result
    if standing.revision == state.kept.revision:
        return untouched(result, Outcome.UNCHANGED, "the template is back at the stable revision")
    why = state.rejected.get(standing.revision, "")
    return untouched(result, Outcome.ROLLED_BACK, f"rejected before, and so until `retry`: {why}")


def _lapse(plan: Plan, state: State, now: float) -> str:
    """A record is all that tells of the daemon here, and it may lack the latest passes."""
    if state.done:
        return ""
    expected = [
        tally.due + (check.metric.interval or 0)
        for scope in state.ledger.active
        for check in plan.checks[scope]
        if (tally := state.ledger.tallies[scope][check.key]).due is not None
    ]
    late = now - min([*expected, pause_ends(plan, state) or now])
    if late <= _LONGEST_LAG:
        return ""
    return f", which is {format_duration(round(late))} overdue; see whether it is running"
