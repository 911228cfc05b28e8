"""Strategy: the steps that a release goes through."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Annotated, Any, Literal

from pydantic import Field, PlainValidator, WithJsonSchema, model_validator

from serinus.spec.faults import Fault, FieldPath, Invalid
from serinus.spec.fields import Duration, Integer, Items, Model, Name, Text, column, parse_integer
from serinus.spec.hooks import Hooks
from serinus.spec.pod_metadata import PodMetadata
from serinus.spec.routes import HeaderRoute, MirrorRoute, Route

_SCALE_DOWN_DELAY = "How long the old pods stay after promotion. Default: traffic.drainTime."


def _pod_count(value: Any) -> int | str:
    if not re.fullmatch("[0-9]{1,9}%?", text := str(value).strip()):
        raise Invalid(Fault("is not a number of pods", "write it like 2 or 25%"))
    return text if text.endswith("%") else int(text)


PodCount = Annotated[
    int | str,
    PlainValidator(_pod_count),
    WithJsonSchema({"type": ["integer", "string"], "pattern": "^[0-9]+%?$"}),
]


class Verification(Model):
    template_names: list[Name] = Field(
        min_length=1, description="The VerificationTemplates to run, side by side."
    )


class Pause(Model):
    duration: Duration | None = Field(
        default=None, description="How long to wait. Without it, the rollout waits for a person."
    )


class CanaryScale(Model):
    weight: Integer | None = Field(
        default=None, ge=0, le=100, description="Canary pods, as a percentage of the replicas."
    )
    replicas: Integer | None = Field(
        default=None, ge=0, description="An exact number of canary pods."
    )
    match_traffic_weight: bool | None = Field(
        default=None, description="true sizes the canary by its traffic weight again."
    )

    def faults(self) -> Iterator[Fault]:
        # Exports spell out `matchTrafficWeight: false` beside the form that is in use.
        if self.match_traffic_weight is False:
            return self.one_of("weight", "replicas")
        return self.one_of("weight", "replicas", "match_traffic_weight")


# Left out of dumps when unset, as a null would read back as a bare `pause:`.
OptionalPause = Annotated[
    Pause | None,
    Field(
        exclude_if=lambda pause: pause is None,
        description="Waits for a duration or, if empty, for a person.",
    ),
]


class Pausing(Model):
    @model_validator(mode="before")
    @classmethod
    def _bare_pause_waits(cls, data: Any) -> Any:
        if isinstance(data, dict) and data.get("pause", ...) is None:
            return {**data, "pause": {}}
        return data


def pausing_parts(fields: Any) -> Iterator[tuple[FieldPath, dict[str, Any]]]:
    """The steps, or the blueGreen block, of a Strategy as it is written."""
    for path in (("canary", "steps", "*"), ("rolling", "steps", "*"), ("blueGreen",)):
        yield from ((at, part) for at, part in column(fields, *path) if isinstance(part, dict))


def bare_pauses(fields: Any) -> Iterator[FieldPath]:
    """Where kubectl and Helm can drop a null, and with it the wait for a person."""
    return (at for at, part in pausing_parts(fields) if part.get("pause", ...) is None)


class Step(Pausing):
    """Its parts run in this order: scale, routes, weight, verification, pause."""

    name: Text | None = Field(default=None, description="Shown in progress and reports.")
    set_weight: Integer | None = Field(
        default=None,
        ge=0,
        le=100,
        description="The canary's percentage of traffic, above the last one.",
    )
    set_canary_scale: CanaryScale | None = Field(
        default=None, description="Sizes the canary apart from its weight. Needs a router."
    )
    set_header_route: HeaderRoute | None = Field(
        default=None, description="Sends matching requests to the canary. Needs a router."
    )
    set_mirror_route: MirrorRoute | None = Field(
        default=None, description="Copies matching requests to the canary. Needs a router."
    )
    remove_routes: Items[Name] = Field(
        default=[], description="Header and mirror routes of earlier steps, by name."
    )
    fresh_baseline: bool = Field(
        default=False,
        description="Runs new pods of the stable version, at the canary's size and weight.",
    )
    verification: Verification | None = Field(default=None, description="Checks that must pass.")
    before: Hooks = Field(default=[], description="Run in order, before the step's traffic.")
    after: Hooks = Field(default=[], description="Run in order, after its checks and its pause.")
    pause: OptionalPause = None

    @property
    def new_routes(self) -> list[Route]:
        return [route for route in (self.set_header_route, self.set_mirror_route) if route]

    @property
    def routing_keys(self) -> list[str]:
        """The parts that need a router."""
        keys = self.given("set_canary_scale", "set_header_route", "set_mirror_route")
        return keys + ["removeRoutes"] * bool(self.remove_routes)

    @property
    def baseline_keys(self) -> list[str]:
        return ["freshBaseline"] * self.fresh_baseline


class BackgroundVerification(Verification):
    from_step: Integer = Field(
        default=1, ge=1, description="They start once this step, counted from 1, has its traffic."
    )


class Replacement(Model):
    """How far the number of pods may stray while some are replaced, without a router."""

    max_surge: PodCount | None = Field(
        default=None, description="Extra pods, or a percentage. Default: the workload's, or 25%."
    )
    max_unavailable: PodCount | None = Field(
        default=None, description="Missing pods, or a percentage. Default: the workload's, or 25%."
    )


class Canary(Replacement):
    background_verification: BackgroundVerification | None = Field(
        default=None, description="Checks that run beside all the steps."
    )
    dynamic_stable_scale: bool = Field(
        default=False, description="Behind a router, the stable side shrinks with its weight."
    )
    scale_down_delay: Duration | None = Field(default=None, description=_SCALE_DOWN_DELAY)
    canary_metadata: PodMetadata | None = Field(default=None, description="For the canary's pods.")
    stable_metadata: PodMetadata | None = Field(default=None, description="For the stable pods.")
    steps: list[Step] = Field(min_length=1, description="After the last, the release goes to 100%.")

    def faults(self) -> Iterator[Fault]:
        background = self.background_verification
        if background and background.from_step > len(self.steps):
            at = ("backgroundVerification", "fromStep")
            yield Fault("is past the last step", f"write 1 to {len(self.steps)}", at)
        weight = 0
        routes: set[str] = set()
        for index, step in enumerate(self.steps):
            weight = step.set_weight or weight
            if step.fresh_baseline and weight > 50:
                message = f"cannot have the canary's weight of {weight}% beside it"
                yield Fault(message, "use it up to 50%", ("steps", index, "freshBaseline"))
            for number, name in enumerate(step.remove_routes):
                if name not in routes:
                    at_name = ("steps", index, "removeRoutes", number)
                    yield Fault(f"no route {name!r} is in force here", "remove it", at_name)
            routes = (routes - set(step.remove_routes)) | {route.name for route in step.new_routes}


class Rolling(Replacement):
    steps: list[Step] = Field(
        min_length=1,
        description="They verify and pause, once all pods are replaced.",
    )

    def faults(self) -> Iterator[Fault]:
        for index, step in enumerate(self.steps):
            for key in (*step.given("set_weight"), *step.routing_keys, *step.baseline_keys):
                message = "a rolling step takes only name, verification and pause"
                yield Fault(message, "remove it, or use canary", ("steps", index, key))


class BlueGreen(Pausing):
    """The new version starts beside the old, is verified, and then gets all traffic at once."""

    preview_replica_count: Integer | None = Field(
        default=None, ge=1, description="Its pods until the switch. Default: as many as the old."
    )
    pre_promotion_verification: Verification | None = Field(
        default=None, description="Checks before the switch, and before `pause`."
    )
    pause: OptionalPause = None
    post_promotion_verification: Verification | None = Field(
        default=None, description="Checks after the switch. If they fail, traffic goes back."
    )
    scale_down_delay: Duration | None = Field(default=None, description=_SCALE_DOWN_DELAY)
    preview_metadata: PodMetadata | None = Field(default=None, description="For the new pods.")
    active_metadata: PodMetadata | None = Field(default=None, description="For the serving pods.")

    @property
    def steps(self) -> Sequence[Step]:
        whole, count = CanaryScale(weight=100), self.preview_replica_count
        preview = Step(
            name="preview",
            set_canary_scale=CanaryScale(replicas=count) if count else whole,
            verification=self.pre_promotion_verification,
        )
        return (
            preview.model_copy(update={"pause": self.pause}),
            Step(
                name="switch",
                set_weight=100,
                set_canary_scale=whole,
                verification=self.post_promotion_verification,
            ),
        )


class Strategy(Model):
    """How a release moves: its steps, and the checks at each."""

    name: Name = Field(max_length=63, description="What a RolloutSpec calls this Strategy.")
    type: Literal["canary", "rolling", "blueGreen"] | None = Field(
        default=None, description="Optional; must agree with the block that is set."
    )
    canary: Canary | None = Field(
        default=None, description="Moves traffic to the new version in steps."
    )
    rolling: Rolling | None = Field(
        default=None, description="Replaces all pods, then runs the steps."
    )
    blue_green: BlueGreen | None = Field(
        default=None, description="Verifies a full copy, then switches all traffic to it."
    )

    @property
    def steps(self) -> Sequence[Step]:
        block = self.canary or self.rolling or self.blue_green
        return block.steps if block else ()

    @property
    def background_templates(self) -> Sequence[str]:
        background = self.canary and self.canary.background_verification
        return background.template_names if background else ()

    @property
    def scale_down_delay(self) -> float | None:
        block = self.canary or self.blue_green
        return block.scale_down_delay if block else None

    @property
    def pod_metadata(self) -> tuple[PodMetadata | None, PodMetadata | None]:
        """For the old version's pods, and for the new one's."""
        if self.blue_green:
            return self.blue_green.active_metadata, self.blue_green.preview_metadata
        if self.canary:
            return self.canary.stable_metadata, self.canary.canary_metadata
        return None, None

    def verifications(self) -> Iterator[tuple[FieldPath, int | None, Verification]]:
        """Each with where it stands, and the index of its step; None for the background."""
        if self.canary and (background := self.canary.background_verification):
            yield ("canary", "backgroundVerification"), None, background
        for index, step in enumerate(self.steps):
            at: FieldPath = ("canary" if self.canary else "rolling", "steps", index, "verification")
            if self.blue_green:
                at = ("blueGreen", f"{('pre', 'post')[index]}PromotionVerification")
            if step.verification:
                yield at, index, step.verification

    def faults(self) -> Iterator[Fault]:
        blocks = ("canary", "rolling", "blue_green")
        yield from self.one_of(*blocks)
        if self.type and self.type not in self.given(*blocks):
            yield Fault(f"there is no {self.type} block", "remove type", ("type",))

    @classmethod
    def outline_faults(cls, entity: Any) -> Iterator[Fault]:
        previous = -1
        for at, value in column(entity, "canary", "steps", "*", "setWeight"):
            with suppress(Invalid):
                weight = parse_integer(value)
                if 0 <= weight <= previous <= 100:
                    fix = "weights are absolute and rise; leave setWeight out to keep the weight"
                    yield Fault(f"{weight} is not above the previous weight, {previous}", fix, at)
                previous = weight
