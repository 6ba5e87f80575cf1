"""Keeps some of a cluster's slots busy with one piece of work, applied to many items."""

import pickle
import queue
import time
import uuid
from collections import Counter, deque
from collections.abc import Callable, Generator, Iterable, Mapping
from concurrent.futures import CancelledError
from contextlib import suppress
from importlib.metadata import version
from typing import Any, TypeVar

from distributed import Client, Future, KilledWorker

from halfstep.optimizers.errors import HalfstepError, InputError
from halfstep.studies.analysis.losses import Losses
from halfstep.studies.runners.interface import Monitor, Work

Item = TypeVar("Item")
Resources = Mapping[str, float]

POLL_SECONDS = 0.1
CENSUS_SECONDS = 2.0


class DaskCluster:
    """The workers of one scheduler, for the length of one study."""

    def __init__(self, client: Client, on_wait: Callable[[str | None], None]) -> None:
        self._client, self._on_wait = client, on_wait
        self._slots: dict[int, Slots] = {}

    def map(
        self,
        work: Work,
        items: Iterable[Item],
        width: int,
        resources: Resources | None,
        monitor: Monitor,
    ) -> Generator[tuple[Item, Any]]:
        if id(work) not in self._slots:
            self._slots[id(work)] = Slots(self._client, work, resources, self._on_wait)
        return self._slots[id(work)].map(items, width, monitor)

    def close(self) -> None:
        """Free the workers' memory."""
        for slots in self._slots.values():
            slots.close()


class Slots:
    """Runs `work(item, monitor)` on workers that have `resources`.

    None means one GPU if any worker offers them. `on_wait` hears why nothing can run, or None.
    """

    def __init__(
        self,
        client: Client,
        work: Work,
        resources: Resources | None,
        on_wait: Callable[[str | None], None],
    ) -> None:
        self._client, self._resources, self._on_wait = client, resources, on_wait
        self._address = client.scheduler.address
        self._key = uuid.uuid4().hex
        self._call = _caller(version("halfstep"))
        self._served: dict[str, float] = {}
        self._census_due = 0.0
        self._crowd = [1, 1]
        """The most slots that one worker has, and one host."""
        self._pickled = pickle.dumps(work)
        self._news: queue.SimpleQueue[Any] = queue.SimpleQueue()
        """Futures that are done, and the reports of trials under way."""
        client.subscribe_topic(self._key, lambda event: self._news.put(event[1]))

    def map(
        self, items: Iterable[Item], width: int, monitor: Monitor
    ) -> Generator[tuple[Item, Any]]:
        """Yield each item with its result, `width` at a time. Closing this ends what runs."""
        waiting = deque(items)
        running: dict[Future, tuple[Item, float]] = {}
        try:
            while (waiting or running) and not monitor.cancelled():
                self._take_census()
                while waiting and len(running) < width and self._resources is not None:
                    item = waiting.popleft()
                    running[self._submit(item, width)] = item, time.monotonic()
                try:
                    future = self._news.get(timeout=POLL_SECONDS)
                except queue.Empty:
                    continue
                if isinstance(future, list | tuple):
                    self._hear(monitor, *future)
                    continue
                if future not in running:
                    continue
                item, submitted = running.pop(future)
                performed, result = self._result(future)
                if performed:
                    yield item, result
                else:
                    self._serve(result, submitted)
                    waiting.appendleft(item)
        except (OSError, CancelledError) as error:
            raise HalfstepError(f"lost the Dask scheduler at {self._address}: {error}") from None
        finally:
            for future in running:
                future.release()

    def close(self) -> None:
        """Free the workers' memory."""
        with suppress(OSError):
            if self._served and (present := self._served.keys() & self._workers().keys()):
                self._client.run(
                    self._call, "forget", self._key, workers=list(present), on_error="ignore"
                )

    def _hear(self, monitor: Monitor, worker: str, question: str | None, pickled: bytes) -> None:
        task, losses = pickle.loads(pickled)
        if question is None:
            return monitor.show(task, losses)
        reply = ("answer", question, monitor.report(task, losses))
        # A worker that has gone needs no answer: its trial is run again elsewhere.
        with suppress(OSError):
            self._client.run(self._call, *reply, workers=[worker], on_error="ignore")
        return None

    def _workers(self) -> dict[str, dict[str, Any]]:
        if self._client.status != "running":
            raise OSError("the connection closed")
        info = self._client.sync(self._client.scheduler.identity, n_workers=-1)
        return dict(info["workers"])

    def _take_census(self) -> None:
        if time.monotonic() < self._census_due:
            return None
        self._census_due = time.monotonic() + CENSUS_SECONDS
        workers = self._workers().values()
        offers = [worker["resources"] for worker in workers]
        if offers and self._resources is None:
            self._resources = {"GPU": 1} if any(offer.get("GPU") for offer in offers) else {}
        needs = (self._resources or {}).items()
        counts, on_hosts = [_slots(worker, needs) for worker in workers], Counter[str]()
        for worker, count in zip(workers, counts, strict=True):
            on_hosts[worker["host"]] += count
        if any(counts):
            self._crowd = [max(counts), max(on_hosts.values())]
            return self._on_wait(None)
        wanted = "".join(f" with {name}={amount:g}" for name, amount in needs)
        return self._on_wait(f"waiting for a Dask worker{wanted} at {self._address}")

    def _submit(self, item: object, width: int) -> Future:
        # Pickled here, so that the scheduler needs no halfstep to read it.
        arguments = (
            "perform",
            self._key,
            pickle.dumps(item),
            *(min(n, width) for n in self._crowd),
        )
        name = f"halfstep-{uuid.uuid4().hex}"
        future = self._client.submit(self._call, *arguments, key=name, resources=self._resources)
        future.add_done_callback(self._news.put)
        return future

    def _result(self, future: Future) -> tuple[bool, Any]:
        try:
            performed, result = future.result()
        except KilledWorker as error:
            message = f"each worker that ran it died, the last {error.last_worker.address}"
            return True, Losses("failed", message=message)
        except ImportError as error:
            raise InputError(str(error), "cluster") from None
        finally:
            future.release()
        return performed, result

    def _serve(self, worker: str, missed_at: float) -> None:
        """Send the work to a worker that lacked it, unless it has been sent since."""
        if self._served.get(worker, 0.0) < missed_at:
            keep = ("keep", self._key, self._pickled)
            self._client.run(self._call, *keep, workers=[worker], on_error="ignore")
            self._served[worker] = time.monotonic()


def _slots(worker: Mapping[str, Any], needs: Iterable[tuple[str, float]]) -> int:
    """How many trials a worker can run at once."""
    limits = (worker["resources"].get(name, 0) / amount for name, amount in needs)
    return int(min([worker["nthreads"], *limits]))


def _caller(ours: str) -> Callable[..., Any]:
    # A local function is pickled whole, so it runs even where halfstep is missing or different.
    def call(name: str, *arguments: object) -> Any:
        import importlib.metadata

        import distributed

        try:
            theirs = f"halfstep {importlib.metadata.version('halfstep')}"
        except importlib.metadata.PackageNotFoundError:
            theirs = "no halfstep"
        if theirs != f"halfstep {ours}":
            address = distributed.get_worker().address
            raise ImportError(
                f"the worker at {address} has {theirs}; install halfstep {ours} there"
            )
        module = importlib.import_module("halfstep.studies.runners.cluster.worker")
        return getattr(module, name)(*arguments)

    return call
