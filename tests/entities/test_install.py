"""The manifests, on a real API server."""

import json

import httpx
import pytest
import yaml

import serinus
from serinus.cluster.install import manifests
from serinus.daemon.stored import read_stored
from serinus.spec.reader import read
from tests.lab.cluster import LabError


def strategy(namespace, *steps):
    return {
        "apiVersion": "serinus.dev/v1",
        "kind": "Strategy",
        "metadata": {"name": "careful", "namespace": namespace},
        "spec": {"canary": {"steps": list(steps)}},
    }


def as_daemon(lab, namespace, method, path, body):
    config = yaml.safe_load(lab.kubeconfig_for(namespace, "serinus").read_text())
    headers = {
        "Authorization": f"Bearer {config['users'][0]['user']['token']}",
        "Content-Type": f"application/{'merge-patch+' if method == 'PATCH' else ''}json",
    }

    def accepted():
        reply = lab.api.request(method, path, content=json.dumps(body), headers=headers)
        return reply.status_code != httpx.codes.FORBIDDEN and reply.raise_for_status()

    lab.wait_for(accepted, timeout=10)  # a new role takes a moment


def refusal(lab, kind, namespace, name, body):
    try:
        path = lab.path(kind, namespace, name)
        lab.call("PATCH", path, body, "merge-patch+json", params={"dryRun": "All"})
    except LabError as error:
        return str(error)
    return None


def test_the_cluster_wide_manifests_are_accepted(lab, installed):
    text = yaml.safe_dump_all(manifests(installed))
    lab.kubectl(
        "apply", "--server-side", "--force-conflicts", "--dry-run=server", "-f-", input=text
    )


def test_a_misspelt_field_is_kept_so_that_it_can_be_refused(lab, installed):
    written = strategy(installed, {"setWeight": 20, "verificaton": {"templateNames": ["errors"]}})
    problems = read([lab.apply(written | {"rolling": {}})]).problems
    assert {each.field for each in problems} == {"canary.steps[0].verificaton", "rolling"}


@pytest.mark.parametrize("mode", ["--server-side=false", "--server-side=true"])
def test_a_bare_pause_survives_kubectl_or_is_refused(lab, installed, mode):
    for weight in (20, 30):
        text = yaml.safe_dump(strategy(installed, {"setWeight": weight, "pause": None}))
        lab.kubectl("apply", mode, "-f-", input=text)
        stored = read_stored(lab.get("Strategy", installed, "careful"))
        if stored.entity:
            assert stored.entity.steps[0].pause is not None
        else:
            assert [each.fix for each in stored.problems] == ["write `pause: {}`"]


@pytest.mark.parametrize("step", [{"setWeight": 20, "pause": None}, {"name": "approval"}])
def test_a_pause_that_helm_may_drop_or_has_dropped_makes_the_strategy_invalid(lab, installed, step):
    written = strategy(installed, step)
    assert read_stored(lab.apply(written)).entity
    written["metadata"]["annotations"] = {"meta.helm.sh/release-name": "shop"}
    stored = read_stored(lab.apply(written))
    assert not stored.entity
    assert stored.problems[-1].fix.endswith("write `pause: {}`")


def test_a_bare_pause_in_a_kubernetes_object_is_a_warning():
    config = serinus.load([strategy("shop", {"setWeight": 20, "pause": None})])
    assert [each.field for each in config.warnings] == ["spec.canary.steps[0]"]


def test_a_spot_deployment_scales_and_keeps_its_selector_and_template(lab, installed):
    template = {"metadata": {"labels": {"app": "shop"}}, "spec": {"containers": [{"name": "a"}]}}
    stored = lab.apply(
        {
            "apiVersion": "spot.io/v1beta1",
            "kind": "SpotDeployment",
            "metadata": {"name": "shop", "namespace": installed},
            "spec": {"selector": {"matchLabels": {"app": "shop"}}, "template": template},
        }
    )
    assert (stored["spec"]["replicas"], stored["spec"]["template"]) == (1, template)
    path = lab.path("SpotDeployment", installed, "shop")
    status = {"replicas": 1, "selector": "app=shop"}
    as_daemon(lab, installed, "PATCH", f"{path}/status", {"status": status})
    scale = lab.call("PATCH", f"{path}/scale", {"spec": {"replicas": 3}}, "merge-patch+json")
    assert (scale["spec"], scale["status"]) == ({"replicas": 3}, status)
    other = {"spec": {"selector": {"matchLabels": {"app": "other"}}}}
    assert "cannot change" in refusal(lab, "SpotDeployment", installed, "shop", other)


def test_only_the_daemon_resumes_a_managed_deployment(lab, installed):
    lab.deploy(installed, replicas=0, wait=False)
    where, resume = ("Deployment", installed, "shop"), {"spec": {"paused": None}}
    label = {"metadata": {"labels": {"serinus.dev/managed": "true"}}}
    unlabel = {"metadata": {"labels": {"serinus.dev/managed": None}}}
    lab.patch(*where, label | {"spec": {"paused": True}})
    assert "delete its RolloutSpec" in lab.wait_for(lambda: refusal(lab, *where, resume))
    assert refusal(lab, *where, resume | unlabel)
    assert not refusal(lab, *where, {"spec": {"minReadySeconds": 1}})
    as_daemon(lab, installed, "PATCH", lab.path(*where), resume)
    lab.patch(*where, unlabel | {"spec": {"paused": True}})
    assert not refusal(lab, *where, resume)


def test_only_the_daemon_writes_a_records_state(lab, installed):
    def config_map(name, labels):
        about = {"name": name, "namespace": installed, "labels": labels}
        return {"apiVersion": "v1", "kind": "ConfigMap", "metadata": about, "data": {"state": "1"}}

    driven, where = {"serinus.dev/driver": "daemon"}, ("ConfigMap", installed, "record")
    as_daemon(lab, installed, "POST", lab.path(*where[:2]), config_map("record", driven))
    lab.wait_for(lambda: refusal(lab, *where, {"data": {"state": "2"}}))
    assert "rollout's record" in refusal(lab, *where, {"data": None})
    assert "rollout's record" in refusal(lab, *where, {"metadata": {"labels": None}})
    assert not refusal(lab, *where, {"data": {"request.1": "{}"}})
    with pytest.raises(LabError, match="rollout's record"):
        lab.apply(config_map("forged", driven))
    lab.apply(config_map("plain", {}))
    assert refusal(lab, "ConfigMap", installed, "plain", {"metadata": {"labels": driven}})
    lab.delete(*where)


def test_the_daemon_gets_secrets_by_name_and_cannot_list_them(lab, installed):
    """Hazard 43."""

    def allowed(verb):
        wanted = {"namespace": installed, "verb": verb, "resource": "secrets"}
        spec = {"user": f"system:serviceaccount:{installed}:serinus", "resourceAttributes": wanted}
        review = lab.call("POST", lab.path("SubjectAccessReview", None), {"spec": spec})
        return review["status"]["allowed"]

    lab.wait_for(lambda: allowed("get"))
    assert not allowed("list") and not allowed("watch")
    rules = [rule for obj in manifests("serinus") for rule in obj.get("rules", ())]
    assert [rule["verbs"] for rule in rules if "secrets" in rule["resources"]] == [
        ["get", "create"]
    ]
    assert not any("*" in rule["resources"] + rule["verbs"] for rule in rules)
