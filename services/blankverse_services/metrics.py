"""What a gateway tells Prometheus. No label ever holds a user's words."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from itertools import chain

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, Metric
from prometheus_client.registry import Collector
from prometheus_client.samples import Sample

_SECONDS = (0.0005, 0.001, 0.002, 0.004, 0.008, 0.016, 0.032, 0.064, 0.125, 0.25, 0.5, 1, 4, 16, 64)

CALLS = Counter("blankverse_calls", "Calls that have ended.", ["method", "code"])
CALL_SECONDS = Histogram("blankverse_call_seconds", "Time in a call.", ["method"], buckets=_SECONDS)

OF_WORKER = CollectorRegistry()
"""Each worker process sends these to its gateway. The client library would share them through
memory-mapped files, which crash a process when the disk is full."""
STAGE_SECONDS = Histogram(
    "blankverse_stage_seconds",
    "Time in one part of a batch of calls.",
    ["stage"],
    buckets=_SECONDS,
    registry=OF_WORKER,
)
CACHE = Counter(
    "blankverse_song_cache",
    "Look-ups of uploads and song vectors.",
    ["kind", "result"],
    registry=OF_WORKER,
)
MODEL = Gauge(
    "blankverse_model", "1 for the model in service.", ["fingerprint"], registry=OF_WORKER
)
_PART_UP = "blankverse_part_up"
PART_UP = Gauge(
    _PART_UP, "Whether a part answered its last real request.", ["part"], registry=OF_WORKER
)
WAITING_SONGS = Gauge(
    "blankverse_waiting_songs", "Songs that are queued or being featurized.", registry=OF_WORKER
)


class MergedMetrics(Collector):
    """The workers' metrics as one process's. Counts add up, and a part is up if it is for all."""

    def __init__(self, of_workers: Callable[[], list[Iterable[Metric]]]) -> None:
        self._of_workers = of_workers

    def collect(self) -> Iterator[Metric]:
        workers, by_name = self._of_workers(), defaultdict[str, list[Metric]](list)
        for metric in chain.from_iterable(workers):
            by_name[metric.name].append(metric)
        for name, metrics in by_name.items():
            merged, series = (
                Metric(name, metrics[0].documentation, metrics[0].type),
                defaultdict(list),
            )
            for sample in chain.from_iterable(metric.samples for metric in metrics):
                series[sample.name, *sample.labels.items()].append(sample)
            for samples in series.values():
                value = _merged(merged.type, samples, len(workers))
                merged.add_sample(samples[0].name, samples[0].labels, value)
            yield merged


def _merged(kind: str, samples: list[Sample], workers: int) -> float:
    name, values = samples[0].name, [sample.value for sample in samples]
    if name == _PART_UP:
        return sum(values) == workers
    if name.endswith("_created"):
        return min(values)
    return max(values) if kind == "gauge" else sum(values)
