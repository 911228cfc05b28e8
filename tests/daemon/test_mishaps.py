"""Things that get deleted, mistyped or done in an odd order."""

import json
import time
from pathlib import Path

from serinus.targets.kubernetes.api import MANAGED_BY, owner_reference
from serinus.targets.kubernetes.templates import HASH_LABEL
from tests.daemon.fleet import workload
from tests.files import step
from tests.routers.routed import content, example, install

HELD = [step(50, pause={})]
UNCHECKED = [step(50, verify=False)]
UNFINISHED = Path(__file__).parents[1] / "state/format-1.json"


def behind_nginx(shop):
    traffic, objects = example("nginx")
    install(shop.lab, shop.namespace, traffic, objects)
    return shop.up(HELD, traffic=traffic | {"settleTime": "100ms", "drainTime": "100ms"})


def held_by_a_pipeline(shop, name):
    """A Deployment in mid-rollout, whose pins the daemon does not sweep away."""
    held = shop.lab.apply(workload("Deployment", "shop:1", 0, name), shop.namespace)
    owners = [owner_reference(held, controller=False)]
    metadata = {"name": f"serinus-{name}", "labels": MANAGED_BY, "ownerReferences": owners}
    data = {"state": json.dumps(json.loads(UNFINISHED.read_text()) | {"standing": None})}
    record = {"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata, "data": data}
    shop.lab.apply(record, shop.namespace)
    return name


def pin_for(shop, workload, service):
    """As a rollout of that workload does."""
    metadata = {"annotations": {"serinus.dev/pinned-for": workload}}
    shop.patch({"metadata": metadata, "spec": {"selector": {HASH_LABEL: "a1"}}}, "Service", service)
    return shop.get("Service", service)


def test_a_restart_changes_nothing_about_which_revision_is_which(spot):
    spot.up().release("shop:2")
    spot.entities(HELD)
    spot.release("shop:3")
    spot.act("abort")
    assert spot.act("restart").exit_code == 0
    assert spot.run("shop:3").exit_code == 1
    pods = spot.pods()
    assert (spot.release("shop:2").exit_code, spot.pods()) == (0, pods)
    spot.conditions("Healthy")
    assert spot.get()["status"]["verified"]


def test_scaling_from_zero_starts_no_rejected_pod_even_without_the_daemon(plain):
    plain.up(UNCHECKED).release("shop:2")
    plain.act("rollback")
    plain.patch({"spec": {"replicas": 0}})
    plain.lab.wait_for(lambda: not plain.pods())
    plain.daemons[0].stop()
    plain.patch({"spec": {"replicas": 4}})
    plain.assert_serves("shop:1")


def test_a_deleted_record_drops_no_pod_and_promotes_nothing(plain):
    plain.up([step(pause={})], strategy="rolling").release("shop:2")
    first = plain.state()["id"]
    with plain.under_load(most=8):
        plain.lab.delete("ConfigMap", plain.namespace, "serinus-shop")
        plain.lab.wait_for(lambda: (now := plain.state()).get("hold") and now["id"] != first)
    assert plain.settled().stable.image == "shop:1"


def test_a_workload_deleted_mid_rollout_leaves_no_service_pinned(spot):
    behind_nginx(spot).release("shop:2")
    spot.lab.delete(spot.kind, spot.namespace, "shop")
    spot.push("shop:3")
    spot.assert_serves("shop:3")
    spot.lab.wait_for(lambda: len(spot.lab.endpoints(spot.namespace, "shop-stable")) == 4)


def test_the_next_owner_clears_away_what_workloads_left_that_were_deleted_unseen(spot):
    lab, namespace = spot.lab, spot.namespace

    def selector(name):
        return spot.get("Service", name)["spec"]["selector"]

    traffic, objects = example("istio")
    install(lab, namespace, traffic, objects)
    routes = [content(each) for each in lab.list("VirtualService", namespace)]
    spot.up(HELD, traffic=traffic | {"settleTime": "100ms"}).release("shop:2")
    spot.daemons[0].process.terminate()
    spot.daemons[0].process.wait()
    lab.delete(spot.kind, namespace, "shop")
    lab.delete(
        "ConfigMap", namespace, "serinus.spot-shop"
    )  # the collector takes 30 s for new kinds
    assert HASH_LABEL in selector("shop-stable")
    assert routes != [content(each) for each in lab.list("VirtualService", namespace)]

    # Three that no RolloutSpec names: one gone, one made anew, and one that a pipeline holds.
    for name in ("held", "made-anew", "unnamed"):
        spot.service(name)
        pin_for(spot, name, name)
    lab.apply(workload("Deployment", "shop:1", 0, "made-anew"), namespace)
    held_by_a_pipeline(spot, "held")

    spot.start_daemon()
    for name in ("shop-stable", "shop-canary", "made-anew", "unnamed"):
        lab.wait_for(lambda name=name: selector(name) == {"app": "shop"}, 20)
    assert routes == [content(each) for each in lab.list("VirtualService", namespace)]
    assert HASH_LABEL in selector("held")


def test_adopting_a_workload_leaves_the_pins_of_another_alone(spot):
    traffic, objects = example("nginx")
    install(spot.lab, spot.namespace, traffic, objects)
    pinned = pin_for(spot, held_by_a_pipeline(spot, "cart"), "shop-stable")
    spot.up(HELD, traffic=traffic)
    assert spot.get("Service", "shop-stable") == pinned
    refused = spot.release("shop:2")
    assert "Service shop-stable is in use by the rollout of cart" in refused.reason
    assert spot.get("Service", "shop-stable") == pinned


def test_a_rollout_that_loses_a_service_to_another_withdraws_and_does_not_fight(spot):
    behind_nginx(spot).release("shop:2")
    pinned = pin_for(spot, held_by_a_pipeline(spot, "cart"), "shop-canary")
    spot.lab.wait_for(lambda: spot.state()["phase"] == "done")
    result = spot.settled()
    assert result.outcome == "rolled-back"
    assert "Service shop-canary is in use by the rollout of cart" in result.reason
    assert spot.get("Service", "shop-canary") == pinned
    assert HASH_LABEL not in spot.get("Service", "shop-stable")["spec"]["selector"]
    assert not spot.state()["rejected"]


def test_a_deleted_canary_service_does_not_keep_a_rollout_from_ending(spot):
    behind_nginx(spot).release("shop:2")
    spot.lab.delete("Service", spot.namespace, "shop-canary")
    assert spot.release("shop:1").outcome == "unchanged"
    spot.assert_serves("shop:1")


def test_a_mistyped_namespace_does_not_release_a_deployment(plain):
    plain.up().patch({"spec": {"deployment": {"namespace": "shpo"}}}, "RolloutSpec", "shop-rollout")
    plain.lab.wait_for(lambda: not plain.get("RolloutSpec", "shop-rollout")["status"]["valid"])
    assert plain.release("shop:2").outcome == "error"
    assert plain.get()["spec"]["paused"]


def test_an_invalid_workload_is_reported_once(spot):
    broken = workload(spot.kind, "shop:1", pod={"containers": [{"name": "A B", "image": "x"}]})
    spot.lab.apply(broken, spot.namespace)
    assert "InvalidSpec" in spot.conditions("Degraded")
    version = spot.get()["metadata"]["resourceVersion"]
    time.sleep(1)
    assert spot.get()["metadata"]["resourceVersion"] == version


def test_a_forged_record_is_not_obeyed(spot):
    spot.up().daemons[0].process.terminate()
    spot.daemons[0].process.wait()
    record = spot.get("ConfigMap", "serinus.spot-shop")
    revision = spot.state()["stable"]["revision"]
    spot.lab.delete("ConfigMap", spot.namespace, "serinus.spot-shop")
    forged = record["data"]["state"].replace("shop:1", "shop:9").replace(revision, "forged")
    metadata = {key: record["metadata"][key] for key in ("name", "annotations", "ownerReferences")}
    metadata["labels"] = {"app.kubernetes.io/managed-by": "serinus"}
    spot.lab.apply({**record, "metadata": metadata, "data": {"state": forged}}, spot.namespace)
    spot.start_daemon()
    spot.lab.wait_for(lambda: spot.state().get("stable", {}).get("revision") == revision)
    assert spot.pods("shop:9") == []


def test_a_stuck_rollout_of_kubernetes_own_is_taken_over(plain):
    plain.deploy().push("shop:2-unready")
    plain.lab.wait_for(lambda: plain.pods("shop:2-unready"))
    plain.entities(HELD)
    plain.lab.wait_for(plain.state)
    result = plain.release("shop:3")
    assert (result.outcome, result.stable.image) == ("paused", "shop:1")


def test_orphaned_pods_are_adopted_and_a_paused_workload_waits(spot):
    pods = spot.up().pods()
    spot.lab.kubectl("-n", spot.namespace, "delete", "spotdeployment/shop", "--cascade=orphan")
    spot.push("shop:1")
    spot.conditions("Healthy")
    assert spot.pods() == pods
    assert "spec.paused" in spot.release("shop:2", paused=True).reason
    spot.push("shop:2")
    spot.assert_serves("shop:2")
