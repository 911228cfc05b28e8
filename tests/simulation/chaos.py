"""One seed's dice, its trace, and the network over which every process reaches the world."""

import asyncio
import random
from collections import Counter
from math import inf

from serinus.clients.kubernetes import TIMEOUT, KubernetesError
from tests.simulation.loop import CURRENT, Loop

CALM_AFTER = 45
"""Seconds after which no new fault begins."""
STALEST = 3

# The chance of each: for a call, an answer or a second, as the place that rolls for it says.
ODDS = {
    "kill": 0.004,
    "freeze": 0.004,
    "slow call": 0.03,
    "refused call": 0.02,
    "conflict": 0.08,
    "lost reply": 0.08,
    "stale read": 0.3,
    "clock skew": 0.7,
    "clock jump": 0.08,
    "bad reading": 0.35,
    "no data": 0.4,
    "provider error": 0.3,
    "provider hang": 0.1,
    "late answer": 0.4,
    "job": 0.5,
    "eviction": 0.08,
    "scaling": 0.06,
    "router reset": 0.06,
    "router down": 0.05,
    "release freeze": 0.06,
    "action": 0.12,
    "abort": 0.08,
    "interrupt": 0.05,
    "rival": 0.05,
    "other image": 0.08,
    "other command": 0.05,
}
_MOST = Counter({"kill": 2, "freeze": 2, "other image": 2, "other command": 2, "rival": 2})
# The rarest bugs need several of these at once.
_STORM = (
    *("kill", "freeze", "slow call", "lost reply", "stale read", "eviction", "scaling"),
    *("router reset", "action", "abort", "interrupt", "rival", "other image", "other command"),
)
_MOST_CALLS = 200_000


class Chaos:
    """Each seed turns on a few kinds of fault, as all at once would end every rollout early."""

    def __init__(self, seed, tracing):
        self.rng = rng = random.Random(seed)
        self.loop = Loop(lambda error: self.violate(f"a task crashed: {error!r}"))
        share = rng.choice([0.1, 0.25, 0.4])
        self.odds = {name: odds for name, odds in ODDS.items() if rng.random() < share}
        if rng.random() < 0.15:
            self.odds["bad reading"] = ODDS["bad reading"]
        if self.odds:  # one kind comes thick and fast
            name = rng.choice(list(self.odds))
            self.odds[name] = min(0.6, 4 * self.odds[name])
        if rng.random() < 0.2:
            for name in rng.sample(_STORM, 8):
                self.odds[name] = min(0.5, ODDS[name] * rng.randint(1, 3))
        self.faults = Counter()
        self.trace = [] if tracing else None
        self.violation = None
        self._calls = 0

    def roll(self, fault):
        if fault not in self.odds or self.loop.now > CALM_AFTER:
            return False
        if self.rng.random() >= self.odds[fault] or self.faults[fault] == _MOST.get(fault):
            return False
        self.faults[fault] += 1
        return True

    def note(self, *words):
        if self.trace is not None and not self.loop.stopped and not self.loop.closing:
            text = " ".join(map(str, words))
            self.trace.append(f"{self.loop.now:8.3f}  {CURRENT.get().name:<12} {text}")

    def require(self, holds, broken):
        if not holds:
            self.violate(broken)

    def violate(self, broken):
        """Nothing is raised, as the driver would catch it."""
        if not self.loop.stopped and not self.loop.closing:
            self.note("VIOLATION:", broken)
            self.violation, self.loop.stopped = broken, True

    def strike(self, process):
        """Whether the process is killed or frozen, which holds from its next await."""
        if self.roll("kill"):
            self.note("!", process.name, "is killed")
            process.thaw_at = inf
        elif self.roll("freeze"):
            seconds = self.rng.choice([2, 8, 20, 30, 45])
            self.note("!", process.name, "is frozen for", seconds, "s")
            process.thaw_at = self.loop.now + seconds
        else:
            return False
        return True

    async def call(self, effect, *, write=False, last_check=None):
        """A request, which the process may not outlive, before or after it takes effect."""
        process, rng = CURRENT.get(), self.rng
        self._calls += 1
        if self._calls > _MOST_CALLS:
            self.violate("a driver spins")
        if self.loop.closing or self.loop.stopped:
            raise asyncio.CancelledError
        if self.strike(process) or write:
            await asyncio.sleep(0.005)
        if self.roll("refused call"):
            self.note("! a call is refused")
            raise KubernetesError(503, "ServiceUnavailable", "the server is restarting")
        if write and self.roll("conflict"):
            self.note("! a write conflicts")
            raise KubernetesError(409, "Conflict", "the object has been modified")
        if last_check:
            last_check()
        result = effect()
        if write and self.roll("lost reply"):
            self.note("! the reply is lost")
            await asyncio.sleep(rng.choice([0, 0, 0.5, TIMEOUT]))
            raise KubernetesError(0, "Unreachable", "the connection was cut")
        if self.roll("slow call"):
            await asyncio.sleep(rng.uniform(0, 2))
        if self.strike(process):
            await asyncio.sleep(0)
        return result


class History:
    """The versions of something, of which a reader may be given an old one. As with a watch, it is
    never older than what that reader has already seen or written."""

    def __init__(self, chaos, first):
        self._chaos = chaos
        self._versions = [(-inf, first)]
        self._known = {}

    @property
    def latest(self):
        return self._versions[-1][1]

    def add(self, value):
        self._versions.append((self._chaos.loop.now, value))

    def catch_up(self):
        self._known[CURRENT.get()] = self._chaos.loop.now, len(self._versions) - 1

    def read(self):
        """The time that it is a view of, and the version."""
        chaos, process = self._chaos, CURRENT.get()
        at, index = chaos.loop.now, len(self._versions) - 1
        if process in self._known and chaos.roll("stale read"):
            known_at, known = self._known[process]
            at = max(known_at, at - chaos.rng.uniform(0, STALEST))
            while index > known and self._versions[index][0] > at:
                index -= 1
        self._known[process] = at, index
        return at, self._versions[index][1]
