"""Whole rollouts of a real Deployment, judged by a real Prometheus."""

import json
import re
from pathlib import Path

import pytest

import serinus
from serinus.spec.documents import read_objects
from serinus.starter import starter
from tests.files import metric, step
from tests.pipeline.shop import ALIVE, ERROR_RATE, ERROR_RATIO

STRATEGIES = {"canary": [step(25), step(50)], "rolling": [step()]}


def release(shop, through, image):
    if through == "cli":
        return shop.finish(shop.start_run(image))
    result = shop.run(image)
    return result.exit_code, json.loads(result.to_json())


@pytest.mark.parametrize("through", ["cli", "library"])
@pytest.mark.parametrize("strategy", STRATEGIES)
def test_a_bad_release_is_rolled_back_and_a_good_one_promoted(shop, strategy, through):
    shop.deploy().write(STRATEGIES[strategy], [ERROR_RATE], strategy=strategy)
    with shop.under_load() as traffic:
        code, result = release(shop, through, "shop:2-failing")
        assert (code, result["outcome"], result["verified"]) == (1, "rolled-back", False)
        assert "error-rate failed: 1 does not meet result[0] < 0.05" in result["reason"]
        assert (result["stable"]["weight"], result["canary"]["weight"]) == (100, 0)
        shop.assert_plain("shop:1")

        code, result = release(shop, through, "shop:3")
        assert (code, result["outcome"], result["verified"]) == (0, "promoted", True)
        assert result["steps"][-1]["metrics"][0]["measurements"][-1]["value"] == [0]
        shop.assert_plain("shop:3")
    assert traffic.count("shop:2-failing", 500)
    assert traffic.count("shop:3", 200)


@pytest.mark.parametrize(
    ("strategy", "through", "image", "why"),
    [
        ("canary", "cli", "shop:2-unready", "CrashLoopBackOff"),
        ("rolling", "library", "shop:2-missing", "ImagePullBackOff"),
    ],
)
def test_a_release_that_never_gets_ready_is_rolled_back(shop, strategy, through, image, why):
    shop.deploy(progressDeadlineSeconds=8).write(STRATEGIES[strategy], strategy=strategy)
    with shop.under_load():
        code, result = release(shop, through, image)
    assert (code, result["outcome"]) == (1, "rolled-back")
    assert why in result["reason"]
    shop.assert_plain("shop:1")


@pytest.mark.parametrize(("strategy", "through"), [("canary", "cli"), ("rolling", "library")])
def test_a_misspelt_metric_is_never_promoted(shop, strategy, through):
    misspelt = metric(query=ERROR_RATIO.replace("requests", "reqests"), noDataTimeout="2s")
    shop.deploy().write(STRATEGIES[strategy], [misspelt], strategy=strategy)
    code, result = release(shop, through, "shop:2")
    assert (code, result["outcome"]) == (3, "undecided")
    assert "no data even for the stable pods" in result["history"][0]["message"]
    shop.assert_plain("shop:1")
    # Nothing is held against the release, so it goes out once the files are right.
    assert shop.write().run("shop:2").verified


def test_promotion_restarts_no_pod_and_kubectl_goes_on_working(shop):
    shop.deploy().write([step(100, pause={})])
    assert shop.run("shop:2").outcome == "paused"
    verified_pods = shop.pods("shop:2")
    assert shop.act("promote").verified
    shop.assert_plain("shop:2")
    assert shop.pods() == verified_pods

    kubectl = ("-n", shop.namespace, "rollout")
    history = shop.lab.kubectl(*kubectl, "history", "deploy/shop").splitlines()
    assert [line.split()[0] for line in history[2:] if line] == ["1", "2"]
    shop.lab.kubectl(*kubectl, "undo", "deploy/shop")
    shop.assert_plain("shop:1")


def test_earlier_replica_sets_stay_idle_and_can_be_the_canary(shop):
    shop.deploy().write([step(50)])
    with shop.under_load() as traffic:
        for image in ("shop:2", "shop:3"):
            assert shop.run(image).verified
        served_by_first = traffic.count("shop:1")
        assert shop.run("shop:2").verified
    assert traffic.count("shop:1") == served_by_first
    shop.assert_plain("shop:2")
    assert len(shop.lab.list("ReplicaSet", shop.namespace)) == 3


def test_the_running_image_is_nothing_to_do(shop):
    result = shop.deploy().run("shop:1")
    assert (result.outcome, result.exit_code, result.verified) == ("unchanged", 0, False)
    shop.assert_untouched()


def test_a_baseline_is_measured_on_the_stable_pods_first(shop):
    def latency(pods):
        series = f'{{namespace="{{{{args.namespace}}}}", pod=~"{{{{args.{pods}}}}}"}}'
        seconds = "http_request_duration_seconds"
        return f"sum({seconds}_sum{series}) / sum({seconds}_count{series})"

    rule = {"threshold": "range", "minRange": 50, "maxRange": 50}
    baseline = {**rule, "provider": {"prometheus": {"query": latency("stable-pods")}}}
    checked = metric("latency", latency("canary-pods"), baseline=baseline, count=1, interval="1s")
    shop.deploy().write([step(50)], [checked])
    with shop.under_load():
        assert "around the baseline" in shop.run("shop:2-slow").reason
        assert shop.run("shop:3").verified


def test_hazard_28_a_crashing_stable_does_not_block_its_fix(shop):
    shop.deploy(image="shop:1-unready", wait=False)
    shop.lab.wait_for(lambda: len(shop.pods()) == 4)
    assert shop.run("shop:2").verified
    shop.assert_plain("shop:2")


def test_a_stuck_rollout_of_kubernetes_own_does_not_block_its_fix(shop):
    shop.deploy()
    shop.lab.kubectl("-n", shop.namespace, "set", "image", "deploy/shop", "shop=shop:2-unready")
    shop.lab.wait_for(lambda: len(shop.pods("shop:2-unready")) == 2)
    result = shop.run("shop:3")
    assert (result.verified, result.stable.image) == (True, "shop:1")
    shop.assert_plain("shop:3")


def test_a_workload_of_no_pods_is_never_verified(shop):
    shop.deploy(replicas=0, wait=False)
    shop.lab.wait_for(lambda: shop.lab.list("ReplicaSet", shop.namespace))
    assert shop.run("shop:2").outcome == "undecided"
    assert shop.write([step(50, verify=False)]).run("shop:2").outcome == "promoted"
    shop.patch({"spec": {"replicas": 2}})
    shop.lab.wait_for(lambda: len(shop.pods()) == 2)
    shop.assert_plain("shop:2", 2)


def test_named_services_are_pinned_to_their_side_and_always_have_pods(shop):
    shop.deploy()
    for name in ("shop-stable", "shop-canary"):
        spec = {"selector": {"app": "shop"}, "ports": [{"port": 80, "targetPort": 8080}]}
        metadata = {"name": name, "namespace": shop.namespace}
        shop.lab.apply({"apiVersion": "v1", "kind": "Service", "metadata": metadata, "spec": spec})
    traffic = {"stableService": "shop-stable", "canaryService": "shop-canary", "settleTime": "1s"}
    shop.write([step(50, pause={})], traffic=traffic)
    with shop.lab.load(shop.namespace, "shop-stable", rate=25) as stable:
        assert shop.run("shop:2").outcome == "paused"
        with shop.lab.load(shop.namespace, "shop-canary", rate=50) as canary:
            shop.lab.wait_for(lambda: canary.count("shop:2") > 20)
        assert (stable.count("shop:2"), canary.count("shop:1")) == (0, 0)
        assert shop.act("promote").verified
    assert not stable.refused
    shop.assert_plain("shop:2")


def test_the_helm_path_verifies_a_manifest_and_leaves_the_release_alone(shop, tmp_path):
    shop.deploy()
    shop.patch({"metadata": {"annotations": {"meta.helm.sh/release-name": "shop"}}})
    rendered = {key: shop.get()[key] for key in ("apiVersion", "kind", "spec")}
    rendered["spec"]["template"]["spec"]["containers"][0] |= {"image": "shop:2", "args": ["-v"]}
    manifest = tmp_path / "rendered.json"
    manifest.write_text(json.dumps({**rendered, "metadata": {"name": "shop"}}))

    child = shop.start("run", shop.path, "--manifest", manifest, "--no-promote")
    code, result = shop.finish(child)
    assert (code, result["outcome"], result["verified"]) == (0, "unchanged", True)
    assert "Helm" not in json.dumps(result["history"])
    shop.assert_plain("shop:1")

    events = []
    shop.write([step(50, verify=False)]).run("shop:2", on_event=events.append)
    assert "Helm manages" in events[0].message


def test_a_caller_whose_hook_raises_leaves_no_canary(shop):
    def hook(event):
        if event.kind == "measurement":
            raise ZeroDivisionError

    with pytest.raises(ZeroDivisionError):
        shop.deploy().run("shop:2", on_event=hook)
    shop.assert_plain("shop:1")


def test_the_record_holds_no_secret_and_promote_asks_for_the_files(shop):
    shop.deploy().write([step(25, pause={}), step(50)], [ALIVE])
    shop.documents[2]["prometheus"]["authentication"] = {"bearerToken": "marker-of-a-secret"}
    shop.path.write_text(json.dumps(shop.documents))
    assert shop.run("shop:2").outcome == "paused"
    assert "marker-of-a-secret" not in json.dumps(shop.get("ConfigMap", "serinus-shop"))
    with pytest.raises(serinus.Refused, match="--files"):
        shop.act("promote")
    assert len(shop.pods("shop:2")) == 1
    assert shop.cli("promote", "--files", shop.path)[1]["verified"]


def test_no_default_stands_in_for_a_secret_that_run_was_given(shop):
    url = shop.lab.prometheus.replace("//", "//me:marker-of-a-secret@")
    probe = {"name": "up", "provider": {"web": {"url": "{{args.base}}/-/ready"}}}
    shop.deploy().write([step(25, verify=False, pause={}), step(50)], [probe])
    template = next(each for each in shop.documents if each["kind"] == "VerificationTemplate")
    template["args"] = [{"name": "base", "value": "http://me:other@127.0.0.1:1"}]
    shop.path.write_text(json.dumps(shop.documents))
    files = serinus.load(shop.path)

    assert shop.run("shop:2", args={"base": url}).outcome == "paused"
    assert "marker-of-a-secret" not in json.dumps(shop.get("ConfigMap", "serinus-shop"))
    hints = shop.start("status", "shop", "-n", shop.namespace).communicate()[1]
    assert f"serinus promote shop -n {shop.namespace} --arg base=VALUE " in hints
    assert f"serinus abort shop -n {shop.namespace}  #" in hints
    for again in (lambda: shop.act("promote", files=files), lambda: shop.run("shop:2")):
        with pytest.raises(serinus.Refused, match="--arg base=VALUE"):
            again()
    shop.act("abort")
    with pytest.raises(serinus.Refused, match="--arg base=VALUE"):
        shop.act("retry", files=files)
    assert shop.act("retry", files=files, args={"base": url}).outcome == "paused"
    assert shop.cli("promote", "--arg", f"base={url}")[1]["verified"]
    shop.act("restart")
    shop.act("rollback")
    with pytest.raises(serinus.Refused, match="--arg base=VALUE"):
        shop.act("retry", files=files)


def test_the_example_and_the_starter_that_init_writes_for_it(shop):
    example = Path(__file__).parents[2] / "examples/shop"
    shop.lab.kubectl("-n", shop.namespace, "apply", "-f", str(example / "deployment.yaml"))
    shop.assert_plain("shop:1")
    written = starter(read_objects(example / "deployment.yaml"), prometheus=shop.lab.prometheus)
    given = (
        (example / "shop.yaml").read_text().replace("http://localhost:9090", shop.lab.prometheus)
    )
    with shop.lab.load(shop.namespace, "shop", rate=25):
        for version, text in enumerate((written, given), 2):
            shop.path.write_text(
                re.sub(r"(interval|initialDelay|duration): \w+", r"\1: 500ms", text)
            )
            bad = shop.run(f"shop:{version}-failing", namespace=shop.namespace)
            assert bad.outcome == "rolled-back"
            assert shop.run(f"shop:{version}", namespace=shop.namespace).verified
