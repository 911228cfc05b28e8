"""One router's objects in the lab, moved by `TrafficControl` alone. There are no pods."""

import asyncio

from serinus.clients.kubernetes import Kubernetes
from serinus.engine.world import Routing
from serinus.spec.routes import HeaderRoute
from serinus.spec.traffic import Traffic
from serinus.targets.kubernetes.api import DEPLOYMENT
from serinus.targets.kubernetes.traffic import TrafficControl
from tests.routers.cases import case, kinds_of, routes_in
from tests.routers.routed import content, header_route, install

OLD, NEW = "old", "new"
ADOPTED = Routing(OLD, OLD)
ROUTES = tuple(
    HeaderRoute.model_validate(each)
    for each in (header_route("qa", exact="yes"), header_route("beta", prefix="beta."))
)


class Bench:
    def __init__(self, lab, namespace, name, runner: asyncio.Runner):
        self.lab, self.namespace, self.run = lab, namespace, runner.run
        self.traffic, self.objects, self.app = case(name)
        self.kinds = kinds_of(self.traffic, self.objects)
        self.kube = Kubernetes.connect()
        install(lab, namespace, self.traffic, self.objects)
        self.restart()

    def use(self, **traffic):
        self.traffic |= traffic
        self.kinds = kinds_of(self.traffic, self.objects)
        self.restart()
        return self

    def add(self, *objects):
        self.objects += objects
        install(self.lab, self.namespace, self.traffic, objects)
        return self.use()

    def restart(self, workload="shop", kind=DEPLOYMENT):
        """As another driver would, knowing nothing but the cluster."""
        traffic = Traffic.model_validate(self.traffic)
        self.control = TrafficControl(self.kube, self.namespace, workload, traffic, kind)

    def check(self, routes=(), baseline=""):
        labels = {"app": self.app}
        return self.run(
            self.control.check(labels, labels, [Routing("stable", "canary", 30, routes, baseline)])
        )

    def observe(self, routing, sets=None, pods=()):
        return self.run(self.control.observe(routing, sets or {}, pods))

    def move(self, routing):
        """Converge until nothing is left to do, and return the last observation."""
        for _ in range(5):
            seen = self.observe(routing)
            if not self.run(self.control.converge(seen)):
                return seen
        raise AssertionError(f"it keeps writing: {seen}")

    def listed(self):
        return [each for kind in self.kinds for each in self.lab.list(kind, self.namespace)]

    def contents(self):
        return list(map(content, self.listed()))

    def versions(self):
        return [each["metadata"]["resourceVersion"] for each in self.listed()]

    def routes(self, by_header=False):
        routes = routes_in(self.traffic, self.listed())
        return [weights for header, weights in routes if header == by_header]

    def assert_split(self, **weights):
        routes = self.routes()
        assert routes
        assert routes == [weights] * len(routes)

    def get(self, kind, name="shop"):
        return self.lab.get(kind, self.namespace, name)

    def patch(self, kind, body, name="shop"):
        return self.lab.patch(kind, self.namespace, name, body)

    def sync(self, *, replace):
        """What a Git sync does: apply the files again, or replace the objects with them."""
        for each in self.objects:
            if replace:
                live = self.get(each["kind"], each["metadata"]["name"])
                version = {"resourceVersion": live["metadata"]["resourceVersion"]}
                path = self.lab.path(
                    each["kind"], self.namespace, each["metadata"]["name"], each["apiVersion"]
                )
                self.lab.call("PUT", path, each | {"metadata": each["metadata"] | version})
            else:
                self.lab.apply(each, self.namespace)
