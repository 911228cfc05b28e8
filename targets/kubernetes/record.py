"""A rollout's record: a ConfigMap with its state, and the requests that people leave for it."""

import json
from collections.abc import Callable, Sequence
from dataclasses import asdict

from pydantic import TypeAdapter, ValidationError

from serinus.clients.kubernetes import Kind, Kubernetes, Object
from serinus.engine.actions import Action
from serinus.engine.errors import Busy, CannotAct, Refused
from serinus.engine.state import State, decode, encode
from serinus.engine.store import check_ending
from serinus.targets.kubernetes.api import (
    CONFIG_MAP,
    DEPLOYMENT,
    LEASE,
    MANAGED_BY,
    WORKLOADS,
    annotations,
    bounded_name,
    labels,
    owner_reference,
    owners,
    selector_text,
    translated,
)
from serinus.targets.kubernetes.lease import Claim, Lease

PERMISSIONS = (
    (CONFIG_MAP, ("get", "list", "create", "patch")),
    (LEASE, ("get", "create", "update", "delete")),
)

SELECTOR = selector_text({"matchLabels": MANAGED_BY})
DAEMONS = {"serinus.dev/driver": "daemon"}
"""The label of a record that the daemon drives. An admission policy guards those."""

_WORKLOAD = "serinus.dev/workload"
_ROLLOUT = "serinus.dev/rollout"
_REQUEST = "request."
_ACTION = TypeAdapter(Action)


def record_name(kind: Kind, workload: str) -> str:
    return bounded_name(f"serinus{'' if kind == DEPLOYMENT else '.spot'}-{workload}")


def workload_of(record: Object) -> tuple[str, str] | None:
    """The kind and name of the workload that this is the record of."""
    kind, _, name = annotations(record).get(_WORKLOAD, "").partition("/")
    return (kind, name) if kind in WORKLOADS else None


async def known_rollouts(kube: Kubernetes, namespace: str) -> dict[tuple[str, str], str]:
    """Each workload that has a record, with the name of its RolloutSpec."""
    with translated():
        records = await kube.list(CONFIG_MAP, namespace, SELECTOR)
    found = ((workload_of(record), annotations(record).get(_ROLLOUT, "")) for record in records)
    return {workload: rollout for workload, rollout in found if workload}


class RecordStore:
    def __init__(
        self,
        kube: Kubernetes,
        kind: Kind,
        namespace: str,
        workload: str,
        claim: Claim | None = None,
    ) -> None:
        """Without a `claim`, the workload has a Lease of its own."""
        self._kube = kube
        self._kind = kind
        self._namespace = namespace
        self._workload = workload
        self._name = record_name(kind, workload)
        self._lease = claim or Lease(kube, namespace, self._name)
        self._known_state: str | None = None
        self._state: State | None = None
        self.before_save: Callable[[State], None] = lambda _: None

    @property
    def known(self) -> State | None:
        """As last loaded or saved."""
        return self._state

    async def load(self) -> State | None:
        text = _data(await self._read()).get("state")
        if text != self._known_state:
            self._state, self._known_state = decode(text) if text else None, text
        return self._state

    async def is_foreign(self, workload: Object) -> bool:
        """Whether the record is left from a namesake, or claims to be the daemon's and is not."""
        record, state = await self._read(), await self.load()
        if record is None or state is None:
            return False
        unguarded = state.standing is not None and not DAEMONS.items() <= labels(record).items()
        return unguarded or all(
            each["uid"] != workload["metadata"]["uid"] for each in owners(record)
        )

    async def delete(self) -> None:
        with translated():
            await self._kube.delete(CONFIG_MAP, self._namespace, self._name)

    async def save(self, state: State) -> None:
        self.before_save(state)
        record = await self._read_own()
        if state.done:
            check_ending(self._state, state, _requests(record))
        text = encode(state)
        data: Object = {"state": text, "writer": self._lease.identity}
        notes = {_WORKLOAD: f"{self._kind.kind}/{self._workload}", _ROLLOUT: state.name}
        marks = {"annotations": notes, "labels": MANAGED_BY | (DAEMONS if state.standing else {})}
        with translated():
            if record is None:
                await self._create(data, marks)
            else:
                handled = {_REQUEST + each for each in state.handled} & _data(record).keys()
                version = record["metadata"]["resourceVersion"]
                patch = {
                    "metadata": {"resourceVersion": version, **marks},
                    "data": data | dict.fromkeys(handled),
                }
                await self._kube.patch(CONFIG_MAP, self._namespace, self._name, patch)
        self._state, self._known_state = state, text

    async def submit(self, action: Action) -> None:
        patch = {"data": {_REQUEST + action.id: json.dumps(asdict(action))}}
        with translated():
            await self._kube.patch(CONFIG_MAP, self._namespace, self._name, patch)

    async def retract(self, action: Action) -> None:
        patch = {"data": {_REQUEST + action.id: None}}
        with translated():
            await self._kube.patch(CONFIG_MAP, self._namespace, self._name, patch)

    async def requests(self) -> Sequence[Action]:
        return _requests(await self._read_own())

    async def claim(self) -> None:
        with translated():
            await self._lease.claim()

    async def release(self) -> None:
        with translated():
            await self._lease.release()

    async def driver(self) -> str | None:
        if self._state and self._state.standing:
            return "the daemon"
        with translated():
            return await self._lease.holder()

    async def _read(self) -> Object | None:
        with translated():
            record = await self._kube.get(CONFIG_MAP, self._namespace, self._name)
        if record and not MANAGED_BY.items() <= labels(record).items():
            raise Refused(
                f"Serinus keeps its record in the ConfigMap {self._namespace}/{self._name}, "
                "and another of that name exists; rename that one"
            )
        return record

    async def _read_own(self) -> Object | None:
        record = await self._read()
        data = _data(record)
        if record is None and self._known_state:
            raise CannotAct(f"the record {self._namespace}/{self._name} was deleted")
        if data.get("state") == self._known_state:
            self._known_state = data.get("state")  # a cache's copy, so that ours can be freed
        # The writer's name covers a save of ours that landed although its reply was lost.
        elif data.get("writer") != self._lease.identity:
            raise Busy(f"{data.get('writer')} has taken the rollout over")
        return record

    async def _create(self, data: Object, marks: Object) -> None:
        workload = await self._kube.get(self._kind, self._namespace, self._workload)
        if workload is None:
            raise CannotAct(f"{self._kind.kind} {self._namespace}/{self._workload} was deleted")
        metadata = {
            "name": self._name,
            "namespace": self._namespace,
            **marks,
            # So that deleting the workload also removes the record, and any canary with it.
            "ownerReferences": [owner_reference(workload, controller=False)],
        }
        await self._kube.create(
            {"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata, "data": data}
        )


def _data(record: Object | None) -> dict[str, str]:
    return record.get("data") or {} if record else {}


def _requests(record: Object | None) -> list[Action]:
    texts = [text for key, text in sorted(_data(record).items()) if key.startswith(_REQUEST)]
    return [action for text in texts if (action := _action(text))]


def _action(text: str) -> Action | None:
    try:
        return _ACTION.validate_json(text)
    except ValidationError:
        return None  # a request that we cannot read must not stop the rollout
