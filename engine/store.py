"""The store port: where a rollout's state lives, who may drive it, and how people reach it."""

from collections.abc import Sequence
from typing import Protocol

from serinus.engine.actions import Action, Verb
from serinus.engine.errors import Unavailable
from serinus.engine.state import Outcome, State


class Store(Protocol):
    """One workload's record. Methods raise the errors of `engine.errors`."""

    async def load(self) -> State | None: ...

    async def save(self, state: State) -> None:
        """Raises `Busy` if another driver has saved since this store last loaded or saved."""

    async def submit(self, action: Action) -> None:
        """Leave a request for the driver. Anyone may, without a claim."""

    async def requests(self) -> Sequence[Action]:
        """The requests that the saved state has not handled."""

    async def claim(self) -> None:
        """Become the driver, or make sure of still being it. Raises `Busy` for a live rival.

        Cheap while the claim is fresh: a driver calls it before every write.
        """

    async def release(self) -> None: ...

    async def driver(self) -> str | None:
        """Who drives the rollout now, if anyone."""


def check_ending(saved: State | None, state: State, requests: Sequence[Action]) -> None:
    """For the save that ends a rollout: an abort that came since the last decision still counts."""
    stoppable = state.outcome in (Outcome.PROMOTED, Outcome.UNCHANGED) and not state.let_go
    aborted = any((each.verb, each.rollout) == (Verb.ABORT, state.id) for each in requests)
    if stoppable and aborted and saved and not saved.done:
        raise Unavailable("an abort came in as the rollout was ending")
