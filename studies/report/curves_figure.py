"""The figure of a study's trials during training: their loss and, below it, their score."""

from collections.abc import Sequence

from halfstep.studies.report import drawing as d
from halfstep.studies.report.cliff import Cliff
from halfstep.studies.report.overview import Figure, Json, counted, number, sentences
from halfstep.studies.report.scales import Scale, step_size_scale
from halfstep.studies.report.score_axis import ScoreAxis
from halfstep.studies.report.scoring import Curve
from halfstep.studies.results import Trial

CURVES, DIVERGED_CURVES = 14, 3
FAINT = "rgba(133,141,151,0.45)"
DASHES = {"diverged": "dot", "pruned": "dash"}


def curves_figure(cliff: Cliff) -> Figure | None:
    trials, scoring = _telling(cliff), cliff.scoring
    if not trials:
        return None
    colours = step_size_scale(trial.step_size for trial in trials)
    scores = [scoring.curve(trial) for trial in trials]
    label = d.plain(scoring.label if scoring.own_series else scoring.name)
    panels = [(label, scores, cliff.start, scoring.maximize)]
    if scoring.own_series and any(trial.curve for trial in trials):
        panels.insert(0, ("training loss", [t.curve for t in trials], cliff.start_loss, False))
    data, axes = [], []
    for (name, curves, start, maximize), axis in zip(panels, ("y", "y2"), strict=False):
        first = [] if start is None else [(0, start)]
        drawn = [(t, first + curve) for t, curve in zip(trials, curves, strict=True) if curve]
        up = _scale(drawn, start, maximize)
        data += [_line(cliff, *each, up, colours) | {"yaxis": axis} for each in drawn]
        axes.append(up.axis(name))
    data.append(_colour_bar([number(float(f"{colours.at(k / 4):.1e}")) for k in range(5)]))
    across, more = d.titled("step"), {}
    if axes[1:]:
        across["anchor"], axes[0]["domain"] = "y2", [0.53, 1]
        more = {"yaxis2": axes[1] | {"domain": [0, 0.47]}}
    title, caption = "During training", _caption(cliff, trials)
    return d.figure("curves", title, caption, data, across, axes[0], showlegend=False, **more)


def _scale(drawn: Sequence[tuple[Trial, Curve]], start: float | None, maximize: bool) -> Scale:
    sound = [curve for trial, curve in drawn if trial.verdict != "diverged"]
    values = [value for curve in sound or [curve for _, curve in drawn] for _, value in curve]
    return ScoreAxis.over(values, maximize, start).scale


def _line(cliff: Cliff, trial: Trial, curve: Curve, up: Scale, colours: Scale) -> Json:
    steps, values = zip(*curve, strict=True)
    faint = trial.verdict and trial in cliff.others
    colour = FAINT if faint else d.ramp(colours.share(trial.step_size))
    dash = DASHES.get(trial.verdict or "", "solid")
    style = d.stroke(colour, dash, 4 if _stands_out(cliff, trial) else 1.5)
    name = f"γ = {number(trial.step_size)}" + ", running" * (trial.verdict is None)
    name = "<br>".join([name, *d.setting_lines(trial.setting)])
    return d.curve(name, steps, values, up, style, marker={"color": colour})


def _stands_out(cliff: Cliff, trial: Trial) -> bool:
    """The trials under way or, once there are none, the recommendation."""
    if any(each.verdict is None for each in (*cliff.trials, *cliff.others)):
        return trial.verdict is None
    return trial.step_size == cliff.recommended and trial not in cliff.others


def _caption(cliff: Cliff, trials: list[Trial]) -> str:
    verdicts = {trial.verdict for trial in trials}
    candidates = {
        f"{counted(len(trials), 'trial')}, coloured by learning rate.": True,
        "Grey ones ran with other settings.": any(t.verdict and t in cliff.others for t in trials),
        "Dotted ones diverged.": "diverged" in verdicts,
        "Dashed ones were stopped early.": "pruned" in verdicts,
        "Thick ones are running now.": None in verdicts,
        "The thick one is the recommendation.": cliff.recommended and None not in verdicts,
    }
    return sentences(candidates)


def _telling(cliff: Cliff) -> list[Trial]:
    """Stable trials spread over their range, the first that diverged, and those under way.

    Behind them lie the latest with other settings.
    """
    drawable = [trial for trial in cliff.trials if trial.curve or trial.score_curve]
    first_seed = [trial for trial in drawable if trial.purpose != "confirm"]
    stable, pruned, diverged = (
        [trial for trial in first_seed if trial.verdict == verdict]
        for verdict in ("stable", "pruned", "diverged")
    )
    spread: dict[int, Trial] = {}
    if stable:
        scale = step_size_scale(trial.step_size for trial in stable)
        for trial in sorted(stable, key=lambda trial: trial.step_size == cliff.recommended):
            spread[int(scale.share(trial.step_size) * CURVES)] = trial
    others = [t for t in cliff.others if (t.curve or t.score_curve) and t.verdict != "diverged"]
    chosen = [
        *[t for t in others if t.purpose != "confirm" or not t.verdict][-CURVES:],
        *(pruned if len(spread) + len(pruned) <= CURVES else []),
        *spread.values(),
        *diverged[: DIVERGED_CURVES if stable else CURVES],
        *(trial for trial in drawable if trial.verdict is None),
    ]
    return sorted(chosen, key=lambda trial: _stands_out(cliff, trial))


def _colour_bar(ticks: list[str]) -> Json:
    places = [index / (len(ticks) - 1) for index in range(len(ticks))]
    bar = {"title": {"text": "γ"}, "thickness": 10, "outlinewidth": 0}
    marker = {
        "color": [0, 1],
        "colorscale": [[share / 6, d.ramp(share / 6)] for share in range(7)],
        "colorbar": {**bar, "tickvals": places, "ticktext": ticks},
    }
    return d.dots("", [None, None], [None, None], marker, hoverinfo="skip")
