"""Starting, resuming and superseding rollouts: the same for a pipeline and the daemon."""

import time
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import replace

from serinus import news, preflight
from serinus.engine import hooks
from serinus.engine.actions import Action, Verb, acknowledge
from serinus.engine.driver import Driver
from serinus.engine.errors import Busy, CannotAct, Refused
from serinus.engine.events import Event, EventKind
from serinus.engine.plan import Plan, built_in_args, plan_of, sample_routings, traffic_of
from serinus.engine.rollout import Decision
from serinus.engine.state import ENDING, Outcome, Phase, Purpose, Side, Standing, State
from serinus.engine.world import Proposal, Wanted
from serinus.listening import Listener
from serinus.orders import Order, check_same_args
from serinus.results import Journal, RunResult, kept_is_verified, run_result, untouched
from serinus.site import Site
from serinus.spec.notifications import Notifications
from serinus.starting import first_state, with_credentials
from serinus.strategies.steps import steps_of


class Conductor(ABC):
    def __init__(self, site: Site, listener: Listener[RunResult]) -> None:
        self._site = site
        self._listener = listener
        site.courier.on_warning = self._warn

    @abstractmethod
    async def drive(self, state: State, *, to_the_end: bool = False) -> RunResult:
        """Drive a saved rollout, whose store is claimed, for as long as this driver should."""

    async def roll_out(self, order: Order) -> RunResult:
        """Start the rollout, or resume it if it is the one under way, or supersede that one."""
        site = self._site
        site.courier.learn(order.notifications)
        last = await site.store.load()
        if last and not last.done:
            await site.store.claim()
            last = await site.store.load()
        running = last if last and not last.done else None
        rejected = dict(last.rejected) if last else {}
        releasing = order.purpose.has_steps
        steps = steps_of(order.bundle.strategy) if order.bundle and releasing else ()
        roles = order.bundle.strategy.pod_metadata if order.bundle and releasing else ()
        change = replace(
            order.change,
            rejected=frozenset(rejected),
            routings=sample_routings(steps),
            roles=tuple(filter(None, roles)),
        )
        traffic = order.bundle.rollout.traffic if order.bundle and releasing else None
        rescues = bool(running and running.is_stranded and order.purpose is Purpose.ROLLBACK)
        traffic = traffic_of(running) if running and rescues else traffic
        proposal = await site.target_for(traffic).propose(
            change, running.wanted if running else None
        )

        why = rejected.pop(proposal.canary.revision, None)
        stays_rejected = why and releasing and not order.retry
        if running:
            running = with_credentials(running, order)
            if not rescues and _continues(running, proposal, order):
                return await self._resume(running, order, proposal)
            going_back = proposal.canary.revision == proposal.stable.revision
            same = proposal.canary.revision == running.canary.revision
            unwatched = not (order.standing or running.hold)
            if (
                not running.may_be_superseded
                or (stays_rejected and unwatched)
                or going_back
                or (same and not rescues)
                or traffic_of(running) != traffic
                or _has_jobs(running)
                or hooks.owed(plan_of(running), running)
            ):
                by = f"the rollout of {proposal.canary.image}"
                result = await self._clear_away(running, by, going_back=going_back)
                if result.outcome is not Outcome.ERROR:
                    return await self.roll_out(order)
                reason = f"{by} did not begin, as the last is not over: {result.reason}"
                return result.model_copy(update={"reason": reason})

        if last:  # also clears the Lease of a driver that was killed after its last save
            await site.store.claim()
            site.courier.carry(last.notices)
        if proposal.canary.revision == proposal.stable.revision:
            return await self._untouched(
                proposal, order, Outcome.UNCHANGED, "it is already running"
            )
        if stays_rejected:
            reason = f"it was rejected before, and stays so until `retry`: {why}"
            return await self._untouched(proposal, order, Outcome.ROLLED_BACK, reason, running)
        if order.purpose is Purpose.ROLLBACK:
            rejected[proposal.stable.revision] = "it was rolled back by hand"
        return await self._start(order, proposal, rejected, last)

    async def check_credentials(self, state: State, fix: str = "") -> None:
        async with self._site.hub(state.bundle) as hub:
            await preflight.check_credentials(hub, plan_of(state).needing_credentials, fix)

    async def _see_through(
        self, driver: Driver, plan: Plan, journal: Journal | None, until: Callable[[Decision], bool]
    ) -> RunResult:
        trouble: Exception | None = None
        try:
            await driver.run(until)
        except Busy as error:
            trouble = error
        except Exception as error:
            # Whatever went wrong, even in a caller's hook, no canary is left unwatched.
            trouble = error
            driver.cancel("an error")
            try:
                await driver.run(lambda decision: bool(decision.state.stuck))
            except (CannotAct, Refused):
                self._warn("the canary could not be withdrawn; run `serinus abort` when it can be")
            if not isinstance(error, CannotAct | Refused):
                raise
        result = run_result(plan, driver.state, time.time(), journal)
        if trouble:
            update = {"outcome": Outcome.ERROR, "reason": str(trouble), "verified": False}
            result = result.model_copy(update=update)
            if not isinstance(trouble, Busy):
                state = driver.state
                self._tell_unsaved(news.settings_of(state), result, state.canary.image, state.id)
        self._listener.show(lambda: result)
        return result

    def _check_start(self) -> None:
        """Raises if no new rollout may begin."""
        return

    async def _start(
        self, order: Order, proposal: Proposal, rejected: dict[str, str], last: State | None
    ) -> RunResult:
        self._check_start()
        running = last if last and not last.done else None
        site = self._site
        state = first_state(
            site.workload,
            site.namespace,
            order.purpose,
            order.bundle,
            proposal,
            order.args,
            time.time(),
        )
        plan = plan_of(state)
        for warning in proposal.warnings:
            self._warn(warning)
        seen = await site.target_for(traffic_of(state)).observe(state.wanted)
        preflight.check_room(plan, seen)
        async with site.hub(order.bundle) as hub:
            await preflight.check_credentials(hub, plan.needing_credentials)
            try:
                warnings = await preflight.probe(hub, plan, built_in_args(state, seen))
            except CannotAct as error:
                return await self._untouched(proposal, order, Outcome.ERROR, str(error), running)
        for warning in warnings:
            self._warn(warning)

        state.rejected, state.standing = rejected, _standing(order, proposal)
        state.given_secrets = order.secrets
        if last and state.stable.revision == last.kept.revision:
            state.stable_verified = kept_is_verified(last)
        if running:
            self._warn(f"this supersedes the rollout of {running.canary.image}")
            state.switch, state.stable_shortfall = running.switch, running.stable_shortfall
            state.older_images = {side.revision: side.image for side in running.sides[1:]}
        else:
            ready = seen.pods(state.stable.revision).available
            state.stable_shortfall = max(0, seen.capacity.replicas - ready)
        notes = (
            Event(time.time(), EventKind.WARNING, text) for text in (*proposal.warnings, *warnings)
        )
        started, state.history = state.history[0], (*notes, *state.history)
        if order.request:
            state.remember(acknowledge(state, order.request, time.time(), None))
        state.notices = (*site.courier.pending, *news.of_superseding(running, state))
        state.notices = site.courier.owed(state, [started])
        await site.store.claim()
        await site.store.save(state)
        self._listener.tell(started)
        return await self.drive(state)

    async def _resume(self, state: State, order: Order, proposal: Proposal) -> RunResult:
        purpose, standing = state.purpose, _standing(order, proposal)
        if state.phase not in ENDING and not standing:
            check_same_args(state, order)
            await self.check_credentials(state)
            purpose = order.purpose
        if (state.purpose, state.standing) != (purpose, standing):
            state = replace(state, purpose=purpose, standing=standing)
            await self._site.store.save(state)
        if order.bundle and state.bundle and order.bundle.model_dump() != state.bundle.model_dump():
            self._warn("the files have changed; this rollout keeps the ones that it began with")
        if state.phase is Phase.PROMOTING and order.purpose is Purpose.TRIAL:
            self._warn("an earlier run began to promote it, so this one finishes that")
        message = f"resuming the rollout of {state.canary.image} ({state.phase})"
        self._listener.tell(Event(time.time(), EventKind.STARTED, message))
        return await self.drive(state)

    async def _clear_away(self, running: State, by: str, *, going_back: bool = False) -> RunResult:
        """Bring the rollout under way to its end, so that the next starts on a quiet workload."""
        if running.phase not in ENDING or (going_back and running.lingers):
            cancel = Action(f"cancel-{running.id}", Verb.CANCEL, running.id, running.step, by)
            await self._site.store.submit(cancel)
        return await self.drive(replace(running, hurried=True), to_the_end=True)

    async def _untouched(
        self,
        proposal: Proposal,
        order: Order,
        outcome: Outcome,
        reason: str,
        running: State | None = None,
    ) -> RunResult:
        canary = proposal.canary
        reason = f"{canary.image} was not rolled out: {reason}"
        if running:
            result = untouched(run_result(plan_of(running), running, time.time()), outcome, reason)
        else:
            result = await self._at_rest(proposal, order, outcome, reason)
        if outcome is not Outcome.UNCHANGED:
            self._tell_unsaved(order.notifications, result, canary.image, canary.revision)
        return result

    async def _at_rest(
        self, proposal: Proposal, order: Order, outcome: Outcome, reason: str
    ) -> RunResult:
        stable, canary = proposal.stable, proposal.canary
        seen = await self._site.target_for(None).observe(Wanted(stable, canary))
        pods, unit = seen.pods(stable.revision), seen.capacity.unit
        serving = Side(stable.image, stable.revision, 100, pods.existing, pods.available, unit)
        idle = Side(canary.image, canary.revision, 0, 0, 0, unit)
        return RunResult(
            outcome=outcome,
            reason=reason,
            serving=f"stable {serving}",
            stable=serving,
            canary=None if canary.revision == stable.revision else idle,
            rollout=order.bundle.rollout.name if order.bundle else self._site.workload,
            workload=self._site.workload,
            namespace=self._site.namespace,
        )

    def _tell_unsaved(
        self, settings: Notifications | None, result: RunResult, image: str, occasion: str
    ) -> None:
        """For an ending that no saved state marks. It is told once for each `occasion`."""
        self._site.courier.carry(news.of_ending(settings, result, image, occasion))

    def _warn(self, message: str) -> None:
        self._listener.tell(Event(time.time(), EventKind.WARNING, message))


def _standing(order: Order, proposal: Proposal) -> Standing | None:
    """A rollback leaves what the workload asks for as it was. A restart is more of the same."""
    if order.standing is None or order.purpose is Purpose.ROLLBACK:
        return order.standing
    if order.purpose is Purpose.RESTART and order.standing.revision != proposal.stable.revision:
        return order.standing
    return replace(order.standing, revision=proposal.canary.revision)


def _continues(running: State, proposal: Proposal, order: Order) -> bool:
    """An interrupted rollout has no result to resume towards, so it is finished and begun anew."""
    if running.canary.revision != proposal.canary.revision:
        return False
    if running.phase is Phase.PROMOTING and order.purpose is Purpose.TRIAL:
        return True  # that is decided, and nobody else may come to finish it
    if running.phase is Phase.WITHDRAWING and (running.cancelled or order.retry):
        return False
    undecided = (
        running.phase not in ENDING and running.purpose.has_steps and order.purpose.has_steps
    )
    return undecided or running.purpose is order.purpose


def _has_jobs(state: State) -> bool:
    tallies = (tally for group in state.ledger.tallies.values() for tally in group.values())
    return bool(state.ledger.leftovers) or any(tally.handle for tally in tallies)
