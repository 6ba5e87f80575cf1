"""From the evidence to the answer."""

import math
import statistics

from halfstep.studies.analysis import valley
from halfstep.studies.analysis.baseline import CLEAR
from halfstep.studies.analysis.evidence import NEAR_BEST, Evidence
from halfstep.studies.analysis.losses import TAIL_SHARE
from halfstep.studies.analysis.run import Run
from halfstep.studies.driver import reasons
from halfstep.studies.results import (
    Current,
    EndedBy,
    LossSummary,
    Outcome,
    ScoreSummary,
    StudyResult,
)
from halfstep.studies.search.edge import surrounded
from halfstep.studies.search.lattice import typed
from halfstep.studies.search.ledger import Ledger
from halfstep.studies.search.probes import broken
from halfstep.studies.search.settings import LARGEST


def answer(ledger: Ledger, name: str, *, out_of_budget: bool) -> StudyResult:
    """The result of the trials in `ledger`."""
    evidence, plan, edge = ledger.evidence, ledger.plan, ledger.evidence.gamma_div
    ended_by = _ended_by(ledger, out_of_budget)
    outcome, choice = _outcome(ledger), evidence.choice
    half = next((run for run in evidence.stable if edge and run.step_size == edge / 2), None)
    if choice is None:
        reason = reasons.why_none(ledger, outcome)
    elif _has_no_minimum(ledger, choice):
        choice, reason = None, reasons.NO_MINIMUM
    elif _only_harms(evidence, choice):
        choice, outcome, reason = None, "no_progress", reasons.ONLY_HARMS
    elif ended_by == "failures" and not surrounded(ledger):
        reason, choice = reasons.why_unsupported(choice), None
    else:
        reason = reasons.why(evidence, choice, half)
    baseline = ledger.baseline
    return StudyResult(
        outcome=outcome,
        recommended=choice and choice.step_size,
        reason=reason,
        gamma_div=edge,
        cause=evidence.cause,
        largest_stable=evidence.largest_stable,
        gamma_half=edge and edge / 2,
        loss=LossSummary(
            start=baseline and baseline.value,
            at_half=half and half.losses.final,
            at_recommended=choice and choice.losses.final,
        ),
        score=choice and _score(evidence, choice),
        good_range=choice and _good_range(evidence, choice),
        current=current_run(ledger),
        best_measured=choice and _best_measured(evidence, choice),
        trials=len(ledger.entries),
        total_steps=ledger.total_steps,
        runs=ledger.runs,
        optuna_study=name,
        approximate=not plan.traits.sharp or _bracket_is_wide(ledger),
        complete=ended_by is None,
        ended_by=ended_by,
        notes=list(reasons.notes(ledger, choice, ended_by)),
        history=[ledger.trial(entry, name) for entry in ledger.entries],
    )


def _ended_by(ledger: Ledger, out_of_budget: bool) -> EndedBy | None:
    """Failures count if they kept the search from a run that it needed."""
    evidence, refined = ledger.evidence, ledger.plan.search.refine
    top = max((run.step_size for run in evidence.told), default=0.0)
    blocked = not evidence.edge and any(run.step_size > top for run in evidence.failed)
    if broken(ledger) or (blocked and not (out_of_budget and len(evidence.failed) == 1)):
        return "failures"
    if out_of_budget:
        return "budget"
    unfinished = evidence.best and (_bracket_is_wide(ledger) or not surrounded(ledger))
    return "failures" if refined and evidence.failed and unfinished else None


def _outcome(ledger: Ledger) -> Outcome:
    evidence = ledger.evidence
    if evidence.best is not None:
        return "edge_found" if evidence.gamma_div else "no_edge"
    if not evidence.told:
        return "no_progress"
    lowest = evidence.told[0]
    grew = lowest.end - lowest.losses.opening > CLEAR * lowest.losses.scatter + lowest.rounding
    return "all_diverged" if lowest.rose or grew else "no_progress"


def _has_no_minimum(ledger: Ledger, choice: Run) -> bool:
    """Whether the loss falls further at any step size, or ever faster within a run."""
    best = ledger.evidence.best or choice
    runaway = best.losses.count > 2 and best.to_come(1 - 1.5 * TAIL_SHARE) > 0.99 * best.progress
    runaway &= best.end < -1e3 * abs(best.baseline.value)
    unbounded = ledger.plan.traits.unbounded or runaway or choice.step_size >= LARGEST
    return unbounded and ledger.plan.search.high is None


def _only_harms(evidence: Evidence, choice: Run) -> bool:
    """Whether the score is best where there is all but no training."""
    return (
        choice is evidence.leader
        and choice.progress <= NEAR_BEST * (evidence.best or choice).progress
    )


def _score(evidence: Evidence, choice: Run) -> ScoreSummary:
    series = evidence.series(choice)
    assert series is not None
    seeds = [evidence.score(run) for run in evidence.seeds(choice.step_size) if run.finished]
    scores = [series.tail, *(score for score in seeds if score < math.inf)]
    return ScoreSummary(
        name=series.name,
        maximize=series.maximized,
        at_recommended=series.shown(series.tail),
        spread=statistics.stdev(scores) if len(set(scores)) > 1 else None,
    )


def _good_range(evidence: Evidence, choice: Run) -> tuple[float, float]:
    low, high = valley.good_range(evidence, choice)
    top = evidence.gamma_div / 2 if evidence.gamma_div else high
    return min(typed(low), choice.step_size), max(min(typed(high), top), choice.step_size)


def current_run(ledger: Ledger) -> Current | None:
    evidence, current = ledger.evidence, ledger.plan.current
    runs = [run for run in evidence.runs if run.step_size == current and run.primary]
    if current is None or not runs:
        return None
    run = runs[-1]
    series = evidence.series(run) if run.finished else None
    return Current(
        step_size=current,
        verdict=evidence.judged[run].verdict,
        loss=run.losses.final if run.finished else None,
        score=series.shown(series.tail) if series else None,
    )


def _best_measured(evidence: Evidence, choice: Run) -> float | None:
    best = min(evidence.below_edge, key=evidence.score)
    gain = evidence.score(choice) - evidence.score(best)
    clear = best.step_size > choice.step_size and gain > valley.margin(evidence, choice)
    return best.step_size if clear else None


def _bracket_is_wide(ledger: Ledger) -> bool:
    edge, stable = ledger.evidence.gamma_div, ledger.evidence.largest_stable
    return edge is not None and edge > (stable or 0) * (1 + ledger.plan.tolerance) * (1 + 1e-9)
