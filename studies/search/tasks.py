"""What passes between a search and whatever runs its trials."""

from dataclasses import dataclass, field
from typing import Any, Literal

Setting = dict[str, Any]
"""A value for each name that the job varies beside the step size."""


@dataclass(frozen=True)
class Task:
    """One run to make."""

    number: int
    step_size: float
    seed: int
    steps: int
    ceiling: float | None = None
    """Stop the run once a loss exceeds this."""
    max_losses: int | None = None
    """Stop the run after this many losses."""
    checkpoints: tuple[int, ...] = ()
    """After so many losses, or steps where they are known, report and hear whether to go on."""
    judged_by: Literal["loss", "score"] | None = None
    """The series that says whether it is stable. None: the loss, or the score until one comes."""
    current: float | None = None
    """The code's own step size, once its runner has seen it."""
    sources: tuple[str, str] = ("", "")
    """Those of the first full run's loss and score. A run that is cut short might choose others."""
    setting: Setting = field(default_factory=dict, hash=False)


@dataclass(frozen=True)
class Traits:
    """What a search may assume about its trials. They follow from the spec, never the hardware."""

    cheap: bool = False
    """Whether trials cost little: the search is then thorough, and saves them in batches."""
    width: int = 1
    """How many trials cost little more than one."""
    cuts: int | None = None
    """How many are best spent on cutting one gap, if fewer."""
    measures_start: bool = False
    """Whether runs count true steps, and give the loss before the first."""
    stochastic: bool = True
    """Whether another seed may give another run."""
    takes_seed: bool = False
    """Whether the code is known to be told its seed."""
    may_drop_step_size: bool = False
    """Whether the step size is only offered, as to a command, and may never be read."""
    current: float | None = None
    """The step size in use, where the runner can see it."""
    sees_current: bool = False
    """Whether it shows only in a run: until one gives its `own_step_size`, they run one by one."""
    guess: float | None = None
    """An estimate of the edge, such as one from the curvature at the start."""
    sharp: bool = False
    """Whether the edge can be found to 1%. A sharp edge always exists."""
    convex: bool = False
    """Whether constant steps meet a smooth convex loss: its edge lies a little above the guess."""
    unbounded: bool = False
    """Whether the loss is known to fall without end from the start."""
    quadratic: bool = False
    """Whether the run is linear in its start, so that theory says the guess is the edge."""
