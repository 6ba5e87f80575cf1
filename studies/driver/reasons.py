"""Why a study answered as it did, and what else its user should know.

A reason also goes into Markdown, so it holds none of the user's own text.
"""

from collections.abc import Iterator

from halfstep.studies.analysis.evidence import Evidence
from halfstep.studies.analysis.run import Run
from halfstep.studies.results import Cause, EndedBy, Outcome
from halfstep.studies.search.edge import surrounded
from halfstep.studies.search.ledger import Ledger

FEW_STEPS = 20
NO_MINIMUM = (
    "The loss seems to have no minimum: it falls without end."
    " Check the sign of the loss, or add a constraint."
)
ONLY_HARMS = (
    "Training only makes the score worse: it is best where the training loss barely moves."
    " Check the validation data, and whether higher or lower is better."
)
CAUSES: dict[Cause | None, str] = {
    "blew_up": "blows up",
    "collapsed": "collapses",
    "crashed": "crashes",
}


def why(evidence: Evidence, choice: Run, half: Run | None) -> str:
    """Why `choice` is the answer."""
    ours = f"{choice.step_size:.4g}"
    if evidence.edge is None:
        top = evidence.stable[-1].step_size
        return f"No step size up to {top:.4g} diverged. {ours} is the soonest to the best result."
    edge, cause = evidence.edge.step_size, evidence.cause
    stopped = ", as far as the first part of that run shows" * (
        evidence.edge.losses.ending == "pruned"
    )
    opening = f"Training {CAUSES[cause]} at γ = {edge:.4g}{stopped}."
    if choice is half:
        return f"{opening} Half of that, {ours}, was run, and did best of those tried."
    if half is None:
        return f"{opening} Half of that has no finished run; {ours} did best of those below it."
    held = f"{opening} Half of that, {half.step_size:.4g},"
    if not evidence.ties(half, choice) and evidence.score(half) > evidence.score(choice):
        return f"{held} is stable, but {ours} does better{_figures(evidence, choice, half)}."
    if choice.calm and not half.calm:
        return f"{held} does as well, but only at {ours} did the loss never rise above its start."
    return f"{held} ends about as well, but {ours} gets there sooner."


def _figures(evidence: Evidence, choice: Run, half: Run) -> str:
    ours, theirs = evidence.series(choice), evidence.series(half)
    if ours is None or theirs is None:
        return ""
    pair = ours.shown(ours.tail), theirs.shown(theirs.tail)
    digits = next((n for n in range(4, 12) if f"{pair[0]:.{n}g}" != f"{pair[1]:.{n}g}"), 12)
    return ": {:.{n}g} against {:.{n}g}".format(*pair, n=digits)


def why_unsupported(choice: Run) -> str:
    return (
        f"{choice.step_size:.4g} did best of the runs that finished, but those beside it failed,"
        " so a far better step size may have been missed. Mend the failure, and run it again."
    )


def why_none(ledger: Ledger, outcome: Outcome) -> str:
    evidence = ledger.evidence
    if edge := evidence.gamma_div:
        return (
            f"Training diverges at γ = {edge:.4g}, but no run at or below half of that made clear"
            " progress. Allow smaller step sizes, or more runs."
        )
    if not evidence.told:
        return "No trial ran to its end, so nothing is known."
    if ledger.baseline is None:
        return "The loss is not finite at the start, whatever the step size. Check the start point."
    low, high = evidence.told[0].step_size, evidence.told[-1].step_size
    if outcome == "all_diverged":
        return f"The loss rose even at γ = {low:.3g}, the smallest step size that was tried."
    return (
        f"No step size from {low:.3g} to {high:.3g} clearly lowered the loss. The start may be a"
        " minimum already, the losses too few or too noisy, or the step size may go unused."
    )


def notes(ledger: Ledger, choice: Run | None, ended_by: EndedBy | None) -> Iterator[str]:
    evidence, plan = ledger.evidence, ledger.plan
    if ended_by == "budget":
        stands = choice and surrounded(ledger)
        rest = "before it had closed in on the edge" if stands else "early; this is the best so far"
        yield f"The budget ended the search {rest}."
    if evidence.gamma_div and plan.steps < FEW_STEPS:
        yield (
            f"Runs of {plan.steps} step(s) are too few to show slow divergence: the edge of a"
            " longer run may differ. Use as many steps as you will train for."
        )
    yield from _of_failures(ledger)
    if evidence.best and not evidence.gamma_div and evidence.largest_stable == plan.search.high:
        yield "The search stopped at its upper bound; the edge may lie above it."
    if choice is not None:
        yield from _of_choice(ledger, choice, ended_by)


def _of_failures(ledger: Ledger) -> Iterator[str]:
    evidence = ledger.evidence
    crashed = [run for run in evidence.diverged if evidence.judged[run].cause == "crashed"]
    for runs, meaning in (
        (evidence.failed, "failed, which is no evidence about the edge"),
        (crashed, "crashed from the edge upwards, while smaller step sizes went on working"),
    ):
        if runs:
            message = ledger.trial(ledger.entries[runs[0].number], "").message
            yield f"{len(runs)} trial(s) {meaning}. At γ = {runs[0].step_size:.3g}: {message}"


def _of_choice(ledger: Ledger, choice: Run, ended_by: EndedBy | None) -> Iterator[str]:
    series = ledger.evidence.series(choice)
    if series and (series is not choice.losses or series.held_out) and series.turned_up:
        step, _ = min(series.curve, key=lambda point: point[1])
        yield (
            f"At this step size {series.name} was best, at {series.shown(series.lowest):.4g}, about"
            f" {step / series.steps:.0%} of the way through the run, and then got worse."
            " Stopping there would gain."
        )
    others = [run for run in ledger.evidence.seeds(choice.step_size) if run.finished]
    yield from _of_a_bad_seed(ledger.evidence, choice, others)
    distinct = [run for run in others if run.losses.curve != choice.losses.curve]
    if not ledger.plan.seeds or (len(others) == len(ledger.plan.seeds) and distinct):
        return
    if ended_by or not ledger.plan.search.refine or distinct:
        yield "The recommended step size has not been confirmed on further seeds."
    else:
        yield (
            "The code gives the same run on any seed that halfstep offers, so the answer rests on"
            " one seed, and may owe something to luck. To check it, seed the code with {seed}, or"
            " give a function a seed argument."
        )


def _of_a_bad_seed(evidence: Evidence, choice: Run, others: list[Run]) -> Iterator[str]:
    """A further seed's run may hold, and yet end with a quarter of the score's gain undone."""
    if not (others and (worst := evidence.series(max(others, key=evidence.score)))):
        return
    start = max(series.head[0] for run in evidence.stable if (series := evidence.series(run)))
    if worst.tail - evidence.score(choice) > (start - evidence.score(choice)) / 4 > 0:
        yield (
            f"On another seed this step size did far worse, with {worst.shown(worst.tail):.4g}."
            " A smaller one may be more dependable."
        )
