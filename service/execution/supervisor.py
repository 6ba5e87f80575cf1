"""Gives queued jobs a process each, and sees each process to its end."""

import logging
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial

import psutil

from halfstep.optimizers.cores import usable_cores
from halfstep.service.background import PeriodicTask, guarded
from halfstep.service.core import Service
from halfstep.service.errors import DiskFullError, UnavailableError
from halfstep.service.execution.processes import (
    CONTEXT,
    Child,
    describe_status,
    kill_orphans,
)
from halfstep.service.execution.reading import read_apart
from halfstep.service.execution.worker import STORAGE_FAILED, work
from halfstep.service.jobs.effort import SMALL
from halfstep.service.jobs.queue import Claim

LOOK_SECONDS = 0.1
POLL_SECONDS = 0.5
"""How soon a job is noticed that did not come through this server."""

log = logging.getLogger("halfstep")


@dataclass(eq=False)
class _Slot:
    claim: Claim
    halting: threading.Event = field(default_factory=threading.Event)
    over: threading.Event = field(default_factory=threading.Event)
    began: float = field(default_factory=time.monotonic)

    @property
    def age(self) -> float:
        return time.monotonic() - self.began


class Supervisor:
    """Runs `workers` jobs at a time, and while all of those are large, one small job too."""

    def __init__(self, service: Service, on_change: Callable[[str], None]) -> None:
        self._service, self._on_change = service, on_change
        self._workers = service.config.workers or usable_cores()
        megabytes = service.config.limits.job_memory_mb
        self._memory = int(megabytes * 2**20 if megabytes else 0.8 * psutil.virtual_memory().total)
        self._threads = CONTEXT.RawValue("i", 1)
        self._slots: set[_Slot] = set()
        self._trouble = ""
        self._dispatcher = PeriodicTask(service, self._dispatch, POLL_SECONDS)
        self._recovery = PeriodicTask(service, self._recover, POLL_SECONDS)
        service.datasets.reading = partial(read_apart, self._memory)

    def start(self) -> None:
        """Begin to take jobs."""
        self._dispatcher.start()
        self._recovery.start()

    def wake(self) -> None:
        """Look at the queue now."""
        self._dispatcher.wake()

    def halt(self, job_id: str) -> None:
        """End the process of a job that has been cancelled or deleted, if it runs here."""
        for slot in self._slots.copy():
            if slot.claim.id == job_id:
                slot.halting.set()
                slot.over.wait(timeout=5)
        self._on_change(job_id)

    def stop(self) -> None:
        """Stop every process, and hand its job back for the next server."""
        self._dispatcher.stop()
        self._recovery.stop()
        slots = self._slots.copy()
        for slot in slots:
            slot.halting.set()
        for slot in slots:
            slot.over.wait()

    def _dispatch(self) -> None:
        try:
            self._service.storage.check()
        except (DiskFullError, UnavailableError) as trouble:
            # Jobs wait in the queue, where they do not use up their tries.
            if str(trouble) != self._trouble:
                log.warning("no job can start", extra={"cause": str(trouble)})
            self._trouble = str(trouble)
            return
        self._trouble = ""
        while claim := self._claim():
            slot = _Slot(claim)
            self._slots.add(slot)
            self._share_cores()
            threading.Thread(target=self._see_through, args=(slot,)).start()
        self._share_cores()

    def _claim(self) -> Claim | None:
        slots = self._slots.copy()
        if len(slots) < self._workers:
            return self._service.queue.claim_next()
        # A job that outlives its estimate is large after all, up to a point.
        if len(slots) <= 2 * self._workers and not any(
            s.claim.small and s.age < SMALL for s in slots
        ):
            return self._service.queue.claim_next(only_small=True)
        return None

    def _share_cores(self) -> None:
        self._threads.value = max(usable_cores() // max(len(self._slots), 1), 1)

    def _recover(self) -> None:
        service, own = self._service, [slot.claim.id for slot in self._slots.copy()]
        for job_id in service.storage.reserve.spend_on(lambda: service.queue.recover(own)):
            log.info("job taken over", extra={"job": job_id})
            self.wake()

    def _see_through(self, slot: _Slot) -> None:
        log.info("job started", extra={"job": slot.claim.id, "attempt": slot.claim.attempt})
        # If this fails, the lease runs out and the job is taken up again.
        with guarded(self._service, job=slot.claim.id):
            self._run(slot)
        self._slots.remove(slot)
        self.wake()
        self._on_change(slot.claim.id)
        slot.over.set()

    def _run(self, slot: _Slot) -> None:
        service, claim = self._service, slot.claim
        if claim.runs_commands and claim.attempt > 1:
            kill_orphans(service.mark(claim.id))
        child = Child(work, service.home, service.cluster, claim, self._threads)
        excess = self._watch(child, slot)
        self._on_change(claim.id)  # Its result is stored, well before its process is gone.
        status = child.close()
        if claim.runs_commands:
            kill_orphans(service.mark(claim.id))
        service.storage.reserve.spend_on(lambda: self._note_end(slot, status, excess))
        state = service.queue.tidy(claim.id, after=claim)
        log.info("job process ended", extra={"job": claim.id, "state": state, "status": status})

    def _note_end(self, slot: _Slot, status: int, excess: str | None) -> None:
        queue, claim = self._service.queue, slot.claim
        if excess:
            queue.finish(claim, error=excess)
        elif slot.halting.is_set():
            queue.hand_back(claim)
        elif status == STORAGE_FAILED:
            queue.died(claim, "its trials could not be stored; see the server's log")
        elif status:
            queue.died(claim, describe_status(status))

    def _watch(self, child: Child, slot: _Slot) -> str | None:
        """Wait for the process to end, or end it. Returns the limit that it passed, if any."""
        checked, excess = 0.0, None
        while not (excess or slot.halting.is_set()):
            if child.wait(LOOK_SECONDS):
                return None
            if slot.age - checked > POLL_SECONDS:
                checked = slot.age
                excess = self._excess(slot.age, child)
                self._vouch_for(slot)
        child.halt()
        return excess

    def _excess(self, seconds: float, child: Child) -> str | None:
        if seconds > (most := self._service.config.limits.job_seconds):
            return f"it ran for more than {most:g} s, the server's limits.job_seconds"
        if child.takes_more_than(self._memory):
            megabytes = self._memory // 2**20
            return f"it took more than {megabytes:,} MB, the server's limits.job_memory_mb"
        return None

    def _vouch_for(self, slot: _Slot) -> None:
        """Renew the lease from here too, since a long call into C silences the job's heartbeat."""
        with guarded(self._service, job=slot.claim.id):
            if not self._service.queue.renew(slot.claim):
                slot.halting.set()
