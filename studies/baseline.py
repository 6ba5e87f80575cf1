"""The loss before any training, against which progress is measured."""

import math
import statistics
from collections.abc import Sequence
from dataclasses import dataclass

from halfstep.studies.losses import Losses

PROBE_STEP_SIZES = (1e-20, 1e-12, 1e-8)
"""Too small to train. The later ones serve code that fails on the first."""
PROBE_LOSSES = 32
ENOUGH_LOSSES = 8
MAX_PROBES = 3


@dataclass(frozen=True)
class Baseline:
    """The loss at the start, with its standard error and the scatter of a single loss."""

    value: float
    error: float = 0.0
    scatter: float = 0.0


def from_probes(probes: Sequence[Losses]) -> Baseline | None:
    """Estimate the baseline from runs that did not train, or None if they gave no finite loss."""
    usable = [probe for probe in probes if probe.mean is not None]
    means = [probe.mean for probe in usable if probe.mean is not None]
    if not usable:
        return None
    scatter = statistics.stdev(means) if len(means) > 1 else 0.0
    if usable[0].count >= ENOUGH_LOSSES:
        scatter = usable[0].scatter
        return Baseline(means[0], scatter / math.sqrt(usable[0].count), scatter)
    return Baseline(statistics.mean(means), scatter / math.sqrt(len(means)), scatter)


def settled(probes: Sequence[Losses]) -> bool:
    """Whether `probes` suffice: one with many losses, two that agree, or three."""
    usable = [probe for probe in probes if probe.ending != "failed"]
    if not usable:
        return False
    first = usable[0]
    repeats = len(usable) > 1 and usable[1].mean == first.mean
    return first.count >= ENOUGH_LOSSES or repeats or len(usable) >= MAX_PROBES
