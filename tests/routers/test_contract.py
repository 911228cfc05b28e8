"""What every router must do, against the real API server and each router's real CRDs."""

import pytest

from serinus.engine.errors import Refused
from serinus.engine.world import Effect, Routing
from tests.routers.bench import ADOPTED, NEW, OLD, ROUTES
from tests.routers.cases import CASES


@pytest.fixture(params=CASES)
def bench(request, bench_for):
    return bench_for(request.param)


def header_routes(bench):
    taken = "additionalIngressAnnotations" in bench.traffic.get("nginx", {})
    return () if bench.traffic.keys() & {"smi", "openshift"} or taken else ROUTES


def assert_as_found(bench, found):
    """But for an ALB action that was missing, without which the Ingress's rule cannot work."""
    left = bench.contents()
    if bench.traffic.get("alb", {}).get("annotationPrefix") == "string":
        assert "rollouts-demo-stable" in left[0][3].pop("string/actions.rollouts-demo-root")
    assert left == found


def test_a_promotion_by_a_new_driver_at_every_move(bench):
    found, versions, routes = bench.contents(), bench.versions(), header_routes(bench)
    bench.check(routes)
    assert (bench.move(None).effect, bench.versions()) == (Effect.WRITTEN, versions)
    for routing, split in [
        (ADOPTED, {OLD: 100}),
        (Routing(OLD, NEW), {OLD: 100}),
        (Routing(OLD, NEW, 1, routes), {OLD: 99, NEW: 1}),
        (Routing(OLD, NEW, 60, routes[1:]), {OLD: 40, NEW: 60}),
        (Routing(OLD, NEW, 100), {NEW: 100}),
        (Routing(NEW, NEW, 100), {NEW: 100}),
        (Routing(NEW, NEW), {NEW: 100}),
    ]:
        bench.restart()
        if routing.weight and routing.stable == OLD:
            assert bench.observe(routing).unwritten
        seen = bench.move(routing)
        bench.assert_split(**split)
        by_header = bench.routes(by_header=True)
        assert bool(by_header) == bool(routing.routes)
        assert all(weights.keys() == {NEW} for weights in by_header)
        # No controller reports on these Gateway routes, and nothing else here can confirm.
        assert seen.effect is (Effect.PENDING if "gatewayAPI" in bench.traffic else Effect.WRITTEN)
        assert not seen.writes and not seen.repins and not seen.unwritten
    bench.restart()
    bench.move(None)
    if "pingPong" not in bench.traffic:  # its roles stay swapped; test_alb.py has that
        assert_as_found(bench, found)


def test_hazard_36_a_git_sync_is_repaired_and_an_abort_leaves_all_as_found(bench):
    found, halfway = bench.contents(), Routing(OLD, NEW, 30, header_routes(bench))
    for routing in (ADOPTED, Routing(OLD, NEW), halfway):
        bench.move(routing)
    by_header = bench.routes(by_header=True)
    for replace in (False, True):
        bench.sync(replace=replace)
        bench.restart()
        bench.move(halfway)
        bench.assert_split(old=70, new=30)
        assert bench.routes(by_header=True) == by_header
    bench.move(Routing(OLD, NEW))
    bench.assert_split(old=100)
    assert not bench.routes(by_header=True)
    bench.move(ADOPTED)
    bench.move(None)
    assert_as_found(bench, found)


def test_whatever_is_missing_is_refused_by_name(bench):
    # ALB's root is only the name of an action, and some examples have objects to spare.
    spare = {"rollouts-demo-root"} if "alb" in bench.traffic else set()
    spare |= {name for name in ("shop-stable", "shop-canary") if name not in str(bench.traffic)}
    for each in bench.objects:
        kind, name = each["kind"], each["metadata"]["name"]
        if name not in spare and not (kind == "Ingress" and "smi" in bench.traffic):
            bench.lab.delete(kind, bench.namespace, name)
            with pytest.raises(Refused, match=f"{kind} {name},"):
                bench.check()
            bench.lab.apply(each, bench.namespace)
