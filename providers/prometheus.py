"""Prometheus, and the stores that speak its query API."""

import json
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime
from math import ceil, floor, isnan
from types import SimpleNamespace
from typing import Any, Literal, TypedDict
from urllib.parse import quote

import msgspec

from serinus.clients.endpoint import Send
from serinus.clients.messages import Response
from serinus.engine.evidence import Gap, History, Value
from serinus.providers import escaping, values
from serinus.providers.access import connect
from serinus.providers.call import Call
from serinus.providers.errors import ProviderError, bad_reply
from serinus.providers.history import Point, in_turn, split, within
from serinus.providers.signers import FORM
from serinus.providers.vendor import Vendor
from serinus.providers.windows import Window
from serinus.spec.providers.prometheus import PrometheusAccount, PrometheusQuery, time_of

# Proxies refuse long URLs, but some allow only GET, so POST is kept for when it is needed.
_LONGEST_GET = 2000
# Prometheus refuses over 11,000 points a series, and a reply of many series must fit our limit.
_MOST_POINTS = 5000


class Prometheus(Vendor[PrometheusQuery, PrometheusAccount]):
    async def measure(
        self, call: Call, block: PrometheusQuery, account: PrometheusAccount
    ) -> Value:
        call.sent = await call.text(block.query, escaping.PROMQL)
        at = call.query.at
        times = {"time": at}
        if span := block.range_query:
            start, end = await call.text(span.start), await call.text(span.end)
            try:
                times = {"start": time_of(start, at), "end": time_of(end, at), "step": span.step}
            except ValueError as error:
                raise ProviderError(f"rangeQuery: {error}") from None
        return _read(await _fetch(call, block, account, times))

    async def history(
        self, call: Call, block: PrometheusQuery, account: PrometheusAccount
    ) -> History:
        period, span = call.query.period, block.range_query
        assert period
        call.sent = await call.text(block.query, escaping.PROMQL)
        step, since, until = period.step, 0.0, 0.0
        if span:
            start, end = await call.text(span.start), await call.text(span.end)
            if "date(" in start + end:
                raise ProviderError("a rangeQuery with a fixed date cannot be replayed")
            step, since, until = span.step, time_of(start, 0), time_of(end, 0)

        async def fetch(steps: Window) -> Any:
            first, last = (period.start + step * index for index in (steps.start, steps.end - 1))
            return await _fetch(call, block, account, {"start": first, "end": last, "step": step})

        found: dict[str, list[Point]] = {}
        every = Window(floor(since / step), ceil((period.end - period.start + until) / step) + 1)
        async for _, document in in_turn(period, split(every, _MOST_POINTS), fetch):
            if (whole := _read(document)).gap is Gap.PARTIAL:
                raise ProviderError(f"the reply is partial: {whole.note}")
            for series in document["data"]["result"] or ():
                points = found.setdefault(_label(series.get("metric") or {}), [])
                points += [(float(at), float(text)) for at, text in series["values"]]

        def read(at: float, scale: float) -> Value:
            start, end = at + since - step / 2, at + until + step / 2
            cut = [(name, within(points, start, end, scale)) for name, points in found.items()]
            if span:
                return _matrix([(name, [n for _, n in points]) for name, points in cut if points])
            known = [(name, points[0][1]) for name, points in cut if points]
            return values.numbers([number for _, number in known], [name for name, _ in known])

        return History(period, read)


async def _fetch(
    call: Call, block: PrometheusQuery, account: PrometheusAccount, times: dict[str, float]
) -> Any:
    query, timeout = call.sent, block.timeout or account.timeout
    tenant = {"x-scope-orgid": await call.text(account.tenant)} if account.tenant else {}
    server = await connect(call, account.address, timeout, account, tenant)
    base, _, fixed = server.url.partition("?")
    base = base.rstrip("/")
    params = {name: f"{seconds:.3f}" for name, seconds in (*times.items(), ("timeout", timeout))}
    if "step" in times:
        reply = await server.drive(
            (query, *times.items()), lambda send: _ask_range(send, base, fixed, query, params)
        )
    else:
        # A fleet sends these by the thousand, and the blocking client would need a thread for each.
        request = _request(f"{base}/api/v1/query", fixed, {"query": query, **params})
        reply = await server.send(*request, read_only=True)
    return _document(reply, _range_json if "step" in times else Response.json)


def _request(
    url: str, fixed: str, params: dict[str, str]
) -> tuple[str, str, dict[str, str], bytes]:
    pairs = [f"{name}={quote(value, safe='')}" for name, value in params.items()]
    encoded = "&".join([fixed, *pairs] if fixed else pairs)
    if len(encoded) > _LONGEST_GET:
        return "POST", url, FORM, encoded.encode()
    return "GET", f"{url}?{encoded}", {}, b""


class _Session:
    """The client's transport. It keeps the reply, as the client drops its type and warnings."""

    verify = cert = None
    reply: Response

    def __init__(self, send: Send, fixed_params: str) -> None:
        self._send, self._fixed = send, fixed_params

    def mount(self, prefix: str, adapter: Any) -> None:
        return

    def request(self, url: str, params: dict[str, str], **_: Any) -> Any:
        self.reply = self._send(*_request(url, self._fixed, params))
        return SimpleNamespace(status_code=200, json=lambda: {"data": {"result": []}})


def _ask_range(send: Send, base: str, fixed: str, query: str, params: dict[str, str]) -> Response:
    from prometheus_api_client import PrometheusConnect

    session = _Session(send, fixed)
    start, end = (datetime.fromtimestamp(float(params[name]), UTC) for name in ("start", "end"))
    client = PrometheusConnect(base, session=session)
    client.custom_query_range(query, start, end, params["step"], params)
    return session.reply


class _Series(TypedDict, total=False):
    metric: Any
    values: list[tuple[float, str]]
    histograms: Any


class _Matrix(TypedDict):
    resultType: Literal["matrix"]
    result: list[_Series]


class _RangeReply(TypedDict, total=False):
    status: Any
    data: _Matrix
    warnings: Any
    infos: Any
    isPartial: Any


def _range_json(reply: Response) -> Any:
    """Points come as tuples, which the garbage collector stops following. Lists it never does."""
    try:
        return msgspec.json.decode(reply.body, type=_RangeReply)
    except msgspec.DecodeError:
        return reply.json()


def _document(reply: Response, parse: Callable[[Response], Any]) -> Any:
    with suppress(ValueError, LookupError, TypeError):
        document = parse(reply)
        if reply.status == 200 and document["status"] == "success":
            document["data"]["result"]
            return document
    raise _refusal(reply)


def _refusal(reply: Response) -> ProviderError:
    try:
        document = reply.json()
        return bad_reply(reply, f"{document.get('errorType', 'error')}: {document['error']}")
    except (ValueError, LookupError, AttributeError):
        error = bad_reply(reply)
        return ProviderError(f"not a query result: {error}") if reply.ok else error


def _read(document: dict[str, Any]) -> Value:
    try:
        value = _value(document["data"]["resultType"], document["data"]["result"])
    except (ValueError, LookupError, TypeError, AttributeError) as error:
        raise ProviderError(f"HTTP 200, but the result is malformed: {error!r}") from None
    warnings = [str(warning) for warning in document.get("warnings") or ()]
    if document.get("isPartial"):  # VictoriaMetrics
        warnings.append("some storage nodes did not answer")
    note = "; ".join([*warnings, *map(str, document.get("infos") or ())])
    # Thanos, and Prometheus before it had `infos`, put hints among the warnings. Any other
    # warning, PromQL's own included, can mean that samples were left out.
    if any("PromQL info:" not in warning for warning in warnings):
        return replace(value, gap=Gap.PARTIAL, present=None, note=note)
    return replace(value, note=note) if note else value


def _value(kind: str, result: Any) -> Value:
    if kind == "scalar":
        return values.number(float(result[1]))
    if kind not in ("vector", "matrix"):
        raise ProviderError(f"the query gives a {kind}, not numbers")
    result = result or []
    if any("histogram" in series or "histograms" in series for series in result):
        raise ProviderError("the query gives native histograms: wrap it in histogram_quantile()")
    if kind == "vector":
        samples = [float(series["value"][1]) for series in result]
        return values.numbers(samples, [_label(series.get("metric") or {}) for series in result])
    return _matrix(
        [
            (_label(series.get("metric") or {}), [float(text) for _, text in series["values"]])
            for series in result
        ]
    )


def _matrix(result: list[tuple[str, list[float]]]) -> Value:
    points: list[float] = []
    labels: list[str] = []
    for label, samples in result:
        kept = [sample for sample in samples if not isnan(sample)] or samples or [float("nan")]
        points += kept
        labels += [f"a point of {label}"] * len(kept)
    return replace(values.numbers(points, labels), in_order=len(result) == 1)


def _label(metric: dict[str, str]) -> str:
    pairs = (f"{name}={json.dumps(text)}" for name, text in metric.items() if name != "__name__")
    return f"{metric.get('__name__', '')}{{{', '.join(pairs)}}}"
