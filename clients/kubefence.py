"""Keeps a driver that has lost its Lease from writing.

Checking the Lease and then writing would not do: a process can freeze between the two, and most
kinds of write can carry no precondition that stops them later. So the API server is made to keep
the time. A write's headers go first, and tell the server to drop it after `WRITE_DEADLINE`. Only
then is the Lease checked, and the body sent. Whatever passes that check lands within the deadline,
or never.
"""

import asyncio
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractAsyncContextManager, contextmanager
from typing import Protocol

from serinus.clients.kubereplies import KubernetesError

WRITE_DEADLINE = 7
_POLL = 0.01

Check = Callable[[], None]


class Fence(Protocol):
    def writing(self) -> AbstractAsyncContextManager[Check | None]:
        """Around each write. It gives the last check, if there is to be one. Either may raise."""


class InFlight:
    """The writes that have passed their last check, and may still land."""

    def __init__(self) -> None:
        self._under_way = 0
        self._in_doubt_until = 0.0

    def __bool__(self) -> bool:
        return bool(self._under_way) or time.monotonic() < self._in_doubt_until

    @contextmanager
    def checked_by(self, check: Check) -> Iterator[Check]:
        """Around one write. Gives its last check."""
        lands_by, answered = 0.0, False

        def last_check() -> None:
            nonlocal lands_by
            check()
            self._under_way += not lands_by
            lands_by = time.monotonic() + WRITE_DEADLINE

        try:
            yield last_check
            answered = True
        except KubernetesError as error:
            answered = 0 < error.status < 500
            raise
        finally:
            self._under_way -= bool(lands_by)
            if not answered:
                self._in_doubt_until = max(self._in_doubt_until, lands_by)

    async def landed(self) -> None:
        """Returns once each has landed, or never will."""
        while self:  # noqa: ASYNC110
            await asyncio.sleep(max(_POLL, self._in_doubt_until - time.monotonic()))
