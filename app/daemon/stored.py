"""One entity as the cluster holds it: what it says, what is wrong with it, and its status."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from typing import Any

from serinus.clients.kubernetes import Object
from serinus.cluster.objects import LAST_APPLIED, entity_name
from serinus.loading import each_alone
from serinus.spec.config import Entity
from serinus.spec.faults import Fault, Problem
from serinus.spec.fields import column
from serinus.spec.located import Located
from serinus.spec.strategy import bare_pauses, pausing_parts

_MOST_PROBLEMS = 20
_LONGEST_PROBLEM = 500
_BRACES = "write `pause: {}`"
_HELM_RELEASE = "meta.helm.sh/release-name"


@dataclass(slots=True, repr=False)
class Stored:
    head: Object
    """The object, with only what identifies it and its version."""
    name: str
    """The entity's own name, which may have capitals."""
    spec: Any
    entity: Entity | None
    """None if it is invalid."""
    problems: list[Problem]
    status: Object

    @property
    def kind(self) -> str:
        return str(self.head["kind"])

    @property
    def namespace(self) -> str:
        return str(self.head["metadata"]["namespace"])

    @property
    def place(self) -> Located:
        return Located(None, f"{self.kind} {self.namespace}/{self.head['metadata']['name']}")

    def status_for(self, problems: Sequence[Problem]) -> Object:
        """Every key is always there, so that it can be written as a merge patch."""
        errors, warnings = (self._worded(problems, each) for each in ("error", "warning"))
        generation = self.head["metadata"]["generation"]
        verdict = "False" if errors else "True"
        since = [
            condition.get("lastTransitionTime")
            for _, condition in column(self.status, "conditions", "*")
            if isinstance(condition, dict) and condition.get("status") == verdict
        ]
        condition = {
            "type": "Valid",
            "status": verdict,
            "reason": "Invalid" if errors else "Valid",
            "message": "\n".join(errors),
            "observedGeneration": generation,
            "lastTransitionTime": next(filter(None, since), f"{datetime.now(UTC):%FT%TZ}"),
        }
        return {
            "name": self.name,
            "valid": not errors,
            "message": next(iter(errors + warnings), ""),
            "errors": errors,
            "warnings": warnings,
            "observedGeneration": generation,
            "conditions": [condition],
        }

    def _worded(self, problems: Sequence[Problem], severity: str) -> list[str]:
        own = self.place.file
        lines = (
            str(replace(each, file=None) if each.file == own else each)[:_LONGEST_PROBLEM]
            for each in problems
            if each.severity == severity
        )
        return list(dict.fromkeys(lines))[:_MOST_PROBLEMS]


def head_of(obj: Object) -> Object:
    metadata = obj["metadata"]
    return {
        "apiVersion": obj["apiVersion"],
        "kind": obj["kind"],
        "metadata": {
            **{key: metadata.get(key) for key in ("namespace", "name", "uid")},
            "generation": metadata.get("generation", 0),
        },
    }


def status_of(obj: Object) -> Object:
    status = obj.get("status")
    return status if isinstance(status, dict) else {}


def read_stored(obj: Object) -> Stored:
    head = head_of(obj)
    stored = Stored(head, entity_name(obj), obj.get("spec"), None, [], status_of(obj))
    place, entity = stored.place, None
    try:
        reading = each_alone([obj | head | {"status": None}])
        stored.problems = [replace(each, file=place.file) for each in reading.problems]
        stored.problems += map(place.problem, (*_dropped_pauses(obj), *_pauses_at_risk(obj)))
        entity = next((found for _, found in reading.entries), None)
    except Exception as error:  # its text could quote a credential
        stored.problems.append(place.problem(Fault(f"cannot be read ({type(error).__name__})")))
    if isinstance(entity, Entity) and all(each.severity != "error" for each in stored.problems):
        stored.entity = entity
    return stored


def _dropped_pauses(obj: Object) -> Iterator[Fault]:
    try:
        applied = json.loads(obj["metadata"]["annotations"][LAST_APPLIED])["spec"]
    except (KeyError, TypeError, ValueError):
        return
    arrived = dict(pausing_parts(obj.get("spec")))
    for at in bare_pauses(applied):
        if "pause" not in arrived.get(at, ["pause"]):
            yield Fault("kubectl dropped this bare `pause:`", _BRACES, at)


def _pauses_at_risk(obj: Object) -> Iterator[Fault]:
    """Helm keeps a bare `pause:` when it installs, and an upgrade can drop it without a trace."""
    if _HELM_RELEASE not in (obj["metadata"].get("annotations") or {}):
        return
    for at in bare_pauses(obj.get("spec")):
        yield Fault("a Helm upgrade can drop this bare `pause:`", _BRACES, at)
    for at, part in pausing_parts(obj.get("spec")):
        if "steps" in at and part.keys() <= {"name"}:
            yield Fault("this step does nothing", f"if Helm dropped a bare `pause:`, {_BRACES}", at)
