"""The loss before any training, against which progress is measured."""

import math
import statistics
import sys
from collections.abc import Sequence
from dataclasses import dataclass, replace

from halfstep.studies.analysis.losses import LEAST_FOR_NOISE, Losses

CLEAR = 6.0
"""Standard errors beyond which a difference is clear."""
ROUNDING = 16 * sys.float_info.epsilon
GRADUAL = 0.15
"""A curve whose first losses take less than this share of its fall began at about the start."""
BATCHES = 256
"""So many losses are those of single batches, whose scatter is no sign of training."""
MANY_STARTS = 8


@dataclass(frozen=True)
class Baseline:
    """The loss at the start, and how well it is known."""

    value: float
    error: float = 0.0
    """The standard error of `value`."""
    scatter: float = 0.0
    """The standard deviation of a single loss."""
    spread: float = 0.0
    """The part of `scatter` that a whole run shares, as it does an unseeded random start."""
    lowest: float = -math.inf
    """The lowest of many starts. They are skewed, so less is rarer than `spread` says."""
    paired: bool = False
    """Whether the noise repeats from run to run, as it does where runs share their batches."""
    matched: bool = False
    """Whether `value` comes from the very batches with which every run ends."""


def fell(losses: Losses) -> bool:
    """Whether a run's own curve clearly falls. Its first loss alone may be a hard batch."""
    if losses.count < LEAST_FOR_NOISE:
        return False
    alone = losses.opening == losses.head[0]
    opening = min(losses.head[:2]) if alone else losses.opening
    end = losses.lowest if losses.held_out else losses.tail
    noise = CLEAR * math.hypot(losses.opening_error, losses.tail_error)
    return opening - end > noise + ROUNDING * abs(end)


def shows_start(losses: Losses) -> bool:
    """Whether a run's first losses came before much training, so that no probe is needed."""
    if not fell(losses):
        return False
    noise = CLEAR * losses.scatter if losses.count >= BATCHES else 0.0
    return max(losses.head) - min(losses.head) <= GRADUAL * (losses.opening - losses.tail) + noise


def agree(runs: Sequence[Losses]) -> bool:
    """Whether some run shows the start, and all the others begin about there too."""
    first = next(filter(shows_start, runs), None)
    if first is None:
        return False
    allowed = GRADUAL * (first.opening - first.tail) + CLEAR * first.scatter
    return all(abs(run.head[0] - first.opening) <= allowed for run in runs)


def repeatable(runs: Sequence[Losses]) -> bool:
    """Whether the code, run again, gives the same first loss."""
    return len({losses.head[:1] for losses in runs}) == 1


def estimate(runs: Sequence[Losses], probes: Sequence[Losses]) -> Baseline | None:
    """The baseline of `runs`, which ascend by step size, and of `probes`, which did not train.

    Where neither shows the start, the gentlest run's first losses stand in for it.
    """
    if runs and runs[0].start is not None:
        return Baseline(runs[0].start)
    runs, probes = ([losses for losses in some if losses.count] for some in (runs, probes))
    shown = list(filter(shows_start, runs))
    if not probes:
        if not (shown := shown or [*runs[:1]]):
            return None
        start = shown[0]
        return Baseline(start.opening, start.opening_error, start.scatter, paired=repeatable(shown))
    if runs and not fell(runs[0]):
        # A few losses show no noise of their own, but the gentlest run does.
        probes = [replace(probe, scatter=probe.scatter or runs[0].scatter) for probe in probes]
    longest = max(probes, key=lambda probe: probe.count)
    paired = repeatable(probes if len(probes) > 1 else [*probes, *shown])
    baseline = replace(_pooled([longest] if paired else probes), paired=paired)
    length = max((run.steps for run in runs if run.ending == "complete"), default=math.inf)
    if longest.steps >= length > 1 and not fell(longest):
        # Later batches, or folds, may be harder than the first for an untrained model too.
        if paired:
            return replace(baseline, value=longest.tail, error=0.0, matched=True)
        if longest.tail - longest.opening > CLEAR * longest.opening_error:
            return replace(baseline, value=baseline.value + longest.tail - longest.mean)
    return baseline


def _level(probe: Losses) -> tuple[float, float]:
    """A probe's mean and its error; or its opening, since a schedule's floor can train even it."""
    if fell(probe):
        return probe.opening, probe.opening_error
    return probe.mean, probe.scatter / math.sqrt(probe.count)


def _pooled(probes: Sequence[Losses]) -> Baseline:
    """A weighted mean, with the spread between the probes that their noise does not explain."""
    levels, errors = zip(*map(_level, probes), strict=True)
    scatter = min((probe.scatter for probe in probes if probe.scatter), default=0.0)
    # About the first, and in units of the noise, so that none can overflow.
    gaps = [level - levels[0] for level in levels]
    between = statistics.stdev(gaps) if len(gaps) > 1 else 0.0
    unit = max(between, scatter)
    if not unit:
        return Baseline(levels[0])
    within = [(min(error or scatter, unit) / unit) ** 2 for error in errors]
    shared = max((between / unit) ** 2 - statistics.fmean(within), 0.0)
    weights = [1 / max(shared + variance, ROUNDING) for variance in within]
    spread = unit * math.sqrt(shared)
    return Baseline(
        levels[0] + statistics.fmean(gaps, weights),
        error=unit / math.sqrt(sum(weights)),
        scatter=math.hypot(scatter, spread),
        spread=spread,
        lowest=min(levels) if len(levels) >= MANY_STARTS else -math.inf,
    )
