"""What a worker counts, and the workers' counts together in Prometheus's format."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import accumulate

from prometheus_client import Metric, generate_latest
from prometheus_client.core import HistogramMetricFamily
from starlette.types import Scope

Sample = tuple[str, dict[str, str], float]

_SECONDS = (0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 1.0, 5.0, 30.0, 120.0)
_METHODS = frozenset(("GET", "HEAD", "POST", "PUT", "PATCH", "DELETE"))
_HELP = {
    "requests_total": "Requests answered.",
    "additions_total": "Requests whose rows were added through the shared commits.",
    "addition_commits_total": "The transactions that those took.",
    "evictions_total": "Memories dropped to keep within the budget.",
    "cpu_seconds_total": "Processor time of the workers.",
    "lane_requests": "Requests that run or wait in each lane.",
    "warm_bytes": "The estimated size of what is kept warm.",
    "workers": "Processes that answer requests.",
}


class Metrics:
    """Plain numbers, changed only on the event loop. No label holds a user's text."""

    def __init__(self) -> None:
        self._requests: Counter[tuple[str, str, int, int]] = Counter()
        self._seconds: dict[str, float] = {}

    def count_request(self, scope: Scope, status: int, seconds: float) -> None:
        method = scope["method"] if scope["method"] in _METHODS else "other"
        route = getattr(scope.get("route"), "path", "other")
        self._requests[route, method, status, bisect_left(_SECONDS, seconds)] += 1
        self._seconds[route] = self._seconds.get(route, 0) + seconds

    def samples(self) -> Iterator[Sample]:
        for (route, method, status, bucket), count in self._requests.items():
            yield "requests_total", {"route": route, "method": method, "status": str(status)}, count
            yield "bucket_total", {"route": route, "bucket": str(bucket)}, count
        for route, seconds in self._seconds.items():
            yield "seconds_total", {"route": route}, seconds


def summed(samples: Iterable[Sample]) -> list[Sample]:
    sums: dict[tuple[str, tuple[tuple[str, str], ...]], float] = {}
    for name, labels, value in samples:
        key = name, tuple(labels.items())
        sums[key] = sums.get(key, 0) + value
    return [(name, dict(labels), value) for (name, labels), value in sorted(sums.items())]


class Exposition:
    def __init__(self, samples: Iterable[Sample]) -> None:
        self._samples = summed(samples)

    def __bytes__(self) -> bytes:
        return generate_latest(self)

    def collect(self) -> Iterator[Metric]:
        for name, meaning in _HELP.items():
            kind = "counter" if name.endswith("_total") else "gauge"
            family = Metric(f"exemplar_{name.removesuffix('_total')}", meaning, kind)
            for labels, value in self._named(name):
                family.add_sample(f"exemplar_{name}", labels, value)
            yield family
        times = HistogramMetricFamily(
            "exemplar_request_seconds", "Time to answer.", labels=["route"]
        )
        counts = {(at["route"], int(at["bucket"])): n for at, n in self._named("bucket_total")}
        bounds = [*map(str, _SECONDS), "+Inf"]
        for labels, seconds in self._named("seconds_total"):
            each = (counts.get((labels["route"], bucket), 0) for bucket in range(len(bounds)))
            buckets = list(zip(bounds, accumulate(each), strict=True))
            times.add_metric([labels["route"]], buckets, seconds)
        yield times

    def _named(self, wanted: str) -> list[tuple[dict[str, str], float]]:
        return [(labels, value) for name, labels, value in self._samples if name == wanted]
