"""A comparison's result in words."""

from halfstep.studies.kinds.compare_result import CompareResult, Contender
from halfstep.studies.report.overview import Overview, TextTable, counted, duration, number

COLUMNS = ["Rank", "Optimizer", "Step size", "Final loss", "Steps to target", "Time to target"]


def compare_words(result: CompareResult) -> Overview:
    ranked = [entry for entry in result.ranking if entry.rank]
    left_out = [f"Left out {name}: {why.rstrip('.')}." for name, why in result.left_out.items()]
    notes = [*result.notes, *left_out]
    tables = [TextTable(title="Ranking", columns=COLUMNS, rows=list(map(_row, result.ranking)))]
    if not ranked:
        return Overview(
            tone="bad",
            headline="No optimizer gave an answer",
            advice="Try another start point, or leave the step sizes to be tuned.",
            notes=notes,
            tables=tables,
        )
    best, quickest = ranked[0], next(entry for entry in ranked if entry.rank_by_time == 1)
    at = f" at step size {number(best.step_size)}" if best.step_size else ""
    return Overview(
        tone="good",
        headline=f"Use {best.label}{at}",
        reason=f"Of {counted(len(result.ranking), 'optimizer')}, {best.label} ends at the"
        f" lowest loss, {number(best.loss)}. Ties go to the one that needs the fewest steps.",
        advice=f"The target is a loss of {number(result.target_loss)}, 99.9% of the way from the"
        f" start to the best. By the clock, {quickest.label} got there first.",
        notes=notes,
        tables=tables,
    )


def _row(entry: Contender) -> list[str]:
    return [
        str(entry.rank or "–"),
        entry.label,
        number(entry.step_size),
        "no answer" if entry.loss is None else number(entry.loss),
        "–" if entry.steps_to_target is None else f"{entry.steps_to_target:,}",
        duration(entry.seconds_to_target),
    ]
