"""The right to write for one shard, from when a replica takes it until it gives it up."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from serinus.clients.kubefence import Check, InFlight
from serinus.clients.kubernetes import KubernetesError
from serinus.daemon.roster import TRUSTED_FOR, Roster
from serinus.engine.errors import Unavailable

_LAPSED = "this replica's Lease has not been renewed"


class Grant:
    """The `Fence` of all the shard's writes."""

    def __init__(self, roster: Roster) -> None:
        self.identity = roster.identity
        self.begun = False
        """The caches hold all that the last owner wrote."""
        self.revoked = False
        self._roster = roster
        self._in_flight = InFlight()

    @property
    def in_force(self) -> bool:
        return self.begun and not self.revoked and self._roster.age < TRUSTED_FOR

    @asynccontextmanager
    async def writing(self) -> AsyncIterator[Check]:
        self._check()
        with self._in_flight.checked_by(self._check) as last_check:
            yield last_check

    async def fallen_silent(self) -> None:
        """Returns once no write can land any more, if the grant is revoked."""
        await self._in_flight.landed()

    def _check(self) -> None:
        if not self.in_force:
            raise KubernetesError(0, "Fenced", _LAPSED)


class Warrant:
    """A controller's `Claim` and `Fence`.

    Once the grant is revoked they halt until the controller is cancelled, as a hand-over is no
    fault for it to report or react to.
    """

    def __init__(self, grant: Grant) -> None:
        self.identity = grant.identity
        self._grant = grant

    async def claim(self) -> None:
        if not self._grant.in_force:
            await self._halt_if_revoked()
            raise Unavailable(_LAPSED)

    async def release(self) -> None:
        """A rollout that ends does not end the grant."""

    async def holder(self) -> str | None:
        return self.identity

    @asynccontextmanager
    async def writing(self) -> AsyncIterator[Check]:
        try:
            async with self._grant.writing() as last_check:
                yield last_check
        except KubernetesError:
            await self._halt_if_revoked()
            raise

    async def _halt_if_revoked(self) -> None:
        if self._grant.revoked:
            await asyncio.Event().wait()
