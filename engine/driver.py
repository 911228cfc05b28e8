"""The loop around `decide`: observe, decide, persist, act, sleep. Drivers differ only in ports."""

import asyncio
from collections.abc import Callable
from dataclasses import dataclass

from serinus.engine import hooks, timers
from serinus.engine.actions import Action, Verb
from serinus.engine.clock import Clock
from serinus.engine.errors import CannotAct, Unavailable
from serinus.engine.events import Event, EventKind
from serinus.engine.evidence import Provider
from serinus.engine.measuring import Measuring
from serinus.engine.notices import Courier
from serinus.engine.plan import Plan
from serinus.engine.rollout import Decision, decide
from serinus.engine.state import State
from serinus.engine.store import Store
from serinus.engine.verification import Look
from serinus.engine.world import Target

_FIRST_RETRY = 0.05
_LONGEST_RETRY = 2.0
_QUIET_RETRIES = 3


@dataclass(frozen=True, slots=True)
class Ports:
    target: Target
    store: Store
    provider: Provider
    clock: Clock
    courier: Courier | None = None


@dataclass(frozen=True, slots=True)
class Pace:
    """In seconds. Without polling, a watch must call `Driver.wake` when the world changes."""

    poll: float | None = None
    poll_while_waiting: float | None = None
    checkpoint: float | None = None
    """How often passing measurements are saved, so that `status` elsewhere shows them."""
    patience: float = 120
    """How long a target or store may be unavailable before the driver gives up."""


class Driver:
    def __init__(
        self,
        plan: Plan,
        state: State,
        ports: Ports,
        pace: Pace,
        on_decision: Callable[[Decision], None],
        on_look: Callable[[Look], None] | None = None,
    ) -> None:
        self._jumped = ports.clock.jumped()
        self.state = timers.taken_up(state, ports.clock.now())
        self._plan = plan
        self._ports = ports
        self._pace = pace
        self._on_decision = on_decision
        self._woken = asyncio.Event()
        self._measuring = Measuring(ports.provider, self.wake, on_look, ports.store.claim)
        self._requests: list[Action] = []
        self._saved_at = ports.clock.now()
        self._unsaved = False
        self._in_doubt = False
        """The record may not hold `state`."""

    def wake(self) -> None:
        self._woken.set()

    def request(self, action: Action) -> None:
        self._requests.append(action)
        self.wake()

    def cancel(self, by: str) -> None:
        """Withdraw the canary, with nothing held against it."""
        state = self.state
        self.request(Action(f"cancel-{state.id}", Verb.CANCEL, state.id, state.step, by))

    async def run(self, until: Callable[[Decision], bool] = lambda _: False) -> State:
        """Drive the rollout to its end, or to a decision that `until` accepts."""
        clock = self._ports.clock
        failures, failing_since = 0, 0.0
        try:
            while True:
                self._woken.clear()
                try:
                    decision, acted = await self._pass()
                    idle = not acted and not self._requests and not self._hook_would_be_cut_off
                    if self.state.done or (idle and until(decision)):
                        await self._save(self.state, only_if=self._unsaved)
                        return self.state
                except Unavailable as error:
                    failing_since = failing_since if failures else clock.now() - clock.jumped()
                    failures += 1
                    await self._back_off(error, failures, failing_since)
                    continue
                failures = 0
                if not acted and clock.jumped() == self._jumped:
                    await clock.wait(self._woken, self._next_pass(decision), self._measuring.busy)
        finally:
            await self._measuring.aclose()

    @property
    def _hook_would_be_cut_off(self) -> bool:
        return bool(self.state.stuck or self.state.hold) and hooks.at_work(self.state)

    async def _pass(self) -> tuple[Decision, bool]:
        target, store = self._ports.target, self._ports.store
        await store.claim()
        # A save that lands strikes the requests that it handled, even if its reply is lost.
        submitted = await store.requests()
        self._requests += (each for each in submitted if each not in self._requests)
        seen = await target.observe(self.state.wanted)
        answers, own = self._measuring.answers(), list(self._requests)
        now = self._now()
        decision = decide(self._plan, self.state, seen, now, answers, own)

        serves_otherwise = decision.state.sides != self.state.sides
        self._unsaved |= bool(answers) or serves_otherwise
        checkpoint = self._pace.checkpoint
        overdue = checkpoint is not None and self._unsaved and now >= self._saved_at + checkpoint
        courier, owed = self._ports.courier, self.state.notices
        if courier:
            decision.state.notices = courier.owed(decision.state, decision.events)
        changed = decision.durable or self._in_doubt or decision.state.notices != owed
        # `status` reads the record, and with nothing to wait for there may be no later pass.
        changed |= serves_otherwise and not decision.waiting_for and checkpoint is not None
        await self._save(decision.state, only_if=changed or overdue)
        before, self.state = self.state, decision.state
        if courier:
            courier.carry(self.state.notices)
        self._measuring.forget(answers)
        del self._requests[: len(own)]

        self._measuring.pursue(decision.looks)
        try:
            # An `after` hook may well change the workload, unless that is the daemon's for good.
            if self.state.done or (self.state.let_go and not self.state.standing):
                return decision, False
            await store.claim()
            acted = await target.converge(self.state.wanted)
        finally:
            self._on_decision(decision)
        # The last observation was compared with the old wish, so a new one needs another look.
        return decision, acted or (decision.durable and before.wanted != self.state.wanted)

    async def _save(self, state: State, *, only_if: bool) -> None:
        if only_if:
            await self._ports.store.claim()
            self._in_doubt = True
            await self._ports.store.save(state)
            self._in_doubt = False
            self._saved_at, self._unsaved = self._ports.clock.now(), False

    def _now(self) -> float:
        """The time, with every timer moved along if the clock has jumped."""
        clock = self._ports.clock
        now, jumped = clock.now(), clock.jumped()
        if jump := jumped - self._jumped:
            self.state, self._jumped = timers.moved(self.state, jump), jumped
            self._saved_at, self._in_doubt = self._saved_at + jump, True
            return clock.now()
        return now

    def _next_pass(self, decision: Decision) -> float | None:
        poll = self._pace.poll_while_waiting if decision.waiting_for else self._pace.poll
        if poll is None:
            return decision.wake
        return min(self._ports.clock.now() + poll, decision.wake or float("inf"))

    async def _back_off(self, error: Unavailable, failures: int, since: float) -> None:
        clock = self._ports.clock
        if clock.now() - clock.jumped() - since > self._pace.patience:
            raise CannotAct(f"gave up after {self._pace.patience:g}s: {error}") from error
        if failures == _QUIET_RETRIES:
            event = Event(clock.now(), EventKind.WARNING, f"trying again: {error}")
            self._on_decision(Decision(self.state, False, (), (event,), None, str(error)))
        delay = min(_FIRST_RETRY * 2 ** min(failures - 1, 10), _LONGEST_RETRY)
        await clock.wait(asyncio.Event(), clock.now() + delay, busy=False)
