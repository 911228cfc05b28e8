"""Ways out of a withdrawal whose stable pods have died, by a pipeline and under the daemon."""

import pytest

import serinus
from tests.daemon.conftest import managed
from tests.files import step
from tests.routers.routed import RoutedShop, example, install

QUICK = {"settleTime": "100ms", "drainTime": "100ms"}
HELD = [step(50, verify=False, pause={})]
UNREADY = {"metadata": {"annotations": {"lab.serinus.dev/unready": "true"}}}


@pytest.fixture(params=["pipeline", "daemon"])
def stranded(request, lab, namespace, tmp_path):
    """Revision 1 was good, the stable shop:2 is dead, and the canary shop:3 is aborted."""
    if request.param == "pipeline":
        shop = RoutedShop(lab, namespace, tmp_path).route("istio", **QUICK).plan(HELD)
        yield strand(shop, shop.run)
        shop.stop_children()
    else:
        with managed(lab, namespace, tmp_path, "SpotDeployment") as shop:
            traffic, objects = example("istio")
            install(lab, namespace, traffic, objects)
            yield strand(shop.up(HELD, traffic=traffic | QUICK), shop.release)


def strand(shop, release):
    release("shop:2")
    shop.act("promote", full=True)
    shop.lab.wait_for(lambda: shop.state()["phase"] == "done")
    assert release("shop:3").outcome == "paused"
    for pod in shop.pods("shop:2"):
        shop.patch(UNREADY, "Pod", pod)
    shop.lab.wait_for(lambda: not shop.lab.endpoints(shop.namespace, "shop-stable"))
    shop.lab.wait_for(lambda: not shop.act("status").stable.ready)
    set_deadline(shop, 2)
    assert "cannot finish" in shop.act("abort").reason
    set_deadline(shop, 600)
    return shop


def set_deadline(shop, seconds):
    shop.patch({"spec": {"progressDeadlineSeconds": seconds}}, shop.get()["kind"])


def assert_alone(shop, image):
    shop.lab.wait_for(lambda: shop.pods() == shop.pods(image))
    for each in example("istio")[1]:
        live = shop.get(each["kind"], each["metadata"]["name"])
        assert each["spec"].items() <= live["spec"].items() or each["kind"] == "Service"
        assert live["spec"].get("selector") == each["spec"].get("selector")


def test_an_earlier_revision_takes_over(stranded):
    with pytest.raises(serinus.Refused, match="`status` shows the ways out"):
        stranded.act("promote", full=True)
    result = stranded.act("rollback", to="1")
    assert (result.outcome, result.canary.image) == ("rolled-back", "shop:1")
    assert_alone(stranded, "shop:1")


def test_the_canary_is_kept_by_the_command_that_status_offers(stranded):
    hints = stranded.start("status", "shop", "-n", stranded.namespace).communicate()[1]
    (offer,) = (line for line in hints.splitlines() if "keep shop:3" in line)
    pods = stranded.pods("shop:3")
    code, result = stranded.finish(stranded.start(*offer.partition("#")[0].split()[1:]))
    assert (code, result["verified"]) == (0, False)
    assert_alone(stranded, "shop:3")
    assert set(pods) < set(stranded.pods())
