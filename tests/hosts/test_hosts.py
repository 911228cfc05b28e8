"""Rollouts over hosts, judged by the commands that were run."""

import getpass
import json
import shlex
from pathlib import Path

import pytest

import serinus
from tests.cli import process
from tests.hosts.fleet import HOLD_AT_HALF, wait_for


def test_groups_go_in_order_and_a_batch_stays_within_one(fleet):
    groups = [{"name": "one", "hosts": ["a"], "batchSize": 5}]
    groups += [{"name": "two", "hosts": ["b", "c", "d"], "batchSize": "67%"}]
    result = fleet.write([{"setWeight": 100}], groups=groups).run("shop:2")

    assert (result.outcome, fleet.serving()) == ("promoted", {"shop:2": 4})
    assert fleet.log()[:4] == [f"{x} a shop:2" for x in ("drain", "deploy", "health", "enable")]
    assert {line.split()[1] for line in fleet.log()[4:12]} == {"b", "c"}
    assert fleet.log()[12] == "drain d shop:2"


@pytest.mark.parametrize(
    ("trouble", "limits", "words"),
    [
        ("fail.deploy", {}, "deploy failed on b: sh exited 3; its output ends:\ndisk full"),
        ("fail.health", {"healthTimeout": "2s"}, "b is not healthy after 2s: health failed on b"),
        ("hang.deploy", {"timeout": "2s"}, "b: sh timed out after 2s; its output ends:\nstill"),
    ],
)
def test_a_bad_command_undoes_exactly_the_touched_hosts(fleet, monkeypatch, trouble, limits, words):
    monkeypatch.setenv("DEPLOY_TOKEN", "t0ps3cret-value")
    fleet.write(**limits).script(f"{trouble}.b.shop:2")
    result = fleet.run("shop:2")

    assert result.exit_code == 1
    assert words in result.reason
    assert "t0ps3cret" not in result.to_json()
    assert fleet.log("rollback") == ["rollback b shop:1", "rollback a shop:1"]
    assert "enable b shop:2" not in fleet.log()
    assert {line.split()[1] for line in fleet.log()} == {"a", "b"}
    assert fleet.serving() == {"shop:1": 4}


def test_a_dead_host_holds_up_no_other_and_abort_tries_it_again(fleet):
    told = {"name": "tell", "job": {"command": fleet.command("{{args.outcome}}")}}
    fleet.write(rollout={"after": [told]}).script("fail.deploy.b.shop:2", "fail.rollback.b.shop:1")
    result = fleet.run("shop:2")

    assert result.exit_code == 4
    assert "cannot finish: rollback failed on b" in result.reason
    assert (fleet.serving(), fleet.out()) == ({"shop:1": 3}, {"b"})
    assert fleet.log()[-1].strip() == "error"

    fleet.unscript("fail.rollback.b.shop:1")
    assert fleet.act("abort").outcome == "rolled-back"
    assert fleet.serving() == {"shop:1": 4}
    assert fleet.log()[-1].strip() == "rolled-back"


def test_a_rollback_that_breaks_a_serving_host_goes_no_further(fleet):
    fleet.write([{"setWeight": 75, "pause": {}}]).run("shop:2")
    fleet.script(*(f"fail.rollback.{host}.shop:1" for host in "abc"))

    assert fleet.act("abort").exit_code == 4
    assert fleet.out() == {"c"}


@pytest.mark.parametrize("then", ["resume", "abort"])
def test_a_kill_during_a_command_loses_no_host(fleet, then):
    fleet.script("hang.deploy.b.shop:2")
    child = fleet.start_run("shop:2")
    wait_for(lambda: "deploy b shop:2" in fleet.log())
    assert str(child.pid) in fleet.act("status").driver
    with pytest.raises(serinus.Refused, match=f"being rolled out by process {child.pid}"):
        fleet.run("shop:3")
    child.kill()
    child.wait()
    fleet.unscript("hang.deploy.b.shop:2")
    assert fleet.act("status").driver is None

    if then == "resume":
        assert fleet.run("shop:2").outcome == "promoted"
        assert [line.split()[1] for line in fleet.log("deploy")] == list("abbcd")
    else:
        assert fleet.act("abort").outcome == "rolled-back"
        assert fleet.log("rollback") == ["rollback b shop:1", "rollback a shop:1"]
    assert fleet.serving() == {"shop:2" if then == "resume" else "shop:1": 4}


def test_another_process_leaves_a_request_for_the_driver(fleet):
    child = fleet.write([{"setWeight": 25, "pause": {"duration": "1h"}}]).start_run("shop:2")
    wait_for(lambda: "enable a shop:2" in fleet.log())

    assert fleet.act("abort").reason == f"aborted by {getpass.getuser()}"
    assert json.loads(child.communicate()[0])["outcome"] == "rolled-back"
    assert fleet.serving() == {"shop:1": 4}


def test_the_printed_commands_work_without_a_kubeconfig(fleet):
    held = process.serinus("run", fleet.write(HOLD_AT_HALF).path, "--image", "shop:2")
    assert held.returncode == 5
    (line,) = (each for each in held.stdout.splitlines() if "serinus abort" in each)
    words = shlex.split(line, comments=True)

    assert words == ["serinus", "abort", "shop", "--files", str(fleet.path)]
    assert process.serinus(*words[1:]).returncode == 0
    assert fleet.serving() == {"shop:1": 4}


def test_a_host_dropped_from_the_files_is_still_rolled_back(fleet):
    fleet.write(HOLD_AT_HALF).run("shop:2")
    fleet.write(HOLD_AT_HALF, groups=[{"name": "rest", "hosts": ["d", "c", "b"]}]).act("abort")
    assert sorted(fleet.log("rollback")) == ["rollback a shop:1", "rollback b shop:1"]


def test_another_image_supersedes_and_a_restart_deploys_again(fleet):
    fleet.write(HOLD_AT_HALF).run("shop:2")
    assert fleet.write([{"setWeight": 25}]).run("shop:3").outcome == "promoted"
    assert fleet.act("restart").outcome == "promoted"
    assert fleet.log("deploy")[-8:] == [f"deploy {host} shop:3" for host in "abcdabcd"]
    assert fleet.act("rollback").outcome == "rolled-back"
    assert fleet.serving() == {"shop:1": 4}


def test_weight_goes_only_to_hosts_that_serve(fleet):
    steps = [{"setWeight": 5, "pause": {}}]
    held = fleet.write(steps, commands={"setWeight": fleet.command("weigh")}).run("shop:2")
    assert (held.canary.weight, held.canary.pods) == (5, 1)
    fleet.act("promote")

    assert (fleet.folder / "weights").read_text().splitlines() == [
        *("0 /b,c,d", "5 a/b,c,d", "33 a/c,d", "67 a,b/d", "100 a,b,c/", "100 a,b,c,d/"),
        "0 /a,b,c,d",
    ]


def test_hooks_run_for_each_host_of_their_groups(fleet):
    before = [{"name": "empty", "command": fleet.command("empty"), "groups": ["rest"]}]
    after = [{"name": "warm", "command": fleet.command("warm"), "onFailure": "continue"}]
    fleet.write([{"setWeight": 75}], before=before, after=after)
    fleet.script("fail.warm.a.shop:2", "fail.empty.c.shop:2", "fail.empty.b.shop:1")
    result = fleet.run("shop:2")

    assert result.reason.startswith("the hook empty failed on c")
    assert any("although the hook warm failed on a" in each.message for each in result.history)
    assert fleet.log("empty", "warm", "rollback") == [
        *("warm a shop:2", "empty b shop:2", "warm b shop:2", "empty c shop:2"),
        *("empty b shop:1", "rollback b shop:1", "warm b shop:1"),
        *("rollback a shop:1", "warm a shop:1"),
    ]


def test_a_dry_run_turns_weights_into_hosts_and_runs_nothing(fleet):
    groups = [{"name": "all", "hosts": [f"h{n}" for n in range(5000)], "batchSize": "1%"}]
    result = fleet.write([{"setWeight": 3, "pause": {}}], groups=groups).run(None, dry_run=True)

    assert (result.canary.pods, result.stable.pods) == (150, 4850)
    assert not fleet.log()
    assert not (fleet.folder / "state").exists()


@pytest.mark.parametrize(
    ("fields", "image", "words"),
    [
        ({"currentImage": None}, "shop:2", "add currentImage"),
        ({}, "shop;reboot", "not safe to hand to a command"),
        ({}, "web=shop:2", "no manifest or containers"),
        ({"commands": {"rollback": ["no-such-program"]}}, "shop:2", "rollback of shop cannot be"),
        ({"commands": {"deploy": ["echo", "{{args.hots}}"]}}, "shop:2", "did you mean 'host'"),
        ({"commands": {"enable": None}}, "shop:2", "drain and enable go together"),
        ({"groups": [{"name": "x", "hosts": ["a", "a"]}]}, "shop:2", "listed twice"),
        ({"groups": [{"name": "x", "hosts": ["-v"]}]}, "shop:2", "not safe"),
        ({"groups": [{"name": "x", "hosts": ["a"], "batchSize": 0}]}, "shop:2", "not a number"),
        ({"after": [{"name": "x", "command": ["true"], "groups": ["y"]}]}, "shop:2", "no group"),
    ],
)
def test_bad_input_is_refused_before_any_command(fleet, fields, image, words):
    with pytest.raises((serinus.Refused, serinus.ConfigError), match=words):
        fleet.write(**fields).run(image)
    assert not fleet.log()


def test_rollback_after_a_promotion_uses_its_command_and_no_hook_blocks_it(fleet):
    fleet.write(before=[{"name": "empty", "command": fleet.command("empty")}]).run("shop:2")
    fleet.script("fail.empty.c.shop:1")
    result = fleet.act("rollback")

    assert result.outcome == "rolled-back"
    assert "shop:1 serves 100% (4/4 hosts ready)" in result.serving
    assert fleet.log("rollback") == [f"rollback {host} shop:1" for host in "abcd"]
    fleet.run("shop:2", retry=True)
    assert fleet.log("deploy", "rollback")[-1] == "deploy d shop:2"


def test_a_lost_record_of_hosts_is_not_taken_for_an_untouched_fleet(fleet):
    fleet.write(HOLD_AT_HALF).run("shop:2")
    (fleet.folder / "state" / "shop.json.hosts").unlink()
    with pytest.raises(serinus.Refused, match=r"shop\.json\.hosts is gone"):
        fleet.act("abort")


def test_an_abort_before_the_first_host_is_touched_deploys_nothing(fleet):
    fleet.write(before=[{"name": "empty", "command": fleet.command("empty")}])
    fleet.script("hang.empty.a.shop:2")
    child = fleet.start_run("shop:2")
    wait_for(fleet.log)
    child.terminate()
    wait_for(lambda: "interrupted" in fleet.act("status").reason)
    fleet.unscript("hang.empty.a.shop:2")

    assert json.loads(child.communicate(timeout=30)[0])["outcome"] == "rolled-back"
    assert fleet.log() == ["empty a shop:2"]


def test_a_failure_before_the_first_host_is_touched_ends_cleanly(fleet):
    fleet.write(before=[{"name": "empty", "command": fleet.command("empty")}])
    fleet.script("fail.empty.a.shop:2")
    assert (fleet.run("shop:2").exit_code, fleet.log()) == (1, ["empty a shop:2"])


def test_a_rollback_that_was_stuck_itself_can_be_asked_for_again(fleet):
    fleet.write().run("shop:2")
    fleet.write(HOLD_AT_HALF).run("shop:3")
    fleet.script("fail.rollback.b.shop:2", "fail.rollback.b.shop:1")
    assert fleet.act("rollback", to="shop:1").outcome == "error"
    fleet.unscript("fail.rollback.b.shop:1")
    assert fleet.act("rollback", to="shop:1").outcome == "rolled-back"
    assert fleet.serving() == {"shop:1": 4}


def test_two_fleets_cannot_share_a_state_file(fleet):
    fleet.write([{"setWeight": 0, "pause": {}}]).run("shop:2")
    with pytest.raises(serinus.Refused, match="is the record of shop"):
        fleet.write(name="cart").run("cart:2")


def test_the_example_has_no_warning_and_rehearses():
    example = Path(__file__).parents[2] / "examples/hosts"
    assert serinus.validate(example) == []
    assert serinus.run(serinus.load(example), dry_run=True).canary.pods == 5
