"""The order of operations that drops no request, for every target and router.

Capacity comes before traffic. Traffic leaves, and the change is given time to take effect, before
pods do. A sound side of the split is pointed at other pods only while it carries nothing. Each call
makes the next safe move towards a goal from wherever things stand, so raising a weight, promoting,
aborting and superseding are one procedure, and any of them can interrupt another.
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace

from serinus.engine.switch import Switch
from serinus.engine.world import Effect, Observation, Routing, Steering
from serinus.strategies.replicas import next_counts, share_of, split
from serinus.strategies.steps import Exposure


@dataclass(frozen=True, slots=True)
class Goal:
    stable: str
    canary: str
    exposure: Exposure
    floor: int
    """Pods that must stay available."""
    drain: float
    """Seconds that pods outlive their last route."""
    takeover: bool = False
    """The canary is to end as the only side."""
    baseline: str = ""
    """The revision that a fresh baseline has, if `exposure` asks for one."""
    shrinks_stable: bool = False
    """Behind a router, the stable side keeps only the pods that its share needs."""
    linger: float = 0
    """Seconds that they stay after that route, if longer than `drain`, as a way back."""


@dataclass(frozen=True, slots=True)
class Shift:
    pods: Mapping[str, int]
    switch: Switch | None
    canary_target: int
    reached: bool
    blocked: str = ""
    """What the world still owes. Empty when only time has to pass."""
    wake: float | None = None
    weight: int | None = None


def shift(goal: Goal, switch: Switch | None, seen: Observation, now: float) -> Shift:
    if seen.steering is Steering.PODS:
        return _by_pods(goal, seen, _ratio_targets(goal, seen))
    if seen.steering is Steering.IN_PLACE:
        return _in_place(goal, seen, _ratio_targets(goal, seen))
    if switch is None:
        # Pin everything to stable before a canary pod exists, or a Service would pick it up.
        return _before_adoption(goal, Switch(Routing(goal.stable, goal.stable)), seen)
    switch = switch.observed(seen, now)
    first_pod = goal.exposure != Exposure() and not seen.pods(goal.canary).desired
    if first_pod and not switch.earlier and not switch.settled(seen):
        return _before_adoption(goal, switch, seen)
    if seen.steering is Steering.ROUTER:
        return _by_router(goal, switch, seen, now)
    return _by_services(goal, switch, seen)


def _before_adoption(goal: Goal, switch: Switch, seen: Observation) -> Shift:
    pods = {goal.stable: seen.capacity.replicas}
    return _with_routing(Shift(pods, None, 0, reached=False), switch, switch.routing, seen)


def _ratio_targets(goal: Goal, seen: Observation) -> dict[str, int]:
    canary, stable = split(seen.capacity.replicas, goal.exposure.weight, seen.capacity.surge > 0)
    if goal.exposure.baseline and seen.capacity.replicas:
        canary = max(canary, 1)
        stable = max(1, min(stable, seen.capacity.replicas) - canary)
        return {goal.stable: stable, goal.baseline: canary, goal.canary: canary}
    # A baseline that is still there is sound, so the canary makes way before it does.
    leaving = {goal.baseline: 0} if goal.baseline in seen.sets else {}
    return {goal.stable: stable, **leaving, goal.canary: canary}


def _by_pods(
    goal: Goal, seen: Observation, targets: Mapping[str, int], keep: frozenset[str] = frozenset()
) -> Shift:
    kept = {name: max(1, targets.get(name, 0)) for name in sorted(keep) if seen.pods(name).desired}
    older = sum(each.desired for name, each in seen.sets.items() if name not in targets)
    if older and seen.pods(goal.canary).desired < targets[goal.canary]:
        # Stable pods that do not start must not take the room that the older ones leave.
        ready = seen.pods(goal.stable).available
        sound, serves = max(ready, targets[goal.stable] - older), ready > 0 and goal.stable in kept
        kept[goal.stable] = max(min(targets[goal.stable], sound), int(serves))
    ceiling = max(seen.capacity.ceiling, sum(targets.values()))
    pods = next_counts(seen.sets, {**targets, **kept}, ceiling, goal.floor)
    blocked = _missing_pods(goal, seen, pods, targets[goal.canary])
    return Shift(pods, None, targets[goal.canary], not blocked, blocked)


def _in_place(goal: Goal, seen: Observation, targets: Mapping[str, int]) -> Shift:
    pods, count = {**dict.fromkeys(seen.sets, 0), **targets}, targets[goal.canary]
    weight = goal.exposure.weight if count and targets[goal.stable] else 100 * bool(count)
    blocked = _missing_pods(goal, seen, pods, count) or seen.waiting_for
    if seen.weight not in (None, weight):
        blocked = blocked or "the weight is not set yet"
    return Shift(pods, None, count, not blocked, blocked, weight=weight)


def _by_services(goal: Goal, switch: Switch, seen: Observation) -> Shift:
    """Pod ratios, with each Service kept on pods that are ready."""
    targets = _ratio_targets(goal, seen)
    stable = switch.routing.stable
    heir = goal.stable if targets[goal.stable] or not targets[goal.canary] else goal.canary
    if seen.pods(heir).available >= min(targets[heir], max(1, seen.pods(stable).available)):
        stable = heir
    serving = targets[goal.canary] and seen.pods(goal.canary).available
    routing = Routing(stable, goal.canary if serving else stable)
    switch = switch.to(routing, seen)

    keep = switch.named(seen) if seen.capacity.ceiling > 1 else frozenset()
    return _with_routing(_by_pods(goal, seen, targets, keep), switch, routing, seen)


def _by_router(goal: Goal, switch: Switch, seen: Observation, now: float) -> Shift:
    replicas = seen.capacity.replicas
    canary_target = goal.exposure.canary_pods(replicas)
    destination = _destination(goal, switch, seen, canary_target)
    switch = _reconsidered(switch, destination, seen, canary_target)
    routing, held_up = _next_routing(goal, switch, destination, seen, canary_target)
    careful = goal.shrinks_stable or switch.shrunken
    if careful and (bearable := _bearable(goal, switch.routing, routing, seen)):
        routing, held_up = bearable, _not_ready(goal.stable, goal, seen, replicas)
    if _strands_the_baseline(switch.routing, routing, seen):
        routing, held_up = switch.routing, _not_ready(routing.stable, goal, seen, replicas)
    switch = switch.to(routing, seen)

    stable_target = replicas if destination.stable == goal.stable else 0
    if goal.shrinks_stable and stable_target:
        lowest = min(each.weight for each in (destination, *switch.in_force(seen)))
        stable_target = max(1, share_of(replicas, 100 - lowest))
    lacking = switch.shrunken and seen.pods(goal.stable).available < goal.floor
    shrunken = lacking or (goal.shrinks_stable and stable_target < replicas)
    pods = {**dict.fromkeys(seen.sets, 0), goal.stable: stable_target, goal.canary: canary_target}
    if goal.exposure.baseline:
        pods[goal.baseline] = canary_target
    named = switch.named(seen)
    idle_since, drained_at, drained = {}, [], []
    for name, observed in seen.sets.items():
        if pods[name] or not observed.desired or not replicas:
            continue
        if name in named:
            pods[name] = observed.desired
        elif observed.available:
            idle = idle_since[name] = switch.idle_since.get(name, now)
            linger = goal.linger if name == goal.stable else 0
            end = max(idle + linger, max(idle, switch.taken_up_at or idle) + goal.drain)
            if now >= end or name in switch.drained:
                drained.append(name)
            else:
                pods[name] = observed.desired
                drained_at.append(end)
    switch = replace(switch, idle_since=idle_since, drained=tuple(drained), shrunken=shrunken)

    blocked = _missing_pods(goal, seen, pods, canary_target) or held_up
    # Behind a router a draining set serves nobody, so no step waits for it.
    reached = not blocked and (not goal.takeover or destination.stable == goal.canary)
    result = Shift(pods, None, canary_target, reached, blocked, min(drained_at, default=None))
    return _with_routing(result, switch, destination, seen)


def _destination(goal: Goal, switch: Switch, seen: Observation, canary_target: int) -> Routing:
    # Once it has both sides, a canary without ready pods gives way only to pods that are ready.
    no_way_back = switch.routing.stable == goal.canary and not seen.pods(goal.stable).available
    if goal.takeover and (no_way_back or not seen.capacity.replicas):
        return Routing(goal.canary, goal.canary)
    if not canary_target or not seen.pods(goal.canary).available:
        return Routing(goal.stable, goal.stable)
    wanted = Routing(goal.stable, goal.canary, goal.exposure.weight, goal.exposure.routes)
    if goal.exposure.baseline and 0 < wanted.weight <= 50 and seen.pods(goal.baseline).available:
        wanted = replace(wanted, baseline=goal.baseline)
    has_it_all = switch.routing == wanted and switch.settled(seen)
    if goal.takeover and (has_it_all or switch.routing.stable == goal.canary):
        return Routing(goal.canary, goal.canary)
    return wanted


def _reconsidered(switch: Switch, to: Routing, seen: Observation, canary_target: int) -> Switch:
    """A rise that waits to be written, as after a kill, stands only if it would be decided now."""
    rise, before = switch.routing, switch.before_unwritten_rise(seen)
    if before is None or rise.stable != to.stable:
        return switch
    wanted = to.canary == rise.canary and to.weight >= rise.weight
    stands = wanted and seen.pods(rise.canary).available >= canary_target
    return switch if stands else switch.to(before, seen)


def _next_routing(
    goal: Goal, switch: Switch, to: Routing, seen: Observation, canary_target: int
) -> tuple[Routing, str]:
    """The next routing on the way to `to`, and what holds it up if it cannot be taken."""
    current = switch.routing
    if current == to:
        return current, ""
    stable_side, canary_side = seen.pods(current.stable), seen.pods(current.canary)
    canary_is_dead = not canary_side.available and to.stable == to.canary
    if canary_is_dead and (to.stable == current.stable or not stable_side.available):
        return to, ""  # there is nothing to drain, and some routers fail on an empty Service

    can_take_over = goal.takeover and seen.pods(goal.canary).available >= canary_target > 0
    if current.stable != to.stable:
        heir = to.stable
        if seen.pods(heir).available < min(goal.floor, stable_side.available):
            if not can_take_over:
                return current, _not_ready(heir, goal, seen, seen.capacity.replicas)
            heir = goal.canary
        following = _towards_heir(current, heir, bool(stable_side.available))
    elif current.canary != to.canary and (current.weight or current.routes):
        if can_take_over and current.stable != goal.canary and stable_side.available < goal.floor:
            # An older canary cannot be drained into a sick side, so that side is replaced first.
            return replace(current, stable=goal.canary, baseline=""), ""
        if not stable_side.available and canary_side.available:
            return current, _not_ready(current.stable, goal, seen, seen.capacity.replicas)
        following = Routing(current.stable, current.canary)
        if all(earlier.stable == current.stable for earlier in switch.earlier):
            return following, ""  # taking traffic off a canary waits for nothing
    elif current.baseline and not seen.pods(current.baseline).available:
        return replace(current, baseline=""), ""
    else:
        rising = {to.canary, to.baseline} - {to.stable, ""}
        if goal.exposure.baseline and to.canary != to.stable:
            rising.add(goal.baseline)  # so that both sides get their first request together
        if any(seen.pods(each).available < canary_target for each in rising):
            return current, ""
        following = to if current.canary == to.canary else replace(current, canary=to.canary)
    return following if switch.settled(seen) else current, ""


def _towards_heir(current: Routing, heir: str, stable_serves: bool) -> Routing:
    """The canary side carries everything while the stable side is pointed at `heir`."""
    older = current.canary not in (current.stable, heir)
    if current.weight == 100 or (older and not stable_serves):
        return replace(current, stable=heir)
    if older:  # it must get no more, so it is drained and then replaced
        return Routing(current.stable, current.stable if current.idle else current.canary)
    return replace(current, weight=100, baseline="")


def _strands_the_baseline(current: Routing, following: Routing, seen: Observation) -> bool:
    """Requests that a baseline answers would go to a stable side that has no ready pod."""
    answers = bool(current.baseline and seen.pods(current.baseline).available)
    gains = following.stable_weight > current.stable_weight
    return answers and gains and not seen.pods(following.stable).available


def _bearable(
    goal: Goal, current: Routing, following: Routing, seen: Observation
) -> Routing | None:
    """How much of the canary's traffic a shrunken stable side can take back, if not all yet."""
    ready = seen.pods(current.stable).available
    lowering = following.weight < current.weight and current.stable == goal.stable
    if not lowering or ready >= goal.floor or not seen.pods(current.canary).available:
        return None
    least = 100 - 100 * ready // goal.floor
    if least <= following.weight:
        return None
    return Routing(current.stable, current.canary, min(least, current.weight))


def _with_routing(result: Shift, switch: Switch, destination: Routing, seen: Observation) -> Shift:
    settled = switch.settled(seen)
    blocked, wake = result.blocked, result.wake
    if switch.seen_at is None or seen.effect is Effect.PENDING:
        blocked = blocked or seen.waiting_for or "the routing is not in effect yet"
    elif not settled:
        wake = min(switch.seen_at + seen.settle, wake or float("inf"))
    reached = result.reached and settled and switch.routing == destination
    return replace(result, switch=switch, reached=reached, blocked=blocked, wake=wake)


def _missing_pods(
    goal: Goal, seen: Observation, pods: Mapping[str, int], canary_target: int
) -> str:
    """Steps depend on the canary's readiness only: a sick stable must not block its own fix."""
    if seen.pods(goal.canary).available < canary_target:
        return _not_ready(goal.canary, goal, seen, canary_target)
    if goal.exposure.baseline and seen.pods(goal.baseline).available < canary_target:
        return not_ready("baseline", goal.baseline, seen, canary_target)
    for name, count in pods.items():
        observed = seen.pods(name)
        if observed.desired != count or observed.existing > count:
            unit = seen.capacity.unit
            return f"revision {name} has {observed.existing} {unit} and should have {count}"
    return ""


def _not_ready(revision: str, goal: Goal, seen: Observation, target: int) -> str:
    return not_ready("canary" if revision == goal.canary else "stable", revision, seen, target)


def not_ready(side: str, revision: str, seen: Observation, target: int) -> str:
    pods = seen.pods(revision)
    problem = f" ({pods.problem})" if pods.problem else ""
    return f"{pods.available} of {target} {side} {seen.capacity.unit} are ready{problem}"
