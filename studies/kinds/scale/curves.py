"""What a finished study shows of its curve of score against step size."""

import math
import statistics

import numpy as np

from halfstep.studies.analysis.bottoms import Valley
from halfstep.studies.results import StudyResult, Trial

LATE = 5
"""The last stretches of a run, in which its bend is small beside its noise."""


def whole_runs(study: StudyResult) -> dict[float, Trial]:
    """The runs below the edge that were stable to their end, by ascending step size."""
    whole = [
        trial
        for trial in _searching(study)
        if trial.verdict == "stable" and trial.step_size < (study.gamma_div or math.inf)
    ]
    return {trial.step_size: trial for trial in sorted(whole, key=lambda trial: trial.step_size)}


def curve_of(study: StudyResult) -> list[tuple[float, float]]:
    """Pairs of step size and score, as the code gives it."""
    return [(size, _sign(study) * course[-1]) for size, course in _courses(study).items()]


def has_bottom(study: StudyResult) -> bool:
    """Whether the answer has other runs on both sides."""
    if (answer := study.recommended) is None:
        return False
    told = [trial.step_size for trial in _searching(study) if trial.verdict != "failed"]
    return min(told) < answer < max(told)


def valley_of(study: StudyResult) -> Valley:
    """The valley of a study that has an answer."""
    courses = _courses(study)
    best = min(courses, key=lambda size: courses[size][-1])
    behind = [
        t.step_size for t in _searching(study) if t.verdict == "pruned" and t.step_size < best
    ]
    return Valley(
        [math.log2(size) for size in courses],
        [course[-1] for course in courses.values()],
        noise=_jitter(courses[best]),
        ceiling=math.log2(max(courses)) if study.gamma_div else math.inf,
        floor=math.log2(max(behind) * best) / 2 if behind else -math.inf,
    )


def _searching(study: StudyResult) -> list[Trial]:
    """The trials that are neither probes nor on further seeds."""
    return [t for t in study.history if t.purpose not in ("baseline", "check", "confirm")]


def _courses(study: StudyResult) -> dict[float, list[float]]:
    """How the series that ranks them went in each whole run. Lower is better."""
    runs = whole_runs(study)
    chosen = runs.get(study.recommended or 0.0)
    if not (chosen and study.score):
        return {}
    if chosen.score != study.score.at_recommended:
        return {size: [loss for _, loss in trial.curve] for size, trial in runs.items()}
    return {
        size: [_sign(study) * score for _, score in trial.score_curve]
        for size, trial in runs.items()
        if trial.score is not None
    }


def _sign(study: StudyResult) -> int:
    return -1 if study.score and study.score.maximize else 1


def _jitter(course: list[float]) -> float:
    """The standard deviation of independent noise that would bend a curve as much."""
    if len(course) < LATE + 3:
        return 0.0
    bends = np.abs(np.diff(course[-LATE:], 2))
    return float(statistics.median(bends)) / (0.675 * math.sqrt(6))
