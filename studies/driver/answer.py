"""From the evidence to the answer, and its reason in words."""

from halfstep.studies.analysis.evidence import Evidence, tie
from halfstep.studies.analysis.verdict import Run
from halfstep.studies.results import LossSummary, Outcome, StudyResult
from halfstep.studies.search.ledger import Ledger
from halfstep.studies.search.refinement import FURTHER_SEEDS
from halfstep.studies.search.settings import LARGEST

FEW_STEPS = 20
NO_MINIMUM = (
    f"The loss seems to have no minimum: it fell further at each step size, up to {LARGEST:g}."
    " Check the sign of the loss, or add a constraint."
)


def answer(ledger: Ledger, name: str, *, complete: bool) -> StudyResult:
    """The result of the trials in `ledger`. `complete` says whether the search ran to its end."""
    evidence, plan = ledger.evidence, ledger.plan
    outcome, choice, edge = _outcome(ledger), evidence.choice, evidence.gamma_div
    half = next((run for run in evidence.stable if edge and run.step_size == edge / 2), None)
    if choice is not None and choice.step_size >= LARGEST and plan.search.high is None:
        choice, reason = None, NO_MINIMUM
    elif choice is not None:
        reason = _why_below_edge(choice, edge, half) if edge else _why_no_edge(evidence, choice)
    else:
        reason = _why_none(ledger, outcome)
    wide = _bracket_is_wide(ledger)
    return StudyResult(
        outcome=outcome,
        recommended=choice and choice.step_size,
        reason=reason,
        gamma_div=edge,
        largest_stable=evidence.largest_stable,
        gamma_half=edge and edge / 2,
        loss=LossSummary(
            start=ledger.start,
            at_half=half and half.losses.final,
            at_recommended=choice and choice.losses.final,
        ),
        trials=len(ledger.entries),
        total_steps=ledger.total_steps,
        optuna_study=name,
        approximate=not plan.traits.sharp or wide,
        complete=complete and not (wide and plan.search.refine),
        notes=_notes(ledger, complete),
        history=[ledger.trial(entry, name) for entry in ledger.entries],
    )


def _outcome(ledger: Ledger) -> Outcome:
    evidence = ledger.evidence
    if evidence.best is not None:
        return "edge_found" if evidence.gamma_div else "no_edge"
    sound = [run for run in evidence.told if run.losses.ending != "failed"]
    rose = sound[0].rose if sound else ledger.start is None
    return "all_diverged" if rose else "no_progress"


def _why_below_edge(choice: Run, edge: float, half: Run | None) -> str:
    opening = f"Training diverges at γ = {edge:.3g}."
    ours = f"{choice.step_size:.3g}"
    if choice is half:
        return f"{opening} Half of that, {ours}, was run, and no smaller step size did better."
    if half is None:
        return f"{opening} Half of that has no finished run; {ours} did best of those below it."
    if choice.progress - half.progress <= tie(choice) or (choice.calm and _alike(choice, half)):
        return (
            f"{opening} Half of that, {half.step_size:.3g}, ends at about the same loss as {ours},"
            f" but only at {ours} did the loss never rise above its start."
        )
    return f"{opening} Half of that, {half.step_size:.3g}, is stable but {_worse(half, choice)}."


def _worse(half: Run, choice: Run) -> str:
    """Runs are ranked by their last tenth, but the final losses are simpler if they agree."""
    verb, pair = "ends at", (half.losses.final or 0.0, choice.losses.final or 0.0)
    if pair[0] <= pair[1]:
        verb, pair = (
            "has, over its last tenth,",
            (half.losses.tail or 0.0, choice.losses.tail or 0.0),
        )
    digits = next((n for n in range(3, 12) if f"{pair[0]:.{n}g}" != f"{pair[1]:.{n}g}"), 12)
    worse, better = (f"{loss:.{digits}g}" for loss in pair)
    return f"{verb} a loss of {worse}; {choice.step_size:.3g} does better, at {better}"


def _alike(choice: Run, half: Run) -> bool:
    return not half.calm and choice.progress - half.progress <= choice.luck


def _why_no_edge(evidence: Evidence, choice: Run) -> str:
    return (
        f"No step size up to {evidence.largest_stable:.3g} diverged."
        f" {choice.step_size:.3g} is the smallest that reached the best loss measured."
    )


def _why_none(ledger: Ledger, outcome: Outcome) -> str:
    evidence = ledger.evidence
    if edge := evidence.gamma_div:
        return (
            f"Training diverges at γ = {edge:.3g}, but no run at or below half of that made clear"
            " progress. Allow smaller step sizes, or more trials."
        )
    if ledger.start is None:
        return "The loss is not finite at the start, whatever the step size. Check the start point."
    if not evidence.told:
        return "No trial ran to its end, so nothing is known. Allow more trials or time."
    low, high = evidence.told[0].step_size, evidence.told[-1].step_size
    if outcome == "all_diverged":
        return f"The loss rose even at γ = {low:.3g}, the smallest step size that was allowed."
    return (
        f"No step size from {low:.3g} to {high:.3g} clearly lowered the loss. The start may be a"
        " minimum already, the losses too few or too noisy, or the step size may go unused."
    )


def _bracket_is_wide(ledger: Ledger) -> bool:
    edge, stable = ledger.evidence.gamma_div, ledger.evidence.largest_stable
    return edge is not None and edge > (stable or 0) * (1 + ledger.plan.tolerance) * (1 + 1e-9)


def _notes(ledger: Ledger, complete: bool) -> list[str]:
    evidence, plan = ledger.evidence, ledger.plan
    notes = []
    if not complete:
        notes.append("The budget ended the search early; this is the bracket so far.")
    if evidence.gamma_div and plan.steps < FEW_STEPS:
        notes.append(
            f"Runs of {plan.steps} step(s) are too few to show slow divergence: the edge of a"
            " longer run may differ. Use as many steps as you will train for."
        )
    if evidence.failed:
        first = evidence.failed[0]
        notes.append(
            f"{len(evidence.failed)} trial(s) failed, which is no evidence about the edge."
            f" At γ = {first.step_size:.3g}: {first.losses.message}"
        )
    if evidence.best and not evidence.gamma_div and evidence.largest_stable == plan.search.high:
        notes.append("The search stopped at its upper bound; the edge may lie above it.")
    if evidence.choice and plan.traits.stochastic and not _confirmed(evidence, evidence.choice):
        notes.append("The recommended step size has not been confirmed on further seeds.")
    return notes


def _confirmed(evidence: Evidence, choice: Run) -> bool:
    runs = evidence.at(choice.step_size)
    return sum(run.finished and not run.primary for run in runs) >= FURTHER_SEEDS
