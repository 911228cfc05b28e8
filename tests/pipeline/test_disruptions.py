"""The driver is killed, or the workload is disturbed, in the middle of a rollout."""

import signal
import subprocess
import sys

import pytest

from tests.files import step
from tests.pipeline.shop import ERROR_RATE

PAUSED_HALFWAY = [step(50, pause={})]


@pytest.mark.parametrize(
    ("image", "serving", "outcome"),
    [("shop:2", "shop:2", "promoted"), ("shop:2-failing", "shop:1", "rolled-back")],
)
@pytest.mark.parametrize(
    ("strategy", "steps"), [("canary", [step(25), step(50)]), ("rolling", [step()])]
)
def test_sigkill_after_every_single_write_changes_no_result(
    shop, strategy, steps, image, serving, outcome
):
    shop.deploy().write(steps, [ERROR_RATE], strategy=strategy)
    command = [sys.executable, "-m", "tests.pipeline.mortal", shop.path, image]
    with shop.under_load():
        done = subprocess.run(
            command, env=shop.lab.env, text=True, stdout=subprocess.PIPE, check=True
        )
    lives, last = done.stdout.split()
    assert int(lives) > 10
    # The last life finds the work done: the image already running, or else rejected.
    assert (shop.act("status").outcome, last) == (outcome, outcome.replace("promoted", "unchanged"))
    shop.assert_plain(serving)


def test_the_same_command_waits_out_a_killed_drivers_lease(shop):
    shop.deploy().write([step(50, pause={"duration": "5s"})])
    killed = shop.start_run("shop:2")
    shop.wait_for(phase="pausing")
    killed.kill()
    first = shop.state()["id"]
    code, result = shop.finish(shop.start_run("shop:2"))
    assert (code, result["verified"], shop.state()["id"]) == (0, True, first)
    shop.assert_plain("shop:2")


def test_a_killed_driver_shows_as_unwatched_and_abort_acts_by_itself(shop):
    shop.deploy().write([step(50, pause={"duration": "1h"})])
    killed = shop.start_run("shop:2")
    shop.wait_for(phase="pausing")
    killed.kill()
    shop.lab.wait_for(lambda: shop.act("status").driver is None, 60)
    assert shop.act("abort").outcome == "rolled-back"
    shop.assert_plain("shop:1")


def test_a_frozen_driver_that_lost_its_lease_writes_nothing(shop):
    shop.deploy().write([step(50, pause={"duration": "10s"})])
    frozen = shop.start_run("shop:2")
    shop.wait_for(phase="pausing")
    frozen.send_signal(signal.SIGSTOP)
    assert shop.act("abort").outcome == "rolled-back"
    frozen.send_signal(signal.SIGCONT)
    assert shop.finish(frozen)[0] == 4
    shop.assert_plain("shop:1")


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_withdraws_the_canary_and_holds_nothing_against_it(shop, number):
    shop.deploy().write([step(50, pause={"duration": "1h"})])
    child = shop.start_run("shop:2")
    shop.wait_for(phase="pausing")
    child.send_signal(number)
    code, result = shop.finish(child)
    assert (code, result["reason"]) == (1, f"interrupted by {number.name}")
    shop.assert_plain("shop:1")
    assert shop.write().run("shop:2").verified


def test_hazard_35_scaling_and_evictions_mid_step_keep_the_step(shop):
    shop.deploy().write([step(50, pause={})])
    budget = {"maxUnavailable": 1, "selector": {"matchLabels": {"app": "shop"}}}
    metadata = {"name": "shop", "namespace": shop.namespace}
    shop.lab.apply(
        {
            "apiVersion": "policy/v1",
            "kind": "PodDisruptionBudget",
            "metadata": metadata,
            "spec": budget,
        }
    )
    child = shop.start_run("shop:2", "--wait")
    shop.wait_for(phase="pausing")

    def settled(each):
        status = shop.get("PodDisruptionBudget").get("status", {})
        counts = len(shop.pods("shop:1")), len(shop.pods("shop:2")), status.get("currentHealthy")
        return counts == (each, each, 2 * each) and status["disruptionsAllowed"] == 1

    for replicas in (10, 6):
        shop.lab.kubectl("-n", shop.namespace, "scale", "deploy/shop", f"--replicas={replicas}")
        shop.lab.wait_for(lambda each=replicas // 2: settled(each), 60)
    for image in ("shop:2", "shop:1"):
        shop.lab.evict(shop.namespace, shop.pods(image)[0])
        shop.lab.wait_for(lambda: settled(3), 60)
    shop.act("promote")
    assert shop.finish(child)[1]["verified"]
    shop.assert_plain("shop:2", 6)
    # The Deployment must still take a later template for a rollout, not for a scaling.
    shop.lab.kubectl("-n", shop.namespace, "set", "image", "deploy/shop", "shop=shop:3")
    shop.assert_plain("shop:3", 6)


def test_u14_a_canary_that_starts_crashing_in_a_pause_is_rolled_back(shop):
    shop.deploy(progressDeadlineSeconds=10).write([step(50, pause={"duration": "1h"})])
    child = shop.start_run("shop:2")
    shop.wait_for(phase="pausing")
    crash = {"metadata": {"annotations": {"lab.serinus.dev/unready": "true"}}}
    shop.patch(crash, "Pod", shop.pods("shop:2")[0])
    code, result = shop.finish(child)
    assert code == 1
    assert "1 of 2 canary pods are ready" in result["reason"]
    shop.assert_plain("shop:1")


def test_hazard_24_an_abort_does_not_remove_the_last_healthy_side(shop):
    shop.deploy(image="shop:1-unready", wait=False, progressDeadlineSeconds=10)
    shop.lab.wait_for(lambda: len(shop.pods()) == 4)
    assert shop.write(PAUSED_HALFWAY).run("shop:2").outcome == "paused"
    code, result = shop.cli("abort")
    assert (code, result["canary"]["weight"]) == (4, 100)
    assert "0 of 4 stable pods are ready" in result["reason"]
    serving = shop.run("shop:3-missing").serving
    assert serving.startswith("stable shop:1-unready serves 0%")
    assert "older shop:2 serves 100%" in serving
    assert shop.write().run("shop:3").verified
    shop.assert_plain("shop:3")


def test_someone_elses_template_ends_the_rollout_and_is_kept(shop):
    shop.deploy().write(PAUSED_HALFWAY).run("shop:2")
    shop.lab.kubectl("-n", shop.namespace, "set", "image", "deploy/shop", "shop=shop:3")
    result = shop.act("promote")
    assert result.outcome == "rolled-back"
    assert "someone else changed" in result.reason
    shop.assert_plain("shop:3")


def test_a_deployment_that_is_unpaused_behind_our_back_is_taken_again(shop):
    shop.deploy().write(PAUSED_HALFWAY).run("shop:2")
    shop.patch({"spec": {"paused": None}})
    shop.lab.wait_for(lambda: shop.get()["status"]["observedGeneration"] == 3)
    assert shop.act("promote").verified
    shop.assert_plain("shop:2")


def test_a_cluster_that_refuses_the_canary_ends_with_stable_whole(shop):
    shop.deploy().write([step(50)])
    rule = {
        "apiGroups": ["apps"],
        "apiVersions": ["v1"],
        "operations": ["CREATE"],
        "resources": ["replicasets"],
    }
    here = {"matchLabels": {"kubernetes.io/metadata.name": shop.namespace}}
    policy = {
        "matchConstraints": {"resourceRules": [rule], "namespaceSelector": here},
        "validations": [{"expression": "false", "message": "no new ReplicaSets here"}],
    }
    binding = {"policyName": shop.namespace, "validationActions": ["Deny"]}
    for kind, spec in (
        ("ValidatingAdmissionPolicy", policy),
        ("ValidatingAdmissionPolicyBinding", binding),
    ):
        group = "admissionregistration.k8s.io/v1"
        shop.lab.apply(
            {"apiVersion": group, "kind": kind, "metadata": {"name": shop.namespace}, "spec": spec}
        )
    # The policy takes a moment to apply, which this first pause gives it.
    shop.write([step(verify=False, pause={"duration": "5s"}), step(50)])
    result = shop.run("shop:2")
    assert result.exit_code == 4
    assert "no new ReplicaSets here" in result.reason
    shop.assert_plain("shop:1")
