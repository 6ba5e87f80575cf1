"""The Optuna pruners that stop runs on their way."""

import math

from optuna import Study, pruners
from optuna.trial import FrozenTrial

from halfstep.studies.analysis import valley
from halfstep.studies.analysis.baseline import Baseline
from halfstep.studies.analysis.evidence import Evidence
from halfstep.studies.analysis.losses import Losses
from halfstep.studies.analysis.run import Run
from halfstep.studies.analysis.verdict import SLIGHT, doomed
from halfstep.studies.search.settings import Hyperband

LOSSES = "losses"
"""The user attribute in which a running trial holds its `Losses` so far."""
SHARES = (1 / 8, 3 / 16, 1 / 4, 3 / 8, 1 / 2, 5 / 8, 3 / 4)
"""The shares of a full run after which the edge search's pruner looks at a trial."""
SLOW_FROM = 1 / 2


def looks(length: int) -> tuple[int, ...]:
    """The checkpoints of a run of this length."""
    return tuple(sorted({math.ceil(share * length) for share in SHARES} - {length}))


class EdgePruner(pruners.BasePruner):
    """Stops a run that has collapsed, and one of a smaller step size that trails the leader.

    It compares with the runs that had ended when the round began, so timing decides nothing.
    """

    def __init__(self, evidence: Evidence) -> None:
        self._evidence = evidence

    def prune(self, study: Study, trial: FrozenTrial) -> bool:
        best, losses = self._evidence.best, trial.user_attrs[LOSSES]
        baseline = best.baseline if best else Baseline(0.0)
        run = Run(trial.params["step_size"], losses, baseline)
        smaller = self._evidence.smaller(run.step_size)
        if best and smaller and smaller.progress >= SLIGHT * best.progress:
            return doomed(run, smaller)
        return self._trails(run, losses)

    def _trails(self, run: Run, losses: Losses) -> bool:
        """A slower run catches up only with a leader that stalls or overfits."""
        evidence, leader = self._evidence, self._evidence.leader
        if leader is None or leader is not evidence.choice or run.step_size >= leader.step_size:
            return False
        ours, theirs = evidence.series(run), evidence.series(leader)
        if ours is None or theirs is None or theirs.turned_up or leader.flat:
            return False
        if losses.steps < SLOW_FROM * leader.losses.steps:
            return False
        # At its latest pace in log time, which it can hardly keep up.
        hope = (ours.level(ours.steps / 2) - ours.tail) * math.log2(theirs.steps / ours.steps)
        lead = min(valley.behind(evidence, run, leader), ours.tail - hope - theirs.tail)
        return lead > 2 * ours.tail_error


class HyperbandPruner(pruners.HyperbandPruner):
    """Optuna's Hyperband, over the rungs that fit a run of this `length`."""

    def __init__(self, settings: Hyperband, length: int) -> None:
        self._length, self._factor = length, settings.factor
        self._top = max(s for s in range(settings.rungs) if settings.factor**s <= length)
        # Just over a power of the factor, or rounding in a logarithm would drop a bracket.
        super().__init__(2, self.resource(self._top) + 1, settings.factor)

    @property
    def trials(self) -> int:
        """The trials of one pass through the published brackets."""
        count = self._top + 1
        return sum(-(-count * self._factor**s // (s + 1)) for s in range(count))

    def resource(self, rung: int) -> int:
        """The step at which a rung of the widest bracket is reported."""
        return int(2 * self._factor**rung)

    def checkpoints(self, bracket: int) -> tuple[int, ...]:
        """The steps of a bracket's rungs, but for the last, which is the full run."""
        rungs = range(bracket, self._top)
        return tuple(round(self._length / self._factor ** (self._top - k)) for k in rungs)

    def bracket(self, study: Study, trial: FrozenTrial) -> int:
        """The bracket that Optuna gives a trial."""
        if not self._pruners:
            self._try_initialization(study)
        return self._get_bracket_id(study, trial)
