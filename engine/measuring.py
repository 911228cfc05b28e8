"""Keeps the measurements that are due under way, and collects their answers."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence

from serinus.engine.evidence import Fault, History, Provider, Query, Reading, history_of
from serinus.engine.verification import Answers, Look


class Measuring:
    def __init__(
        self,
        provider: Provider,
        on_answer: Callable[[], None],
        on_start: Callable[[Look], None] | None = None,
        claim: Callable[[], Awaitable[None]] | None = None,
    ) -> None:
        """`claim` comes just before each call that may start work, and raises to prevent it."""
        self._on_start = on_start
        self._claim = claim
        self._can_probe: Callable[[Query], bool] = getattr(provider, "can_probe", lambda _: True)
        self._provider = provider
        self._on_answer = on_answer
        self._tasks: dict[str, asyncio.Task[None]] = {}
        self._answers: dict[str, dict[str, Reading | History]] = {}

    @property
    def busy(self) -> bool:
        return bool(self._tasks)

    def answers(self) -> Answers:
        """What has come in. It stays here until `forget`, so that a failed save loses nothing."""
        return dict(self._answers)

    def forget(self, answers: Answers) -> None:
        for look_id in answers:
            del self._answers[look_id]

    def pursue(self, looks: Sequence[Look]) -> None:
        """Start those that are not under way, and drop any that is no longer wanted."""
        wanted = {look.id for look in looks}
        dropped = [self._tasks.pop(each) for each in list(self._tasks) if each not in wanted]
        for task in dropped:
            task.cancel()
        for look in looks:
            if look.id not in self._tasks and look.id not in self._answers:
                after = dropped if look.cancel else []
                self._tasks[look.id] = asyncio.create_task(self._take(look, after))

    async def aclose(self) -> None:
        tasks = list(self._tasks.values())
        self.pursue(())
        await asyncio.gather(*tasks, return_exceptions=True)

    async def _take(self, look: Look, after: Sequence[asyncio.Task[None]]) -> None:
        if after:  # a call that may be starting the work must end before the work is stopped
            await asyncio.wait(after)
        if self._claim and not look.cancel and any(map(self._may_start_work, look.queries)):
            try:
                await self._claim()
            except Exception:  # no fault of the provider's: the next pass meets it, or tries again
                self._tasks.pop(look.id, None)
                self._on_answer()
                return
        if self._on_start and not look.cancel:
            self._on_start(look)
        ask = self._cancel if look.cancel else self._measure
        if len(look.queries) == 1:
            readings = [await ask(look.queries[0])]
        else:
            readings = await asyncio.gather(*map(ask, look.queries))
        if self._tasks.pop(look.id, None):
            pairs = zip(look.queries, readings, strict=True)
            self._answers[look.id] = {
                history_of(query.role) if query.period else query.role: reading
                for query, reading in pairs
                if reading
            }
            self._on_answer()

    def _may_start_work(self, query: Query) -> bool:
        try:
            return query.handle is not None or not self._can_probe(query)
        except Exception:  # a broken plug-in, which measuring will report
            return True

    async def _measure(self, query: Query) -> Reading | History | None:
        try:
            if query.period:
                history = getattr(self._provider, "history", None)
                return await history(query) if history else None
            return await self._provider.measure(query)
        except Exception as error:
            return _fault(query, error)

    async def _cancel(self, query: Query) -> Reading | None:
        try:
            if cancel := getattr(self._provider, "cancel", None):
                await cancel(query)
        except Exception as error:
            return _fault(query, error)
        return None


def _fault(query: Query, error: Exception) -> Fault:
    return Fault(f"{query.provider}: {type(error).__name__}: {error}")
