"""Pins a Service to one revision's pods, and sees whether its endpoints have followed."""

from collections.abc import Mapping

from serinus.clients.kubernetes import Kubernetes, Object
from serinus.engine.errors import Refused
from serinus.targets.kubernetes.api import ENDPOINT_SLICE, SERVICE, annotations
from serinus.targets.kubernetes.templates import HASH_LABEL
from serinus.targets.routers.claims import disclaim
from serinus.targets.routers.rivals import Taken

PERMISSIONS = ((SERVICE, ("get", "patch")), (ENDPOINT_SLICE, ("list",)))
BASELINE_PERMISSIONS = ((SERVICE, ("create", "delete")),)

_PINNED_FOR = "serinus.dev/pinned-for"


def selects(service: Object, pod_labels: Mapping[str, str]) -> bool:
    selector = {**(service["spec"].get("selector") or {})}
    if _PINNED_FOR in annotations(service):
        selector.pop(HASH_LABEL, None)
    return bool(selector) and selector.items() <= pod_labels.items()


def is_free(service: Object, claimant: str) -> bool:
    return pinned_for(service) in ("", claimant)


def check_free(service: Object, claimant: str) -> None:
    if not is_free(service, claimant):
        undoing = f"remove the annotation {_PINNED_FOR}, and {HASH_LABEL} from the selector"
        raise Taken(f"Service {service['metadata']['name']}", pinned_for(service), undoing)


def check_pinnable(service: Object, workload: str, pod_labels: Mapping[str, str]) -> None:
    name = service["metadata"]["name"]
    if not selects(service, pod_labels):
        raise Refused(
            f"Service {name} does not select the pods of {workload}; its selector must match "
            f"the labels of both versions, and leave {HASH_LABEL} to Serinus"
        )


def pinned_for(service: Object) -> str:
    """The claimant, if any."""
    return annotations(service).get(_PINNED_FOR, "")


def is_pinned(service: Object, revision: str | None) -> bool:
    if revision is None:
        return _PINNED_FOR not in annotations(service)
    selector = service["spec"].get("selector") or {}
    return selector.get(HASH_LABEL) == revision and _PINNED_FOR in annotations(service)


async def pin(kube: Kubernetes, service: Object, claimant: str, revision: str | None) -> None:
    """None unpins it. It conflicts if another may have pinned it since it was read."""
    metadata = service["metadata"]
    patch = {
        "metadata": {
            "annotations": {_PINNED_FOR: revision and claimant},
            "resourceVersion": metadata["resourceVersion"],
        },
        "spec": {"selector": {HASH_LABEL: revision}},
    }
    written = await kube.patch(SERVICE, metadata["namespace"], metadata["name"], patch)
    if revision is None:
        await disclaim(kube, SERVICE, written)


def pinned_revisions(services: Mapping[str, Object]) -> dict[str, str]:
    return {
        name: revision
        for name, service in services.items()
        if _PINNED_FOR in annotations(service)
        and (revision := (service["spec"].get("selector") or {}).get(HASH_LABEL))
    }


async def ready_endpoints(kube: Kubernetes, service: Object) -> dict[str, str]:
    """The Service's ready addresses, each with the name of its pod."""
    metadata = service["metadata"]
    selector = f"kubernetes.io/service-name={metadata['name']}"
    return {
        endpoint["addresses"][0]: endpoint.get("targetRef", {}).get("name", "")
        for part in await kube.list(ENDPOINT_SLICE, metadata["namespace"], selector)
        for endpoint in part.get("endpoints") or ()
        if endpoint.get("conditions", {}).get("ready", True)
    }
