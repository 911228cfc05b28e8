"""As much of Kubernetes as the real record and Lease need: two objects, with versions."""

from itertools import count

from serinus.clients.kubernetes import Kubernetes, KubernetesError
from tests.simulation.chaos import History

_DEPLOYMENT = {
    "apiVersion": "apps/v1",
    "kind": "Deployment",
    "metadata": {"name": "shop", "uid": "1"},
}


class Api(Kubernetes):
    """Of the real client it keeps the fence, through which the world is changed."""

    def __init__(self, chaos, on_record, world_history):
        self.on_write = lambda: None
        self._chaos, self._on_record = chaos, on_record
        self._records, self._world_history = History(chaos, None), world_history
        self._lease = None
        self._versions = count(1)

    async def whoami(self):
        return "someone"

    async def get(self, kind, namespace, name):
        if kind.kind == "Deployment":
            return _DEPLOYMENT
        if kind.kind == "Lease":
            return await self._chaos.call(lambda: self._lease)
        return (await self._chaos.call(self._records.read))[1]

    async def create(self, obj):
        def create():
            if self._present(obj["kind"]):
                raise KubernetesError(409, "AlreadyExists", "it exists")
            self._put(obj["kind"], obj)

        await self._write(obj["kind"], create)

    async def replace(self, obj):
        def replace():
            self._matching(obj["kind"], obj["metadata"]["resourceVersion"])
            self._put(obj["kind"], obj)

        await self._write(obj["kind"], replace)

    async def patch(self, kind, namespace, name, body):
        def patch():
            old = self._matching(kind.kind, body.get("metadata", {}).get("resourceVersion"))
            self._put(kind.kind, _merged(old, body))
            return self._present(kind.kind)

        return await self._write(kind.kind, patch)

    async def delete(self, kind, namespace, name, resource_version=None):
        def delete():
            if self._lease:
                self._matching(kind.kind, resource_version)
                self._chaos.note("gives up the Lease")
                self._lease = None

        await self._write(kind.kind, delete)

    async def _send(self, method, path, query, change, media_type, last_check):
        """A change to the world, in place of a body."""
        await self._chaos.call(change, write=True, last_check=last_check)

    async def _write(self, kind, effect):
        result = await self._chaos.call(effect, write=True)
        if kind != "Lease":
            self._records.catch_up()
        return result

    def _present(self, kind):
        return self._lease if kind == "Lease" else self._records.latest

    def _matching(self, kind, version):
        if (old := self._present(kind)) is None:
            raise KubernetesError(404, "NotFound", f"there is no such {kind}")
        if version not in (None, old["metadata"]["resourceVersion"]):
            raise KubernetesError(409, "Conflict", f"the {kind} has been modified")
        return old

    def _put(self, kind, obj):
        old = self._present(kind)
        obj = obj | {"metadata": obj["metadata"] | {"resourceVersion": str(next(self._versions))}}
        if kind != "Lease":
            self._records.add(obj)
            self._on_record(old["data"] if old else {}, obj["data"])
            return
        self._lease = obj
        if not old or old["spec"]["holderIdentity"] != obj["spec"]["holderIdentity"]:
            self._chaos.note("takes the Lease")
            # A daemon waits for its caches when it takes over, and a pipeline has none.
            self._records.catch_up()
            self._world_history.catch_up()


def _merged(old, patch):
    new = dict(old)
    for key, value in patch.items():
        if value is None:
            new.pop(key, None)
        else:
            new[key] = _merged(new.get(key, {}), value) if isinstance(value, dict) else value
    return new
