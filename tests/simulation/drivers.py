"""The processes: the real pipeline and commands, and a daemon around the real Conductor."""

import asyncio
from contextlib import asynccontextmanager, suppress
from dataclasses import replace
from functools import partial

from serinus.conductor import Conductor
from serinus.courier import Courier, Post
from serinus.daemon.controller import _PACE as DAEMON_PACE
from serinus.engine.clock import RealClock
from serinus.engine.driver import Driver, Ports
from serinus.engine.errors import Busy, CannotAct, Refused
from serinus.engine.evidence import Fault, Gap, Pending, Value
from serinus.engine.evidence import Outcome as JobOutcome
from serinus.engine.plan import plan_of, traffic_of
from serinus.engine.state import Outcome, Standing
from serinus.listening import Listener
from serinus.providers.hub import ProviderHub
from serinus.site import Site
from serinus.targets.kubernetes.api import DEPLOYMENT
from serinus.targets.kubernetes.lease import Lease
from serinus.targets.kubernetes.record import RecordStore
from tests.simulation.world import Target

_POST = Post()
_GOOD, _BAD = Value([0.0], series=("a",)), Value([1.0], series=("a",))


class Provider:
    """It says "good" even of a canary without pods, as a query that is too broad would."""

    def __init__(self, chaos, referee):
        self._chaos, self._referee = chaos, referee

    async def measure(self, query):
        chaos = self._chaos
        if query.id.startswith("preflight"):
            return _GOOD
        if query.handle:
            self._referee.job_started(query.handle)
        elif chaos.roll("job"):
            return Pending(0.5, handle=query.id)
        if chaos.roll("provider hang"):
            await asyncio.sleep(10)
            return Fault("no answer in 10s")
        if chaos.roll("late answer"):
            await asyncio.sleep(chaos.rng.uniform(0, 5))
        if chaos.roll("provider error"):
            raise ConnectionError("refused")
        if query.provider != "job" and chaos.roll("no data"):
            return Value([], gap=Gap.EMPTY)
        good = not chaos.roll("bad reading")
        chaos.note("is told that", query.template, "is", "good" if good else "BAD")
        if query.provider == "job":
            self._referee.account.prepared |= good
            return JobOutcome(good, "the hook has ended")
        self._referee.answered(query, good)
        return _GOOD if good else _BAD

    async def cancel(self, query):
        await asyncio.sleep(self._chaos.rng.choice([0, 0, 2]))
        self._referee.job_cancelled(query.handle)


def site_in(chaos, api, world, referee):
    """For the process that calls it."""
    lease = Lease(api, "shop", "shop")
    store = RecordStore(api, DEPLOYMENT, "shop", "shop", lease)
    store.before_save = referee.saving
    providers = dict.fromkeys(("prometheus", "job"), Provider(chaos, referee))

    @asynccontextmanager
    async def hub(bundle):
        yield ProviderHub({}, overrides=providers, connections=_POST.connections)

    target_for = partial(
        Target, chaos, world, referee, partial(api.behind(lease)._request, "PATCH", "", {})
    )
    return Site("shop", "shop", store, target_for, hub, lambda: api, Courier(None, _POST))


def listener_in(chaos):
    if chaos.trace is None:
        return Listener()
    return Listener(lambda event: chaos.note(f"[{event.kind}]", event.message))


class Daemon(Conductor):
    """Drives as the controller does, woken by changes, but follows `wish()` and not a watch."""

    def __init__(self, site, listener, world, wish):
        super().__init__(site, listener)
        self._world, self._wish = world, wish
        self._serves = None
        self._clock = RealClock()

    async def run(self):
        store = self._site.store
        await store.claim()
        keeping = asyncio.create_task(self._keep_the_lease(asyncio.current_task()))
        try:
            with self._clock:
                return await self._follow_the_wish()
        finally:
            keeping.cancel()

    async def _follow_the_wish(self):
        while True:
            order = self._serves = self._wish()
            with suppress(CannotAct):
                standing = Standing(order.change.images[""], "")
                result = await self.roll_out(replace(order, standing=standing))
                if order is self._wish() and result.outcome is not Outcome.ERROR:
                    return result
            await asyncio.sleep(0.5)

    async def drive(self, state, *, to_the_end=False):
        def on_decision(decision):
            for event in decision.events:
                self._listener.tell(event)

        def until(decision):
            now = decision.state
            outdated = self._serves is not self._wish() and not to_the_end
            return bool(now.stuck) or (outdated and now.heeds_a_new_order)

        site, plan = self._site, plan_of(state)
        async with site.hub(state.bundle) as hub:
            ports = Ports(site.target_for(traffic_of(state)), site.store, hub, self._clock)
            driver = Driver(plan, state, ports, DAEMON_PACE, on_decision)
            self._world.watchers.append(driver.wake)
            try:
                return await self._see_through(driver, plan, None, until)
            finally:
                self._world.watchers.remove(driver.wake)

    async def _keep_the_lease(self, work):
        with suppress(Busy, Refused):
            while True:
                await asyncio.sleep(5)
                with suppress(CannotAct):
                    await self._site.store.claim()
        work.cancel()
