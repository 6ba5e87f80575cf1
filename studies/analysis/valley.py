"""The shape of the score around the best run, against the logarithm of the step size."""

import math

from halfstep.studies.analysis.evidence import Evidence
from halfstep.studies.analysis.run import Run

AS_GOOD = 0.02
"""A score within this share of the best is about as good."""


def neighbours(evidence: Evidence, run: Run) -> tuple[Run | None, Run | None]:
    """The nearest runs that say something, below and above this one."""
    lower = [other for other in evidence.told if other.step_size < run.step_size]
    upper = [other for other in evidence.told if other.step_size > run.step_size]
    return lower[-1] if lower else None, upper[0] if upper else None


def behind(evidence: Evidence, run: Run, best: Run) -> float:
    """How much worse than `best` a run scored: at its end, or where it was stopped."""
    ours, theirs = evidence.series(run), evidence.series(best)
    if ours is None or theirs is None or run in evidence.diverged:
        return math.inf
    return ours.tail - (theirs.tail if run.finished else theirs.level(ours.curve[-1][0]))


def stretched(evidence: Evidence, run: Run) -> tuple[float, float] | None:
    """For a run that overfits, the step size that would end at its best score, and that score.

    Training goes about as far in proportion to step size and steps.
    """
    series = evidence.series(run)
    if series is None or (series is run.losses and not series.held_out) or not series.turned_up:
        return None
    step, lowest = min(series.curve, key=lambda point: point[1])
    return run.step_size * step / series.steps, lowest


def vertex(evidence: Evidence, best: Run) -> tuple[float, float]:
    """Where the valley's bottom most likely lies, and the gain over `best` that it promises.

    That is where overfitting sets in, or else at the bottom of the parabola through three runs.
    """
    lower, upper = neighbours(evidence, best)
    if lower is None or upper is None:
        return best.step_size, 0.0
    guesses = [(best.step_size, 0.0)]
    if onset := stretched(evidence, best) or (upper.finished and stretched(evidence, upper)):
        guesses += [(onset[0], evidence.score(best) - onset[1])] * (onset[0] > lower.step_size)
    left, right = (math.log2(run.step_size / best.step_size) for run in (lower, upper))
    fall, rise = behind(evidence, lower, best) / left, behind(evidence, upper, best) / right
    if 0 < (bend := (rise - fall) / (right - left)) < math.inf:
        octaves = min(max((bend * left - fall) / (2 * bend), left / 2), right / 2)
        guesses.append((best.step_size * 2**octaves, bend * octaves**2))
    return max(guesses, key=lambda guess: guess[1])


def margin(evidence: Evidence, run: Run) -> float:
    """The difference from a run's score that a user would notice."""
    series = evidence.series(run)
    assert series is not None
    # A share of the score itself, unless a constant in it makes that more than training gains.
    size = min(abs(series.tail), max(evidence.scale(run), abs(series.head[0] - series.tail)))
    return max(AS_GOOD * size, 2 * series.tail_error * (series.count >= 50), run.progress * 1e-9)


def good_range(evidence: Evidence, choice: Run) -> tuple[float, float]:
    """The lowest and highest step size that score about as well, up to half the edge.

    Between two runs the score is taken on their chord, which in a valley errs on the safe side.
    """
    allowed = margin(evidence, choice)

    def end(outwards: list[Run]) -> float:
        size, gap = choice.step_size, 0.0
        for run in outwards:
            if (further := behind(evidence, run, choice)) > allowed:
                share = (allowed - gap) / (further - gap)
                return float(size * (run.step_size / size) ** share)
            size, gap = run.step_size, further
        return size

    lower = [run for run in evidence.told if run.step_size < choice.step_size]
    upper = [run for run in evidence.told if run.step_size > choice.step_size]
    return end(lower[::-1]), min(end(upper), (evidence.gamma_div or math.inf) / 2)
