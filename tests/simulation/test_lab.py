"""What the simulation takes for granted of the Kubernetes clients, on a real API server."""

import asyncio

import pytest

from serinus.clients.kubecache import Cache, View
from serinus.clients.kubernetes import Kubernetes, KubernetesError
from serinus.engine.errors import Busy
from serinus.targets.kubernetes import lease as leases
from serinus.targets.kubernetes.api import CONFIG_MAP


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
