"""A revision takes over from a sick stable side and an older canary, with no request lost."""

import pytest

from serinus.engine.shifting import Goal, shift
from serinus.engine.switch import Switch
from serinus.engine.world import Effect, Observation, PodSet, Routing, Steering
from serinus.strategies.replicas import Capacity
from serinus.strategies.steps import Exposure

GOAL = Goal("sick", "new", Exposure(weight=100), floor=4, drain=0, takeover=True)
WHOLE = PodSet(4, 4, 4)


def seen(steering, **sets):
    return Observation(Capacity.of(4, 1, 0), sets, steering=steering, effect=Effect.CONFIRMED)


@pytest.mark.parametrize("ready", [0, 1])
@pytest.mark.parametrize(
    ("start", "way"),
    [
        (Routing("sick", "older", 50), [("new", "older", 50), ("new", "older", 0)]),
        (Routing("older", "older", 100), [("new", "older", 100), ("new", "older", 0)]),
    ],
)
def test_behind_a_router_the_sick_side_gets_no_more_traffic(ready, start, way):
    world = seen(Steering.ROUTER, sick=PodSet(4, ready, 4), older=WHOLE, new=WHOLE)
    switch, taken = Switch(start, waited=True, shrunken=True), []
    for _ in range(3):
        switch = shift(GOAL, switch, world, 0).switch
        taken.append(switch.routing)
    assert taken == [*(Routing(*each) for each in way), Routing("new", "new")]


def test_an_older_canary_gets_no_more_when_the_takeover_is_withdrawn():
    world = seen(Steering.ROUTER, sick=WHOLE, older=PodSet(1, 1, 1), new=WHOLE)
    goal = Goal("sick", "new", Exposure(), floor=4, drain=0)
    switch, taken = Switch(Routing("new", "older", 25), waited=True), []
    for _ in range(6):
        switch = shift(goal, switch, world, 0).switch
        taken.append(switch.routing)
    assert taken == [
        Routing("new", "older"),
        Routing("new", "new"),
        Routing("new", "new", 100),
        Routing("sick", "new", 100),
        Routing("sick", "new"),
        Routing("sick", "sick"),
    ]


def test_a_dead_pod_behind_the_stable_service_makes_room():
    world = seen(Steering.SERVICES, sick=PodSet(1, 0, 1), older=WHOLE)
    pods = shift(GOAL, Switch(Routing("sick", "sick"), waited=True), world, 0).pods
    assert (pods["sick"], pods["older"]) == (0, 4)
