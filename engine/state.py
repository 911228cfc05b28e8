"""A rollout's whole state: one small value, saved before any act that depends on it."""

import json
from dataclasses import dataclass, field, replace
from enum import StrEnum
from functools import cache
from typing import Literal

from pydantic import TypeAdapter, ValidationError

from serinus.engine.errors import Refused
from serinus.engine.events import Event
from serinus.engine.notices import Notice
from serinus.engine.switch import Switch
from serinus.engine.verification import Ledger
from serinus.engine.world import Release, Roles, Wanted, baseline_revision
from serinus.spec.config import Bundle
from serinus.spec.pod_metadata import PodMetadata

FORMAT_VERSION = 1
_KEPT_EVENTS = 100
_NO_ROLE = PodMetadata()


class Purpose(StrEnum):
    RELEASE = "release"
    TRIAL = "trial"
    """Verify, then withdraw the canary instead of promoting it."""
    ROLLBACK = "rollback"
    RESTART = "restart"
    ADOPTION = "adoption"
    """What was there when the daemon took the workload on."""

    @property
    def has_steps(self) -> bool:
        return self in (Purpose.RELEASE, Purpose.TRIAL)


class Phase(StrEnum):
    BASELINE = "baseline"
    SHIFTING = "shifting"
    VERIFYING = "verifying"
    PAUSING = "pausing"
    LEAVING = "leaving"
    """The step is done, once its pods are all there and the background checks are up to date."""
    CLOSING = "closing"
    """Past the last step, waiting for the background checks."""
    PROMOTING = "promoting"
    WITHDRAWING = "withdrawing"
    DONE = "done"


ENDING = (Phase.PROMOTING, Phase.WITHDRAWING, Phase.DONE)


class Outcome(StrEnum):
    PROMOTED = "promoted"
    ROLLED_BACK = "rolled-back"
    UNDECIDED = "undecided"
    UNCHANGED = "unchanged"
    PAUSED = "paused"
    ERROR = "error"
    RUNNING = "running"


class HeldBy(StrEnum):
    STEP = "step"
    PERSON = "person"
    CHECK = "check"


@dataclass(frozen=True, slots=True)
class Hold:
    """The rollout waits for a person. No timer ends it."""

    by: HeldBy
    reason: str
    weight: int | None = None
    """Set when it was caught between two weights, and stays there."""


@dataclass(frozen=True, slots=True)
class Wait:
    """The rollout waits for a time at which releases are allowed."""

    by: Literal["window", "freeze"]
    reason: str
    until: float | None = None
    for_promotion: bool = False

    def __str__(self) -> str:
        return f"to {'promote' if self.for_promotion else 'raise the weight'}: {self.reason}"


@dataclass(frozen=True, slots=True)
class Stall:
    """Time spent waiting for the world since the last progress."""

    best: int | None = None
    banked: float = 0
    since: float | None = None


@dataclass(frozen=True, slots=True)
class Side:
    """What one release is serving."""

    image: str
    revision: str
    weight: int
    """The real share: without a router, that of the ready pods."""
    pods: int
    ready: int
    unit: str = "pods"

    def __str__(self) -> str:
        return f"{self.image} serves {self.weight}% ({self.ready}/{self.pods} {self.unit} ready)"


@dataclass(frozen=True, slots=True)
class Standing:
    """What a workload under the daemon asked for when it was last dealt with."""

    template: str
    """A digest of its pod template."""
    configuration: str
    """A digest of the ConfigMaps that count as part of it."""
    revision: str = ""
    problem: str = ""
    """Why it cannot be rolled out."""


@dataclass(slots=True)
class State:
    id: str
    workload: str
    namespace: str
    purpose: Purpose
    bundle: Bundle | None
    """The entities as they were at the start, without inline credentials."""
    args: dict[str, dict[str, str]]
    """By template."""
    stable: Release
    canary: Release
    ledger: Ledger
    started_at: float
    version: int = FORMAT_VERSION
    given_args: dict[str, str] = field(default_factory=dict)
    """Those from the caller, which a retry uses again."""
    given_secrets: tuple[str, ...] = ()
    """The names of those that are secrets. No value from the files may stand in for them."""
    standing: Standing | None = None
    """Set under the daemon, which outlasts a hold: an undecided canary stays for a person."""
    stable_verified: bool = False
    """Whether the stable release was verified when it was promoted."""
    stable_shortfall: int = 0
    """Stable pods that were missing at the start."""
    lenient: bool = False
    """They stayed missing for a whole deadline, so a rollback no longer waits for them."""

    phase: Phase = Phase.BASELINE
    step: int = -1
    since: float = 0
    """When the phase began."""
    decided_at: float = 0
    """The last driver's time, against which the next can tell that its own is behind."""
    reached: int = -1
    """The last step whose traffic the canary was given."""
    hooks: Ledger = field(default_factory=lambda: Ledger(""))
    hold: Hold | None = None
    wait: Wait | None = None
    stall: Stall = Stall()
    stuck: str = ""
    """Why the end cannot be reached, once the deadline has passed."""

    pods: dict[str, int] = field(default_factory=dict)
    switch: Switch | None = None
    weight: int | None = None
    leave_on: str | None = None
    hurried: bool = False
    """The old pods need not wait out `scaleDownDelay`."""
    let_go: bool = False
    """The workload is handed back and the outcome stands. Only `after` hooks are left."""
    sides: tuple[Side, ...] = ()
    """Stable, canary, and any older revision that still has pods, as last seen."""
    older_images: dict[str, str] = field(default_factory=dict)
    """By revision, of the canaries that this rollout superseded."""
    effect: str = ""
    """With a router: whether its weight is `pending`, only `written`, or `confirmed`."""

    outcome: Outcome = Outcome.RUNNING
    reason: str = ""
    cancelled: bool = False
    """It was withdrawn for a reason that says nothing about the release."""
    overrides: tuple[str, ...] = ()
    """What was skipped or overruled, beyond what the ledger shows."""
    rejected: dict[str, str] = field(default_factory=dict)
    """Revisions that need a `retry`, and why. Handed on from rollout to rollout."""
    handled: tuple[str, ...] = ()
    """The ids of the latest actions."""
    history: tuple[Event, ...] = ()
    notices: tuple[Notice, ...] = ()
    """Those not delivered yet. Handed on from rollout to rollout."""

    @property
    def name(self) -> str:
        return self.bundle.rollout.name if self.bundle else self.workload

    @property
    def wanted(self) -> Wanted:
        routing = self.switch.routing if self.switch else None
        condemned = self.outcome in (Outcome.ROLLED_BACK, Outcome.UNDECIDED)
        return Wanted(
            self.stable,
            self.canary,
            self.pods,
            routing,
            self.leave_on,
            condemned,
            self.weight,
            self.baseline,
            self.roles,
        )

    @property
    def baseline(self) -> str:
        """The revision of the fresh baseline, whether or not a step asks for one."""
        return baseline_revision(self.stable.revision, self.canary.revision)

    @property
    def roles(self) -> Roles | None:
        """The new pods take the old ones' role at promotion or, in blue-green, at the switch."""
        old, new = self.bundle.strategy.pod_metadata if self.bundle else (None, None)
        if not (old or new):
            return None
        old, new = old or _NO_ROLE, new or _NO_ROLE
        stable, canary = self.stable.revision, self.canary.revision
        switched = self.switch is not None and self.switch.routing.weight == 100
        blue_green = self.bundle is not None and self.bundle.strategy.blue_green is not None
        if self.outcome is Outcome.PROMOTED or (blue_green and switched):
            return Roles({stable: _NO_ROLE if blue_green else old, canary: old}, (old, new))
        return Roles({canary: new, stable: old, self.baseline: old}, (old, new))

    @property
    def lingers(self) -> bool:
        """Promotion may be waiting for nothing but the end of `scaleDownDelay`."""
        delayed = bool(
            self.purpose.has_steps and self.bundle and self.bundle.strategy.scale_down_delay
        )
        return delayed and self.phase is Phase.PROMOTING and not (self.hurried or self.leave_on)

    @property
    def may_be_superseded(self) -> bool:
        """A withdrawal that waits for sick stable pods must not hold up their fix."""
        sick = self.phase is Phase.WITHDRAWING and bool(self.stuck or self.stable_shortfall)
        return self.leave_on is None and (sick or self.phase not in ENDING)

    @property
    def is_stranded(self) -> bool:
        """The withdrawal cannot end by itself, and another revision may take over."""
        return bool(self.stuck) and self.may_be_superseded

    @property
    def heeds_a_new_order(self) -> bool:
        """Asking for another version now changes its course, so a driver should stop for that."""
        return self.may_be_superseded or self.lingers

    @property
    def kept(self) -> Release:
        """The release that serves once the rollout is over."""
        return self.canary if self.outcome is Outcome.PROMOTED else self.stable

    @property
    def done(self) -> bool:
        return self.phase is Phase.DONE

    def remember(self, *events: Event) -> None:
        self.history = (*self.history, *events)[-_KEPT_EVENTS:]

    def copy(self) -> "State":
        """Every field but the ledgers is replaced, never changed in place."""
        return replace(self, ledger=self.ledger.copy(), hooks=self.hooks.copy())


@cache
def _adapter() -> TypeAdapter[State]:
    return TypeAdapter(State)


def encode(state: State) -> str:
    return _adapter().dump_json(state, by_alias=True).decode()


def decode(text: str) -> State:
    try:
        data = json.loads(text)
        if (version := data["version"]) != FORMAT_VERSION:
            raise Refused(
                f"the rollout's record has format {version}, and this Serinus reads "
                f"format {FORMAT_VERSION}; upgrade Serinus"
            )
        return _adapter().validate_python(data)
    except ValidationError as error:
        first = error.errors()[0]
        where = ".".join(map(str, first["loc"]))
        raise Refused(f"the rollout's record is damaged at {where}: {first['msg']}") from None
    except (ValueError, KeyError, TypeError):
        raise Refused("the rollout's record is damaged: it is not a stored state") from None
