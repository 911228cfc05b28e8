"""Keeps a state's waits as long as they were meant to be, when clocks jump or disagree."""

from dataclasses import replace

from serinus.engine.state import Phase, State


def moved(state: State, seconds: float) -> State:
    """For a clock that has jumped by `seconds`. What only tells of the past stays as it is."""

    def later(moment: float | None) -> float | None:
        return None if moment is None else moment + seconds

    state = state.copy()
    state.since += seconds
    state.decided_at += seconds
    state.stall = replace(state.stall, since=later(state.stall.since))
    if switch := state.switch:
        state.switch = replace(
            switch,
            seen_at=later(switch.seen_at),
            idle_since={name: at + seconds for name, at in switch.idle_since.items()},
            taken_up_at=later(switch.taken_up_at),
        )
    for ledger in (state.ledger, state.hooks):
        ledger.serving_since = later(ledger.serving_since)
        for scope, group in ledger.tallies.items():
            ledger.tallies[scope] = {
                key: replace(
                    tally,
                    slot=tally.slot + seconds,
                    due=later(tally.due),
                    no_data_since=later(tally.no_data_since),
                )
                for key, tally in group.items()
            }
    return state


def taken_up(state: State, now: float) -> State:
    """For a new driver, whose clock may be behind the last one's, or ahead of it."""
    # A new rollout has made no decision, but may have the switch of one that it supersedes.
    latest = max(state.since, state.decided_at, *_switched_at(state))
    state = moved(state, min(0, now - latest))
    if state.stall.since is not None:  # time without a driver is not time that the world was given
        state.stall = replace(state.stall, since=now)
    if state.phase in (Phase.LEAVING, Phase.CLOSING):  # so that overdue checks come first
        state.since = now
    if switch := state.switch:  # these waits protect requests, so they begin again
        # Set here, as a write for it would be all that a driver in a crash loop ever did.
        seen_at = switch.seen_at if switch.waited or switch.seen_at is None else now
        state.switch = replace(
            switch, seen_at=seen_at, taken_up_at=now if switch.idle_since else None
        )
    return state


def _switched_at(state: State) -> tuple[float, ...]:
    switch = state.switch
    return (switch.seen_at or 0, *switch.idle_since.values()) if switch else ()
