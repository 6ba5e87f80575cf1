"""The Python client of a halfstep server."""

from collections.abc import Callable
from typing import Any, Self

from halfstep.optimizers.errors import HalfstepError, InputError
from halfstep.service.client.resources import Datasets, Jobs, Schedules, SpecLike, fields_of
from halfstep.service.client.transport import Transport
from halfstep.service.models import Job
from halfstep.studies.results import Progress, StudyResult

__all__ = ["Client"]


class Client:
    """Talks to one server. A refusal is raised as a `HalfstepError`, or its `InputError`.

    Its `jobs`, `datasets` and `schedules` have the server's routes as methods.

    Args:
        url: By default `HALFSTEP_SERVER`, and then port 8000 of this machine.
        token: By default `HALFSTEP_TOKEN`, and then, for a server on this machine, the home's.
        patience: Once the server has answered, how many seconds of its absence to wait out.

    Example:
        >>> with Client() as client:
        ...     dataset = client.datasets.put("wine", "wine.csv")
        ...     spec = {"problem": {"name": "least_squares", "dataset": "wine"}}
        ...     schedule = client.schedules.put("nightly", "30 2 * * *", spec)
        ...     client.jobs.wait(client.jobs.submit(spec).id).state
        'succeeded'
    """

    def __init__(
        self, url: str | None = None, token: str | None = None, *, patience: float = 60
    ) -> None:
        self._transport = Transport(url, token, patience)
        self.jobs = Jobs(self._transport)
        self.datasets = Datasets(self._transport)
        self.schedules = Schedules(self._transport)

    def tune(
        self, spec: SpecLike, on_progress: Callable[[Progress], None] | None = None
    ) -> StudyResult:
        """Run a study on the server, and return its answer.

        Args:
            spec: A spec, or a built-in problem's name. For other kinds of job, use `jobs.submit`.
            on_progress: Called with the `Progress` as the study goes.

        Example:
            >>> with Client() as client:
            ...     client.tune({"problem": {"name": "quadratic", "eigenvalues": [1]}}).recommended
            1.0
        """
        kind = fields_of(spec).get("kind", "study")
        if kind != "study":
            raise InputError(f"tune takes a study; use jobs.submit for {kind!r}", "kind")
        return self._answer(self.jobs.wait(self.jobs.submit(spec).id, on_progress))

    def work(self, job_id: str, train: Callable[..., object]) -> StudyResult:
        """Run trials of an `external` study until it has an answer, and return that.

        Any number of workers may do this at once.

        Args:
            job_id: The study's job.
            train: `train(step_size)` yields or returns its losses. It also gets `seed`, `steps`
                and any of the study's `hyperparameters` that it names.

        Example:
            >>> def train(step_size, steps):
            ...     return [abs(1 - step_size) ** step for step in range(steps)]
            >>> with Client() as client:
            ...     job = client.jobs.submit({"problem": "external", "steps": 30})
            ...     client.work(job.id, train).outcome
            'edge_found'
        """
        from halfstep.service.client.worker import work

        work(self.jobs, self.jobs.get(job_id), train)
        return self._answer(self.jobs.get(job_id))

    def catalog(self) -> dict[str, list[dict[str, Any]]]:
        """All that a spec can name on this server."""
        parts: dict[str, list[dict[str, Any]]] = self._transport.send("GET", "catalog").json()
        return parts

    def close(self) -> None:
        """Close the connections."""
        self._transport.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _answer(self, job: Job) -> StudyResult:
        if job.result is None:
            raise HalfstepError(job.error or f"job {job.id} was {job.state}")
        return StudyResult.model_validate(
            {**job.result, "history": self.jobs.trials(job.id).trials}
        )
