"""The surroundings of a study: where its trials run, and where they are kept."""

from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Self

from halfstep.studies.driver.budget import Budget
from halfstep.studies.results import Progress
from halfstep.studies.runners.site import Site

if TYPE_CHECKING:
    from optuna.samplers import BaseSampler

    from halfstep.studies.storage.store import TrialStore


@dataclass(frozen=True, kw_only=True)
class Context(Site):
    """By default nothing is stored."""

    name: str = "halfstep"
    """The Optuna study's name. A job with several studies uses `name/…` for each."""
    store: "TrialStore | None" = None
    """Where trials persist. Trials already stored under `name` are reused, not run again."""
    budget: Budget = field(default_factory=Budget)
    """Shared by all of a job's studies."""
    sampler: "BaseSampler | None" = None
    """The caller's own sampler, to search other settings together with the step size."""

    def part(self, label: str, index: int, of: int) -> Self:
        """The context of one of a job's several studies, whose progress is a part of the job's."""

        def report(progress: Progress) -> None:
            outlook = progress.outlook and f"{progress.outlook} It is study {index + 1} of {of}."
            shown = {
                "message": f"{label}: {progress.message}",
                "fraction": (index + progress.fraction) / of,
                "outlook": outlook,
            }
            self.on_progress(progress.model_copy(update=shown))

        return replace(self, name=f"{self.name}/{label}", on_progress=report, notes=[])
