"""Hooks around a rollout and its steps. Hosts are the quickest real target to run them on."""

import json
import signal
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

import serinus
from serinus.daemon.catalog import Catalog
from tests import files
from tests.cli import process
from tests.daemon.fleet import as_object
from tests.hosts.fleet import HOLD_AT_HALF, wait_for


def hook(fleet, name, **fields):
    """Logs `NAME OUTCOME IMAGE`."""
    values = {"SERINUS_HOST": "{{args.outcome}}", "SERINUS_IMAGE": "{{args.image}}"}
    env = [{"name": key, "value": value} for key, value in values.items()]
    return {"name": name, "job": {"command": fleet.command(name), "env": env}, **fields}


def around(fleet, **first):
    step = {"setWeight": 25, "before": [hook(fleet, "up")], "after": [hook(fleet, "down")]}
    rollout = {"before": [hook(fleet, "first", **first)], "after": [hook(fleet, "last")]}
    return fleet.write([step], rollout=rollout)


def story(fleet):
    names = ("first", "up", "down", "last", "deploy", "rollback")
    return [" ".join(line.split()[:2]) for line in fleet.log(*names)]


@pytest.fixture
def receiver():
    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = self.rfile.read(int(self.headers.get("content-length", 0)))
            server.calls.append((self.path, self.headers["authorization"], body.decode()))
            self.send_response(500 if self.path == "/broken" else 204)
            self.end_headers()

        do_GET = do_POST

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.calls, server.url = [], f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield server
        server.shutdown()


def test_hooks_run_in_their_places_and_verify_nothing(fleet):
    fleet.script("fail.first.running.shop:2")
    result = around(fleet, onFailure="continue").run("shop:2")

    assert (result.outcome, result.doubts) == ("promoted", ["nothing was checked"])
    assert story(fleet) == [
        *("first running", "up running", "deploy a", "down running"),
        *("deploy b", "deploy c", "deploy d", "last promoted"),
    ]


def test_a_blocking_failure_rolls_back_and_rejects_nothing(fleet):
    around(fleet).script("fail.down.running.shop:2", "fail.last.rolled-back.shop:2")
    result = fleet.run("shop:2")

    assert result.outcome == "rolled-back"
    assert result.reason.startswith("the hook down (after step 1) failed: sh exited 3; its output")
    assert story(fleet)[-3:] == ["down running", "rollback a", "last rolled-back"]
    fleet.unscript("fail.down.running.shop:2")
    assert fleet.run("shop:2").outcome == "promoted"


def test_a_hung_hook_times_out_with_nothing_moved(fleet):
    around(fleet, timeout="500ms").script("hang.first.running.shop:2")
    assert "timed out after 0.5s" in fleet.run("shop:2").reason
    assert not fleet.log("drain")


def test_no_kill_or_promote_steps_over_a_hook_and_a_signal_stops_it(fleet):
    around(fleet).script("hang.first.running.shop:2")
    child = fleet.start_run("shop:2")
    wait_for(fleet.log)
    for options in ({"full": True}, {"skip_checks": True}):
        with pytest.raises(serinus.Refused, match=r"the hook first .* has not finished"):
            fleet.act("promote", **options)
    child.kill()
    child.wait()

    child = fleet.start_run("shop:2")
    wait_for(lambda: len(fleet.log()) == 2)
    child.send_signal(signal.SIGTERM)
    child.communicate(timeout=100)
    assert story(fleet) == ["first running", "first running", "last rolled-back"]


def test_a_hung_after_hook_does_not_hold_up_a_rollback(fleet):
    fleet.write(rollout={"after": [hook(fleet, "last")]}).script("hang.last.promoted.shop:2")
    child = fleet.start_run("shop:2")
    wait_for(lambda: fleet.log("last"))

    assert fleet.act("rollback").outcome == "rolled-back"
    assert fleet.serving() == {"shop:1": 4}
    assert fleet.log()[-1] == "last rolled-back shop:1"
    assert json.loads(child.communicate()[0])["outcome"] == "promoted"


def test_nor_one_that_takes_over_a_stuck_withdrawal(fleet):
    fleet.write().run("shop:2")
    fleet.write(HOLD_AT_HALF, rollout={"after": [hook(fleet, "last")]}).run("shop:3")
    fleet.script("fail.rollback.b.shop:2", "hang.last.error.shop:3")
    fleet.children.append(process.start("abort", "shop", "--files", fleet.path))
    wait_for(lambda: fleet.log("last"))

    assert fleet.act("rollback", to="shop:1").outcome == "rolled-back"
    assert fleet.serving() == {"shop:1": 4}


def test_a_superseded_rollout_has_its_after_hooks(fleet):
    fleet.write([{"setWeight": 0, "pause": {}}], rollout={"after": [hook(fleet, "last")]})
    fleet.run("shop:2")
    fleet.run("shop:3")
    assert fleet.log() == ["last rolled-back shop:2"]


def test_a_web_hook_is_called_once_and_its_secret_is_not_kept(fleet, receiver):
    def call(path, **web):
        headers = [{"key": "Authorization", "value": "Bearer s3cret-t0ken"}]
        return {"name": path, "web": {"url": f"{receiver.url}/{path}", "headers": headers, **web}}

    told = call("told", method="POST", jsonBody={"says": "{{args.team}} {{args.outcome}}"})
    fleet.write(rollout={"before": [call("broken")], "after": [told]})
    result = fleet.run("shop:2", args={"team": "web"})

    assert "500" in result.reason
    assert receiver.calls == [
        ("/broken", "Bearer s3cret-t0ken", ""),
        ("/told", "Bearer s3cret-t0ken", '{"says": "web rolled-back"}'),
    ]
    assert "s3cret" not in (fleet.folder / "state" / "shop.json").read_text() + result.to_json()


def test_a_missing_arg_or_credential_is_refused_at_the_start(fleet):
    secret = [{"key": "Authorization", "value": {"env": "NO_SUCH_TOKEN"}}]
    for web, words in (
        ({"url": "http://127.0.0.1:9/{{args.team}}"}, "'team' has no value"),
        ({"url": "http://127.0.0.1:9/", "headers": secret}, "NO_SUCH_TOKEN is not set"),
    ):
        with pytest.raises((serinus.Refused, serinus.ConfigError), match=words):
            fleet.write(rollout={"after": [{"name": "tell", "web": web}]}).run("shop:2")
    assert not fleet.log()


def test_a_dry_run_lists_hooks_and_runs_none_even_when_live(fleet, receiver):
    rollout = {"before": [{"name": "get", "web": {"url": receiver.url}}]}
    fleet.write(rollout=rollout | {"after": [hook(fleet, "last")]})
    result = fleet.run(None, dry_run=True, live=True)

    said = [each.message for each in result.history]
    assert "the hook get (before the rollout): a dry run does not run this web hook" in said
    assert "the hook last (after the rollout): a dry run does not run this job hook" in said
    assert (result.outcome, receiver.calls, fleet.log()) == ("promoted", [], [])


def test_before_hooks_wait_for_the_release_window(fleet):
    window = {"cron": "0 9 * * *", "timeZone": "UTC", "duration": "1h"}
    fleet.write(rollout={"before": [hook(fleet, "first")], "releaseWindows": [window]})
    result = fleet.run(None, dry_run=True, scenario={"startAt": "2030-01-07T03:00:00Z"})
    assert {each.at.hour for each in result.history if each.kind == "hook"} == {9}


def test_a_step_that_raises_no_weight_keeps_its_before_hook_for_the_window(fleet):
    window = {"cron": "0 9 * * *", "timeZone": "UTC", "duration": "1h"}
    steps = [{"setWeight": 0, "before": [hook(fleet, "up")]}, {"setWeight": 50}]
    fleet.write(steps, rollout={"releaseWindows": [window]})
    result = fleet.run(None, dry_run=True, scenario={"startAt": "2030-01-07T03:00:00Z"})
    assert {each.at.hour for each in result.history if each.kind == "hook"} == {9}


def test_a_hook_may_be_a_kubernetes_job(fleet, lab, namespace):
    def job(image):
        pod = {"containers": [{"name": "main", "image": image}]}
        return {"name": "Migrate the DB", "job": {"spec": {"template": {"spec": pod}}}}

    fleet.write(rollout={"before": [job("migrate:2-failing")]})
    result = fleet.run("shop:2", namespace=namespace)
    assert result.reason.startswith("the hook Migrate the DB (before the rollout) failed: ")
    assert "exit" in result.reason
    assert not fleet.log()


COMMAND = {"name": "x", "job": {"command": ["true"]}}
HEADERS = [{"key": "Authorization", "value": "Bearer s3cret-t0ken"}]
WITH_SECRET = {"name": "x", "web": {"url": "http://127.0.0.1:9", "headers": HEADERS}}


def catalog_of(documents, shared=()):
    catalog = Catalog("operator")
    for document in documents:
        obj = as_object(document)
        home = "operator" if document["kind"] in shared else "shop"
        obj["metadata"] |= {"namespace": home, "uid": document["name"], "generation": 1}
        catalog.put(obj)
    return catalog


@pytest.mark.parametrize(
    ("options", "shared", "words"),
    [
        ({"rollout": {"before": [COMMAND]}}, (), "may run a local command"),
        ({"steps": [files.step(5, after=[COMMAND])]}, (), "may run a local command"),
        ({"steps": [files.step(5, after=[COMMAND])]}, ["Strategy"], "only the rights of"),
        ({"steps": [files.step(5, after=[WITH_SECRET])]}, ["Strategy"], "no shared credentials"),
    ],
)
def test_a_tenants_hook_has_nothing_of_the_operators(options, shared, words):
    with pytest.raises(serinus.ConfigError, match=words):
        catalog_of(files.documents(**options), shared).bundle(("Deployment", "shop", "shop"))


def test_the_daemon_finds_a_hooks_inline_credential_again():
    key = "Deployment", "shop", "shop"
    catalog = catalog_of(files.documents(rollout={"before": [WITH_SECRET]}))
    bundle = catalog.bundle(key)
    stored = type(bundle).model_validate_json(bundle.model_dump_json(by_alias=True))
    assert stored.templates != bundle.templates
    assert catalog.restore(key, stored).templates == bundle.templates


def test_the_daemon_refuses_hosts(fleet):
    statuses = catalog_of(json.loads(fleet.path.read_text())).take_statuses()
    assert "the daemon does not roll it out" in json.dumps(statuses)


def test_apply_refuses_hosts(fleet):
    done = process.serinus("apply", fleet.path, "-n", "shop")
    assert done.returncode == 2
    assert "use `serinus run` with these files" in done.stderr
