"""What each side serves, for people to read."""

from serinus.engine.state import Outcome, Side, State
from serinus.engine.world import Observation, PodSet, Steering


def note_serving(state: State, seen: Observation) -> None:
    stable = seen.pods(state.stable.revision)
    if baseline := seen.sets.get(state.baseline):  # it serves the stable version
        existing, ready = stable.existing + baseline.existing, stable.available + baseline.available
        stable = PodSet(available=ready, existing=existing)
    routed = seen.steering is Steering.ROUTER and state.switch is not None
    state.effect = seen.effect if routed and state.leave_on is None else ""

    def side(image: str, revision: str, pods: PodSet, weight: int) -> Side:
        return Side(image, revision, weight, pods.existing, pods.available, seen.capacity.unit)

    ours = state.stable.revision, state.canary.revision, state.baseline
    images = {state.canary.revision: state.canary.image} | {
        name: state.older_images.get(name, f"revision {name}")
        for name, pods in seen.sets.items()
        if pods.available and name not in ours
    }
    others = [
        side(image, name, seen.pods(name), _share(state, seen, name))
        for name, image in images.items()
    ]
    rest = max(0, 100 - sum(each.weight for each in others))
    state.sides = side(state.stable.image, state.stable.revision, stable, rest), *others


def _share(state: State, seen: Observation, revision: str) -> int:
    if state.leave_on is not None:
        return 100 * (state.leave_on == revision)
    if seen.steering is Steering.ROUTER and state.switch:
        routing = state.switch.routing
        weight = (routing.canary == revision) * routing.weight
        return weight + (routing.stable == revision) * (100 - routing.weight)
    if seen.weight is not None:
        return seen.weight * (revision == state.canary.revision)
    ready = sum(pods.available for pods in seen.sets.values())
    return round(100 * seen.pods(revision).available / ready) if ready else 0


def describe_serving(state: State) -> str:
    if not state.sides:
        return f"stable {state.stable.image} serves 100%"
    if state.done and state.outcome is Outcome.PROMOTED:
        return f"new {state.sides[1]}, old {state.sides[0]}"
    sides = f"stable {state.sides[0]}, canary {state.sides[1]}"
    sides += "".join(f", older {each}" for each in state.sides[2:])
    effects = {
        "written": "; the weight is written",
        "confirmed": "; the router confirms the weight",
    }
    return sides + effects.get(
        state.effect, "; the weight is not in effect yet" * bool(state.effect)
    )
