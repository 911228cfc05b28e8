"""The first state of a rollout, and the files' credentials for one that is taken up again."""

import secrets
from collections.abc import Mapping
from dataclasses import replace

from serinus.engine.events import Event, EventKind
from serinus.engine.plan import fixed_args
from serinus.engine.state import Purpose, State
from serinus.engine.verification import Ledger
from serinus.engine.world import Proposal
from serinus.orders import Order
from serinus.spec.binding import rollout_args, template_args
from serinus.spec.config import Bundle
from serinus.spec.faults import ConfigError, Problem, did_you_mean
from serinus.spec.placeholders import BUILT_IN_ARGS
from serinus.spec.template import VerificationTemplate


def first_state(
    workload: str,
    namespace: str,
    purpose: Purpose,
    bundle: Bundle | None,
    proposal: Proposal,
    args: Mapping[str, str],
    now: float,
) -> State:
    name = secrets.token_hex(6)
    stable, canary = proposal.stable, proposal.canary
    state = State(
        id=name,
        workload=workload,
        namespace=namespace,
        purpose=purpose,
        bundle=bundle,
        args={},
        stable=stable,
        canary=canary,
        ledger=Ledger(name),
        hooks=Ledger(f"{name}-hooks"),
        started_at=now,
        since=now,
        given_args=dict(args),
    )
    if bundle and purpose.has_steps:
        check_arg_names(args, list(bundle.templates.values()))
        supplied = rollout_args(bundle.rollout, proposal.manifest, fixed_args(state), args)
        state.args = {
            key: template_args(template, proposal.manifest, supplied)
            for key, template in bundle.templates.items()
        }
    message = f"{purpose} of {canary.image} to {namespace}/{workload}, in place of {stable.image}"
    state.history = (Event(now, EventKind.STARTED, message),)
    return state


def check_arg_names(args: Mapping[str, str], templates: list[VerificationTemplate]) -> None:
    """A misspelt --arg would leave a default in force, and so check the wrong thing."""
    known = {arg.name for template in templates for arg in template.args} | BUILT_IN_ARGS
    if problems := [
        Problem(message=f"no template has an arg named {name!r}", fix=did_you_mean(name, known))
        for name in args
        if name not in known
    ]:
        raise ConfigError(problems)


def with_credentials(state: State, order: Order) -> State:
    """A stored snapshot lacks inline credentials. The checks themselves stay as they began."""
    stored, files = state.bundle, order.bundle
    if stored is None or files is None:
        return state
    withheld = set(state.given_secrets) - set(order.secrets)
    usable = {
        name: template
        for name, template in files.templates.items()
        if withheld.isdisjoint(arg.name for arg in template.args)
    }
    templates = {
        name: fresh if fresh and fresh.model_dump() == template.model_dump() else template
        for name, template in stored.templates.items()
        for fresh in [usable.get(name)]
    }
    accounts = {kind: files.accounts.get(kind, each) for kind, each in stored.accounts.items()}
    rollout = stored.rollout.model_copy(update={"notifications": files.rollout.notifications})
    bundle = stored.model_copy(
        update={"rollout": rollout, "templates": templates, "accounts": accounts}
    )
    return replace(state, bundle=bundle)
