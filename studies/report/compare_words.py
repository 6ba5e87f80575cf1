"""A comparison's result in words."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

from halfstep.studies.kinds.compare.result import CompareResult, Contender
from halfstep.studies.report.overview import Overview, TextTable, counted, duration, number

COLUMNS = ["Rank", "Optimizer", "Step size", "Edge", "Final loss", "Steps", "In repeats", "Time"]
MOST_NAMED = 3
QUICKER = 2.0
"""Short runs' times vary so much that a smaller factor says nothing."""


def compare_words(result: CompareResult) -> Overview:
    winners = [entry for entry in result.ranking if entry.rank == 1]
    notes = [*result.notes, *_notes(result.ranking, result.notes), *_left_out(result.left_out)]
    rows = [_row(entry, result.ranking) for entry in result.ranking]
    tables = [TextTable(title="Steps and time to the target", columns=COLUMNS, rows=rows)]
    if not winners:
        retry = "Try another start point, or leave the step sizes to be tuned."
        return Overview(
            tone="bad",
            headline="No optimizer gave an answer" + _caveat(result),
            reason=result.reason,
            advice="" if result.reason else retry if result.complete else "Allow a larger budget.",
            notes=notes,
            tables=tables,
        )
    return Overview(
        tone="good",
        headline=_headline(winners) + _caveat(result),
        reason=" ".join(_reason(result, winners)),
        advice=" ".join([*_near_the_edge(winners[0]), result.holds_for]).strip(),
        notes=notes,
        tables=tables,
    )


def _headline(winners: list[Contender]) -> str:
    best = winners[0]
    if len(winners) == 1:
        at = f" at step size {number(best.step_size)}" if best.step_size else ""
        return f"Use {best.label}{at} for a loss of {number(best.loss)}"
    named = len(winners) <= MOST_NAMED
    who = _listed([e.label for e in winners]) if named else counted(len(winners), "optimizer")
    lowest = min(entry.loss for entry in winners if entry.loss is not None)
    return f"No clear winner: {who} tie, with a best loss of {number(lowest)}"


def _caveat(result: CompareResult) -> str:
    whole = result.complete and all(e.study.complete for e in result.ranking if e.study)
    lucky = any(e.rank == 1 and e.steps_in_repeats == [] for e in result.ranking)
    caveats = ["ended early"] * (not whole) + ["not confirmed"] * lucky
    return f" ({', '.join(caveats)})" if caveats else ""


def _reason(result: CompareResult, winners: list[Contender]) -> Iterator[str]:
    best, target = winners[0], number(result.target_loss)
    yield f"The target is a loss of {target}, 99.9% of the way from the start to the best."
    if len(winners) > 1:
        yield "A lead counts only if it is clear, and holds in slightly changed repeats."
    elif best.steps_to_target is not None:
        yield f"{best.label} gets there in {counted(best.steps_to_target, 'step')}."
    quickest = next(entry for entry in result.ranking if entry.rank_by_time == 1)
    times = [entry.seconds_to_target for entry in winners if entry.seconds_to_target]
    if times and quickest.seconds_to_target and QUICKER * quickest.seconds_to_target < min(times):
        yield f"By the clock, {quickest.label} got there first, as its steps cost less."


def _near_the_edge(best: Contender) -> Iterator[str]:
    study = best.study
    if study and study.recommended and (best.step_size or 0) > (study.gamma_half or math.inf):
        yield (
            f"{best.label} is fastest above half its edge; for a margin of safety, use"
            f" {number(study.recommended)}."
        )


def _row(entry: Contender, ranking: list[Contender]) -> list[str]:
    tied = sum(other.rank == entry.rank for other in ranking) > 1
    return [
        f"{entry.rank}{'=' * tied}" if entry.rank else "–",
        entry.label,
        number(entry.step_size),
        number(entry.study.gamma_div if entry.study else None, 3),
        "no answer" if entry.loss is None else number(entry.loss),
        _steps(entry.steps_to_target) if entry.rank else "–",
        _span(entry.steps_in_repeats or []),
        duration(entry.seconds_to_target),
    ]


def _steps(count: int | None) -> str:
    return "never" if count is None else f"{count:,}"


def _span(counts: list[int | None]) -> str:
    ordered = sorted(counts, key=lambda count: (count is None, count))
    return " to ".join(dict.fromkeys(map(_steps, ordered[:1] + ordered[-1:]))) or "–"


def _notes(ranking: list[Contender], shared: list[str]) -> Iterator[str]:
    """Each note once, with all that it concerns."""
    for note, labels in _grouped((e.label, note) for e in ranking for note in _notes_on(e)).items():
        if note not in shared:
            yield note if len(labels) == len(ranking) > 1 else f"{_listed(labels)}: {note}"


def _notes_on(entry: Contender) -> Iterator[str]:
    if not entry.complete:
        yield "Ended early by the budget, so the figures may not be the best."
    if entry.steps_in_repeats == []:
        yield "Not confirmed by repeats, so the figures may be luck."
    # A study's caveats are about its own step size, for which repeated runs have since stood in.
    if entry.study and entry.steps_in_repeats is None and entry.complete:
        yield from entry.study.notes
    if entry.run:
        yield from entry.run.notes


def _left_out(reasons: dict[str, str]) -> Iterator[str]:
    """Reasons that differ only in the name that they begin with are given once."""
    pairs = ((name, why.removeprefix(name).rstrip(".")) for name, why in reasons.items())
    for why, names in _grouped(pairs).items():
        subject = ("it" if len(names) == 1 else "each") * why.startswith(" ")
        yield f"Left out {_listed(names)}: {subject}{why}."


def _grouped(pairs: Iterable[tuple[str, str]]) -> dict[str, list[str]]:
    groups = defaultdict(list)
    for label, text in pairs:
        groups[text].append(label)
    return groups


def _listed(names: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(names[:-1]), names[-1]]))
