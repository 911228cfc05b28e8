"""Reads from watches instead of the API server, and tells each reader when its reads go stale."""

import asyncio
import builtins
import time
from collections import Counter
from collections.abc import Callable, Collection, Hashable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from serinus.clients.kubefence import Fence
from serinus.clients.kubeinformer import Entry, Informer, Label, OnChange, selector_of
from serinus.clients.kubernetes import Kind, Kubernetes, KubernetesError, Object, Urgency

_ANSWER_LIFETIME = 60

Subject = str | tuple[Label, ...]
"""An object's name, or the labels that every object of a list has."""
Topic = tuple[str, str, Subject]
"""With a kind and a namespace."""


class Cache:
    """A kind is watched from its first read on, in `namespace` or else the whole cluster."""

    def __init__(
        self,
        kube: Kubernetes,
        namespace: str | None,
        *,
        narrowed: Mapping[Kind, str],
        unwatched: Collection[str],
        trim: Callable[[Object], Object],
        on_change: OnChange,
        on_write: Callable[[], None],
    ) -> None:
        """`narrowed` gives kinds a label selector."""
        self.kube = kube
        self.unwatched = unwatched
        self.on_write = on_write
        self.namespace = namespace
        self._narrowed = narrowed
        self._trim = trim
        self._on_change = on_change
        self._informers: dict[tuple[Kind, bool], Informer] = {}
        self._tasks: list[asyncio.Task[None]] = []
        self._readers: dict[Topic, set[View]] = {}
        # The sets of label keys that readers list by. A namespace has few, however many readers.
        self._listed_by: dict[tuple[str, str], Counter[tuple[str, ...]]] = {}
        self._answers: dict[Hashable, tuple[float, asyncio.Future[Any]]] = {}

    def informer(self, kind: Kind, *, whole: bool = False) -> Informer:
        if (kind, whole) not in self._informers:
            labels = None if whole else self._narrowed.get(kind)
            kube = self.kube.at(Urgency.ROLLBACK)  # a rollback may be waiting for the list
            informer = Informer(kube, kind, self.namespace, labels, self._changed, self._trim)
            self._informers[kind, whole] = informer
            self._tasks.append(asyncio.create_task(informer.run()))
        return self._informers[kind, whole]

    def watching(self, kind: Kind) -> list[Informer]:
        return [each for whole in (False, True) if (each := self._informers.get((kind, whole)))]

    @property
    def alive(self) -> bool:
        return not any(task.done() for task in self._tasks)

    async def catch_up(self, vital: Collection[Kind], but: Collection[Kind] = ()) -> None:
        """Returns once reads show all that was written before the call, by anyone.

        Those of a kind that is not `vital` may fail instead.
        """
        informers = (each for each in self._informers.values() if each.kind not in but)
        await asyncio.gather(*(each.catch_up(vital=each.kind in vital) for each in informers))

    def follow(self, topic: Topic, view: "View") -> None:
        self._readers.setdefault(topic, set()).add(view)
        self._count(topic, 1)

    def unfollow(self, topic: Topic, view: "View") -> None:
        self._readers[topic].discard(view)
        self._count(topic, -1)
        if not self._readers[topic]:
            del self._readers[topic]

    async def remembered(self, question: Hashable, ask: Callable[[], Any]) -> Any:
        """Many rollouts that start together ask once. A refusal or a failure is not kept."""
        expires, answer = self._answers.get(question, (0, None))
        failed = answer and answer.done() and (answer.exception() or not answer.result())
        if answer is None or failed or expires < time.monotonic():
            answer = asyncio.ensure_future(ask())
            self._answers[question] = time.monotonic() + _ANSWER_LIFETIME, answer
        return await asyncio.shield(answer)

    async def aclose(self) -> None:
        for task in self._tasks:
            task.cancel()
        await asyncio.gather(*self._tasks, return_exceptions=True)

    def _count(self, topic: Topic, change: int) -> None:
        if not isinstance(labels := topic[2], str):
            counts = self._listed_by.pop(topic[:2], Counter())
            counts[tuple(key for key, _ in labels)] += change
            if in_use := +counts:
                self._listed_by[topic[:2]] = in_use

    def _changed(self, kind: Kind, old: Entry | None, new: Entry | None) -> None:
        for entry in filter(None, (old, new)):
            subjects: list[Subject] = [entry.name]
            for keys in self._listed_by.get((kind.kind, entry.namespace), ()):
                subjects.append(tuple((key, entry.labels.get(key, "")) for key in keys))
            for subject in subjects:
                for view in self._readers.get((kind.kind, entry.namespace, subject), ()):
                    view.touch()
        self._on_change(kind, old, new)


class View(Kubernetes):
    """One reader's client. Objects that it reads are shared: do not change them in place."""

    def __init__(
        self, cache: Cache, on_change: Callable[[], None], fence: Fence | None = None
    ) -> None:
        vars(self).update(vars(cache.kube))  # the same connection, and what it has discovered
        self._cache = cache
        self._fence, self.on_write = fence, cache.on_write
        self._on_change = on_change
        self._topics: set[Topic] = set()
        self._in_doubt: set[tuple[Kind, str, str]] = set()
        self.changes = 0
        """Goes up whenever something that was read may have changed."""

    def touch(self) -> None:
        self.changes += 1
        self._on_change()

    async def aclose(self) -> None:
        while self._topics:
            self._cache.unfollow(self._topics.pop(), self)

    async def get(
        self, kind: Kind, namespace: str | None, name: str, *, whole: bool = False
    ) -> Object | None:
        """`whole` looks beyond the selector that the kind was narrowed to."""
        if namespace is None or kind.kind in self._cache.unwatched:
            return await super().get(kind, namespace, name)
        return (await self._informer(kind, namespace, name, whole)).get(namespace, name)

    async def list(
        self,
        kind: Kind,
        namespace: str | None,
        labels: str | None = None,
        fields: str | None = None,
    ) -> builtins.list[Object]:
        if namespace is None or fields or kind.kind in self._cache.unwatched:
            return await super().list(kind, namespace, labels, fields)
        selector = selector_of(labels or "")
        subject = tuple(selector.required)
        return (await self._informer(kind, namespace, subject, False)).select(namespace, selector)

    def done_with_list(self, kind: Kind, namespace: str) -> None:
        if (topic := (kind.kind, namespace, ())) in self._topics:
            self._topics.remove(topic)
            self._cache.unfollow(topic, self)

    async def create(self, obj: Object, dry_run: bool = False) -> Object:
        with self._doubting(self._kind_of(obj), obj["metadata"]):
            return self._written(await super().create(obj, dry_run), dry_run)

    async def replace(self, obj: Object, dry_run: bool = False) -> Object:
        with self._doubting(self._kind_of(obj), obj["metadata"]):
            return self._written(await super().replace(obj, dry_run), dry_run)

    async def patch(
        self,
        kind: Kind,
        namespace: str | None,
        name: str,
        body: Object | builtins.list[Object],
        dry_run: bool = False,
        subresource: str | None = None,
    ) -> Object:
        with self._doubting(kind, {"namespace": namespace, "name": name}):
            reply = await super().patch(kind, namespace, name, body, dry_run, subresource)
        return self._written(reply, dry_run)

    async def delete(self, kind: Kind, namespace: str | None, name: str, **options: Any) -> None:
        await super().delete(kind, namespace, name, **options)
        for informer in self._cache.watching(kind):
            informer.forget(namespace or "", name)

    async def allowed(
        self,
        verb: str,
        kind: Kind,
        namespace: str | None,
        name: str | None = None,
        subresource: str | None = None,
    ) -> bool:
        async def ask(where: str | None) -> bool:
            question = verb, kind, where, name, subresource
            return bool(
                await self._cache.remembered(question, lambda: self._cache.kube.allowed(*question))
            )

        return await ask(None) or await ask(namespace)

    async def served(self, group: str, kind: str) -> Kind | None:
        found: Kind | None = await self._cache.remembered(
            (group, kind), lambda: self._cache.kube.served(group, kind)
        )
        return found

    async def _informer(
        self, kind: Kind, namespace: str, subject: Subject, whole: bool
    ) -> Informer:
        if (topic := (kind.kind, namespace, subject)) not in self._topics:
            self._topics.add(topic)
            self._cache.follow(topic, self)
        informer = self._cache.informer(kind, whole=whole)
        if not informer.synced:
            await informer.ready()
        for doubt in [each for each in self._in_doubt if each[0] == kind]:
            if obj := await super().get(*doubt):
                self._written(obj, dry_run=False)
            self._in_doubt.discard(doubt)
        return informer

    @contextmanager
    def _doubting(self, kind: Kind, metadata: Object) -> Iterator[None]:
        """A write without an answer may have landed, so the next read asks the server."""
        try:
            yield
        except KubernetesError as error:
            namespace, name = metadata.get("namespace"), metadata.get("name")
            if (
                error.transient
                and namespace
                and name
                and self._topics
                and self._cache.watching(kind)
            ):
                self._in_doubt.add((kind, namespace, name))
            raise

    def _written(self, obj: Object, dry_run: bool) -> Object:
        for informer in () if dry_run else self._cache.watching(self._kind_of(obj)):
            informer.written(obj)
        return obj
