"""What "diverged" means, for the losses of every source.

Every threshold is a multiple of a difference between losses, so neither a constant added to the
loss nor its unit changes a verdict.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

from halfstep.studies.analysis.failures import ended_early, persistent_crashes
from halfstep.studies.analysis.losses import TAIL_SHARE
from halfstep.studies.analysis.run import Run
from halfstep.studies.results import Cause, Verdict

BLOW_UP = 1e6
"""A rise above the baseline, in units of a smaller step size's progress, that ends a run."""
CUT_SHORT = 1e3
"""The rise that suffices when a run was stopped at it, or crashed at it."""
GUARDED = 10.0
"""The rise that suffices when a run crashed at its highest loss, as a script's own guard does."""
GIVEN_UP = 0.1
"""The share of a smaller step size's progress that a collapsed run lacks."""
SLIGHT = 0.1
"""Progress below this share of the best may be chance: a run that lacks it has not diverged."""
SPIKES_END = 1 / 4
"""After this share of the steps, no run is hoped to fall by more than a good run does in all."""
NEAR = 20
"""A step size within this factor below another shows what that one can reach."""


class Judgement(NamedTuple):
    verdict: Verdict
    cause: Cause | None = None
    """How it diverged."""


def judge(runs: Sequence[Run], last_sound: int = -1) -> dict[Run, Judgement]:
    """Judge each run against the best at a smaller step size. The result ascends by step size.

    `last_sound` is the number of the latest other trial, such as a probe, that did not crash.
    """
    short = ended_early(runs)
    best = max((run.progress for run in runs if run.clear and run not in short), default=0.0)
    ended = (
        run for run in runs if run.primary and run.losses.ending not in ("pruned", "abandoned")
    )
    whole = {run.step_size for run in ended}
    judged: dict[Run, Judgement] = {}
    smaller: Run | None = None
    for run in sorted(runs, key=lambda run: (run.step_size, not run.primary)):
        if _blew_up(run, smaller):
            judged[run] = Judgement("diverged", "blew_up")
        elif run in short or run.losses.ending == "failed":
            judged[run] = Judgement("failed")
        elif run.losses.ending == "pruned" and run.step_size in whole:
            judged[run] = Judgement("pruned")
        elif smaller and (run.rose or smaller.progress >= SLIGHT * best) and lost(run, smaller):
            grew = run.rise(run.end) > smaller.progress
            judged[run] = Judgement("diverged", "blew_up" if grew else "collapsed")
        else:
            judged[run] = Judgement("stable" if run.finished else "pruned")
        leads = run.clear and (smaller is None or run.progress > smaller.progress)
        if leads and run.primary and judged[run].verdict == "stable":
            smaller = run
    crashes = persistent_crashes({run: judgement.verdict for run, judgement in judged.items()})
    sound = [run.number for run, (verdict, _) in judged.items() if verdict == "stable"]
    if crashes and max([last_sound, *sound]) > min(run.number for run in crashes):
        judged |= dict.fromkeys(crashes, Judgement("diverged", "crashed"))
    return judged


def doomed(run: Run, smaller: Run, hope: float = 1.0) -> bool:
    """Whether a run under way has collapsed, even if it goes on to fall as far as could be hoped.

    That is as far as `smaller` fell from here on, or at its own latest pace in log time.
    """
    losses, share = run.losses, run.losses.steps / smaller.losses.steps
    if losses.count < 2 or share >= 1:
        return False
    pace = max(losses.level(losses.steps / 2) - run.end, 0.0)
    own = min(pace * (1 - math.log2(share)), smaller.progress if share >= SPIKES_END else math.inf)
    fall = hope * max(smaller.to_come(share), own)
    # One that has lately been lower may only have spiked, or begun another fold.
    return _collapsed(losses.lately - fall, run, smaller)


def _blew_up(run: Run, smaller: Run | None) -> bool:
    losses = run.losses
    if losses.ending == "not_finite":
        return True
    if losses.zero_from is not None and smaller and run.step_size <= NEAR * smaller.step_size:
        # A sudden 0 is how some trainers log a NaN. A true one is neared by smaller step sizes too.
        height = min(abs(losses.zero_from or math.inf), abs(run.baseline.value))
        return abs(smaller.end) > height / 100
    if smaller is None or not losses.count or losses.ending not in ("stopped", "failed"):
        return False
    guarded = losses.ending == "failed" and losses.final == losses.peak
    return run.rise(losses.final) > (GUARDED if guarded else CUT_SHORT) * smaller.progress


def lost(run: Run, smaller: Run) -> bool:
    """Whether it keeps clearly under half of the progress of `smaller`, or has collapsed."""
    ours, theirs = run.losses.score, smaller.losses.score
    if (
        ours
        and theirs
        and ours.maximized
        and ours.count
        and theirs.count
        and ours.tail < theirs.tail
    ):
        return False  # A better policy, say, may well have a higher loss.
    if not run.finished:
        # With less hope than its pruner had, so that a slightly other leader does not revive it.
        return run.losses.ending == "pruned" and not run.outranked and doomed(run, smaller, 0.5)
    if _deficit(run.end, run, smaller) > smaller.progress / 2 + 2 * smaller.error:
        return True
    return _collapsed(run.end, run, smaller)


def _collapsed(end: float, run: Run, smaller: Run) -> bool:
    """Whether an `end` of `run` is worse than `smaller` stood early on, and far behind it."""
    behind = _deficit(end, run, smaller) - math.hypot(run.luck, smaller.luck)
    # One or two losses show nothing of the first tenth.
    early = smaller.to_come(TAIL_SHARE) if smaller.losses.count > 2 else smaller.progress / 2
    return behind > max(early, GIVEN_UP * smaller.progress)


def _deficit(end: float, run: Run, smaller: Run) -> float:
    """The progress of `smaller` that such an `end` lacks, less what a worse start explains."""
    unlucky = max(run.handicap - smaller.handicap, 0.0)
    return smaller.progress - (run.baseline.value - end) - unlucky
