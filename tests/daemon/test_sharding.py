"""Shards, their Leases, and what keeps a replica from writing late."""

import asyncio
import time
from collections import Counter
from contextlib import aclosing, asynccontextmanager

import pytest

from serinus.clients import kubefence, kubernetes
from serinus.clients.connections import Busy
from serinus.clients.endpoint import Endpoint
from serinus.clients.kubecache import Cache, View
from serinus.clients.kubernetes import Kubernetes, KubernetesError
from serinus.cluster.install import manifests
from serinus.daemon import grant, roster
from serinus.daemon.budgets import SharedConnections
from serinus.daemon.grant import Grant
from serinus.daemon.ownership import Ownership
from serinus.daemon.roster import Expelled, Roster
from serinus.daemon.shards import SHARDS, due_to, shard_of
from serinus.providers.signers import _Bearer, _TokenCache
from serinus.targets.kubernetes.api import CONFIG_MAP
from tests.daemon import audit
from tests.daemon.chaos import Trial
from tests.daemon.fleet import Daemon, install
from tests.notifications.conftest import inbox  # noqa: F401

TIMED_OUT = 'apiserver_request_terminations_total{code="504"'


def owners(names):
    dues = {name: due_to(name, frozenset(names) - {name}) for name in names}
    assert sum(map(len, dues.values())) == SHARDS
    return [next(name for name in names if shard in dues[name]) for shard in range(SHARDS)]


def test_each_shard_is_due_to_one_replica_and_only_a_newcomers_move():
    for count in range(1, 7):
        *old, new = names = [f"replica-{count}-{number}" for number in range(count + 1)]
        before, after = owners(old), owners(names)
        assert {now for was, now in zip(before, after, strict=True) if was != now} == {new}
        assert max(Counter(after).values()) < 1.5 * SHARDS / len(names)


def test_a_workloads_shard_is_the_same_in_every_release():
    assert [shard_of("shop", name) for name in ("cart", "search")] == [168, 50]


def connected(test):
    async def run():
        async with aclosing(Kubernetes.connect()) as kube:
            return await test(kube)

    return asyncio.run(run())


async def until(condition):
    async with asyncio.timeout(60):
        while not condition():  # noqa: ASYNC110
            await asyncio.sleep(0.01)


def cache_of(kube, namespace):
    quiet = {"on_change": lambda *_: None, "on_write": lambda: None}
    return Cache(kube, namespace, narrowed={}, unwatched=(), trim=dict, **quiet)


def config_map(namespace, name, **data):
    metadata = {"namespace": namespace, "name": name}
    return {"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata, "data": data}


async def granted(kube, namespace):
    member = Roster(kube, namespace, asyncio.Event())
    await member.renew(frozenset(), {})
    right = Grant(member)
    right.begun = True
    return right


def test_a_write_that_passed_its_check_and_then_froze_never_lands(lab, namespace, monkeypatch):
    def dropped():
        lines = lab.api.get("/metrics").text.splitlines()
        ours = (each for each in lines if each.startswith(TIMED_OUT) and '"configmaps"' in each)
        return sum(float(each.split()[-1]) for each in ours)

    class Freezing:
        """Blocks the event loop, as a SIGSTOP would, until the deadline is over."""

        @asynccontextmanager
        async def writing(self):
            before = dropped()
            yield lambda: lab.wait_for(lambda: dropped() > before)

    monkeypatch.setattr(kubernetes, "WRITE_DEADLINE", 0.2)
    before = lab.apply(config_map(namespace, "old", weight="0"))

    async def test(kube):
        view = View(cache_of(kube, namespace), lambda: None, Freezing())
        for write in (
            lambda: view.create(config_map(namespace, "new")),
            lambda: view.patch(CONFIG_MAP, namespace, "old", {"data": {"weight": "50"}}),
            lambda: view.delete(CONFIG_MAP, namespace, "old"),
        ):
            with pytest.raises(KubernetesError) as refusal:
                await write()
            assert refusal.value.transient

    connected(test)
    assert lab.list("ConfigMap", namespace) == [before]


def test_the_lease_is_checked_again_when_the_headers_have_gone(lab, namespace, monkeypatch):
    async def test(kube):
        right = await granted(kube, namespace)
        view = View(cache_of(kube, namespace), lambda: None, right)
        await view.create(config_map(namespace, "in-time"))
        late = asyncio.create_task(view.create(config_map(namespace, "late")))
        await asyncio.sleep(0)  # past the first check
        monkeypatch.setattr(grant, "TRUSTED_FOR", 0)
        with pytest.raises(KubernetesError, match="not been renewed"):
            await late

    monkeypatch.setattr(grant, "TRUSTED_FOR", 600)
    connected(test)
    assert [each["metadata"]["name"] for each in lab.list("ConfigMap", namespace)] == ["in-time"]


def test_a_shard_is_kept_until_a_write_without_an_answer_can_land_no_more(namespace, monkeypatch):
    async def test(kube):
        right, began = await granted(kube, namespace), time.monotonic()
        with pytest.raises(KubernetesError):
            async with right.writing() as last_check:
                last_check()
                raise KubernetesError(0, "Unreachable", "the connection was cut")
        await right.fallen_silent()
        assert time.monotonic() - began >= 0.3

    monkeypatch.setattr(kubefence, "WRITE_DEADLINE", 0.3)
    connected(test)


def test_silence_expels_a_replica_for_good_and_a_wrong_clock_does_not(lab, namespace, monkeypatch):
    async def test(kube):
        slow, judge = (Roster(kube, namespace, asyncio.Event()) for _ in range(2))
        await slow.renew(frozenset({0, 255}), {})
        lab.patch(
            "Lease", namespace, slow.name, {"spec": {"renewTime": "2001-01-01T00:00:00.000000Z"}}
        )
        monkeypatch.setattr(roster, "RENEW_AFTER", 0)
        assert [each.claims for each in await judge.others()] == [{0, 255}]
        await slow.others()

        monkeypatch.setattr(roster, "PERIOD", 0)
        assert await judge.others() == []
        with pytest.raises(KubernetesError):
            await slow.renew(frozenset({0}), {})
        with pytest.raises(Expelled):
            await slow.others()

    connected(test)
    assert lab.list("Lease", namespace) == []


def test_a_cache_whose_watch_has_gone_quiet_catches_up(lab, namespace):
    async def stalled(*_):
        await asyncio.Event().wait()
        yield

    async def test(kube):
        kube.watch = stalled
        async with aclosing(cache_of(kube, namespace)) as cache:
            view = View(cache, lambda: None)
            lab.apply(config_map(namespace, "gone"))
            assert await view.get(CONFIG_MAP, namespace, "gone")
            lab.delete("ConfigMap", namespace, "gone")
            new = lab.apply(config_map(namespace, "new"))
            assert not await view.get(CONFIG_MAP, namespace, "new")
            await cache.catch_up([CONFIG_MAP])
            assert await view.list(CONFIG_MAP, namespace) == [new]

    connected(test)


@pytest.mark.parametrize(("vital", "status"), [((), 0), ((), 500), ([CONFIG_MAP], 500)])
def test_a_kind_that_cannot_be_listed_is_never_read_stale_and_stops_only_its_readers(
    lab, namespace, vital, status
):
    async def test(kube):
        pages, refused, broken = kube.pages, [], False

        def fickle(*arguments):
            if broken:
                refused.append(arguments)
                raise KubernetesError(status, "", "the conversion webhook failed")
            return pages(*arguments)

        kube.pages = fickle
        async with aclosing(cache_of(kube, namespace)) as cache:
            view = View(cache, lambda: None)
            await view.list(CONFIG_MAP, namespace)
            broken = True
            catching_up = asyncio.create_task(cache.catch_up(vital))
            await until(lambda: len(refused) > 1)
            assert catching_up.done() != bool(vital)
            if not vital:
                with pytest.raises(KubernetesError, match="conversion webhook"):
                    await view.list(CONFIG_MAP, namespace)
            new, broken = lab.apply(config_map(namespace, "new")), False
            await catching_up
            await until(lambda: cache.informer(CONFIG_MAP).synced)
            assert await view.get(CONFIG_MAP, namespace, "new") == new

    connected(test)


def test_a_reader_is_woken_by_what_it_lists_and_not_by_a_label_that_others_share(lab, namespace):
    async def test(kube):
        async with aclosing(cache_of(kube, namespace)) as cache:
            shop, cart, every = views = [View(cache, lambda: None) for _ in range(3)]
            for view, labels in zip(
                views, ("app=shop,tier=web", "app=cart,tier=web", None), strict=True
            ):
                await view.list(CONFIG_MAP, namespace, labels)

            async def woken_by(**labels):
                before, obj = [each.changes for each in views], config_map(namespace, "one")
                obj["metadata"]["labels"] = labels
                written = lab.apply(obj)
                await until(lambda: cache.informer(CONFIG_MAP).get(namespace, "one") == written)
                return [each for each, was in zip(views, before, strict=True) if each.changes > was]

            assert await woken_by(app="shop", tier="web", more="x") == [shop, every]
            assert await woken_by(app="cart", tier="web") == [shop, cart, every]  # it left one list
            every.done_with_list(CONFIG_MAP, namespace)
            await shop.aclose()
            assert await woken_by(app="shop", tier="web") == [cart]

    connected(test)


def test_a_replica_that_may_not_write_its_lease_is_not_ready(lab, namespace, tmp_path):
    objects = manifests(namespace, one_namespace=True)
    for rule in (rule for each in objects if each["kind"] == "Role" for rule in each["rules"]):
        if "leases" in rule["resources"]:
            rule["verbs"] = ["get", "list", "watch"]
    install(lab, namespace, objects)
    daemon = Daemon(lab.kubeconfig_for(namespace, "serinus"), tmp_path / "log", "--one-namespace")
    try:
        lab.wait_for(lambda: "cannot renew the Lease" in daemon.log.read_text())
        answer = daemon.get("/readyz")
        assert answer.status_code == 503 and "no Lease" in answer.text
        install(lab, namespace)
        lab.wait_for(lambda: daemon.ready)
    finally:
        daemon.stop()


class Idle:
    """A crew with no workloads."""

    def __init__(self):
        self.kept = set()

    async def catch_up(self, *_):
        pass

    end = wind_down = catch_up

    def begin(self, shards):
        pass

    def better_not_moved(self):
        return self.kept


@asynccontextmanager
async def replica(kube, namespace, crew=None):
    async with aclosing(SharedConnections()) as connections:
        ownership = Ownership(kube, namespace, crew or Idle(), connections)
        task = asyncio.create_task(ownership.run())
        try:
            await until(lambda: ownership.share)
            yield ownership, connections
        finally:
            task.cancel()
            await asyncio.wait([task])


def test_shards_that_are_better_not_moved_go_later(namespace):
    async def test(kube):
        crew = Idle()
        crew.kept = set(range(128))
        async with replica(kube, namespace, crew) as (old, _), replica(kube, namespace) as (new, _):
            await until(lambda: old.share + new.share == 1)
            assert all(old.grant_for(shard) and not new.grant_for(shard) for shard in crew.kept)
            crew.kept = set()
            await until(lambda: any(map(new.grant_for, range(128))))

    connected(test)


def test_a_rate_limit_that_one_replica_meets_holds_back_that_account_on_all(
    lab,
    namespace,
    inbox,  # noqa: F811
):
    def account(connections, client):
        tokens = connections.keep(("oauth2", client, "s3cret"), _TokenCache)
        return Endpoint(connections, inbox.url(), 30, signer=_Bearer(tokens, "token", True))

    async def is_held(connections, client):
        try:
            await account(connections, client).send("POST", body=b"{}")
        except Busy:
            return True
        return False

    async def test(kube):
        async with replica(kube, namespace) as (_, one), replica(kube, namespace) as (_, other):
            account(one, "ada").hold(600)
            async with asyncio.timeout(60):
                while not await is_held(other, "ada"):  # noqa: ASYNC110
                    await asyncio.sleep(0.02)
            assert not await is_held(other, "bob")
            async with replica(kube, namespace) as (_, newcomer):
                assert await is_held(newcomer, "ada")
            assert "s3cret" not in str(lab.list("Lease", namespace))

    connected(test)


def test_replicas_divide_a_servers_slots():
    async def run():
        connections, inside = SharedConnections(), []
        connections.share_with([{}, {}])

        async def ask():
            async with connections.turn("server", "account", 60):
                inside.append(None)
                await asyncio.Event().wait()

        await asyncio.wait([asyncio.create_task(ask()) for _ in range(20)], timeout=0.05)
        return len(inside)

    assert asyncio.run(run()) == 16 // 3


def test_rollouts_end_the_same_with_replicas_killed_and_frozen_and_the_api_server_restarted(
    lab, namespace, tmp_path
):
    trial = Trial(lab, namespace, tmp_path, count=12, measurements=4)
    with trial.running():
        with trial.release(), trial.frozen():
            trial.kill()
        with trial.release():
            trial.restart_api_server()
    moves, problems = trial.verdict()
    assert moves and not problems
    # The check can fail: without the expulsions, the takeovers were second writers.
    unexplained = [each for each in audit.writes(tmp_path) if "replica" not in each["requestURI"]]
    assert audit.changes_of_writer(unexplained)[1]
