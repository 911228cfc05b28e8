"""Jobs under the real job controller."""

import base64
import json
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

import serinus
from tests.files import step
from tests.pipeline.conftest import shop  # noqa: F401

SECRET_ARG = {"name": "key", "valueFrom": {"secretKeyRef": {"name": "keys", "key": "key"}}}


def smoke(image, container=None, spec=None, pod=None, **job):
    pod = {"containers": [{"name": "test", "image": image, **(container or {})}], **(pod or {})}
    job["spec"] = {"template": {"spec": pod}, **(spec or {})}
    return {"name": "Smoke test_" + "x" * 70, "provider": {"job": job}, "consecutiveErrorLimit": 0}


def verify(namespace, metric, args=(), **options):
    template = {"kind": "VerificationTemplate", "name": "t", "args": args, "metrics": [metric]}
    result = serinus.verify(serinus.load([template]), namespace=namespace, **options)
    assert "MARKER" not in result.model_dump_json()
    return result.verdict, result.metrics[0].measurements[-1].message


def add_secret(lab, namespace, value="$(HOME) MARKER"):
    metadata = {"name": "keys", "namespace": namespace}
    lab.apply(
        {"apiVersion": "v1", "kind": "Secret", "metadata": metadata, "stringData": {"key": value}}
    )


def job_pods(lab, namespace):
    return [pod for pod in lab.list("Pod", namespace) if "job-name" in pod["metadata"]["labels"]]


def running_job(lab, namespace):
    lab.wait_for(lambda: any(p["status"]["phase"] == "Running" for p in job_pods(lab, namespace)))
    (job,) = lab.list("Job", namespace)
    return job


def assert_nothing_left(lab, namespace):
    assert all("deletionTimestamp" in job["metadata"] for job in lab.list("Job", namespace))
    lab.wait_for(lambda: not lab.list("Job", namespace) and not job_pods(lab, namespace))
    lab.wait_for(lambda: {s["metadata"]["name"] for s in lab.list("Secret", namespace)} <= {"keys"})


CASES = [
    (smoke("test:1"), "passed", "succeeded"),
    (smoke("test:failing"), "failed", "test exited 1 (Error); its output ends:\nstarting test:f"),
    (smoke("test:missing"), "undecided", "cannot pull test:missing (ImagePullBackOff"),
    (smoke("test:slow", spec={"activeDeadlineSeconds": 1}), "failed", "DeadlineExceeded"),
    (smoke("test:slow", timeout="3s"), ("failed", "undecided"), "timed out after 3s: Job"),
    (smoke("test:1", spec={"suspend": True}, timeout="1s"), "undecided", "has not started"),
    (smoke("test:1", spec={"completions": 0}), "undecided", "ran no pod"),
    (smoke("test:1", {"comand": ["a"]}), "error", 'unknown field "spec.template.spec.containers'),
    (smoke("test:1", metadata={"namespace": "kube-system"}), "error", "and no other"),
]


def test_hazard_6_only_a_finished_successful_job_passes_and_nothing_is_left(lab, namespace):
    with ThreadPoolExecutor(len(CASES)) as pool:
        ends = list(pool.map(lambda case: verify(namespace, case[0]), CASES))
    for (_, verdicts, words), (verdict, message) in zip(CASES, ends, strict=True):
        assert verdict in verdicts and words in message, message
    assert_nothing_left(lab, namespace)


def expand(text, variables):
    """As the kubelet does: one pass, in which `$$` is `$` and an unknown name stays."""
    return re.sub(r"\$\$|\$\((\w+)\)", lambda m: variables.get(m[1], m[0]) if m[1] else "$", text)


@pytest.mark.parametrize("deleted", ["Job", "Pod"])
def test_args_stay_text_secrets_stay_out_and_a_killed_job_is_undecided(lab, namespace, deleted):
    add_secret(lab, namespace)
    container = {
        "env": [
            {"name": "HOME", "value": "/root"},
            {"name": "DB_PASSWORD", "value": "inline-MARKER"},
            {"name": "AUTH", "value": "Bearer {{args.key}}"},
        ],
        "args": ["{{args.x}}", "${{args.x}}", "-k=${{args.key}}", "--password=$(DB_PASSWORD)"],
        "resources": {"limits": {"cpu": "{{args.cpu}}"}},
    }
    args = [SECRET_ARG, {"name": "x", "value": "$(HOME) $$"}, {"name": "cpu", "value": "2"}]
    with ThreadPoolExecutor() as pool:
        end = pool.submit(verify, namespace, smoke("test:slow", container, timeout="2m"), args)
        job = running_job(lab, namespace)
        name = job["metadata"]["name"]
        secret = lab.wait_for(lambda: lab.get("Secret", namespace, name))
        victim = job if deleted == "Job" else job_pods(lab, namespace)[0]
        lab.kubectl("-n", namespace, "delete", deleted, victim["metadata"]["name"], "--wait=false")
    assert end.result()[0] == "undecided"
    assert_nothing_left(lab, namespace)

    assert "MARKER" not in json.dumps(job) and job["spec"]["backoffLimit"] == 0
    (sent,), variables = job["spec"]["template"]["spec"]["containers"], {}
    for each in sent["env"]:
        key = each.get("valueFrom", {}).get("secretKeyRef", {}).get("key")
        given = base64.b64decode(secret["data"][key]).decode() if key else None
        variables[each["name"]] = given or expand(each["value"], variables)
    assert (variables["AUTH"], sent["resources"]["limits"]) == (
        "Bearer $(HOME) MARKER",
        {"cpu": "2"},
    )
    assert [expand(each, variables) for each in sent["args"]] == [
        "$(HOME) $$",
        "$$(HOME) $$",
        "-k=$$(HOME) MARKER",
        "--password=inline-MARKER",
    ]


def test_a_secret_is_masked_in_the_log_and_refused_where_it_would_show(lab, namespace):
    add_secret(lab, namespace, "exiting with")  # words that the lab's pods print
    own = {"env": [{"name": "A", "valueFrom": SECRET_ARG["valueFrom"]}]}
    assert verify(namespace, smoke("test:failing", own))[1].endswith("\n*** code 1")
    verdict, message = verify(namespace, smoke("test:{{args.key}}"), [SECRET_ARG])
    assert verdict == "error" and "containers[0].image would show the secret argument" in message


def test_the_documented_permissions_are_enough(lab, namespace):
    rules = [
        {"apiGroups": ["batch"], "resources": ["jobs"], "verbs": ["create", "get", "delete"]},
        {"apiGroups": [""], "resources": ["pods"], "verbs": ["list"]},
        {"apiGroups": [""], "resources": ["pods/log"], "verbs": ["get"]},
        {"apiGroups": [""], "resources": ["secrets"], "verbs": ["create"]},
    ]
    kubeconfig = str(lab.kubeconfig_for(namespace, "ci", rules))
    metric = smoke("test:failing", {"args": ["--token=MARKER"]})
    lab.wait_for(lambda: "exiting with" in verify(namespace, metric, kubeconfig=kubeconfig)[1])
    assert_nothing_left(lab, namespace)


def test_missing_permissions_are_reported_before_anything_moves(shop, lab, namespace):  # noqa: F811
    shop.deploy(1).write([step(50)], [smoke("test:1")])
    rules = [{"apiGroups": ["", "apps", "coordination.k8s.io"], "resources": ["*"], "verbs": ["*"]}]
    result = shop.run("shop:2", kubeconfig=str(lab.kubeconfig_for(namespace, "ci", rules)))
    assert (
        result.outcome == "error" and "may not create jobs, get jobs, delete jobs" in result.reason
    )
    shop.assert_untouched()


def test_sigkill_after_every_write_runs_one_job(shop, lab, namespace):  # noqa: F811
    shop.deploy(1).write(
        [step(50)], [smoke("test:1", {"args": ["{{args.key}}"]})], template_args=[SECRET_ARG]
    )
    add_secret(lab, namespace)
    command = [sys.executable, "-m", "tests.providers.mortal", shop.path, "shop:2"]
    lives, _ = subprocess.check_output(command, env=lab.env, text=True).split()
    status = shop.act("status")
    assert (status.outcome, status.verified, int(lives) >= 6) == ("promoted", True, True)
    events = lab.kubectl(
        "-n", namespace, "get", "events", "--field-selector=involvedObject.kind=Job"
    )
    assert events.count("SuccessfulCreate") == 1
    assert "MARKER" not in json.dumps(shop.state())
    assert_nothing_left(lab, namespace)


@pytest.mark.parametrize("driver", ["alive", "killed"])
def test_abort_from_another_process_deletes_the_job(shop, lab, namespace, monkeypatch, driver):  # noqa: F811
    child = shop.deploy(1).write([step(50)], [smoke("test:slow")]).start_run("shop:2")
    running_job(lab, namespace)
    if driver == "killed":
        child.kill()
        child.wait()
        monkeypatch.setattr("serinus.targets.kubernetes.lease._expired", lambda _: True)
        monkeypatch.setattr("serinus.targets.kubernetes.lease._watch_for", lambda _: 0)
    result = shop.act("abort")
    assert (result.outcome, result.steps[0].metrics[0].verdict) == ("rolled-back", "cancelled")
    assert_nothing_left(lab, namespace)
