"""Runs that crashed or ended early, which are no evidence one by one."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence

from halfstep.studies.analysis.run import Run
from halfstep.studies.results import Verdict

PERSISTENT = 16
"""Crashes that reach from one step size to this many times it do not come by chance."""
WELL_BEHIND = 0.1


def persistent_crashes(verdicts: Mapping[Run, Verdict]) -> list[Run]:
    """The crashes from the lowest step size that crashed twice with nothing stable above it.

    There are none unless they persist upwards. They mark the edge if a lower one works afterwards.
    """
    stable = [run.step_size for run, verdict in verdicts.items() if verdict == "stable"]
    above = [run for run in verdicts if run.step_size > max(stable, default=math.inf)]
    failed = [run for run in above if run.primary and verdicts[run] == "failed"]
    tries = Counter(run.step_size for run in failed)
    lowest = min((size for size, count in tries.items() if count > 1), default=math.inf)
    diverged = any(run.step_size > lowest and verdicts[run] == "diverged" for run in above)
    if not diverged and max(tries, default=0) < PERSISTENT * lowest * 0.9:
        return []
    return [run for run in failed if run.step_size >= lowest]


def ended_early(runs: Sequence[Run]) -> set[Run]:
    """The runs that ended well, but far sooner than their peers, as if they were preempted.

    Code stops itself where its score has clearly turned up. It may have done so where its score has
    stalled, or some run ended as soon a second time: then only a run well behind is in doubt.
    """
    finished = [run for run in runs if run.finished]
    length = max((run.losses.steps for run in finished), default=0)
    short = {run for run in finished if 2 * run.losses.steps < length}
    tries = Counter((run.step_size, run.primary) for run in short)
    repeated = {run for run in short if tries[run.step_size, run.primary] > 1}
    best = max((run.progress for run in finished), default=0.0)
    return {
        run
        for run in short - repeated
        if not (run.losses.score and run.losses.score.turned_up)
        if not (repeated or _stalled(run)) or run.progress < best * (1 - WELL_BEHIND)
    }


def _stalled(run: Run) -> bool:
    return bool((score := run.losses.score) and score.count and score.final > score.lowest)
