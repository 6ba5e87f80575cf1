"""The answer of a search over other settings, in words."""

import math
from collections.abc import Iterator

from halfstep.studies.report.overview import Fact, TextTable, number
from halfstep.studies.report.settings import written
from halfstep.studies.results import StudyResult

BRIEF_SETTINGS = 5


def values_to_use(result: StudyResult) -> Iterator[Fact]:
    start = (result.details.get("rate_alone") or {}).get("setting", {})
    for name, value in (result.details.get("setting") or {}).items():
        before = start.get(name, value)
        change = "as at the start" if before == value else f"started at {written(before)}"
        yield Fact(label=written(name), value=written(value), detail=change * (name in start))


def keys_to_set(result: StudyResult) -> Iterator[TextTable]:
    """What trials found in their copies of the user's files. The files themselves are unchanged."""
    if edits := result.details.get("edits"):
        rows = [[written(edit[part]) for part in ("file", "key", "value")] for edit in edits]
        yield TextTable(title="Set these before you train", columns=["In", "Set", "To"], rows=rows)


def gain(result: StudyResult) -> Iterator[Fact]:
    alone, score = result.details.get("rate_alone"), result.score
    if not (alone and score) or (amount := result.details.get("gain")) is None:
        return
    if alone["setting"] == result.details["setting"]:
        yield Fact(label="Gain", value="none", detail="no other setting did clearly better")
        return
    way = "higher" if score.maximize else "lower"
    on_one_seed = math.isclose(amount, abs(alone["score"] - score.at_recommended))
    seeds = "" if on_one_seed else ", on further seeds,"
    detail = (
        f"{way} {score.name}{seeds} than tuning the learning rate alone, which gave"
        f" {number(alone['score'])} at {number(alone['step_size'])}"
    )
    yield Fact(label="Gain", value=number(amount, 2), detail=detail)


def what_mattered(result: StudyResult) -> Iterator[Fact]:
    shares = result.details.get("importances") or {}
    names = {name: "learning rate" if name == "step_size" else written(name) for name in shares}
    if ranked := sorted(shares, key=shares.__getitem__, reverse=True):
        detail = ", ".join(f"{names[name]} {shares[name]:.0%}" for name in ranked)
        yield Fact(label="Mattered most", value=names[ranked[0]], detail=detail)


def ranking(result: StudyResult) -> Iterator[TextTable]:
    """A built-in problem's settings, each with its own study."""
    if not (ranked := result.details.get("settings")):
        return
    every = {
        "recommended": "Learning rate",
        "gamma_div": "Diverges at",
        "loss": "Final training loss",
        "held_out_loss": "Final validation loss",
    }
    columns = [key for key in every if any(row.get(key) is not None for row in ranked)]
    rows = [
        [*map(written, row["setting"].values()), *(number(row[key]) for key in columns)]
        for row in ranked
    ]
    heads = [*ranked[0]["setting"], *(every[key] for key in columns)]
    title = "Settings, the best first"
    yield TextTable(title=title, columns=heads, rows=rows, brief_rows=BRIEF_SETTINGS)
