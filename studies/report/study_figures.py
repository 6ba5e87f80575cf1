"""The figures of a study."""

import math
from collections import defaultdict
from collections.abc import Mapping
from typing import Any

from halfstep.studies.report import drawing as d
from halfstep.studies.report.cliff import Cliff
from halfstep.studies.report.curves_figure import curves_figure
from halfstep.studies.report.overview import Figure, Json, counted, number, sentences
from halfstep.studies.report.scales import step_size_scale
from halfstep.studies.report.setting_figures import setting_figures
from halfstep.studies.report.settings import described
from halfstep.studies.results import Trial

COLUMNS, ROWS = 200, 60
"""Trials nearer each other than a cell of this grid are drawn as one."""
FAINT = {"color": d.GREY, "opacity": 0.8}
AT_EDGE, AT_HALF = d.stroke(d.VERMILION, width=1.5), d.stroke(d.GREY, "dash", 1.5)


def study_figures(known: Mapping[str, Any], trials: list[Trial]) -> list[Figure]:
    """Those that there is something to draw for. `known` is the result, or the progress so far."""
    cliff = Cliff(known, trials)
    parabola = known.get("details", {}).get("parabola")
    edge = len(cliff.judged(None)) < len(cliff.trials) and _edge(cliff)
    found = [
        edge,
        *setting_figures(known, cliff),
        curves_figure(cliff),
        _rungs(cliff),
        parabola and _parabola(parabola),
    ]
    return [figure for figure in found if figure]


def _edge(cliff: Cliff) -> Figure:
    data = [_slope(cliff)]
    if others := cliff.apart(cliff.others, COLUMNS, ROWS):
        symbols = [d.MARKERS[trial.verdict]["symbol"] for trial in others]
        data.append(_marks(cliff, "other settings", others, FAINT | {"symbol": symbols}))
    for verdict, marker in d.MARKERS.items():
        if trials := cliff.apart(cliff.judged(verdict), COLUMNS, ROWS):
            data.append(_marks(cliff, verdict or "running", trials, marker))
    if in_use := [trial for trial in cliff.trials if trial.step_size == cliff.current][:1]:
        data.append(d.dots("current", *_places(cliff, in_use), d.RING, hoverinfo="skip"))
    if cliff.recommended and cliff.at_recommended is not None:
        y = cliff.up.scale.drawn([cliff.at_recommended])
        about = {"text": [f"recommended: γ = {number(cliff.recommended)}"], "hoverinfo": "text"}
        data.append(d.dots("recommended", [cliff.recommended], y, d.STAR, **about))
    shapes, labels = _edge_marks(cliff)
    beyond = [t.step_size for t in (*cliff.trials, *cliff.others) if cliff.height(t) is None]
    row = cliff.up.row(list(map(cliff.across.share, beyond)))
    if cliff.start is not None:
        [start] = cliff.up.scale.drawn([cliff.start])
        ends, style = [cliff.across.at(-0.1), cliff.across.at(1.1)], d.stroke(d.GREY, "dot", 1)
        data.append(d.line("start", ends, [start, start], style, hoverinfo="skip"))
    near_the_end = cliff.edge and cliff.across.share(cliff.edge) > 0.85
    x_axis = cliff.across.axis(d.STEP_SIZE, 0.02, 0.1 if near_the_end else 0)
    name = cliff.scoring.label
    marks = {"shapes": shapes + row["shapes"], "annotations": labels + row["annotations"]}
    return d.figure(
        "edge", d.against(name), _caption(cliff), data, x_axis, cliff.up.axis(name), **marks
    )


def _slope(cliff: Cliff) -> Json:
    """A line through the stable trials, and up the cliff."""
    trials = cliff.apart(cliff.slope(), COLUMNS, ROWS)
    trials += [t for t in cliff.judged("diverged") if t.step_size == cliff.edge][:1]
    style = d.stroke(d.BLUE, width=1.5)
    return d.line("", *_places(cliff, trials), style, showlegend=False, hoverinfo="skip")


def _places(cliff: Cliff, trials: list[Trial]) -> tuple[list[float], list[float]]:
    return [t.step_size for t in trials], [cliff.up.place(cliff.score(t)) for t in trials]


def _marks(cliff: Cliff, name: str, trials: list[Trial], marker: Json) -> Json:
    about = {"text": [_about(cliff, trial) for trial in trials], "hoverinfo": "text"}
    return d.dots(name, *_places(cliff, trials), marker, **about)


def _about(cliff: Cliff, trial: Trial) -> str:
    name, value = d.plain(cliff.scoring.name), cliff.scoring.value(trial)
    score = f"no finite {name}" if value is None else f"{name} {value:.6g}"
    ending = f"{score} after {counted(trial.steps, 'step')}<br>" if trial.verdict else ""
    verdict = f"trial {trial.number}, {trial.verdict or 'running'}"
    return "<br>".join(
        [f"γ = {trial.step_size:.6g}", *d.setting_lines(trial.setting), ending + verdict]
    )


def _edge_marks(cliff: Cliff) -> tuple[list[Json], list[Json]]:
    if not cliff.shaded_from:
        return [], []
    shade = {"type": "rect", "x1": cliff.across.at(1.2), "fillcolor": "rgba(213,94,0,0.12)"}
    region = d.upright(cliff.shaded_from, {"width": 0}) | shade | {"layer": "below"}
    if not (cliff.edge and cliff.half):
        return [region], []
    labels = [
        d.label("edge", math.log10(cliff.edge), "right"),
        d.label("half", math.log10(cliff.half), "left"),
    ]
    return [region, d.upright(cliff.edge, AT_EDGE), d.upright(cliff.half, AT_HALF)], labels


def _caption(cliff: Cliff) -> str:
    low, edge, scoring = cliff.up.scale.low, cliff.edge, cliff.scoring
    every, own = [*cliff.trials, *cliff.others], "Coloured ones" if cliff.others else "All"
    further = sum(trial.step_size > cliff.across.high for trial in every)
    values = [value for value in map(scoring.value, every) if value is not None]
    return sentences(
        {
            f"Each mark is a trial; {cliff.up.better}.": True,
            f"{own} ran with {described(cliff.setting)}.": cliff.setting,
            f"Training diverges from γ = {number(edge)}, the edge, where the shade begins.": edge,
            f"{counted(further, 'more trial')} diverged further right.": further,
            f"Trials in the grey row diverged, or have no {scoring.label} on this scale.": None
            in map(cliff.height, every),
            "A cross on the scale blew up on the way, or collapsed.": any(
                cliff.height(trial) is not None for trial in cliff.judged("diverged")
            ),
            f"Values below {low:.2g} are drawn at that height.": not scoring.maximize
            and min(values, default=low) < low,
        }
    )


def _rungs(cliff: Cliff) -> Figure | None:
    rows: dict[tuple[int, int], list[Trial]] = defaultdict(list)
    # Each bracket starts one rung higher than the one before it.
    lengths: dict[int, int] = defaultdict(int)
    for trial in cliff.trials:
        if trial.bracket is not None and trial.rung is not None:
            level = trial.bracket + trial.rung
            lengths[level] = max(lengths[level], trial.steps)
            for rung in range(trial.rung + 1):
                rows[trial.bracket, rung].append(trial)
    if not rows:
        return None
    places: dict[str | None, list[tuple[float, float]]] = defaultdict(list)
    ticks = {}
    for index, ((bracket, rung), trials) in enumerate(sorted(rows.items())):
        row = index + bracket / 2
        steps = lengths[bracket + rung]
        ticks[row] = f"{len(trials):,} × {steps:,}" if steps else f"{len(trials):,}"
        for trial in cliff.apart(trials, COLUMNS, ROWS // 10):
            places[trial.verdict if trial.rung == rung else "went on"].append(
                (trial.step_size, row)
            )
    markers = {"went on": {"color": d.GREEN, "symbol": "triangle-down", "size": 8}, **d.MARKERS}
    data = [
        d.dots(fate or "running", [x for x, _ in points], [y for _, y in points], marker)
        | {"hoverinfo": "x+name"}
        for fate, marker in markers.items()
        if (points := places[fate])
    ]
    caption = "Each row is a rung, and each group a bracket. The best of a rung go on for longer."
    rungs = {"tickvals": list(ticks), "ticktext": list(ticks.values()), "autorange": "reversed"}
    across = step_size_scale(trial.step_size for trials in rows.values() for trial in trials)
    axes = across.axis(d.STEP_SIZE), d.titled("trials × steps") | rungs
    return d.figure("rungs", "Hyperband’s rungs", caption, data, *axes)


def _parabola(parabola: Mapping[str, Any]) -> Figure:
    best, x, y = parabola["gamma_opt"], parabola["step_size"], parabola["progress"]
    style = d.stroke(d.BLUE) | {"shape": "spline"}
    data = [d.line("progress", x, y, style, hovertemplate="γ = %{x:.4~g}<extra></extra>")]
    caption = (
        f"How much nearer the solution the first gradient step comes. It gains most at γ ="
        f" {number(best)} and nothing at twice that, which is why half the edge is worth a run."
        " Later steps can set a lower edge."
    )
    return d.figure(
        "parabola",
        "Why half: the progress of one step",
        caption,
        data,
        d.titled(d.STEP_SIZE),
        d.titled("fall in squared distance") | {"zeroline": True, "zerolinecolor": d.GREY},
        shapes=[d.upright(best, AT_HALF), d.upright(2 * best, AT_EDGE)],
        annotations=[d.label("most", best, "left"), d.label("none", 2 * best, "right")],
        showlegend=False,
    )
