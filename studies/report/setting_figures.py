"""The score against each setting that was varied beside the step size."""

import json
import statistics
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from halfstep.studies.report import drawing as d
from halfstep.studies.report.cliff import Cliff
from halfstep.studies.report.overview import Figure, Json, number, sentences
from halfstep.studies.report.scales import Scale, linear_scale, step_size_scale
from halfstep.studies.report.score_axis import ScoreAxis
from halfstep.studies.report.settings import (
    Setting,
    importances_of,
    names_in,
    start_of,
    winner_of,
    written,
)
from halfstep.studies.settings.notation import is_number

RANKS = ("stable", "pruned", "diverged", "failed", None)
FEW_VALUES = 6
FAR_BEHIND = 5
"""A score this many times further from the best than the median is would flatten the rest."""


class Tried(NamedTuple):
    """A setting, and its best run."""

    setting: Setting
    verdict: str | None
    score: float | None
    step_size: float | None


def setting_figures(known: Mapping[str, Any], cliff: Cliff) -> list[Figure]:
    """A figure for each name, those that mattered most first."""
    if rows := known.get("details", {}).get("settings"):
        name, maximize, tried = _of_rows(rows)
    else:
        name, maximize, tried = cliff.scoring.label, cliff.scoring.maximize, _of_trials(cliff)
    if len(tried) < 2:
        return []
    up, shares = _up(tried, maximize, [winner_of(known), start_of(known)]), importances_of(known)
    names = sorted(names_in(each.setting for each in tried), key=lambda key: -shares.get(key, 0))
    return [_figure(known, key, tried, name, up, first=key == names[0]) for key in names]


def _of_rows(rows: Sequence[Mapping[str, Any]]) -> tuple[str, bool, list[Tried]]:
    held_out = any(row["held_out_loss"] is not None for row in rows)
    scores = [row["held_out_loss" if held_out else "loss"] for row in rows]
    tried = [
        Tried(row["setting"], "diverged" if score is None else "stable", score, row["recommended"])
        for row, score in zip(rows, scores, strict=True)
    ]
    return "validation loss" if held_out else "final loss", False, tried


def _of_trials(cliff: Cliff) -> list[Tried]:
    """The first seed's runs, so that the marks compare."""
    sign = -1 if cliff.scoring.maximize else 1
    runs = [
        Tried(trial.setting, trial.verdict, cliff.score(trial), trial.step_size)
        for trial in (*cliff.trials, *cliff.others)
        if trial.setting and trial.purpose != "confirm"
    ]

    def rank(run: Tried) -> tuple[bool, int, float]:
        chosen = run.setting == cliff.setting and run.step_size == cliff.recommended
        return not chosen, RANKS.index(run.verdict), sign * (run.score or 0)

    best: dict[str, Tried] = {}
    for run in sorted(runs, key=rank):
        best.setdefault(json.dumps(run.setting, sort_keys=True), run)
    return list(best.values())


def _up(tried: list[Tried], maximize: bool, always: list[Setting]) -> ScoreAxis:
    scored = [(each, each.score) for each in tried if each.score is not None]
    scores = [score for each, score in scored if each.verdict != "diverged"] or [0.0]
    whole = ScoreAxis.over(scores, maximize)
    if whole.scale.log or len(scores) < FAR_BEHIND:
        return whole
    best = max(scores) if maximize else min(scores)
    reach = FAR_BEHIND * abs(statistics.median(scores) - best) or float("inf")
    near = [score for score in scores if abs(score - best) <= reach]
    return ScoreAxis.over(near + [s for each, s in scored if each.setting in always], maximize)


def _figure(
    known: Mapping[str, Any],
    name: str,
    every: list[Tried],
    score: str,
    up: ScoreAxis,
    *,
    first: bool,
) -> Figure:
    tried = [each for each in every if name in each.setting]
    values = [each.setting[name] for each in tried]
    allowed = (known.get("space") or known.get("details", {}).get("space", {})).get(name)
    places, across, x_axis = _across(name, values, allowed)
    untried = [value for value in (allowed and allowed["values"]) or () if value not in values]
    groups = [
        (verdict or "running", marker, [each.verdict == verdict for each in tried])
        for verdict, marker in d.MARKERS.items()
    ]
    groups.append(("start", d.RING, [each.setting == start_of(known) for each in tried]))
    won = [each.setting == winner_of(known) and each.verdict == "stable" for each in tried]
    data = []
    for label, marker, members in [*groups, ("recommended", d.STAR, won)]:
        if chosen := [index for index, member in enumerate(members) if member]:
            x, y = [places[k] for k in chosen], [up.place(tried[k].score) for k in chosen]
            about = ["<br>".join(_about(tried[k], score)) for k in chosen]
            data.append(d.dots(label, x, y, marker, text=about, hoverinfo="text"))
    beyond = [x for x, each in zip(places, tried, strict=True) if up.height(each.score) is None]
    shares = importances_of(known)
    share = shares.get(name, 0)
    caption = sentences(
        {
            f"{written(name)} explains about {share:.0%} of the differences.": name in shares,
            f"Not tried: {', '.join(map(written, untried))}.": 0 < len(untried) <= FEW_VALUES,
            _how_to_read(tried, up, winner_of(known)): first,
            "The grey row holds those with no score on this scale.": beyond,
        }
    )
    title, row = d.against(score, written(name)), up.row(list(map(across.share, beyond)))
    return d.figure(f"setting-{name}", title, caption, data, x_axis, up.axis(score), **row)


def _how_to_read(tried: list[Tried], up: ScoreAxis, winner: Setting) -> str:
    stable = [each for each in tried if each.verdict == "stable" and each.score is not None]
    leader = (max if up.maximize else min)(stable, key=lambda each: each.score or 0, default=None)
    beaten = winner and leader and leader.setting != winner
    pruned = any(each.verdict == "pruned" for each in tried)
    return sentences(
        {
            f"Each mark is one combination of the settings, at its best run; {up.better}.": True,
            "Those that beat the star on this seed are not confirmed.": beaten,
            "Pruned runs were stopped early, and show their score so far.": pruned,
        }
    )


def _about(tried: Tried, score: str) -> Iterator[str]:
    yield from d.setting_lines(tried.setting)
    if tried.step_size:
        yield f"γ = {number(tried.step_size)}"
    if tried.score is not None:
        yield f"{d.plain(score)} {tried.score:.6g}"


def _across(name: str, values: list[Any], allowed: Json | None) -> tuple[list[float], Scale, Json]:
    """Each value's place, the scale and its axis. Older results have no range, `allowed`."""
    title, texts = d.plain(written(name)), [json.dumps(value) for value in values]
    if not allowed or allowed["values"]:
        numeric = all(map(is_number, values))
        distinct = dict(zip(texts, values, strict=True))
        order = sorted(distinct, key=distinct.__getitem__ if numeric else None)
        labels = [d.plain(written(distinct[text])) for text in order]
        ticks = {"tickvals": list(range(len(order))), "ticktext": labels}
        scale = linear_scale([-0.5, len(order) - 0.5])
        return list(map(order.index, texts)), scale, scale.axis(title, 0, 0) | ticks
    ends = [allowed["low"], allowed["high"]]
    scale = step_size_scale(ends) if allowed["log"] else linear_scale(ends)
    # A penalty that is off stands at the low end of its log scale.
    return [max(value, ends[0]) for value in values], scale, scale.axis(title)
