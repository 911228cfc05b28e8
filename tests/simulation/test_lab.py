"""What the simulation takes for granted of the Kubernetes clients, on a real API server."""

import asyncio
from dataclasses import replace

import pytest

from serinus.clients.kubecache import Cache, View
from serinus.clients.kubernetes import Kubernetes, KubernetesError
from serinus.engine.errors import Busy
from serinus.providers.contract import query_for
from serinus.site import Cluster, site_named
from serinus.targets.kubernetes import lease as leases
from serinus.targets.kubernetes.api import CONFIG_MAP
from tests.providers.test_job_kubernetes import smoke


def config_map(namespace):
    return {
        "apiVersion": "v1",
        "kind": "ConfigMap",
        "metadata": {"name": "a", "namespace": namespace},
    }


def test_a_view_shows_its_write_although_the_reply_is_lost_and_the_watch_lags(
    namespace, monkeypatch
):
    async def main():
        kube = Kubernetes.connect()
        quiet = {"on_change": lambda *_: None, "on_write": lambda: None}
        cache = Cache(kube, namespace, narrowed={}, unwatched=(), trim=lambda obj: obj, **quiet)
        view, send = View(cache, lambda: None), kube._transport.send
        assert await view.get(CONFIG_MAP, namespace, "a") is None
        await cache.aclose()

        async def lose_the_reply(*request):
            await send(*request)
            raise ConnectionError

        with monkeypatch.context() as patch, pytest.raises(KubernetesError):
            patch.setattr(kube._transport, "send", lose_the_reply)
            await view.create(config_map(namespace))
        assert await view.get(CONFIG_MAP, namespace, "a")
        await kube.aclose()

    asyncio.run(main())


def test_a_fenced_write_lands_only_under_the_lease(namespace, monkeypatch):
    async def main():
        kube = Kubernetes.connect()
        lease = leases.Lease(kube, namespace, "shop")
        fenced = kube.behind(lease)
        await lease.claim()
        await fenced.create(config_map(namespace))

        monkeypatch.setattr(leases, "_TRUSTED_FOR", 0)  # as if it froze after each renewal
        with pytest.raises(KubernetesError, match="has not been renewed"):
            await fenced.patch(CONFIG_MAP, namespace, "a", {"data": {"late": "yes"}})
        monkeypatch.setattr(leases, "RENEW_AFTER", 0)
        await kube.delete(leases.LEASE, namespace, "shop")
        with pytest.raises(Busy):
            await fenced.delete(CONFIG_MAP, namespace, "a")
        assert "data" not in await kube.get(CONFIG_MAP, namespace, "a")
        await kube.aclose()

    asyncio.run(main())


def test_a_pipeline_that_has_lost_its_lease_creates_no_job(lab, namespace, monkeypatch):
    async def main():
        async with Cluster(None, None) as cluster:
            site = await site_named("shop", cluster, namespace, {})
            await site.store.claim()
            async with site.hub(None) as hub:
                query = query_for("job", smoke("test:1")["provider"]["job"])
                query = replace(query, handle=(await hub.measure(query)).handle)
                lab.delete("Lease", namespace, "serinus-shop")
                monkeypatch.setattr(leases, "RENEW_AFTER", 0)
                return await hub.measure(query)

    lab.deploy(namespace, replicas=0, wait=False)
    assert "another driver took the rollout over" in asyncio.run(main()).note
    assert not lab.list("Job", namespace)
