"""What every runner offers to a study."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Generator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Protocol, Self, TypeVar

from halfstep.optimizers.errors import InputError
from halfstep.studies.analysis.losses import Losses
from halfstep.studies.results import StudyResult
from halfstep.studies.runners.site import Site
from halfstep.studies.search.tasks import Setting, Task, Traits
from halfstep.studies.spec import Spec

Item = TypeVar("Item")
Cancelled = Callable[[], bool]
Results = Generator[tuple[Task, Losses]]


@dataclass(frozen=True)
class Monitor:
    """How running trials keep in touch with their study. Any thread may call these."""

    cancelled: Cancelled = lambda: False
    report: Callable[[Task, Losses], bool] = lambda task, losses: True
    """Hears a trial's losses at each of its checkpoints, and says whether it goes on."""
    show: Callable[[Task, Losses], None] = lambda task, losses: None
    """Hears them now and then, only to show them."""


UNWATCHED = Monitor()

Work = Callable[[Any, Monitor], Any]
"""What a cluster's workers do with each item. It must pickle."""


class Cluster(Protocol):
    """Other machines."""

    def map(
        self,
        work: Work,
        items: Sequence[Item],
        width: int,
        resources: Mapping[str, float] | None,
        monitor: Monitor,
    ) -> Generator[tuple[Item, Any]]:
        """Yield each item with its result, or with failed `Losses` if it killed every worker.

        `width` run at a time, each with `resources`: None means a GPU, if any worker has one.
        """


class Runner(ABC):
    """Runs the trials of one spec. Making one refuses all that can be seen to be wrong."""

    last_output = ""
    """What the latest trial printed, to show beside an error that ends the study."""

    def __init__(self, spec: Spec, site: Site) -> None:
        self.spec, self.site = spec, site

    @property
    @abstractmethod
    def traits(self) -> Traits:
        """What a search may assume about these trials."""

    @property
    def source(self) -> str:
        """What tells this code or data from another that the same spec could stand for."""
        return ""

    @property
    def setting_in_use(self) -> Setting:
        """The code's own values for the varied names, as far as they can be seen."""
        return {}

    @abstractmethod
    def run(self, tasks: Sequence[Task], monitor: Monitor = UNWATCHED) -> Results:
        """Yield each task with its losses, in any order. Closing the generator ends what runs.

        A trial's crash is a result, `Losses` that ended as `failed`. What makes the whole study
        pointless is a `HalfstepError`.
        """

    def run_on(self, cluster: Cluster, tasks: Sequence[Task], monitor: Monitor) -> Results:
        """Yield the same losses as `run`, from other machines."""
        raise InputError("runs built-in problems, commands and functions", "cluster")

    @abstractmethod
    def variant(self, spec: Spec, site: Site) -> Self:
        """A runner of the same data or code, for a spec with other settings."""

    def details(self, result: StudyResult) -> dict[str, Any]:
        """What this kind of problem adds to a study's result."""
        return {}
