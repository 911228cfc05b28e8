"""A small async interface to the Kubernetes API. Objects are plain dicts, as the server sends."""

import builtins
import copy
from collections.abc import AsyncIterator, Callable
from dataclasses import replace
from typing import Any, Self

from serinus.clients.kubeconfig import Context, KubeconfigError, load_context
from serinus.clients.kubefence import WRITE_DEADLINE, Check, Fence
from serinus.clients.kubepaths import Kind, path_of, root_of, segment
from serinus.clients.kubereplies import KubernetesError, Object, parsed, refusal, unreachable
from serinus.clients.kubeslots import Urgency

__all__ = ["Kind", "KubeconfigError", "Kubernetes", "KubernetesError", "Object", "Urgency"]

TIMEOUT = 10.0
PAGE_SIZE = 500
LOG_BYTES = 1 << 20
_JSON = "application/json"


class Kubernetes:
    """One cluster, for use on one event loop. A namespace of None is the cluster's scope.

    Calls raise KubernetesError, and are not retried. They raise KubeconfigError until the user's
    credentials have been obtained once.
    """

    def __init__(self, context: Context, timeout: float = TIMEOUT) -> None:
        from serinus.clients.kubetransport import Transport  # spares offline commands its import

        self._context = context
        self._transport = Transport(context, timeout)
        self._discovered: dict[tuple[str, str], Kind] = {}
        self._fence: Fence | None = None
        self.on_write: Callable[[], None] = lambda: None
        self.urgency = Urgency.ROUTINE
        self.namespace = context.namespace
        self.server = self._transport.server

    @classmethod
    def connect(
        cls, context: str | None = None, kubeconfig: str | None = None, *, timeout: float = TIMEOUT
    ) -> Self:
        """Read the kubeconfig. Nothing is sent until the first call."""
        return cls(load_context(context, kubeconfig), timeout)

    def as_bearer_of(self, token: str) -> "Kubernetes":
        """Another connection to this cluster, with the token and none of this one's credentials."""
        return Kubernetes(replace(self._context, user={"token": token}))

    def at(self, urgency: Urgency) -> Self:
        """The same connection, for calls of that urgency."""
        other = copy.copy(self)
        other.urgency = urgency
        return other

    def behind(self, fence: Fence) -> Self:
        """The same connection, whose every write must pass the fence."""
        other = copy.copy(self)
        other._fence = fence
        return other

    async def aclose(self) -> None:
        await self._transport.aclose()

    async def get(self, kind: Kind, namespace: str | None, name: str) -> Object | None:
        return await self._unless_absent("GET", path_of(kind, namespace, name))

    async def list(
        self,
        kind: Kind,
        namespace: str | None,
        labels: str | None = None,
        fields: str | None = None,
    ) -> builtins.list[Object]:
        return [
            item async for page, _ in self.pages(kind, namespace, labels, fields) for item in page
        ]

    def done_with_list(self, kind: Kind, namespace: str) -> None:
        """Nothing rests any more on a list of the whole kind, which a cached client follows."""

    async def pages(
        self,
        kind: Kind,
        namespace: str | None,
        labels: str | None = None,
        fields: str | None = None,
    ) -> AsyncIterator[tuple[builtins.list[Object], str]]:
        """Each page of a list, with the resourceVersion that a watch can start from."""
        # Kubernetes 1.34 starts the second page of such a list at the wrong key.
        mispaged = namespace is None and "metadata.namespace" in (fields or "")
        limit = None if mispaged else PAGE_SIZE
        query = {"labelSelector": labels, "fieldSelector": fields, "limit": limit}
        identity = {"apiVersion": kind.api_version, "kind": kind.kind}
        while True:
            page = await self._call("GET", path_of(kind, namespace), query)
            items = [identity | item for item in page["items"] or []]
            yield items, page["metadata"].get("resourceVersion", "")
            query["continue"] = page["metadata"].get("continue")
            if not query["continue"]:
                return

    async def watch(
        self, kind: Kind, namespace: str | None, labels: str | None, version: int, seconds: int
    ) -> AsyncIterator[tuple[str, Object]]:
        """The changes after `version`, for `seconds`. Status 410 calls for a new list."""
        query: Object = {"labelSelector": labels} if labels else {}
        query |= {"watch": "true", "allowWatchBookmarks": "true", "resourceVersion": version}
        query["timeoutSeconds"] = seconds
        path = path_of(kind, namespace)
        try:
            async for status, line in self._transport.lines(path, query, seconds + TIMEOUT):
                if status >= 300:
                    raise refusal(self.server, status, line, "GET", path)
                event = parsed(line)
                if event.get("type") == "ERROR":
                    said = event["object"]
                    raise KubernetesError(said["code"], said.get("reason", ""), said["message"])
                if not event:
                    raise ConnectionError("the watch was cut short")
                yield event["type"], event["object"]
        except ConnectionError as error:
            raise unreachable(self.server, error) from None

    async def create(self, obj: Object, dry_run: bool = False) -> Object:
        path = path_of(self._kind_of(obj), obj["metadata"].get("namespace"))
        return await self._call("POST", path, _write_options(dry_run), obj)

    async def replace(self, obj: Object, dry_run: bool = False) -> Object:
        """Write the whole object, or fail with 409 if it has changed since its resourceVersion."""
        metadata = obj["metadata"]
        if not metadata.get("resourceVersion"):
            raise ValueError("replace needs metadata.resourceVersion, lest it undo another's write")
        path = path_of(self._kind_of(obj), metadata.get("namespace"), metadata["name"])
        return await self._call("PUT", path, _write_options(dry_run), obj)

    async def patch(
        self,
        kind: Kind,
        namespace: str | None,
        name: str,
        body: Object | builtins.list[Object],
        dry_run: bool = False,
        subresource: str | None = None,
    ) -> Object:
        """Apply a JSON merge patch (a dict) or a JSON patch (a list)."""
        media_type = f"application/{'merge' if isinstance(body, dict) else 'json'}-patch+json"
        path = path_of(kind, namespace, name) + (f"/{subresource}" if subresource else "")
        return await self._call("PATCH", path, _write_options(dry_run), body, media_type)

    async def delete(
        self,
        kind: Kind,
        namespace: str | None,
        name: str,
        *,
        propagation: str = "Background",
        resource_version: str | None = None,
    ) -> None:
        """Delete the object, if it exists."""
        options: Object = {"propagationPolicy": propagation}
        if resource_version:
            options["preconditions"] = {"resourceVersion": resource_version}
        await self._unless_absent("DELETE", path_of(kind, namespace, name), options)

    async def logs(
        self, namespace: str, pod: str, container: str | None = None, tail: int = 50
    ) -> str:
        query = {"container": container, "tailLines": tail, "limitBytes": LOG_BYTES}
        log = await self._request("GET", path_of(Kind("v1", "Pod"), namespace, pod) + "/log", query)
        return log.decode(errors="replace")

    async def allowed(
        self,
        verb: str,
        kind: Kind,
        namespace: str | None,
        name: str | None = None,
        subresource: str | None = None,
    ) -> bool:
        if self._transport.may_have_restarted:
            await self._require_ready()
        attributes = {
            "verb": verb,
            "group": kind.group,
            "resource": kind.plural,
            "namespace": namespace,
            "name": name,
            "subresource": subresource,
        }
        status = await self._review(
            Kind("authorization.k8s.io/v1", "SelfSubjectAccessReview"),
            {"spec": {"resourceAttributes": attributes}},
        )
        return bool(status["allowed"])

    async def served(self, group: str, kind: str) -> Kind | None:
        """The kind at the most preferred version that has it. The core group is the empty one."""
        versions = ["v1"]
        if group:
            found = await self._unless_absent("GET", f"/apis/{segment(group)}")
            offered = [found["preferredVersion"], *found["versions"]] if found else []
            versions = [*dict.fromkeys(version["groupVersion"] for version in offered)]
        for version in versions:
            listing = await self._unless_absent("GET", root_of(version))
            for resource in listing["resources"] if listing else []:
                if resource["kind"] == kind and "/" not in resource["name"]:
                    self._discovered[version, kind] = Kind(version, kind, resource["name"])
                    return self._discovered[version, kind]
        return None

    async def whoami(self) -> str:
        """The user's name as the server sees it; "unknown" before Kubernetes 1.28."""
        try:
            status = await self._review(Kind("authentication.k8s.io/v1", "SelfSubjectReview"), {})
        except KubernetesError as error:
            if error.status in (403, 404):
                return "unknown"
            raise
        return str(status["userInfo"]["username"])

    def _kind_of(self, obj: Object) -> Kind:
        key = obj["apiVersion"], obj["kind"]
        return self._discovered.get(key) or Kind(*key)

    async def _review(self, kind: Kind, body: Object) -> Object:
        body = {"apiVersion": kind.api_version, "kind": kind.kind} | body
        status: Object = (await self._call("POST", path_of(kind, None), body=body))["status"]
        return status

    async def _unless_absent(self, method: str, path: str, body: Any = None) -> Object | None:
        try:
            return await self._call(method, path, body=body)
        except KubernetesError as error:
            if error.status == 404:
                return None
            raise

    async def _call(
        self,
        method: str,
        path: str,
        query: Object | None = None,
        body: Any = None,
        media_type: str = _JSON,
    ) -> Object:
        reply = parsed(await self._request(method, path, query or {}, body, media_type))
        if not reply:
            raise KubernetesError(0, "BadReply", f"{self.server} did not answer as Kubernetes does")
        return reply

    async def _request(
        self, method: str, path: str, query: Object, body: Any = None, media_type: str = _JSON
    ) -> bytes:
        if method != "GET":
            self.on_write()
            if self._fence:
                async with self._fence.writing() as last_check:
                    return await self._send(method, path, query, body, media_type, last_check)
        return await self._send(method, path, query, body, media_type, None)

    async def _send(
        self,
        method: str,
        path: str,
        query: Object,
        body: Any,
        media_type: str,
        last_check: Check | None,
    ) -> bytes:
        query = {key: value for key, value in query.items() if value is not None}
        if last_check:
            query["timeout"] = f"{WRITE_DEADLINE}s"
        call = method, path, query, body, media_type, self.urgency, last_check
        doubted = self._transport.may_have_restarted
        try:
            status, content = await self._transport.send(*call)
            if status in (401, 403) and (doubted or self._transport.may_have_restarted):
                await self._require_ready()
                status, content = await self._transport.send(*call)
        except ConnectionError as error:
            raise unreachable(self.server, error) from None
        if status >= 300:
            raise refusal(self.server, status, content, method, path)
        return content

    async def _require_ready(self) -> None:
        """A server that is starting answers before it has read the roles, and so denies all."""
        try:
            ready = await self._transport.is_ready()
        except ConnectionError as error:
            raise unreachable(self.server, error) from None
        if not ready:
            raise KubernetesError(503, "NotReady", f"{self.server} is starting, and not ready yet")


def _write_options(dry_run: bool) -> Object:
    # Strict, as kubectl is: by default the server drops a misspelt field and reports success.
    options = {"fieldManager": "serinus", "fieldValidation": "Strict"}
    return options | {"dryRun": "All"} if dry_run else options
