"""Gives queued jobs a process each, and sees each process to its end."""

import logging
import threading
import time
from collections.abc import Callable
from functools import partial
from itertools import count

import psutil

from halfstep.service.chores import Chore, guarded
from halfstep.service.core import Service
from halfstep.service.jobs.processes import CONTEXT, Child, cores, describe_status, kill_orphans
from halfstep.service.jobs.queue import Claim
from halfstep.service.jobs.reading import read_apart
from halfstep.service.jobs.worker import STORAGE_FAILED, work

LOOK_SECONDS = 0.1
POLL_SECONDS = 0.5
"""How soon a job is noticed that did not come through this server."""

log = logging.getLogger("halfstep")


class Supervisor:
    """Runs `workers` jobs at a time, and beside them one small job."""

    def __init__(self, service: Service, on_change: Callable[[str], None]) -> None:
        self._service, self._on_change = service, on_change
        self._workers = service.config.workers or cores()
        megabytes = service.config.limits.job_memory_mb
        self._memory = int(megabytes * 2**20 if megabytes else 0.8 * psutil.virtual_memory().total)
        self._threads = CONTEXT.RawValue("i", 1)
        self._slots: dict[str, _Slot] = {}
        self._dispatcher = Chore(service, self._dispatch, POLL_SECONDS)
        self._recovery = Chore(service, self._recover, POLL_SECONDS)
        service.reading = partial(read_apart, self._memory)

    def start(self) -> None:
        """Begin to take jobs."""
        self._dispatcher.start()
        self._recovery.start()

    def wake(self) -> None:
        """Look at the queue now."""
        self._dispatcher.wake()

    def halt(self, job_id: str) -> None:
        """End the process of a job that has been cancelled or deleted, if it runs here."""
        if slot := self._slots.get(job_id):
            slot.halting.set()
            slot.thread.join(timeout=5)
        self._on_change(job_id)

    def stop(self) -> None:
        """Stop every process, and hand its job back for the next server."""
        self._dispatcher.stop()
        self._recovery.stop()
        slots = list(self._slots.values())
        for slot in slots:
            slot.halting.set()
        for slot in slots:
            slot.thread.join()

    def _dispatch(self) -> None:
        while len(slots := list(self._slots.values())) <= self._workers:
            large = sum(not slot.claim.small for slot in slots)
            # Small jobs alone leave the extra slot idle: it would only make them share cores.
            if len(slots) == self._workers and large < self._workers:
                break
            claim = self._service.queue.claim_next(only_small=large == self._workers)
            if claim is None:
                break
            slot = self._slots[claim.id] = _Slot(claim, self._see_through)
            self._share_cores()
            slot.thread.start()
        self._share_cores()

    def _share_cores(self) -> None:
        self._threads.value = max(cores() // max(len(self._slots), 1), 1)

    def _recover(self) -> None:
        for job_id in self._service.queue.recover(list(self._slots)):
            log.info("job taken over", extra={"job": job_id})
            self.wake()

    def _see_through(self, slot: "_Slot") -> None:
        claim = slot.claim
        log.info("job started", extra={"job": claim.id, "attempt": claim.attempt})
        # If this fails, the lease runs out and the job is taken up again.
        with guarded(self._service, job=claim.id):
            self._run(claim, slot.halting)
        if self._slots.get(claim.id) is slot:
            del self._slots[claim.id]
        self.wake()
        self._on_change(claim.id)

    def _run(self, claim: Claim, halting: threading.Event) -> None:
        queue = self._service.queue
        if claim.runs_commands and claim.attempt > 1:
            kill_orphans(claim.id)
        child = Child(work, self._service.home, self._service.cluster, claim, self._threads)
        excess = self._watch(child, halting)
        status = child.close()
        if claim.runs_commands:
            kill_orphans(claim.id)
        if excess:
            queue.finish(claim, error=excess)
        elif halting.is_set():
            queue.hand_back(claim)
        elif status:
            stored = "the database could not be written; see the server's log"
            queue.died(claim, stored if status == STORAGE_FAILED else describe_status(status))
        state = queue.tidy(claim.id, after=claim)
        log.info("job process ended", extra={"job": claim.id, "state": state, "status": status})

    def _watch(self, child: Child, halting: threading.Event) -> str | None:
        """Wait for the process to end, or end it. Returns the limit that it passed, if any."""
        seconds = self._service.config.limits.job_seconds
        began, excess = time.monotonic(), None
        for look in count(1):
            if child.wait(LOOK_SECONDS):
                return None
            if time.monotonic() - began > seconds:
                excess = f"it ran for more than {seconds:g} s, the server's limits.job_seconds"
            elif look % 5 == 0 and child.memory() > self._memory:
                megabytes = self._memory // 2**20
                excess = f"it took more than {megabytes:,} MB, the server's limits.job_memory_mb"
            if excess or halting.is_set():
                break
        child.halt()
        return excess


class _Slot:
    def __init__(self, claim: Claim, run: Callable[["_Slot"], None]) -> None:
        self.claim = claim
        self.halting = threading.Event()
        self.thread = threading.Thread(target=run, args=(self,), name=f"job {claim.id}")
