"""Tells what a document is, and takes the entities out of whichever envelope holds them."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from serinus.spec.account import VerificationProvider
from serinus.spec.argo.documents import PATCH, is_argo
from serinus.spec.faults import Fault, Problem, did_you_mean, shown_key
from serinus.spec.fields import Model
from serinus.spec.located import Located
from serinus.spec.providers import Accounts
from serinus.spec.rollout import RolloutSpec
from serinus.spec.scenario import SCENARIO_KEYS, Scenario
from serinus.spec.strategy import Strategy, bare_pauses
from serinus.spec.template import VerificationTemplate

API_VERSION = "serinus.dev/v1"

# Each entity, with the other names that Ocean CD's command line gave its kind.
KINDS: dict[type[Model], tuple[str, ...]] = {
    Strategy: ("strategies", "stg", "stgs"),
    RolloutSpec: ("rolloutSpecs", "rs"),
    VerificationTemplate: ("verificationTemplates", "vt", "vts"),
    VerificationProvider: ("verificationProviders", "vp", "vps"),
}
TIMESTAMPS = ("createdAt", "updatedAt")

_BY_NAME = {name.lower(): model for model in KINDS for name in (model.__name__, *KINDS[model])}
_KIND_NAMES = [model.__name__ for model in KINDS]
TELLING_KEYS: dict[str, type[Model]] = {
    **dict.fromkeys(["canary", "rolling", "blueGreen"], Strategy),
    **dict.fromkeys(["spotDeployment", "spotDeployments", "deployment"], RolloutSpec),
    **dict.fromkeys(["clusterIds", "clusters"], VerificationProvider),
    "metrics": VerificationTemplate,
    **dict.fromkeys(map(Accounts.key_of, Accounts.model_fields), VerificationProvider),
}
_SEPARATE = "two entities share one document", "put a line with --- between them"


@dataclass(frozen=True)
class Entry:
    """The fields of one entity (or scenario), and where they stand."""

    model: type[Model]
    fields: dict[str, Any]
    place: Located


@dataclass(frozen=True)
class Foreign:
    """A Kubernetes object of another kind."""

    place: Located


@dataclass(frozen=True)
class FromArgo:
    """A Rollout or one of Argo's templates. These are translated together."""

    place: Located


Found = Iterator[Entry | Foreign | FromArgo | Problem]


def unwrap(document: Located) -> Found:
    data = document.data
    if not isinstance(data, dict):
        yield _unrecognised(document)
    elif "kind" in data and is_argo(data):
        yield FromArgo(document)
    elif "kind" in data:
        yield from (_kubernetes if "apiVersion" in data else _flat)(document)
    elif isinstance(document.child("response", "items").data, list):
        for item in document.child("response", "items").items():
            yield from unwrap(item)
    elif data.keys() <= SCENARIO_KEYS and not isinstance(data.get("metrics"), list):
        yield Entry(Scenario, data, document)
    elif len(data) == 1 and (model := _BY_NAME.get(next(iter(data)).lower())):
        inner = document.child(*data)
        for item in inner.items() if isinstance(inner.data, list) else [inner]:
            yield _entry(model, item)
    elif "name" in data and (keys := [key for key in TELLING_KEYS if key in data]):
        yield _entry(TELLING_KEYS[keys[0]], document)
    else:
        yield _unrecognised(document)


def _entry(model: type[Model], place: Located, **more: Any) -> Entry | Problem:
    if not isinstance(place.data, dict):
        fix = "write its fields as `key: value` lines, indented under it"
        return place.problem(Fault(f"the {model.__name__} is not a mapping", fix))
    fields = {key: value for key, value in place.data.items() if key not in TIMESTAMPS}
    if _BY_NAME.get(str(fields.get("kind")).lower()) is model:
        del fields["kind"]
    return Entry(model, more | fields, place)


def _flat(document: Located) -> Found:
    kind = str(document.data["kind"])
    model = _BY_NAME.get(kind.lower())
    wrappers = [key for key in document.data if key.lower() in _BY_NAME]
    if model is RolloutSpec and "strategy" in wrappers:
        wrappers.remove("strategy")
    if kind == "Kustomization":  # the one kind that often goes without an apiVersion
        yield Foreign(document)
    elif "metadata" in document.data:
        fix = f"add apiVersion: {API_VERSION}" if model else "add it"
        yield document.problem(Fault("is required beside metadata", fix, ("apiVersion",)))
    elif model is None:
        yield _unknown_kind(document)
    elif wrappers:
        yield document.problem(Fault(*_SEPARATE, ("kind",)))
    else:
        yield _entry(model, document)


def _kubernetes(document: Located) -> Found:
    data = document.data
    version, model = str(data["apiVersion"]), _BY_NAME.get(str(data["kind"]).lower())
    if version != API_VERSION:
        # Other groups have kinds named Strategy too, but a slip in ours must not hide an entity.
        ours = "serinus" in version.lower() or "spot" in version or "/" not in version
        if version.startswith("serinus.dev/") or (model and (ours or "metadata" not in data)):
            fix = f"write {API_VERSION}, with metadata.name and spec; or leave apiVersion out"
            yield document.problem(Fault("is not known", fix, ("apiVersion",)))
        else:
            yield Foreign(document)
        return
    if model is None:
        yield _unknown_kind(document)
        return
    for key in data:
        if key not in ("apiVersion", "kind", "metadata", "spec", "status"):
            fix = did_you_mean(key, ["metadata", "spec"]) or "move it under spec or metadata"
            yield document.problem(Fault("unknown field", fix, (key,)))
    name = document.child("metadata", "name").data
    if name is None:
        yield document.problem(Fault("is required", "add it", ("metadata", "name")))
    if data.get("spec") is None:
        yield document.problem(Fault("is required", "put the entity's fields in it", ("spec",)))
    else:
        for at in bare_pauses(data["spec"]):
            risk = "kubectl and Helm can drop a bare `pause:`"
            yield document.problem(Fault(risk, "write `pause: {}`", ("spec", *at), "warning"))
        # A `name` under spec wins: it can have the capitals that an object's name cannot.
        yield _entry(model, document.child("spec"), name="unnamed" if name is None else name)


def _unknown_kind(document: Located) -> Problem:
    kind = str(document.data["kind"])
    fix = did_you_mean(kind, _KIND_NAMES) or f"the kinds are {', '.join(_KIND_NAMES)}"
    return document.problem(Fault(f"unknown kind {shown_key(kind)!r}", fix, ("kind",)))


def _unrecognised(document: Located) -> Problem:
    keys = list(document.data) if isinstance(document.data, dict) else []
    wrappers = [key for key in keys if key.lower() in _BY_NAME]
    if len(wrappers) > 1:
        return document.problem(Fault(*_SEPARATE, (wrappers[1],)))
    if {"op", "path"} <= set(keys):
        return document.problem(Fault("this is a JSON patch, not a whole object", PATCH))
    if {"apiVersion", "name", "version"} <= set(keys):
        fix = "pass the output of `helm template`"
        return document.problem(Fault("this is a Helm chart, which has not been rendered", fix))
    fix = f"give it a kind ({', '.join(_KIND_NAMES)}), or leave the file out"
    if wrappers:
        fix = f"indent its fields under {wrappers[0]}, or give it a kind"
    elif keys:
        known = ["kind", *(name[0].lower() + name[1:] for name in _KIND_NAMES)]
        fix = did_you_mean(keys[0], known) or fix
    return document.problem(Fault("this is not an entity, a Kubernetes object or a scenario", fix))
