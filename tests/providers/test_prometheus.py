import math

import pytest

from serinus.engine.evidence import Fault, Gap
from serinus.providers.contract import Reply, StandIn
from tests.providers.helpers import measure, params, prometheus_reply, vector


def read(reply):
    with StandIn(reply) as server:
        return measure("prometheus", {"query": "up"}, {"address": server.url})


def matrix(*series):
    rows = [{"metric": {}, "values": [[1, str(n)] for n in points]} for points in series]
    return prometheus_reply("matrix", rows)


def test_a_vector_names_each_series():
    value = read(vector(1, "+Inf"))
    assert (value.result, value.gap) == ([1.0, math.inf], None)
    assert value.series == ('{pod="p0"}', '{pod="p1"}')


def test_nan_is_a_gap_that_keeps_the_other_series():
    value = read(vector("NaN", 2))
    assert (value.gap, value.present.result) == (Gap.NAN, [2.0])
    assert (value.present.series, value.present.sent) == (('{pod="p1"}',), "up")
    for reply in vector("NaN"), prometheus_reply("scalar", [1, "NaN"]):
        assert (read(reply).gap, read(reply).present) == (Gap.NAN, None)


def test_a_range_drops_nan_points_but_not_a_nan_series():
    value = read(matrix([1, "NaN", 2], [3]))
    assert (value.result, value.gap, len(value.series)) == ([1.0, 2.0, 3.0], None, 3)
    value = read(matrix([1, "NaN"], ["NaN"]))
    assert (value.gap, value.present.result) == (Gap.NAN, [1.0])


@pytest.mark.parametrize(
    ("more", "gap"),
    [
        ({"warnings": ["receive series from store: unavailable"]}, Gap.PARTIAL),
        ({"warnings": ["PromQL warning: encountered a mix of histograms"]}, Gap.PARTIAL),
        ({"isPartial": True}, Gap.PARTIAL),
        ({"warnings": ["PromQL info: metric might not be a counter"]}, None),
        ({"infos": ["PromQL info: metric might not be a counter"]}, None),
    ],
)
def test_partial_answers_cannot_pass_but_hints_can(more, gap):
    value = read(vector(1, **more))
    assert (value.gap, bool(value.note)) == (gap, True)


@pytest.mark.parametrize(
    ("reply", "words"),
    [
        (prometheus_reply("string", [1, "5"]), "gives a string"),
        (prometheus_reply("vector", [{"histogram": [1, {}]}]), "native histograms"),
        (prometheus_reply("vector", [{"value": [1, None]}]), "malformed"),
        (Reply({"status": "error", "errorType": "timeout", "error": "late"}), "200: timeout: late"),
        (Reply({**vector(1).body, "status": "error", "error": "late"}), "late"),
    ],
)
def test_what_is_not_numbers_is_a_fault(reply, words):
    fault = read(reply)
    assert isinstance(fault, Fault) and words in fault.message and fault.sent == "up"


def test_the_request_has_the_time_the_tenant_and_the_addresss_own_parts():
    with StandIn(vector(1)) as server:
        account = {"address": f"{server.url}/prom/?dedup=true", "tenant": "{{args.namespace}}"}
        block = {"query": "up", "timeout": "{{args.t}}"}
        measure("prometheus", block, account, at=100.25, args={"namespace": "shop", "t": "7s"})
    (request,) = server.received
    assert request.target.startswith("/prom/api/v1/query?")
    assert params(request) == {
        "dedup": "true",
        "query": "up",
        "time": "100.250",
        "timeout": "7.000",
    }
    assert request.headers["x-scope-orgid"] == "shop"


def test_a_range_is_reckoned_from_the_time_of_the_query():
    span = {"start": 'now() - duration("{{args.back}}")', "step": "30s"}
    with StandIn(matrix([1])) as server:
        block = {"query": "up", "rangeQuery": span}
        measure("prometheus", block, {"address": server.url}, at=1000.5, args={"back": "5m"})
    sent = params(server.received[0])
    assert (sent["start"], sent["end"], sent["step"]) == ("700.500", "1000.500", "30.000")


@pytest.mark.parametrize(
    "reply",
    [
        matrix([1, "NaN"], [2]),
        *(Reply(matrix([1]).body | more) for more in ({"warnings": ["w"]}, {"infos": ["i"]})),
        Reply(matrix([1]).body | {"isPartial": True}),
        Reply(matrix([1]).body | {"status": "error", "error": "late"}),
        prometheus_reply("matrix", [{"metric": {"pod": "a"}, "values": [[1.5, "2"]]}]),
        prometheus_reply("matrix", [{"values": [[1, "2"]], "histograms": []}]),
        prometheus_reply("matrix", [{"values": [[1, 2]]}]),
        prometheus_reply("matrix", [{"values": [[1]]}]),
        prometheus_reply("matrix", None),
        vector(1),
    ],
)
def test_a_reply_reads_the_same_for_a_range_query(reply):
    block = {"query": "up", "rangeQuery": {"start": 'now() - duration("5m")', "step": "30s"}}
    with StandIn(reply) as server:
        ranged = measure("prometheus", block, {"address": server.url})
        instant = measure("prometheus", {"query": "up"}, {"address": server.url})
    for name in ("result", "series", "gap", "note", "message"):
        assert getattr(ranged, name, None) == getattr(instant, name, None)


def test_a_long_query_goes_in_the_body():
    pods = f"shop-5d9f-({'|'.join(f'{n:05}' for n in range(1000))})"
    with StandIn(vector(1)) as server:
        block = {"query": 'up{pod=~"{{args.canary-pods}}"}'}
        measure("prometheus", block, {"address": server.url}, args={"canary-pods": pods})
    (request,) = server.received
    assert (request.method, request.target) == ("POST", "/api/v1/query")
    assert params(request)["query"] == f'up{{pod=~"{pods}"}}'
