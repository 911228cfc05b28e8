"""The entities of the cluster, and what they say about each workload. It does no I/O."""

import logging
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

from serinus.clients.connections import Connections
from serinus.clients.kubernetes import Kubernetes, Object
from serinus.cluster.kinds import ENTITY_KINDS, ROLLOUT_SPEC, TEMPLATE
from serinus.courier import Courier, Post
from serinus.daemon import tenancy
from serinus.daemon.resolving import Lookup, Resolver, lookup_of, only, twins_fault
from serinus.daemon.stored import Stored, head_of, read_stored, status_of
from serinus.daemon.tenant_hub import Owners, TenantCredentials, TenantHub, same_but_inline
from serinus.providers.credentials import LocalCredentials
from serinus.providers.hub import ProviderHub
from serinus.spec.config import Bundle
from serinus.spec.faults import ConfigError, Fault, Problem, warning
from serinus.spec.fields import column
from serinus.spec.hooks import is_hook
from serinus.spec.notifications import Notifications
from serinus.spec.rollout import RolloutSpec
from serinus.spec.secret_args import guarded, supplied_by
from serinus.spec.template import VerificationTemplate
from serinus.spec.traffic import Traffic

__all__ = ["ENTITY_KINDS", "Catalog", "Key"]

_log = logging.getLogger(__name__)

Key = tuple[str, str, str]
"""A kind, a namespace and an object's name."""

_REFERENCES = {
    ("deployment",): "Deployment",
    ("spotDeployment",): "SpotDeployment",
    ("spotDeployments", "*"): "SpotDeployment",
}


@dataclass(frozen=True, slots=True, repr=False)
class _Answer:
    bundle: Bundle | None
    problems: list[Problem]


class Catalog:
    def __init__(self, own_namespace: str, cluster_id: str | None = None) -> None:
        self._namespace, self._cluster_id = own_namespace, cluster_id
        self._objects: dict[Key, Stored] = {}
        self._shelves: dict[tuple[str, str], dict[str, dict[str, Stored]]] = {}
        self._workloads: dict[Key, set[Key]] = {}  # of each RolloutSpec
        self._specs: dict[Key, set[Key]] = {}  # of each workload
        self._answers: dict[Key, dict[str | None, _Answer]] = {}
        self._lookups: dict[Key, set[Lookup]] = {}
        self._readers: dict[Lookup, set[Key]] = {}
        self._unchecked: set[Key] = set()

    def put(self, obj: Object) -> set[Key]:
        """Take an entity, and give the workloads whose answers may have changed."""
        key = _key_of(obj)
        old = self._objects.get(key)
        self._unchecked.add(key)
        if old and old.head == head_of(obj) and old.spec == obj.get("spec") and old.entity:
            old.status = status_of(obj)
            return set()
        stored = read_stored(obj)
        refused = (
            [*stored.entity.cluster_faults()] if isinstance(stored.entity, RolloutSpec) else []
        )
        if key[1] != self._namespace:
            refused += tenancy.powers_wanted(stored.entity)
        if refused:
            stored.entity = None
            stored.problems[:0] = map(stored.place.problem, refused)
        if old and (old.head, old.spec, old.problems) == (
            stored.head,
            stored.spec,
            stored.problems,
        ):
            old.status = stored.status
            return set()
        named = self._named_by(key, stored) if stored.kind == ROLLOUT_SPEC.kind else set()
        changed = self.remove(obj)
        self._objects[key] = stored
        self._shelves.setdefault(key[:2], {}).setdefault(stored.name, {})[key[2]] = stored
        self._workloads[key] = named
        for workload in named:
            self._specs.setdefault(workload, set()).add(key)
        return changed | self._touch(stored, named)

    def remove(self, obj: Object) -> set[Key]:
        key = _key_of(obj)
        stored = self._objects.pop(key, None)
        if stored is None:
            return set()
        _discard(self._shelves[key[:2]], stored.name, key[2])
        if not self._shelves[key[:2]]:
            del self._shelves[key[:2]]
        named = self._workloads.pop(key)
        for workload in named:
            _discard(self._specs, workload, key)
            for lookup in self._lookups.pop(workload, ()):
                _discard(self._readers, lookup, workload)
        return self._touch(stored, named)

    def names(self, key: Key) -> bool:
        """Whether a RolloutSpec of the workload's own namespace names it, valid or not."""
        return key in self._specs

    def bundle(self, key: Key, strategy_override: str | None = None) -> Bundle:
        answer = self._answer(key, strategy_override)
        if answer.bundle is None:
            raise ConfigError(each for each in answer.problems if each.severity == "error")
        return answer.bundle

    def notifications(self, key: Key) -> Notifications | None:
        """Those of the workload's RolloutSpec, even if what it refers to is missing."""
        spec = self._spec_of(key)
        return spec.notifications if spec else None

    def traffic(self) -> Iterator[tuple[Key, Traffic]]:
        """Of each workload whose RolloutSpec has any, even if what that refers to is missing."""
        for key in self._specs:
            if (spec := self._spec_of(key)) and spec.traffic:
                yield key, spec.traffic

    def courier(self, key: Key, kubernetes: Callable[[], Kubernetes], post: Post) -> Courier:
        trusted = key[1] == self._namespace
        source = LocalCredentials if trusted else TenantCredentials
        return Courier(source(key[1], kubernetes), post, trusted=trusted)

    def take_statuses(self, ours: Callable[[Key], object] = bool) -> list[tuple[Object, Object]]:
        """Each entity of `ours` whose status is wrong, with the right one.

        One whose write failed is offered again after its next `put`, as at a resync.
        """
        unchecked, self._unchecked = self._unchecked, set()
        wrong = []
        for key in filter(ours, unchecked & self._objects.keys()):
            stored = self._objects[key]
            status = self._status(key, stored)
            if any(stored.status.get(name) != value for name, value in status.items()):
                wrong.append((stored.head, status))
        return wrong

    def restore(self, key: Key, bundle: Bundle) -> Bundle:
        """A snapshot with today's providers, and the inline credentials of unchanged templates."""
        owners = self._owners(key, bundle)
        templates = dict(bundle.templates)
        for name, live in owners.templates.items():
            if same_but_inline(live, templates[name]):
                templates[name] = live
            elif key[1] == self._namespace or name not in owners.shared_templates:
                templates[name] = _with_args_left_out(templates[name], live)
        accounts = {**bundle.accounts, **owners.accounts}
        return bundle.model_copy(update={"templates": templates, "accounts": accounts})

    def hub(
        self,
        key: Key,
        bundle: Bundle,
        kubernetes: Callable[[], Kubernetes],
        connections: Connections,
    ) -> ProviderHub:
        """It keeps the entities of this moment, so later edits do not disturb its rollout."""
        if key[1] != self._namespace:
            owners = self._owners(key, bundle)
            return TenantHub(owners, key[1], self._namespace, kubernetes, connections)
        return ProviderHub(
            self.restore(key, bundle).accounts,
            namespace=key[1],
            kubernetes=kubernetes,
            connections=connections,
        )

    def _spec_of(self, key: Key) -> RolloutSpec | None:
        specs = (self._objects[each].entity for each in sorted(self._specs.get(key, ())))
        return next((each for each in specs if isinstance(each, RolloutSpec)), None)

    def _owners(self, key: Key, bundle: Bundle) -> Owners:
        resolver = Resolver(self._shelves, key[1], self._namespace)
        templates = {
            name: (found[0].entity, resolver.is_shared(found[0]))
            for name in bundle.templates
            if not is_hook(name) and len(found := resolver.named(TEMPLATE.kind, name)) == 1
        }
        cluster_id = self._cluster_id or bundle.rollout.workloads[0].cluster_id
        live = {kind: resolver.provider(kind, cluster_id, None) for kind in bundle.accounts}
        # One that is gone, or broken by an edit, serves on if it never had a secret.
        accounts = {
            kind: only(found, kind) if found else bundle.accounts[kind]
            for kind, found in live.items()
            if found or not tenancy.holds_credentials(bundle.accounts[kind])
        }
        # Hooks have the rights of the rollout's own namespace, whoever wrote them.
        today = (self._answer(key, None).bundle or bundle).templates
        own_hooks = {
            name: today[name] if same_but_inline(today.get(name), each) else each
            for name, each in bundle.templates.items()
            if is_hook(name)
        }
        written = {
            name: entity
            for name, (entity, _) in templates.items()
            if isinstance(entity, VerificationTemplate)
        }
        # The snapshot says which args it left out, and today's entities have their values.
        spec = self._spec_of(key)
        left_out = {name for each in bundle.templates.values() for name in _left_out_of(each)}
        supplied = {
            name: value
            for name, value in (supplied_by(spec) if spec else {}).items()
            if name in left_out
        } | supplied_by(bundle.rollout)
        return Owners(
            {
                name: guarded(each, supplied, _left_out_of(bundle.templates[name]))
                for name, each in written.items()
            }
            | own_hooks,
            accounts,
            frozenset(name for name, (_, shared) in templates.items() if shared),
            frozenset(kind for kind, found in live.items() if found and resolver.is_shared(found)),
            {name: tenancy.overridden(each, supplied) for name, each in written.items()},
        )

    def _touch(self, stored: Stored, named: set[Key]) -> set[Key]:
        readers = self._readers.get(lookup_of(stored.kind, stored.name), ())
        changed = named | {key for key in readers if stored.namespace in (key[1], self._namespace)}
        for workload in changed:
            self._answers.pop(workload, None)
            self._unchecked.update(self._specs.get(workload, ()))
        self._unchecked.update(_key_of(twin.head) for twin in self._twins(stored))
        return changed

    def _twins(self, stored: Stored) -> list[Stored]:
        shelf = self._shelves.get((stored.kind, stored.namespace), {})
        return list(shelf.get(stored.name, {}).values())

    def _named_by(self, key: Key, stored: Stored) -> set[Key]:
        entries = list(_entries(stored))
        here = [(kind, entry) for kind, entry in entries if self._is_here(entry.get("clusterId"))]
        named = {
            (kind, stored.namespace, str(entry["name"]))
            for kind, entry in here
            if str(entry.get("namespace") or stored.namespace) == stored.namespace
        }
        if named or not (here or (not entries and not stored.entity)):
            return named
        # A slip in the workload's key or namespace must not set an unverified template free.
        noted = (str(text).partition("/") for _, text in column(stored.status, "workloads", "*"))
        return self._workloads.get(key) or {(kind, key[1], name) for kind, _, name in noted}

    def _is_here(self, cluster_id: Any) -> bool:
        return not self._cluster_id or not cluster_id or str(cluster_id) == self._cluster_id

    def _answer(self, key: Key, override: str | None) -> _Answer:
        if key not in self._specs:
            message = f"no RolloutSpec in namespace {key[1]} names the {key[0]} {key[2]}"
            return _Answer(None, [Problem(message=message, fix="apply one")])
        answers = self._answers.setdefault(key, {})
        if override not in answers:
            resolver = Resolver(self._shelves, key[1], self._namespace)
            try:
                bundle = self._resolve(key, override, resolver)
            except Exception as error:  # one workload's entities must not stop the others
                _log.exception("could not resolve the entities of %s %s/%s", *key)
                message = f"the entities cannot be resolved ({type(error).__name__})"
                bundle, resolver.problems = None, [Problem(message=message)]
            answers[override] = _Answer(bundle, list(dict.fromkeys(resolver.problems)))
            self._lookups.setdefault(key, set()).update(resolver.lookups)
            for lookup in resolver.lookups:
                self._readers.setdefault(lookup, set()).add(key)
        return answers[override]

    def _resolve(self, key: Key, override: str | None, resolver: Resolver) -> Bundle | None:
        specs = sorted(self._specs[key])
        stored = self._objects[specs[0]]
        spec = stored.entity
        if len(specs) > 1:
            names = " and ".join(name for _, _, name in specs[:5])
            message = f"the RolloutSpecs {names} each name the {key[0]} {key[2]}"
            resolver.problems.append(Problem(message=message, fix="keep one"))
            return None
        if not isinstance(spec, RolloutSpec):
            resolver.problems += stored.problems
            return None
        field = next(
            name
            for name in ("deployment", "spot_deployment", "spot_deployments")
            if getattr(spec, name)
        )
        mine = [
            ref.model_copy(update={"cluster_id": self._cluster_id or ref.cluster_id})
            for ref in spec.spot_deployments or [getattr(spec, field)]
            if (ref.namespace or key[1], ref.name) == key[1:] and self._is_here(ref.cluster_id)
        ]
        if not mine:
            message = f"the RolloutSpec {spec.name} now names a workload of another namespace"
            resolver.problems.append(Problem(message=message, fix="correct it, or delete it"))
            return None
        if len({ref.cluster_id for ref in mine}) > 1:
            mine = [mine[0].model_copy(update={"cluster_id": None})]
        narrowed = spec.model_copy(update={field: mine[:1] if spec.spot_deployments else mine[0]})
        return resolver.bundle(stored, narrowed, override)

    def _status(self, key: Key, stored: Stored) -> Object:
        problems = list(stored.problems)
        if stored.kind != ROLLOUT_SPEC.kind:
            if len(twins := self._twins(stored)) > 1:
                problems.append(stored.place.problem(twins_fault(twins)))
            return stored.status_for(problems)
        named = sorted(self._workloads[key])
        problems += map(stored.place.problem, self._out_of_reach(stored, bool(named)))
        for workload in named:
            problems += self._answer(workload, None).problems
        workloads = [f"{kind}/{name}" for kind, _, name in named]
        return stored.status_for(problems) | {"workloads": workloads}

    def _out_of_reach(self, stored: Stored, names_any: bool) -> Iterator[Fault]:
        for _, entry in _entries(stored):
            name, namespace = entry["name"], entry.get("namespace") or stored.namespace
            if not self._is_here(entry.get("clusterId")):
                if not names_any:
                    yield warning(f"{name} is in another cluster than this one, {self._cluster_id}")
            elif str(namespace) != stored.namespace:
                message = f"a RolloutSpec cannot steer {namespace}/{name} from another namespace"
                fix = f"apply it in namespace {namespace}, as `serinus apply` does"
                yield Fault(message, fix, severity="warning" if names_any else "error")


def _left_out_of(template: VerificationTemplate) -> list[str]:
    return [arg.name for arg in template.args if arg.guarded]


def _with_args_left_out(
    stored: VerificationTemplate, live: VerificationTemplate
) -> VerificationTemplate:
    known = {arg.name: arg for arg in live.args if arg.secret}
    args = [known.get(arg.name, arg) if arg.guarded else arg for arg in stored.args]
    return stored.model_copy(update={"args": args})


def _key_of(obj: Object) -> Key:
    return obj["kind"], obj["metadata"]["namespace"], obj["metadata"]["name"]


def _entries(spec: Stored) -> Iterator[tuple[str, Object]]:
    """The workloads that a RolloutSpec lists, read from its data, which may be invalid."""
    for path, kind in _REFERENCES.items():
        for _, entry in column(spec.spec, *path):
            if isinstance(entry, dict) and entry.get("name"):
                yield kind, entry


def _discard(groups: dict[Any, Any], group: Any, member: Any) -> None:
    members = groups[group]
    if isinstance(members, dict):
        del members[member]
    else:
        members.discard(member)
    if not members:
        del groups[group]
