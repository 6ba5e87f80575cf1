"""The loss before any training, against which progress is measured."""

import math
import statistics
from collections.abc import Sequence
from dataclasses import dataclass

from halfstep.studies.analysis.losses import Losses

PROBE_STEP_SIZES = (1e-20, 1e-12, 1e-8)
"""Too small to train. The later ones serve code that fails on the first."""
SHORT_PROBE, LONG_PROBE = 32, 4096
"""Lengths in losses. A long probe is run only when a short one leaves progress in doubt."""
FIRST_PROBES, MANY_PROBES, MOST_PROBES = 3, 8, 12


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
    """The lowest of many probes. Starts are skewed, so less is rarer than `spread` says."""
    paired: bool = False
    """Whether the noise repeats from run to run, as it does where runs share their batches."""


def from_probes(probes: Sequence[Losses]) -> Baseline | None:
    """Estimate the baseline from runs that did not train, or None if they gave no finite loss."""
    usable = [probe for probe in probes if probe.mean is not None]
    if not usable:
        return None
    longest = max(usable, key=lambda probe: probe.count)
    if paired := repeatable(usable):
        usable = [longest]
    # Every mean is taken about the first, and in units of the noise, so that none can overflow.
    origin = usable[0].mean or 0.0
    means = [(probe.mean or 0.0) - origin for probe in usable]
    between = statistics.stdev(means) if len(means) > 1 else 0.0
    unit = max(between, longest.scatter)
    if not unit:
        return Baseline(origin)
    within = [(longest.scatter / unit) ** 2 / probe.count for probe in usable]
    shared = max((between / unit) ** 2 - statistics.fmean(within), 0.0)
    weights = [1 / (shared + variance) for variance in within]
    spread = unit * math.sqrt(shared)
    value = origin + statistics.fmean(means, weights)
    lowest = origin + min(means) if len(means) >= MANY_PROBES else -math.inf
    error, scatter = unit / math.sqrt(sum(weights)), math.hypot(longest.scatter, spread)
    return Baseline(value, error, scatter, spread, lowest, paired)


def repeatable(probes: Sequence[Losses]) -> bool:
    """Whether the code, run again, gives the same first loss."""
    return len({probe.curve[:1] for probe in probes}) == 1


def next_probe(probes: Sequence[Losses], *, in_doubt: bool, by_chance: bool) -> int | None:
    """The length of the next probe, given those that ran; None if another would tell nothing."""
    if not probes:
        return SHORT_PROBE
    first = probes[0]
    if len(probes) == 1:
        # The first loss shows whether runs differ, but one in many says little about the level.
        return SHORT_PROBE if first.count == SHORT_PROBE else 1
    cut_short = max(probe.count for probe in probes) == SHORT_PROBE
    if repeatable(probes):
        return LONG_PROBE if in_doubt and cut_short and len(probes) <= FIRST_PROBES else None
    if len(probes) < (2 * FIRST_PROBES if by_chance else FIRST_PROBES):
        return SHORT_PROBE
    return LONG_PROBE if in_doubt and len(probes) < MOST_PROBES else None
