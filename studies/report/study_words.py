"""A study's result in words."""

from collections.abc import Iterator

from halfstep.studies.report.overview import Fact, Overview, cost, number
from halfstep.studies.report.scoring import Scoring
from halfstep.studies.report.setting_words import (
    gain,
    keys_to_set,
    ranking,
    values_to_use,
    what_mattered,
)
from halfstep.studies.report.settings import described
from halfstep.studies.results import StudyResult

NO_ANSWER = {
    "all_diverged": "Every step size diverged",
    "no_progress": "No step size made progress",
}
WHAT_NEXT = {
    "all_diverged": "Allow smaller learning rates, or check the start point and the data's scale.",
    "no_progress": "Try another start point, or more steps.",
}
WIDE_BRACKET = 4.1
EDGE_LABELS = {
    "blew_up": "Blows up at",
    "collapsed": "Collapses at",
    "crashed": "Crashes at",
    None: "Diverges at",
}
WORTH_A_RANGE = 1.2


def study_words(result: StudyResult) -> Overview:
    answered = result.recommended or _needs_no_rate(result)
    line = result.details.get("line", "") if answered else ""
    # Such a reason opens with its caveat, which must come before the values.
    in_doubt = result.details.get("unconverged", False)
    caveat, _, rest = result.reason.partition(". ")
    return Overview(
        tone="open" if in_doubt else "good" if answered else "bad",
        headline=_headline(result),
        warnings=[f"{caveat}."] * in_doubt,
        reason=rest if in_doubt else result.reason,
        before_line=_before_line(result) if line else "",
        line=line,
        advice=result.holds_for if answered else _what_next(result),
        facts=list(_facts(result)),
        notes=result.notes,
        tables=[*keys_to_set(result), *ranking(result)],
    )


def _before_line(result: StudyResult) -> str:
    first = ["change the learning rate in the script"] * ("scaled" in result.details)
    first += ["set the keys in the table"] * bool(result.details.get("edits"))
    return f"{' and '.join(first).capitalize()}, then run" if first else "Run"


def _needs_no_rate(result: StudyResult) -> bool:
    """Whether a setting is the whole answer, as with an optimizer that finds its own steps."""
    scored = result.loss.at_recommended is not None
    return scored and not result.recommended and bool(result.details.get("setting"))


def _headline(result: StudyResult) -> str:
    if result.recommended:
        caveat = ", though failed runs cut the search short" * (result.ended_by == "failures")
        return f"Use step size {number(result.recommended)}{caveat}"
    if _needs_no_rate(result):
        return f"Use {described(result.details['setting'])}"
    if result.ended_by == "failures":
        return "Failed runs cut the search short, with no answer"
    if not result.complete:
        return "The search ended early, with no answer"
    return NO_ANSWER.get(result.outcome, "No step size can be recommended")


def _what_next(result: StudyResult) -> str:
    return WHAT_NEXT.get(result.outcome, "") if result.complete else ""


def _facts(result: StudyResult) -> Iterator[Fact]:
    if result.recommended:
        yield Fact(label="Learning rate", value=number(result.recommended), detail=_score(result))
    if result.recommended or _needs_no_rate(result):
        yield from values_to_use(result)
        yield from gain(result)
    if result.score and not result.recommended:
        label = Scoring(result.score.name).heading
        yield Fact(label=label, value=number(result.score.at_recommended))
    yield from what_mattered(result)
    if result.current:
        yield Fact(label="Current", value=number(result.current.step_size), detail=_change(result))
    if result.good_range and result.good_range[1] >= WORTH_A_RANGE * result.good_range[0]:
        yield Fact(label="About as good", value=" to ".join(map(number, result.good_range)))
    if result.best_measured:
        detail = "too near the edge to recommend"
        yield Fact(label="Scored better", value=number(result.best_measured), detail=detail)
    yield from _edge(result)
    yield cost(result.runs, result.trials, result.total_steps)


def _score(result: StudyResult) -> str:
    score, loss = result.score, result.loss
    if score is None:
        return f"loss {number(loss.start)} → {number(loss.at_recommended)}"
    spread = f" ± {number(score.spread, 2)} over seeds" if score.spread else ""
    start = f"{number(loss.start)} → " if score.name == "loss" else ""
    return f"{score.name} {start}{number(score.at_recommended)}{spread}"


def _change(result: StudyResult) -> str:
    current, score = result.current, result.score
    assert current is not None
    if current.verdict != "stable" or current.score is None or score is None:
        return current.verdict
    scores = f"{score.name} {number(current.score)} → {number(score.at_recommended)}"
    alone = result.details.get("rate_alone")
    others_change = bool(alone and alone["setting"] != result.details["setting"])
    if current.step_size == result.recommended and others_change:
        return f"keep it, with the new settings: {scores}"
    if current.step_size == result.recommended:
        return "keep it: nothing did better"
    change = f"change {number(current.step_size)} to {number(result.recommended)}"
    if (scaled := result.details.get("scaled")) and not scaled["written"]:
        rates = "every learning rate" if scaled["several"] else "the learning rate"
        change = f"multiply {rates} by {number(scaled['factor'])}"
    if scaled and scaled["floor"]:
        change += ", and scale any floor of its schedule (min_lr, eta_min) with it"
    return f"{change}{', with the new settings' * others_change}: {scores}"


def _edge(result: StudyResult) -> Iterator[Fact]:
    edge, stable = result.gamma_div, result.largest_stable
    if edge and stable and edge > WIDE_BRACKET * stable:
        value = f"{number(stable)} to {number(edge)}"
        yield Fact(label=EDGE_LABELS[result.cause], value=value, detail="somewhere between these")
    elif edge:
        label = EDGE_LABELS[result.cause] + " about" * result.approximate
        detail = f"stable at {number(stable)}" if stable else "nothing below was stable"
        if result.recommended:
            detail = f"{number(round(edge / result.recommended, 1), 5)} times the answer; {detail}"
        yield Fact(label=label, value=number(edge), detail=detail)
    elif result.outcome == "no_edge" and stable:
        yield Fact(label="Edge", value="none found", detail=f"stable up to {number(stable)}")
