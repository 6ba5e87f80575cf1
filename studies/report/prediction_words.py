"""A prediction at a larger size, in words. It never reads as a measurement."""

import math
from collections.abc import Iterator

from halfstep.studies.kinds.scale.result import ScaleResult, SizeStudy
from halfstep.studies.report.overview import Fact, Overview, TextTable, cost, number
from halfstep.studies.report.scoring import Scoring
from halfstep.studies.report.settings import described, written
from halfstep.studies.report.study_words import study_words

WHAT_NEXT = {
    "predicted": "To measure it at {target}, run this again with the check on (--check).",
    "budget": "Raise the budget, which covers all the sizes.",
}


def prediction_words(result: ScaleResult) -> Overview:
    target = described({result.over: result.to})
    spent = cost(result.runs, result.trials, result.total_steps)
    facts = [*_predicted(result), *_left_out(result), *[spent] * bool(result.trials)]
    tables = [_sizes(result)] if result.studies else []
    if result.checked:
        measured = study_words(result.checked)
        own = [fact for fact in measured.facts if fact.label != spent.label]
        # How the prediction was made no longer matters, but why there was none still does.
        reasons = [f"This was measured at {target}.", measured.reason]
        whole = {
            "reason": " ".join(reasons + [result.reason] * (not result.predicted)),
            "facts": [*own, *facts],
            "notes": list(dict.fromkeys([*result.notes, *measured.notes])),
            "tables": [*measured.tables, *tables],
            "advice": "" if result.recommended else measured.advice,
        }
        return measured.model_copy(update=whole)
    headline = f"Predicted, not run: learning rate {number(result.predicted)} at {target}"
    return Overview(
        tone="open" if result.predicted else "bad",
        headline=headline if result.predicted else f"No prediction at {target}",
        reason=result.reason,
        advice=WHAT_NEXT.get(result.outcome, "").format(target=target),
        facts=facts,
        notes=result.notes,
        tables=tables,
    )


def _predicted(result: ScaleResult) -> Iterator[Fact]:
    if not result.predicted:
        return
    detail = "not run"
    if result.checked:
        too_high = result.predicted >= (result.checked.gamma_div or math.inf)
        detail = "too high: training diverges there" if too_high else "before the check"
    yield Fact(label="Predicted", value=number(result.predicted), detail=detail)
    if result.low and result.high:
        span = f"{number(result.low, 2)} to {number(result.high, 2)}"
        yield Fact(label="Predicted range", value=span, detail="should hold a best rate")
    if result.predicted_edge and not result.checked:
        yield Fact(
            label="Should diverge at", value=number(result.predicted_edge, 2), detail="not run"
        )
    if result.exponent is not None:
        detail = f"in the sizes run, each doubling multiplied the rate by {2**result.exponent:.2f}"
        yield Fact(label="Exponent", value=f"{result.exponent:z.2f}", detail=detail)


def _left_out(result: ScaleResult) -> Iterator[Fact]:
    if test := result.left_out:
        detail = (
            f"at {described({result.over: test.size})}, the smaller sizes predict"
            f" {number(test.predicted, 2)}, and {number(test.measured, 2)} was best"
        )
        yield Fact(label="Error when left out", value=f"factor {test.factor:.1f}", detail=detail)


def _sizes(result: ScaleResult) -> TextTable:
    score = Scoring.of(result.model_dump(), []).heading
    columns = [result.over, "Learning rate", score, "Fitted best", "Diverges at", "Runs"]
    rows = list(map(_row, result.studies))
    return TextTable(title="Measured at each size", columns=columns, rows=rows)


def _row(study: SizeStudy) -> list[str]:
    return [
        written(study.size),
        number(study.recommended) if study.recommended else "no answer",
        number(study.score.at_recommended if study.score else None),
        number(study.minimum, 2),
        number(study.gamma_div),
        f"{study.runs or 0:,.1f}",
    ]
