"""One attempt at a job, in the process that computes it: a server's worker or a command."""

import json
import logging
import threading
import time
from collections.abc import Callable
from dataclasses import replace

from halfstep.optimizers.errors import HalfstepError
from halfstep.service.core import Service
from halfstep.service.jobs.queue import Claim
from halfstep.studies.driver.context import Context
from halfstep.studies.kinds.jobs import execute
from halfstep.studies.results import Progress
from halfstep.studies.spec import Spec
from halfstep.studies.storage.masking import secrets_of, without

BEAT_SECONDS = 0.3

log = logging.getLogger("halfstep")


class Heartbeat(threading.Thread):
    """Renews a job's lease while it computes, and stores its latest progress."""

    def __init__(
        self,
        service: Service,
        claim: Claim,
        on_lost: Callable[[], None],
        on_cut_off: Callable[[], None] = lambda: None,
    ) -> None:
        """`on_lost` hears that the job was ended; `on_cut_off`, that its lease is running out."""
        super().__init__(name="heartbeat", daemon=True)
        self.service, self.claim = service, claim
        self.progress = Progress(message="starting")
        self._on_lost, self._on_cut_off = on_lost, on_cut_off
        self._over = threading.Event()

    def run(self) -> None:
        renewed = time.monotonic()
        while not self._over.wait(BEAT_SECONDS):
            try:
                if not self.service.queue.renew(self.claim, self.progress):
                    self._on_lost()
                    return
                renewed = time.monotonic()
            except Exception:
                if time.monotonic() - renewed > 0.75 * self.service.config.lease_seconds:
                    self._on_cut_off()

    def __enter__(self) -> None:
        self.start()

    def __exit__(self, *_: object) -> None:
        self._over.set()
        self.join()


def run_attempt(heartbeat: Heartbeat, context: Context) -> Exception | None:
    """Compute a claimed job, store its end, and return the error if it failed.

    Trouble with the storage is no fault of the job, so it is raised and nothing is stored.
    """
    service, claim = heartbeat.service, heartbeat.claim

    def on_progress(progress: Progress) -> None:
        heartbeat.progress = progress
        context.on_progress(progress)

    placed = replace(
        context,
        name=claim.id,
        store=service.trials,
        folder=service.files.job_folder(claim.id),
        on_progress=on_progress,
    )
    problem = claim.spec["problem"]
    # An error quotes what the command printed, and many a script prints its arguments.
    secrets = secrets_of(service.config.commands.get(problem.get("command"), problem))
    try:
        with heartbeat:
            # Through text, which is sure to be strict JSON.
            result = json.loads(execute(Spec.parse(claim.spec), placed).model_dump_json())
    except Exception as error:
        if service.db.trouble(error):
            raise
        cause = without(secrets, _explain(claim, error))
        service.queue.finish(claim, error=cause, progress=heartbeat.progress)
        return error
    service.queue.finish(claim, result=without(secrets, result), progress=heartbeat.progress)
    return None


def _explain(claim: Claim, error: Exception) -> str:
    if isinstance(error, HalfstepError):
        return str(error)
    log.error("job crashed", exc_info=error, extra={"job": claim.id})
    return f"crashed with {type(error).__name__}: {str(error)[:2000]}"
