"""What someone wants rolled out, and what `retry`, `rollback` and `restart` stand for."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from serinus.engine.actions import Action
from serinus.engine.errors import Refused
from serinus.engine.state import Outcome, Phase, Purpose, Standing, State
from serinus.engine.world import Change
from serinus.spec.config import Bundle
from serinus.spec.notifications import Notifications
from serinus.spec.secret_args import with_secret_args


@dataclass(frozen=True)
class Order:
    change: Change
    bundle: Bundle | None
    purpose: Purpose = Purpose.RELEASE
    args: Mapping[str, str] = field(default_factory=dict)
    retry: bool = False
    standing: Standing | None = None
    """From the daemon: what the workload asks for."""
    request: Action | None = None
    """From the daemon: the request that this carries out."""
    secrets: tuple[str, ...] = ()
    """The names of the given args that are secrets. Their values are in `bundle`."""

    @property
    def notifications(self) -> Notifications | None:
        return self.bundle.rollout.notifications if self.bundle else None


def with_args(order: Order, given: Mapping[str, str]) -> Order:
    if order.bundle is None:
        return order
    bundle, plain = with_secret_args(order.bundle, given)
    secrets = tuple(sorted(given.keys() - plain.keys()))
    return replace(order, bundle=bundle, args=plain, secrets=secrets)


def check_same_args(state: State, order: Order) -> None:
    """Other values would have the rest of the rollout check something else."""
    if missing := [name for name in state.given_secrets if name not in order.secrets]:
        flags = " ".join(f"--arg {name}=VALUE" for name in missing)
        raise Refused(f"the record keeps no secret arg; give it again with {flags}")
    if (order.args, order.secrets) != (state.given_args, state.given_secrets):
        raise Refused(
            f"the rollout of {state.canary.image} began with other args; "
            "give the same, or abort it and use `run --retry`"
        )


def retry_order(state: State, again: Order) -> Order:
    """`again` has the files and the args."""
    went_back = state.purpose is Purpose.ROLLBACK and state.outcome is Outcome.PROMOTED
    if not state.done and state.phase is not Phase.WITHDRAWING:
        raise Refused(f"the rollout of {state.canary.image} is still under way")
    if state.outcome is Outcome.PROMOTED and not went_back:
        raise Refused(f"{state.canary.image} was promoted, so there is nothing to retry")
    if not again.bundle:
        raise Refused("no files are on record for it; use `serinus run --retry`")
    check_same_args(state, again)
    purpose = Purpose.TRIAL if state.purpose is Purpose.TRIAL else Purpose.RELEASE
    change = Change(again=state.stable if went_back else state.canary)
    return replace(again, change=change, purpose=purpose, retry=True)


def rollback_order(state: State | None, to: str | None) -> Order:
    change = Change(back_to=to or "")
    if state and not state.done and not to:
        change = Change(again=state.canary)
    elif state and (state.purpose, state.outcome) == (Purpose.RELEASE, Outcome.PROMOTED):
        change = Change(back_to=to or "", replaced=(state.canary.revision, state.stable))
    return _unchecked(change, Purpose.ROLLBACK, state)


def restart_order(state: State | None) -> Order:
    change = Change(restart=True)
    if state and not state.done:
        if state.purpose is not Purpose.RESTART:
            raise Refused(f"the rollout of {state.canary.image} is under way; let it end first")
        change = Change(again=state.canary)
    return _unchecked(change, Purpose.RESTART, state)


def _unchecked(change: Change, purpose: Purpose, last: State | None) -> Order:
    if last is None:
        return Order(change, None, purpose)
    # Kept for a `retry`, which would else check the release with the files' defaults.
    return Order(change, last.bundle, purpose, last.given_args, secrets=last.given_secrets)


def ended_in_a_rollback(state: State) -> bool:
    """A `rollback` typed just after the automatic one, or typed twice, must go no further."""
    if state.purpose is Purpose.ROLLBACK:
        return state.done and state.outcome is Outcome.PROMOTED
    return state.done and state.outcome in (Outcome.ROLLED_BACK, Outcome.UNDECIDED)
