"""What passes between a search and whatever runs its trials."""

from dataclasses import dataclass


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
    cheap: bool = False
    """Whether trials cost little: they are saved in batches, and go on from rung to rung."""
    width: int = 1
    """How many trials cost little more than one."""
    guess: float | None = None
    """An estimate of the edge, such as one from the curvature at the start."""
