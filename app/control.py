"""Acts on a rollout by name: through its driver if it has one, or else by driving it."""

import asyncio
import time
from collections.abc import Mapping
from contextlib import suppress

from serinus.engine.actions import Action, Verb, refusal
from serinus.engine.errors import Busy, CannotAct, Refused
from serinus.engine.plan import plan_of, traffic_of
from serinus.engine.serving import note_serving
from serinus.engine.state import Outcome, Purpose, State
from serinus.engine.world import Change
from serinus.following import Follower, mind_the_daemon, raise_if_refused
from serinus.listening import Listener
from serinus.orders import (
    Order,
    check_same_args,
    ended_in_a_rollback,
    restart_order,
    retry_order,
    rollback_order,
    with_args,
)
from serinus.pipeline import Pipeline, needs_a_person, never
from serinus.results import RunResult, run_result, untouched
from serinus.site import Site
from serinus.spec.config import Config
from serinus.starting import with_credentials

_POLL = 0.2
_SILENCE = 15


class Control:
    def __init__(
        self,
        site: Site,
        listener: Listener[RunResult],
        files: Config | None,
        wait: bool,
        args: Mapping[str, str] = {},
    ) -> None:
        self._site = site
        self._listener = listener
        self._files = files
        self._args = args
        leave_when = never if wait else needs_a_person
        self._pipeline = Pipeline(site, listener, leave_when)
        self._follower = Follower(site, listener, leave_when)

    async def status(self) -> RunResult:
        if await self._site.is_the_daemons():
            return await self._follower.status()
        return await self._report(await self._state())

    async def act(self, verb: Verb, *, skip_checks: bool = False) -> RunResult:
        store, state = self._site.store, await self._state()
        if verb is Verb.ABORT and state.done and state.outcome is not Outcome.PROMOTED:
            return await self._report(state)
        action = await self._site.action(verb, state, skip_checks=skip_checks)
        if why := refusal(plan_of(state), state, action):
            promoted = state.done and verb is Verb.ABORT
            raise Refused(f"cannot {verb} {state.name}: {why}" + "; use `rollback`" * promoted)
        if not await store.driver():
            await self._prepare(state, verb)
        await store.submit(action)

        asked_at = tried_at = time.monotonic()
        while not _is_answered(state, action):
            # To a clock that is behind, a dead driver's claim looks fresh. Only trying tells.
            silent = not state.standing and time.monotonic() > tried_at + _SILENCE
            if silent or not await store.driver():
                try:
                    await store.claim()
                except Busy:
                    state, tried_at = await self._state(), time.monotonic()
                    continue
                if not _is_answered(state := await self._state(), action):
                    return await self._drive(state, verb)
            else:
                await asyncio.sleep(_POLL)
                state = await self._state()
                if state.standing and action.id not in state.handled:
                    mind_the_daemon(asked_at, state)
        raise_if_refused(state, action)
        if state.id != action.rollout:
            raise Refused(f"another rollout of {state.workload} began meanwhile; see `status`")
        return await self._report(state)

    async def retry(self) -> RunResult:
        state = await self._state()
        if state.standing:
            return await self._follower.ask(Verb.RETRY)
        return await self._pipeline.roll_out(retry_order(state, self._as_begun(state)))

    async def roll_back(self, to: str | None) -> RunResult:
        state = await self._site.store.load()
        if state and not state.done and state.purpose is not Purpose.ROLLBACK:
            if to and not state.standing:  # an unknown revision is refused before anything moves
                await self._site.target_for(None).propose(Change(back_to=to), state.wanted)
            aborted = await self.act(Verb.ABORT)
            # It stays promoted if all that was left to stop was an `after` hook.
            withdrawn = aborted.outcome is not Outcome.PROMOTED
            if to is None and withdrawn:
                return aborted
            state = await self._state()
            if aborted.outcome is Outcome.ERROR and not state.is_stranded:
                return aborted
        if state and to is None and ended_in_a_rollback(state) and await self._still_serves(state):
            reason = f"already rolled back to {state.kept.image}; to go further, add --to REVISION"
            return untouched(await self._report(state), Outcome.UNCHANGED, reason)
        if state and state.standing:
            return await self._follower.ask(Verb.ROLLBACK, to)
        return await self._pipeline.roll_out(rollback_order(state, to))

    async def restart(self) -> RunResult:
        state = await self._site.store.load()
        if state and state.standing:
            return await self._follower.ask(Verb.RESTART)
        return await self._pipeline.roll_out(restart_order(state))

    async def _still_serves(self, state: State) -> bool:
        """Without the daemon, someone may have deployed another version since."""
        if state.standing:
            return True
        now = await self._site.target_for(None).propose(Change(), None)
        return now.stable.revision == state.kept.revision

    async def _drive(self, state: State, verb: Verb) -> RunResult:
        state = await self._prepare(state, verb)
        if verb is Verb.PAUSE:
            return await Pipeline(self._site, self._listener, lambda _: True).drive(state)
        return await self._pipeline.drive(state)

    async def _prepare(self, state: State, verb: Verb) -> State:
        state = with_credentials(state, order := self._as_begun(state))
        if verb in (Verb.PROMOTE, Verb.RESUME):
            check_same_args(state, order)
            fix = "the files' checks must be as they were when the rollout began"
            await self._pipeline.check_credentials(state, fix * bool(self._files))
        return state

    def _as_begun(self, state: State) -> Order:
        """The rollout's files and args, with whatever of them was given again."""
        bundle = state.bundle
        if self._files:
            bundle = self._files.bundle(state.name if len(self._files.rollouts) > 1 else None)
        return with_args(Order(Change(), bundle), {**state.given_args, **self._args})

    async def _state(self) -> State:
        if state := await self._site.store.load():
            return state
        site = self._site
        fix = "; if it was deleted during one, `kubectl rollout resume` ends the pause that is left"
        raise Refused(
            f"there is no record of a rollout of {site.namespace}/{site.workload}"
            + fix * bool(site.kind)
        )

    async def _report(self, state: State) -> RunResult:
        driver = None if state.done else await self._site.store.driver()
        if not state.done and not driver:  # nobody has kept the record up to date
            with suppress(CannotAct):
                seen = await self._site.target_for(traffic_of(state)).observe(state.wanted)
                note_serving(state := state.copy(), seen)
        return run_result(plan_of(state), state, time.time()).model_copy(update={"driver": driver})


def _is_answered(state: State, action: Action) -> bool:
    """An abort is followed to its end, so that its caller knows what is serving."""
    if state.id != action.rollout or state.done:
        return True
    return action.id in state.handled and (action.verb is not Verb.ABORT or bool(state.stuck))
