"""What passes between a search and whatever runs its trials."""

from collections.abc import Generator, Sequence
from dataclasses import dataclass
from typing import Protocol

from halfstep.studies.analysis.losses import Losses


@dataclass(frozen=True)
class Task:
    """One run to make.

    Hyperband gives a trial's `number` again with more `steps`. A runner goes on from where that
    trial stopped if it can, and otherwise runs it from the start.
    """

    number: int
    step_size: float
    seed: int
    steps: int
    ceiling: float | None = None
    """Stop the run once a loss exceeds this."""
    max_losses: int | None = None
    """Stop the run after this many losses: enough to measure the baseline."""


@dataclass(frozen=True)
class Traits:
    """What a search may assume about its trials. They follow from the spec, never the hardware."""

    sharp: bool = False
    """Whether the edge can be found to 1%. A sharp edge always exists."""
    quadratic: bool = False
    """Whether the run is linear in its start, so that theory says the guess is the edge."""
    steady_edge: bool = False
    """Whether a constant step meets a convex loss on all the data: short runs then find about
    the same edge as long ones, and no small step size hides below a plateau."""
    stochastic: bool = True
    """Whether another seed gives another run."""
    measures_start: bool = False
    """Whether each run reports the loss at its start. If not, the search measures a baseline."""
    width: int = 1
    """How many trials cost little more than one."""
    guess: float | None = None
    """An estimate of the edge, such as one from the curvature at the start."""


class Runner(Protocol):
    """Runs trials: as lanes, through a callable or a command, or on a cluster."""

    @property
    def traits(self) -> Traits: ...

    def run(self, tasks: Sequence[Task]) -> Generator[tuple[Task, Losses]]:
        """Yield each task with its losses, in any order. Closing the generator ends what runs.

        A trial's crash is a result, `Losses` that ended as `failed`. What makes the whole study
        pointless is a `HalfstepError`.
        """
