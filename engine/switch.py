"""The routing that a rollout has asked for, and how far it can be relied on."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from serinus.engine.world import Effect, Observation, Routing


@dataclass(frozen=True, slots=True)
class Switch:
    """The routing asked for, and how long it has held. Part of the stored state."""

    routing: Routing
    earlier: tuple[Routing, ...] = ()
    """Those that may still be in effect until this one has settled."""
    seen_at: float | None = None
    idle_since: Mapping[str, float] = field(default_factory=dict)
    """When each set that still has pods lost its last route."""
    waited: bool = False
    """The settle time is over, whatever another driver's clock says."""
    taken_up_at: float | None = None
    """When a driver found sets draining, by a clock that need not agree with `idle_since`."""
    drained: tuple[str, ...] = ()
    """The sets whose drain time is over, so that no new driver begins it again."""
    shrunken: bool = False
    """The stable side gave up pods, in this rollout or one that it superseded, and lacks them."""

    def observed(self, seen: Observation, now: float) -> "Switch":
        # Drift that is repaired does not start the wait anew: a frequent Git sync would
        # never let it end.
        if self.waited or seen.effect is Effect.PENDING:
            return self
        seen_at = now if self.seen_at is None else self.seen_at
        return replace(self, seen_at=seen_at, waited=now >= seen_at + seen.settle)

    def settled(self, seen: Observation) -> bool:
        return self.waited and seen.effect is not Effect.PENDING

    def in_force(self, seen: Observation) -> tuple[Routing, ...]:
        return self.routing, *(() if self.settled(seen) else self.earlier)

    def before_unwritten_rise(self, seen: Observation) -> Routing | None:
        """The routing in force, if this one only adds weight to it and is decided but no more."""
        if self.seen_at is not None or not seen.unwritten or not self.earlier:
            return None
        before, after = self.earlier[-1], self.routing
        same_sides = (before.stable, before.canary) == (after.stable, after.canary)
        return before if same_sides and before.weight < after.weight else None

    def to(self, routing: Routing, seen: Observation) -> "Switch":
        if routing == self.routing:
            return self
        unsettled = (each for each in self.in_force(seen)[1:] if each != self.routing)
        earlier = (*unsettled, self.routing)
        return replace(self, routing=routing, earlier=earlier, seen_at=None, waited=False)

    def named(self, seen: Observation) -> frozenset[str]:
        """The sets that requests may still be sent to."""
        named = {self.routing.stable, self.routing.canary, self.routing.baseline}
        for earlier in self.in_force(seen)[1:]:
            named |= {earlier.stable, earlier.canary, earlier.baseline} - set(self.idle_since)
        return frozenset(named - {""})
