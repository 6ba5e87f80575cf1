"""What a job's own process does on a server."""

import logging
import os
import time
from ctypes import c_int
from dataclasses import replace
from functools import cache

from sqlalchemy import event
from threadpoolctl import ThreadpoolController

from halfstep.service.core import Service
from halfstep.service.errors import DiskFullError, UnavailableError
from halfstep.service.execution.attempt import Heartbeat, run_attempt
from halfstep.service.execution.processes import MARK, die, leave
from halfstep.service.home import Home
from halfstep.service.jobs.queue import Claim
from halfstep.service.jobs.records import server_context
from halfstep.service.logs import log_as_json

STORAGE_FAILED = 75

log = logging.getLogger("halfstep")


@cache
def thread_pools() -> ThreadpoolController:
    """The BLAS libraries in this process, which are slow to find."""
    return ThreadpoolController()


def work(home: Home, cluster: str | None, claim: Claim, threads: c_int) -> None:
    """Run one attempt. The server keeps `threads` at this job's share of the cores."""
    log_as_json()
    try:
        with Service(home, home.shared_database, cluster) as service:
            if claim.runs_commands:
                os.environ[MARK] = service.mark(claim.id)
                service.files.drop_shared_logs(claim.id)
            _attempt(service, claim, threads)
    except (DiskFullError, UnavailableError) as trouble:
        log.warning("job stopped", extra={"job": claim.id, "cause": str(trouble)})
        time.sleep(1)  # So that a short outage does not use up the job's tries.
        os._exit(STORAGE_FAILED)


def _attempt(service: Service, claim: Claim, threads: c_int) -> None:
    used = 1
    shared_logs: dict[str, tuple[int, int]] = {}

    def fit_threads(progress: object = None) -> None:
        nonlocal used
        if used != threads.value and not claim.small:
            used = threads.value
            thread_pools().limit(limits=used)

    @event.listens_for(service.trials.engine, "commit")
    def fence(connection: object) -> None:
        # A process that was frozen must not wake up and overwrite its successor's trials.
        if service.queue.superseded(claim):
            die()
        # Before its trial is stored, so that a server that takes the job over has each log.
        if claim.runs_commands:
            service.files.share_logs(claim.id, shared_logs)

    fit_threads()
    data = service.files.find(claim.dataset_file) if claim.dataset_file else None
    context = replace(server_context(service.home, service.cluster, data), on_progress=fit_threads)
    # Once the lease runs out another server may go on, so a job that is cut off writes no more.
    run_attempt(Heartbeat(service, claim, on_lost=leave, on_cut_off=die), context)
