"""Plays one seed: someone wants an image rolled out, and tries until that has an ending."""

import asyncio
import traceback
from dataclasses import replace
from itertools import count

from serinus import control, pipeline
from serinus.control import Control
from serinus.engine import driver
from serinus.engine.actions import Action, Verb
from serinus.engine.errors import CannotAct, Refused
from serinus.engine.state import Purpose
from serinus.engine.world import Change, Steering
from serinus.orders import Order
from serinus.site import action_id
from serinus.targets.kubernetes import record
from tests.simulation.api import Api
from tests.simulation.chaos import CALM_AFTER, Chaos
from tests.simulation.drivers import Daemon, listener_in, site_in
from tests.simulation.files import VARIANTS, WINDOW_OPEN, files_of
from tests.simulation.gate import Gate
from tests.simulation.guard import Guard
from tests.simulation.loop import Process
from tests.simulation.referee import Referee
from tests.simulation.virtual import run_virtually, swapped
from tests.simulation.world import FIRST, World

_LONGEST = 1000
_STEERINGS = (Steering.PODS, Steering.SERVICES, Steering.ROUTER, Steering.ROUTER)
_VERBS = (Verb.PROMOTE, Verb.PROMOTE, Verb.PROMOTE_FULL, Verb.PAUSE, Verb.PAUSE, Verb.RESUME)
_CLOCK_ERRORS = (-3600, -20, -3, 3, 20, 3600)


def _shortcuts():
    """For nine seeds in ten: slower polling, and a number in the record in place of JSON."""
    states = []

    def encode(state):
        states.append(state.copy())
        return str(len(states) - 1)

    return (
        (pipeline, "_PACE", replace(pipeline._PACE, poll=2.5, poll_while_waiting=1.5)),
        (control, "_POLL", 1),
        (record, "encode", encode),
        (record, "decode", lambda text: states[int(text)].copy()),
    )


class Play:
    def __init__(self, seed, *, tracing=False):
        self.chaos = chaos = Chaos(seed, tracing)
        self._rng, self._loop = chaos.rng, chaos.loop
        self._world = world = World(chaos, self._rng.choice(_STEERINGS))
        self.referee = referee = Referee(chaos, world)
        self._api = Api(chaos, referee.record_changed, world.history)
        world.guard = Guard(chaos, world, referee)
        self._under_daemon = self._rng.random() < 0.6
        self._processes, self._numbers = [], count(1)
        self._answered = None
        self._shift = 0

    def run(self):
        shortcuts = _shortcuts() if self._rng.random() < 0.9 else ()
        with swapped((driver, "decide", Gate(self.chaos).decide), *shortcuts):
            run_virtually(self._loop, self._crash_proof(self._direct()), until=_LONGEST * 2)
        return self

    async def _direct(self):
        chaos, referee = self.chaos, self.referee
        chaos.note(self._world, "; faults:", ", ".join(chaos.odds) or "none")
        self._want("v2")
        if self._files.windows:
            self._shift = self._rng.uniform(WINDOW_OPEN - 10, WINDOW_OPEN + 5)
        while self._loop.now < _LONGEST:
            self._processes = [each for each in self._processes if each.alive]
            saved = referee.saved
            finished = not self._processes and self._answered is self._order and referee.over
            if finished and not (saved and any(self._other_command() for _ in range(10))):
                return self._check_the_end()
            hopeless = saved and saved.stuck and saved.stable.revision in self._world.broken
            if hopeless and self._loop.now > CALM_AFTER:
                return await self._rescue()
            if saved and saved.hold and self._rng.random() < 0.5:
                self._ask(self._rng.choice([Verb.PROMOTE, Verb.PROMOTE, Verb.RESUME, Verb.ABORT]))
            elif all(each.thaw_at > self._loop.now or each.asks for each in self._processes):
                self._start_driver()
            await asyncio.sleep(self._rng.uniform(0, 2))
            self._interfere()
        return chaos.violate("it never ended")

    async def _rescue(self):
        """`rollback --to` a sound revision, the canary's too, must end it."""
        if self._under_daemon:  # the model of the daemon takes no such request
            self.referee.endings.append("stuck, as stable pods do not start")
            self._loop.stopped = True
            return
        await self._until_idle()
        sound = {"v0", self.referee.saved.canary.revision} - set(self._world.broken)
        revision, self.referee.account.hurried = self._rng.choice(sorted(sound)), True
        self._command("roll_back", lambda cli: cli.roll_back(revision))
        if self._rng.random() < 0.5:
            await asyncio.sleep(self._rng.uniform(0, 12))
            self._ask(Verb.ABORT)
            if self._rng.random() < 0.5:
                self._world.mend()
            await self._until_idle()
            if not self.referee.over:
                self._command("roll_back", lambda cli: cli.roll_back(revision))
        await self._until_idle()
        self.chaos.require(self.referee.over, "a rollback did not end a stuck withdrawal")
        self.referee.endings[-1] += ", after a stuck withdrawal"
        self._check_the_end()

    async def _until_idle(self):
        while any(each.alive for each in self._processes):  # noqa: ASYNC110
            await asyncio.sleep(1)

    def _check_the_end(self):
        scene, require = self._world.scene, self.chaos.require
        left = {name: len(pods) for name, pods in scene.pods.items() if pods}
        require(left == {scene.own: scene.replicas}, "pods were left behind")
        require(not scene.held and not scene.written, "the workload was not handed back")
        require(not self.referee.jobs, "a job was left running")
        self._loop.stopped = True

    def _want(self, image):
        if image == "v2" or self._rng.random() < 0.5:
            self._files = files_of(self._world.steering, self._rng.randrange(VARIANTS))
        bundle, trial = self._files.bundle, not self._under_daemon and self._rng.random() < 0.1
        purpose = Purpose.TRIAL if trial else Purpose.RELEASE
        self._order = Order(Change({"": image}, promote=not trial), bundle, purpose)
        self.chaos.note(purpose, "of", image, "is wanted:", self._files)

    def _interfere(self):
        chaos, rng, referee = self.chaos, self._rng, self.referee
        if referee.over:
            return
        self._world.disturb()
        for process in self._processes:
            if process.alive and process.thaw_at <= self._loop.now:
                chaos.strike(process)
                if chaos.roll("clock jump"):
                    process.skew += (jump := rng.choice(_CLOCK_ERRORS))
                    chaos.note("! the clock of", process.name, "jumps by", jump, "s")
                if not self._under_daemon and chaos.roll("interrupt"):
                    chaos.note("!", process.name, "is interrupted")
                    mind = referee.minds[process]
                    mind.interrupted_at = min(mind.interrupted_at, self._loop.now)
                    process.task.cancel()
        if chaos.roll("action"):
            self._ask(rng.choice(_VERBS))
        if chaos.roll("abort"):
            self._ask(Verb.ABORT)
        if chaos.roll("other image"):
            self._want(rng.choice([FIRST, "v3", "v3", "v4"]))
            referee.account.hurried = True
            self._world.tell_watchers()
        if chaos.roll("rival"):
            self._start_driver()
        self._other_command()

    def _other_command(self):
        if self._under_daemon or not self.chaos.roll("other command"):
            return False
        self.referee.account.hurried = True
        name, *args = self._rng.choice([("roll_back", None), ("retry",), ("restart",)])
        self._command(name, lambda cli: getattr(cli, name)(*args))
        return True

    def _start_driver(self):
        async def drive(site, listener):
            order = self._order
            if self.referee.account and order.change.images[""] != self.referee.account.canary:
                self.referee.account.hurried = True
            if self._under_daemon:
                result = await Daemon(site, listener, self._world, lambda: self._order).run()
                order = self._order
            else:
                result = await pipeline.Pipeline(site, listener, leave_when).roll_out(order)
            if result.outcome != "error":
                self._answered = order
            return result

        leave_when = self._rng.choice([pipeline.needs_a_person, pipeline.never])
        self._start("daemon" if self._under_daemon else "run", drive)

    def _ask(self, verb):
        skip = self._rng.random() < 0.5
        if not self._under_daemon:
            self._command(verb, lambda cli: cli.act(verb, skip_checks=skip))
            return

        async def submit(site, _):
            await site.store.submit(Action.on(saw, action_id(), verb, "someone", skip))

        saw = self.referee.saved
        self._start(verb, submit, asks=True)

    def _command(self, name, use):
        if sum(each.alive for each in self._processes) < 4:
            self._start(name, lambda site, listener: use(Control(site, listener, None, False)))

    def _start(self, name, work, *, asks=False):
        async def main():
            chaos.note("starts", f"with a clock {skew} s ahead" * bool(skew))
            site = site_in(chaos, self._api, self._world, self.referee)
            try:
                if result := await work(site, listener_in(chaos)):
                    chaos.note("ends:", result.outcome, "-", result.reason)
            except (Refused, CannotAct) as error:
                chaos.note("ends:", type(error).__name__, "-", error)
            finally:
                await site.release()

        chaos = self.chaos
        skew = self._rng.choice(_CLOCK_ERRORS) if chaos.roll("clock skew") else 0
        process = Process(f"{name}-{next(self._numbers)}", self._shift + skew)
        process.asks = asks
        self._processes.append(process)
        self._loop.start(process, self._crash_proof(main()))

    async def _crash_proof(self, work):
        try:
            await work
        except Exception as error:
            if self.chaos.trace is not None:
                self.chaos.note("".join(traceback.format_exception(error)))
            self.chaos.violate(f"a process crashed: {error!r}")
