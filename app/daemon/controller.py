"""Looks after one workload: rolls out what it asks for, and answers requests."""

import asyncio
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass, replace
from functools import partial

from serinus.clients.connections import Connections
from serinus.clients.kubecache import Cache, View
from serinus.clients.kubernetes import Object, Urgency
from serinus.conductor import Conductor
from serinus.courier import Post
from serinus.daemon import telemetry
from serinus.daemon.catalog import Catalog
from serinus.daemon.grant import Grant, Warrant
from serinus.daemon.outbox import Outbox
from serinus.daemon.overload import Admission, urgency_of
from serinus.daemon.reporting import Reporter
from serinus.daemon.retrying import Retrying
from serinus.daemon.tenure import Tenure
from serinus.daemon.wishes import Wishes, strategy_override, wish_of
from serinus.dashboard.board import Board
from serinus.engine.actions import Action, Verb, acknowledge, refusal
from serinus.engine.clock import Clock
from serinus.engine.driver import Driver, Pace, Ports
from serinus.engine.errors import CannotAct, Refused, Unavailable
from serinus.engine.plan import plan_of, traffic_of
from serinus.engine.rollout import Decision
from serinus.engine.state import Outcome, Standing, State
from serinus.engine.verification import Look
from serinus.engine.world import Change, Proposal
from serinus.following import standing_result
from serinus.listening import Listener
from serinus.orders import Order, restart_order, rollback_order
from serinus.providers.hub import ProviderHub
from serinus.results import RunResult, untouched
from serinus.site import Site
from serinus.spec.config import Bundle
from serinus.spec.faults import ConfigError
from serinus.targets.kubernetes.api import DEPLOYMENT, WORKLOADS, translated
from serinus.targets.kubernetes.freeze import Freezable, PolledSwitches
from serinus.targets.kubernetes.record import RecordStore

Key = tuple[str, str, str]
"""A workload's kind, namespace and name."""

_PACE = Pace(poll_while_waiting=2, checkpoint=60, patience=float("inf"))
_TRIES_TO_SUPERSEDE = 3


@dataclass(frozen=True)
class Shared:
    cache: Cache
    catalog: Catalog
    admission: Admission
    outbox: Outbox
    connections: Connections
    clock: Clock
    switches: PolledSwitches
    post: Post
    board: Board


class Controller(Conductor):
    def __init__(self, key: Key, shared: Shared, grant: Grant) -> None:
        kind, namespace, name = self._key = key
        self._kind, self._shared = WORKLOADS[kind], shared
        self._woken = asyncio.Event()
        warrant = Warrant(grant)
        self._view = View(shared.cache, self._wake, warrant)
        self._store = RecordStore(self._view, self._kind, namespace, name, warrant)
        self._store.before_save = self._rank
        self._reporter = Reporter(key, shared.outbox, grant)
        self._tenure = Tenure(key, self._view, self._store, shared.catalog, self._reporter)
        self._wishes = Wishes(key, self._view, shared.catalog)
        self._retrying = Retrying(self._store, self._reporter, self._woken)
        self._unfit: Exception | None = None
        self._declined: tuple[str, str] | None = None  # a revision, and its problem if any
        self.driver: Driver | None = None
        self._courier = shared.catalog.courier(key, lambda: self._view, shared.post)
        self._courier.on_settled = self._wake
        site = Site(
            name,
            namespace,
            self._store,
            self._tenure.target,
            self._hub,
            lambda: self._view,
            self._courier,
            self._kind,
        )
        super().__init__(site, Listener(self._reporter.tell))

    @property
    def owes_notices(self) -> bool:
        state = self._store.known
        return bool(self._courier.pending or (state and state.notices))

    @property
    def better_not_moved(self) -> bool:
        """A move would delay a rollback, rerun a local command, or repeat a notification."""
        state = self.driver.state if self.driver else None
        groups = state.ledger.tallies.values() if state else ()
        has_job = any(tally.handle for group in groups for tally in group.values())
        return has_job or self.owes_notices or urgency_of(state) is Urgency.ROLLBACK

    def reconsider(self) -> None:
        """The entities have changed, or it is time to look again in any case."""
        self._wishes.unblock()
        self._view.touch()

    async def run(self) -> None:
        """Returns once there is nothing left to look after. No fault ends it."""
        clock = self._shared.clock
        try:
            while True:
                self._woken.clear()
                try:
                    with translated():
                        if not await self._reconcile():
                            await self._courier.last_call()
                            return
                except Exception as error:
                    await self._retrying.after(error)
                    continue
                self._retrying.failures = 0
                retry_at = self._wishes.retry_at if self._wishes.retry_at > clock.now() else None
                await asyncio.sleep(0)
                await clock.wait(self._woken, retry_at, busy=False)
        finally:
            self._reporter.count_as(None)
            self._shared.admission.withdraw(self)
            await self._courier.aclose()
            await self._view.aclose()

    async def drive(self, state: State, *, to_the_end: bool = False) -> RunResult:
        if state.bundle:
            state = replace(state, bundle=self._shared.catalog.restore(self._key, state.bundle))
        plan, target = plan_of(state), self._tenure.target(traffic_of(state))
        published, outdated, board = None, False, self._shared.board
        # A rollout that is being cleared away yields only to something newer still.
        serves = await self._wishes.present() if to_the_end else wish_of(state.standing)

        def on_decision(decision: Decision) -> None:
            nonlocal published
            for event in decision.events:
                self._reporter.tell(event)
            board.driving(self._key, decision.state, decision.events, decision.waiting_for)
            if decision.durable or target.seen is not published:
                published = target.seen
                self._tenure.publish(decision.state, target, decision.waiting_for)

        async def watch_the_workload() -> None:
            nonlocal outdated
            while not outdated:
                self._woken.clear()
                outdated = await self._wishes.present() != serves
                outdated |= driver.state.is_stranded and bool(await self._rollback_asked_for())
                await (asyncio.sleep(0) if outdated else self._woken.wait())
            driver.wake()

        def until(decision: Decision) -> bool:
            now = decision.state
            may_yield = now.stuck or (not to_the_end and now.heeds_a_new_order)
            return outdated and bool(may_yield)

        async with self._hub(state.bundle) as hub:
            # Read anew, so that a freeze stops a release that comes just after it.
            switches = partial(self._shared.switches.since, time.monotonic())
            freezable = Freezable(target, self._key[1], switches)
            ports = Ports(freezable, self._store, hub, self._shared.clock, self._courier)
            on_look = partial(self._on_look, time.time())
            self.driver = driver = Driver(plan, state, ports, _PACE, on_decision, on_look)
            watcher = asyncio.create_task(watch_the_workload())
            try:
                result = await self._see_through(driver, plan, None, until)
            finally:
                watcher.cancel()
                self.driver = None
                board.released(self._key)
        self._wake()
        if driver.state.done:
            self._reporter.ended(result.outcome)
        if result.outcome is Outcome.ERROR and not driver.state.stuck:
            self._reporter.warn(result.reason)
            if not driver.state.done:
                raise CannotAct(result.reason)
        return result

    async def _reconcile(self) -> bool:
        workload = self._reporter.workload = await self._wishes.workload()
        if workload is None or await self._store.is_foreign(workload):
            await self._tenure.forget()
            self._wake()
            return workload is not None
        state = await self._store.load()
        self._rank(state)
        self._courier.learn(self._shared.catalog.notifications(self._key))
        if state and state.standing:
            self._courier.carry(state.notices)
        if not self._wishes.is_ours:
            if state and state.standing and not state.done:
                await self._clear_away(state, "the removal of its RolloutSpec")
                return True
            return await self._tenure.leave(workload, state)
        if state is None or state.standing is None:
            self._view.urgency = Urgency.DEFERRABLE
            await self._tenure.adopt(workload, state)
        elif (state.done or state.is_stranded) and (rollback := await self._rollback_asked_for()):
            await self._answer(rollback, state, workload)
        elif await self._starts_now(state, asked := await self._wishes.of(workload), workload):
            await self._take_up(asked, workload)
        elif not state.done:
            await self.drive(state)
        elif requests := await self._store.requests():
            await self._answer(requests[0], state, workload)
        else:
            await self._tenure.rest(state, workload)
            await self._site.strike_delivered()
        return True

    async def _rollback_asked_for(self) -> Action | None:
        requests = await self._store.requests()
        return next((each for each in requests if each.verb is Verb.ROLLBACK), None)

    async def _starts_now(self, state: State, asked: Standing, workload: Object) -> bool:
        if not self._wishes.is_due(state, asked, workload):
            self._shared.admission.withdraw(self)
            return False
        if not state.done:  # neither its canary nor its ending may wait
            return bool(state.stuck or state.heeds_a_new_order)
        if admitted := self._shared.admission.admits(self, self._wake):
            self._view.urgency = Urgency.DEFERRABLE
        return admitted

    def _rank(self, state: State | None) -> None:
        self._view.urgency = urgency_of(state)

    def _on_look(self, since: float, look: Look) -> None:
        # A record lacks the last owner's latest passes, so its due times may be a minute old.
        lateness = time.time() - max(look.due, since)
        telemetry.LATENESS.observe(lateness)
        self._shared.admission.note_lateness(lateness)

    async def _take_up(self, asked: Standing, workload: Object) -> None:
        """Roll out what the workload asks for, or note why that does not happen."""
        self._declined = None
        try:
            await self._release(Order(Change(), None, standing=asked), workload)
        except Unavailable:
            await self._leave_no_canary_unwatched(asked)
            raise
        except (ConfigError, Refused, CannotAct) as error:
            self._declined = "", str(error)
            self._tell_refusal(asked, str(error))
        if self._declined is None:
            return
        standing = replace(asked, revision=self._declined[0], problem=self._declined[1])

        state = await self._store.load()
        if state and not state.done and wish_of(state.standing) == wish_of(asked):
            raise CannotAct(standing.problem)  # it began, and its driver failed
        if state and not state.done:  # a new revision ends the running rollout, even an unfit one
            await self._clear_away(state, "a newer revision")
            state = await self._store.load()
        if standing.problem:
            self._wishes.block(asked, workload)
        if state and state.standing != standing:
            await self._store.save(replace(state, standing=standing))
            if standing.problem:
                self._reporter.warn(f"the new template is not rolled out: {standing.problem}")
        self._wake()

    async def _leave_no_canary_unwatched(self, asked: Standing) -> None:
        """Nothing measures a running rollout while its successor is tried in vain."""
        if self._retrying.failures + 1 >= _TRIES_TO_SUPERSEDE:
            state = await self._store.load()
            if state and not state.done and wish_of(state.standing) != wish_of(asked):
                await self._clear_away(state, "a newer revision")

    def _tell_refusal(self, asked: Standing, problem: str) -> None:
        if state := self._store.known:
            reason = f"the new template is not rolled out: {problem}"
            result = untouched(standing_result(state, time.time()), Outcome.ERROR, reason)
            settings = self._shared.catalog.notifications(self._key)
            self._tell_unsaved(settings, result, "", asked.template + asked.configuration)

    async def _release(self, order: Order, workload: Object) -> RunResult:
        """Unfit entities stop only a start: going back to stable needs none."""
        if self._kind != DEPLOYMENT and workload["spec"].get("paused"):
            self._unfit = Refused("spec.paused is true, so no rollout starts")
        try:
            bundle = self._shared.catalog.bundle(self._key, strategy_override(workload))
        except ConfigError as error:
            bundle, self._unfit = None, error
        try:
            return await self.roll_out(replace(order, bundle=bundle))
        finally:
            self._unfit = None

    async def _untouched(
        self,
        proposal: Proposal,
        order: Order,
        outcome: Outcome,
        reason: str,
        running: State | None = None,
    ) -> RunResult:
        self._declined = proposal.canary.revision, reason if outcome is Outcome.ERROR else ""
        return await super()._untouched(proposal, order, outcome, reason, running)

    def _check_start(self) -> None:
        if self._unfit:
            raise self._unfit

    async def _answer(self, action: Action, state: State, workload: Object) -> None:
        try:
            why = refusal(plan_of(state), state, action)
            why = why or (await self._begin(action, state, workload)).reason
        except Unavailable:
            raise
        except (ConfigError, Refused, CannotAct) as error:
            why = str(error)
        now = await self._store.load()
        if now and now.id == state.id:  # it began no rollout
            now = now.copy()
            now.remember(event := acknowledge(now, action, time.time(), why))
            await self._store.save(now)
            self._reporter.tell(event)

    async def _begin(self, action: Action, state: State, workload: Object) -> RunResult:
        if action.verb is Verb.RETRY:
            asked = await self._wishes.of(workload)
            order = Order(Change(), None, retry=True, standing=asked, request=action)
            return await self._release(order, workload)
        restart = action.verb is Verb.RESTART
        self._view.urgency = Urgency.ROUTINE if restart else Urgency.ROLLBACK
        order = restart_order(state) if restart else rollback_order(state, action.to)
        return await self.roll_out(replace(order, standing=state.standing, request=action))

    @asynccontextmanager
    async def _hub(self, bundle: Bundle | None) -> AsyncIterator[ProviderHub]:
        shared = self._shared
        if bundle:
            hub = shared.catalog.hub(self._key, bundle, lambda: self._view, shared.connections)
        else:
            hub = ProviderHub({}, connections=shared.connections)
        try:
            yield hub
        finally:
            await hub.aclose()

    def _wake(self) -> None:
        self._woken.set()
        if self.driver:
            self.driver.wake()
