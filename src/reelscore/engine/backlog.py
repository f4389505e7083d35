"""The order of the work, and its division into bundles."""

import threading
from collections import Counter, defaultdict, deque
from collections.abc import Collection, Sequence

from reelscore.engine.keys import Keys
from reelscore.engine.score import Bundle, Job
from reelscore.networks.roles import NetworkSpec

Specs = frozenset[NetworkSpec]

# A bundle is lost whole if its worker dies, so it is kept to a few seconds of work.
_BUNDLE_SECONDS = 2.0
_MOST_BUNDLED = 4


class Backlog:
    """Jobs that use the same networks stand together, so that a worker loads each network once."""

    def __init__(
        self,
        jobs: Sequence[Job],
        keys: Keys,
        *,
        workers: int,
        pinned: Collection[NetworkSpec] | None,
    ) -> None:
        """Networks are dropped once no job needs them, except `pinned`; None pins them all."""
        stages = defaultdict(list)
        for job in jobs:
            stages[frozenset(s for metric in job.metrics for s in keys.specs(metric))].append(job)
        self._waiting = deque(
            (job, specs) for specs in _chained(list(stages)) for job in stages[specs]
        )
        self._specs = dict(self._waiting)
        self._uses = Counter(spec for _, specs in self._waiting for spec in specs)
        self._keys, self._workers, self._pinned = keys, workers, pinned
        self._seconds: dict[Specs, float] = {}
        self._alone: set[Job] = set()
        self._lock = threading.Lock()
        #: How many jobs will have an outcome: all of them, unless it is closed early.
        self.total = len(jobs)

    def __len__(self) -> int:
        return len(self._waiting)

    def take(self) -> Bundle | None:
        """The next job; several, where videos like it have been quick."""
        with self._lock:
            if not self._waiting:
                return None
            first, specs = self._waiting.popleft()
            quick = _BUNDLE_SECONDS / self._seconds.get(specs, _BUNDLE_SECONDS)
            size = min(quick, _MOST_BUNDLED, 1 + len(self._waiting) // self._workers)
            jobs = [first]
            while len(jobs) + 1 <= size and first not in self._alone:
                if self._waiting[0][1] != specs or self._waiting[0][0] in self._alone:
                    break
                jobs.append(self._waiting.popleft()[0])
            keep = None if self._pinned is None else frozenset([*+self._uses, *self._pinned])
            return Bundle(jobs, dict(self._keys.digests), keep)

    def finished(self, bundle: Bundle, seconds: float) -> None:
        with self._lock:
            for job in bundle.jobs:
                self._uses.subtract(self._specs[job])
                self._seconds[self._specs[job]] = max(seconds / len(bundle.jobs), 1e-6)

    def close(self) -> None:
        """Hand out no more."""
        with self._lock:
            self.total -= len(self._waiting)
            self._waiting.clear()

    def put_back(self, job: Job) -> None:
        """It goes out alone next time, in case it was what killed the worker."""
        with self._lock:
            self._alone.add(job)
            self._waiting.appendleft((job, self._specs[job]))


def _chained(stages: list[Specs]) -> list[Specs]:
    """Each stage is followed by the one that shares most with those before it."""
    ordered: list[Specs] = []
    loaded: set[NetworkSpec] = set()
    while stages:
        ordered.append(best := max(stages, key=lambda specs: len(specs & loaded)))
        stages.remove(best)
        loaded |= best
    return ordered
