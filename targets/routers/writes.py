"""The writes that bring a router's objects to a routing. Pure, so a dry run shows the same."""

import json
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from serinus.engine.errors import Refused
from serinus.engine.router import Object, Ref, Router, Scene
from serinus.engine.world import Routing
from serinus.spec.outlines import misshapen
from serinus.targets.kubernetes.api import MANAGED_BY, annotations, bounded_name, labels
from serinus.targets.routers.baseline import service_for, service_ref
from serinus.targets.routers.originals import Note, fingerprint, note_of, overlap, undone
from serinus.targets.routers.rivals import Taken

FINGERPRINT = "serinus.dev/fingerprint"
MADE_FOR = "serinus.dev/routed-for"
ROUTES_TO = "serinus.dev/routes-to"
_NOTES = "originals.serinus.dev/"
_DAMAGE = (ValueError, LookupError, TypeError, AttributeError)


@dataclass(frozen=True, slots=True)
class Write:
    ref: Ref
    before: Object | None
    """None creates it."""
    after: Object | None
    """None deletes it."""


def note_key(router: Router) -> str:
    """One for each workload, as several may be routed by one object."""
    return _NOTES + bounded_name(router.claimant, 63)


def own_labels(router: Router) -> dict[str, str]:
    return {**MANAGED_BY, MADE_FOR: bounded_name(router.claimant, 63)}


def annotated(obj: Object, key: str, value: str | None) -> Object:
    """A copy with that annotation, or without it."""
    metadata = {name: each for name, each in obj["metadata"].items() if name != "annotations"}
    notes = {name: each for name, each in annotations(obj).items() if name != key}
    notes |= {} if value is None else {key: value}
    return {**obj, "metadata": metadata | ({"annotations": notes} if notes else {})}


def as_found(router: Router, obj: Object) -> Object:
    key = note_key(router)
    plain = annotated(obj, key, None)
    try:
        found: Object = undone(plain, json.loads(annotations(obj).get(key, "{}")))
    except _DAMAGE:
        return plain  # a damaged note must not stand in the way of an abort
    return found


def scene_of(
    router: Router,
    live: Mapping[Ref, Object],
    services: Mapping[str, Object],
    pinned: Mapping[str, str],
) -> Scene:
    found = {ref: as_found(router, obj) for ref, obj in live.items()}
    return Scene(found, live, services, pinned)


def is_adopted(router: Router, scene: Scene, made: Mapping[Ref, Object]) -> bool:
    return bool(made) or any(note_key(router) in annotations(obj) for obj in scene.live.values())


def writes_for(
    router: Router, scene: Scene, made: Mapping[Ref, Object], routing: Routing | None
) -> list[Write]:
    """`made` holds the objects of ours that exist. A routing of None lets go.

    A baseline's Service comes before any route names it, and goes only on letting go, after them.
    """
    service = service_ref(router)
    if routing is None:
        return sorted(restoring(router, scene, made), key=lambda write: write.ref == service)
    try:
        shaped = router.shape(scene, routing)
    except _DAMAGE as error:
        names = ", ".join(map(str, scene.found))
        raise Refused(f"cannot make sense of {names}: {misshapen(error)}") from error
    canary = scene.services.get(router.canary_service)
    if routing.baseline and service.name and canary:
        shaped = {service: service_for(router, canary, routing.baseline), **shaped}
    writes = []
    for ref, obj in shaped.items():
        if ref in scene.live:
            changes = note_of(scene.found[ref], obj)
            _check_unshared(ref, scene.found[ref], changes)
            note = json.dumps(changes, separators=(",", ":"), sort_keys=True)
            after = annotated(obj, note_key(router), None if obj == scene.found[ref] else note)
            if after != scene.live[ref]:
                writes.append(Write(ref, scene.live[ref], after))
        elif not _holds(made.get(ref), after := _as_ours(router, ref, obj)):
            writes.append(Write(ref, made.get(ref), after))
    unwanted = [ref for ref in made if ref not in shaped and ref != service]
    return [Write(ref, made[ref], None) for ref in unwanted] + writes


def restoring(router: Router, scene: Scene, made: Mapping[Ref, Object]) -> list[Write]:
    kept = router.leave(scene) if is_adopted(router, scene, {}) else {}
    return [Write(ref, obj, None) for ref, obj in made.items()] + [
        Write(ref, scene.live[ref], obj)
        for ref, obj in {**scene.found, **kept}.items()
        if obj != scene.live[ref]
    ]


def _check_unshared(ref: Ref, found: Object, changes: Note) -> None:
    """Another's weights would pass for the user's, and be put back at the end."""
    for key, note in annotations(found).items():
        with suppress(*_DAMAGE):
            if key.startswith(_NOTES) and overlap(changes, json.loads(note)):
                undoing = f"apply the object again and remove its annotation {key}"
                raise Taken(str(ref), key.removeprefix(_NOTES), undoing)


def _as_ours(router: Router, ref: Ref, obj: Object) -> Object:
    metadata = {
        "name": ref.name,
        "namespace": router.namespace,
        "labels": labels(obj) | own_labels(router) | {ROUTES_TO: router.canary_service},
        "annotations": annotations(obj),
    }
    ours = {"kind": ref.resource.kind, "metadata": metadata, "spec": obj["spec"]}
    # Others may add defaults to it. This tells those from fields that we no longer want.
    return annotated(ours, FINGERPRINT, fingerprint(ours))


def _holds(live: Any, wanted: Any) -> bool:
    if isinstance(live, dict) and isinstance(wanted, dict):
        return all(_holds(live.get(key), value) for key, value in wanted.items())
    if isinstance(live, list) and isinstance(wanted, list):
        return len(live) == len(wanted) and all(map(_holds, live, wanted))
    return bool(live == wanted or not (live or wanted or wanted == 0))
