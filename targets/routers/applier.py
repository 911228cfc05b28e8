"""Reads a router's objects from the cluster, and carries out the writes that they need."""

import asyncio
from collections.abc import Awaitable, Callable, Mapping, Sequence

from serinus.clients.kubernetes import Kind, Kubernetes, KubernetesError
from serinus.engine.errors import Refused
from serinus.engine.router import Object, Ref, Resource, Router
from serinus.targets.kubernetes.api import (
    SERVICE,
    Permission,
    annotations,
    labels,
    owner_reference,
    selector_text,
)
from serinus.targets.routers.baseline import service_ref
from serinus.targets.routers.claims import disclaim
from serinus.targets.routers.originals import fingerprint
from serinus.targets.routers.rivals import Taken
from serinus.targets.routers.writes import (
    MADE_FOR,
    ROUTES_TO,
    Write,
    annotated,
    note_key,
    own_labels,
)

Owner = Callable[[], Awaitable[Object | None]]


class Applier:
    def __init__(self, kube: Kubernetes, router: Router, owner: Owner) -> None:
        self._kube = kube
        self._router = router
        self._namespace = router.namespace
        self._owner = owner
        self._refs = list(dict.fromkeys((*router.reads, *router.edits)))
        self._resources = list(dict.fromkeys([*(r.resource for r in self._refs), *router.makes]))
        self._baseline = service_ref(router)
        self._kinds: dict[Resource, Kind] = {self._baseline.resource: SERVICE}
        self._noted: dict[Ref, tuple[str, str]] = {}

    @property
    def permissions(self) -> list[Permission]:
        router = self._router
        needs = [
            *((ref.resource, ("get",)) for ref in router.reads),
            *((ref.resource, ("get", "patch")) for ref in router.edits),
            *((each, ("get", "list", "create", "patch", "delete")) for each in router.makes),
        ]
        # A permission names no version.
        return [(Kind(f"{each.group}/v1".lstrip("/"), each.kind), verbs) for each, verbs in needs]

    async def unserved(self) -> list[Resource]:
        for resource in self._resources:
            if resource not in self._kinds and (
                kind := await self._kube.served(resource.group, resource.kind)
            ):
                self._kinds[resource] = kind
        return [resource for resource in self._resources if resource not in self._kinds]

    async def read(self) -> tuple[dict[Ref, Object], dict[Ref, Object]]:
        """The user's objects that exist, and ours."""
        await self.unserved()
        refs = [ref for ref in self._refs if ref.resource in self._kinds]
        makes = [resource for resource in self._router.makes if resource in self._kinds]
        selector = selector_text({"matchLabels": own_labels(self._router)})
        baseline, theirs, ours = await asyncio.gather(
            self._own_baseline(),
            asyncio.gather(*map(self._get, refs)),
            asyncio.gather(
                *(self._kube.list(self._kinds[each], self._namespace, selector) for each in makes)
            ),
        )
        live = {
            ref: self._with_note(ref, obj) for ref, obj in zip(refs, theirs, strict=True) if obj
        }
        made = {
            resource.named(obj["metadata"]["name"]): obj
            for resource, listed in zip(makes, ours, strict=True)
            for obj in listed
            if not obj["metadata"].get("deletionTimestamp")
        }
        return live, made | baseline

    async def check_new(self, writes: Sequence[Write]) -> None:
        for ref in (write.ref for write in writes if write.before is None):
            if ref.resource in self._router.makes:
                await self._check_sole(ref.resource)
            if (namesake := await self._get(ref)) and not self._is_ours(namesake):
                raise Refused(
                    f"Serinus needs to create {ref}, and one that is not its own exists; "
                    "delete or rename that one"
                )

    async def try_out(self, writes: Sequence[Write]) -> None:
        """Let the cluster's schemas and admission rules judge the writes, without making them."""
        for write in writes:
            try:
                await self._write(write, dry_run=True)
            except KubernetesError as error:
                if error.status in (400, 403, 422):
                    raise Refused(f"the cluster would not accept {write.ref}: {error}") from error
                if error.status != 409:
                    raise

    async def apply(self, writes: Sequence[Write]) -> bool:
        """Says whether anything changed: a webhook may have undone the write."""
        return any([await self._write(write, dry_run=False) for write in writes])

    async def _write(self, write: Write, *, dry_run: bool) -> bool:
        kind, name = self._kinds[write.ref.resource], write.ref.name
        before, after = write.before, write.after
        if after is None:
            if not dry_run:
                await self._kube.delete(kind, self._namespace, name)
            return True
        if before is None:
            owner = None if dry_run else await self._owner()
            owners = [owner_reference(owner, controller=True)] if owner else []
            metadata = after["metadata"] | {"ownerReferences": owners}
            await self._kube.create(
                after | {"apiVersion": kind.api_version, "metadata": metadata}, dry_run
            )
            return True
        version = before["metadata"]["resourceVersion"]
        if write.ref not in self._refs:
            after = before | after | {"metadata": before["metadata"] | after["metadata"]}
        patch = _merge_patch(before, after)
        # Key by key, since a cache may have shown us only some of the annotations.
        notes = _merge_patch(annotations(before), annotations(after))
        patch.setdefault("metadata", {}).update(resourceVersion=version, annotations=notes)
        written = await self._kube.patch(kind, self._namespace, name, patch, dry_run)
        if not dry_run:
            self._remember(write.ref, written)
            if write.ref in self._refs and note_key(self._router) not in annotations(written):
                await disclaim(self._kube, kind, written)
        return bool(written["metadata"]["resourceVersion"] != version)

    async def _check_sole(self, resource: Resource) -> None:
        """Another's route to the canary Service outlasts its pin, if a sync has undone that."""
        service = self._router.canary_service
        selector = f"{ROUTES_TO}={service}"
        for obj in await self._kube.list(self._kinds[resource], self._namespace, selector):
            if not self._is_ours(obj) and not obj["metadata"].get("deletionTimestamp"):
                undoing = f"delete {resource.named(obj['metadata']['name'])}"
                raise Taken(f"Service {service}", labels(obj).get(MADE_FOR, ""), undoing)

    async def _get(self, ref: Ref) -> Object | None:
        return await self._kube.get(self._kinds[ref.resource], self._namespace, ref.name)

    async def _own_baseline(self) -> dict[Ref, Object]:
        found = await self._get(self._baseline) if self._baseline.name else None
        there = found and self._is_ours(found) and not found["metadata"].get("deletionTimestamp")
        return {self._baseline: found} if found and there else {}

    def _is_ours(self, obj: Object) -> bool:
        return own_labels(self._router).items() <= labels(obj).items()

    def _with_note(self, ref: Ref, obj: Object) -> Object:
        """Someone may strip our note and leave our changes, which would then pass for theirs."""
        key = note_key(self._router)
        if key not in annotations(obj) and ref in self._noted:
            spec, note = self._noted[ref]
            if spec == fingerprint(obj.get("spec")):
                return annotated(obj, key, note + " ")  # differs from ours, so it is written again
        self._remember(ref, obj)
        return obj

    def _remember(self, ref: Ref, obj: Object) -> None:
        self._noted.pop(ref, None)
        if note := annotations(obj).get(note_key(self._router)):
            self._noted[ref] = fingerprint(obj.get("spec")), note


def _merge_patch(before: Mapping[str, object], after: Mapping[str, object]) -> Object:
    patch: Object = {key: None for key in before if key not in after}
    for key, value in after.items():
        old = before.get(key)
        if isinstance(old, dict) and isinstance(value, dict):
            if inner := _merge_patch(old, value):
                patch[key] = inner
        elif value != old:
            patch[key] = value
    return patch
