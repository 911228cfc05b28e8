"""Gives running pods the labels and annotations of their role.

The template is left alone: changing it would make another revision.
"""

import asyncio

from serinus.clients.kubernetes import Kubernetes, KubernetesError, Object
from serinus.engine.world import Wanted
from serinus.spec.pod_metadata import PodMetadata
from serinus.targets.kubernetes.api import POD, annotations, labels
from serinus.targets.kubernetes.family import Family
from serinus.targets.kubernetes.replicasets import revision_of
from serinus.targets.templates import digest

PERMISSIONS = ((POD, ("patch",)),)
_ROLE = "serinus.dev/role-metadata"
"""A digest of what the pod was given. It is a label, as the daemon caches no pod's annotations."""


def selector_clashes(workload: Object, roles: tuple[PodMetadata, ...]) -> list[str]:
    """Labels that would take a pod out of its ReplicaSet."""
    selector = workload["spec"]["selector"]
    selected = {*(selector.get("matchLabels") or ())}
    selected |= {term["key"] for term in selector.get("matchExpressions") or ()}
    return sorted(selected.intersection(key for role in roles for key in role.labels))


async def mark_pods(kube: Kubernetes, family: Family, wanted: Wanted) -> bool:
    if not wanted.roles or selector_clashes(family.workload, wanted.roles.every):
        return False
    roles, every = wanted.roles.by_revision, wanted.roles.every
    stamps = {name: digest(roles[name].model_dump()) for name in roles.keys() & family.replica_sets}
    patches = [
        _patch(kube, pod, family.replica_sets[revision], roles[revision], every, stamp)
        for pod in family.pods
        if (stamp := stamps.get(revision := revision_of(pod)))
        and labels(pod).get(_ROLE) != stamp
        and not pod["metadata"].get("deletionTimestamp")
    ]
    return any(await asyncio.gather(*patches))


async def _patch(
    kube: Kubernetes,
    pod: Object,
    replica_set: Object,
    role: PodMetadata,
    roles: tuple[PodMetadata, ...],
    stamp: str,
) -> bool:
    """What belongs to another role goes back to how the template has it."""
    template = replica_set["spec"]["template"]
    plain_labels = {key: labels(template).get(key) for each in roles for key in each.labels}
    plain_notes = {k: annotations(template).get(k) for each in roles for k in each.annotations}
    metadata = {
        "labels": {**plain_labels, **role.labels, _ROLE: stamp},
        "annotations": {**plain_notes, **role.annotations},
    }
    try:
        await kube.patch(
            POD, pod["metadata"]["namespace"], pod["metadata"]["name"], {"metadata": metadata}
        )
    except KubernetesError as error:
        if error.status != 404:
            raise
        return False
    return True
