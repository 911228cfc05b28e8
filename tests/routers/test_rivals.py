"""Two workloads that name the same Services or router objects."""

from dataclasses import replace

import pytest

from serinus.engine.errors import Refused
from serinus.engine.world import Effect, Routing
from serinus.targets.kubernetes.api import DEPLOYMENT, SPOT_DEPLOYMENT
from tests.routers.bench import ADOPTED, NEW, OLD
from tests.routers.cases import HASH, OURS

RIVALS = [("cart", DEPLOYMENT), ("shop", SPOT_DEPLOYMENT)]
UNPINNED = {
    "metadata": {"annotations": {"serinus.dev/pinned-for": None}},
    "spec": {"selector": {HASH: None}},
}


def unpin(bench):
    for service in bench.lab.list("Service", bench.namespace):
        bench.patch("Service", UNPINNED, service["metadata"]["name"])


def assert_gives_way(bench):
    versions = bench.versions()
    with pytest.raises(Refused, match="is in use by the rollout of shop; wait"):
        bench.check()
    assert "in use by the rollout of shop" in bench.move(Routing("a", "b", 80)).interference
    assert bench.move(Routing("a", "b")).effect is Effect.WRITTEN
    assert bench.move(None).effect is Effect.WRITTEN
    assert bench.versions() == versions


@pytest.mark.parametrize("name", OURS)
def test_a_second_rollout_touches_nothing_of_the_first(bench_for, name):
    bench = bench_for(name)
    found = bench.contents()
    bench.move(Routing(OLD, NEW, 30))
    for rival in RIVALS:
        bench.restart(*rival)
        assert_gives_way(bench)
    unpin(bench)
    with pytest.raises(Refused, match="is in use by the rollout of shop; wait"):
        bench.check()
    assert bench.observe(Routing("a", "b", 80)).interference
    bench.restart()
    bench.move(None)
    assert bench.contents() == found


def test_of_two_that_pin_at_once_the_first_keeps_both_services(bench_for):
    bench = bench_for("istio")
    first, wanted = bench.control, bench.observe(ADOPTED)
    bench.restart("cart")
    stale = bench.observe(Routing("a", "a"))
    stable, canary = ([each] for each in wanted.repins)
    bench.run(first.converge(replace(wanted, repins=stable)))
    with pytest.raises(Exception, match="has been modified"):
        bench.run(bench.control.converge(stale))
    assert bench.move(Routing("a", "a")).interference
    bench.run(first.converge(replace(wanted, repins=canary)))
    bench.control = first
    assert not bench.move(Routing(OLD, NEW, 30)).interference
    bench.assert_split(old=70, new=30)


def test_two_rollouts_share_an_object_whose_routes_they_do_not_share(bench_for):
    bench = bench_for("istio")
    services = [
        each | {"metadata": {"name": name}}
        for each in bench.objects[:1]
        for name in ("images", "images-canary")
    ]
    found = bench.add(*services).contents()
    bench.move(Routing(OLD, NEW, 30))
    first = bench.control
    istio = {"virtualServices": [{"name": "shop", "routes": ["images"]}]}
    bench.use(stableService="images", canaryService="images-canary", istio=istio).restart("images")
    bench.check()
    assert not bench.move(Routing("a", "b", 60)).interference
    bench.run(first.restore())
    images, main = (each["route"] for each in bench.get("VirtualService")["spec"]["http"])
    assert ([each["weight"] for each in images], len(main)) == ([40, 60], 1)
    bench.move(None)
    assert bench.contents() == found
