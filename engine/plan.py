"""What a rollout will do, worked out once from the snapshot in its state."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cache
from typing import Literal

from serinus.engine.checks import Check, baselines_of, checks_of
from serinus.engine.comparing import share_budget
from serinus.engine.hook_plan import PlannedHook, hooks_of
from serinus.engine.state import State
from serinus.engine.verification import BACKGROUND, BASELINES
from serinus.engine.world import Observation, Routing
from serinus.spec.strategy import Replacement
from serinus.spec.traffic import Traffic
from serinus.spec.windows import ReleaseWindow
from serinus.strategies.steps import Exposure, Step, steps_of

# An empty pattern would match every series that lacks the label.
_NO_POD = "no-such-pod"


@dataclass(frozen=True, slots=True)
class Plan:
    steps: tuple[Step, ...]
    checks: Mapping[str, tuple[Check, ...]]
    """By scope."""
    on_failure: Literal["abort", "pause", "promote"] = "abort"
    drain: float = 0
    windows: tuple[ReleaseWindow, ...] = ()
    hooks: tuple[PlannedHook, ...] = ()
    scale_down_delay: float = 0
    """In place of `drain`, for the old version after a promotion."""
    background_from: int = 0
    """The index of the first step beside which background checks run."""
    shrinks_stable: bool = False
    limits: Replacement | None = None
    """Surge and unavailability, where the strategy overrides the workload's."""

    @property
    def every_check(self) -> list[Check]:
        return [check for group in self.checks.values() for check in group]

    def limited(self, seen: Observation) -> Observation:
        if self.limits is None:
            return seen
        capacity = seen.capacity.within(self.limits.max_surge, self.limits.max_unavailable)
        return replace(seen, capacity=capacity)

    @property
    def needing_credentials(self) -> list[Check]:
        """A rollback has no steps, and is not refused for the sake of a hook."""
        return [*self.every_check, *(hook.check for hook in self.hooks if self.steps)]


def step_scope(index: int) -> str:
    return f"step-{index + 1}"


def plan_of(state: State) -> Plan:
    bundle, traffic = state.bundle, traffic_of(state)
    drain = traffic.drain_time if traffic else 0
    if bundle is None or not state.purpose.has_steps:
        no_checks = {BASELINES: (), BACKGROUND: ()}
        return Plan((), no_checks, drain=drain, hooks=hooks_of(state), scale_down_delay=drain)

    @cache  # steps often name the same templates
    def checks(names: tuple[str, ...], *, background: bool = False) -> tuple[Check, ...]:
        templates = (bundle.templates[name] for name in dict.fromkeys(names))
        return checks_of(templates, state.args, fixed_args(state), background=background)

    steps = steps_of(bundle.strategy)
    scopes = {step_scope(index): checks(step.templates) for index, step in enumerate(steps)}
    scopes[BACKGROUND] = checks(tuple(bundle.strategy.background_templates), background=True)
    scopes[BASELINES] = baselines_of(check for group in scopes.values() for check in group)
    canary, delay = bundle.strategy.canary, bundle.strategy.scale_down_delay
    background = canary.background_verification if canary else None
    limits = canary or bundle.strategy.rolling
    return Plan(
        steps,
        share_budget(scopes),
        bundle.rollout.on_failure,
        drain,
        tuple(bundle.rollout.release_windows or ()),
        hooks_of(state),
        scale_down_delay=drain if delay is None else delay,
        background_from=background.from_step - 1 if background else 0,
        shrinks_stable=bool(canary and canary.dynamic_stable_scale),
        limits=limits if limits and limits.given("max_surge", "max_unavailable") else None,
    )


def sample_routings(steps: Iterable[Step]) -> tuple[Routing, ...]:
    """One of each kind that the steps ask of a router."""
    samples: list[Routing] = []
    for each in (Exposure(), *(step.exposure for step in steps)):
        baseline = "baseline" if each.baseline and each.weight else ""
        if (sample := Routing("stable", "canary", 30, each.routes, baseline)) not in samples:
            samples.append(sample)  # routes hold lists, so they cannot be hashed
    return tuple(samples)


def traffic_of(state: State) -> Traffic | None:
    """Without steps, pods are replaced behind the routes as they are, unless a split was left."""
    steers = state.purpose.has_steps or state.switch is not None
    return state.bundle.rollout.traffic if state.bundle and steers else None


def fixed_args(state: State) -> dict[str, str]:
    return {
        "workload": state.workload,
        "namespace": state.namespace,
        "stable-hash": state.stable.revision,
        "canary-hash": state.canary.revision,
        "baseline-hash": state.baseline,
    }


def built_in_args(state: State, seen: Observation) -> dict[str, str]:
    return fixed_args(state) | {
        "stable-pods": seen.pods(state.stable.revision).pattern or _NO_POD,
        "canary-pods": seen.pods(state.canary.revision).pattern or _NO_POD,
        "baseline-pods": seen.pods(state.baseline).pattern or _NO_POD,
    }
