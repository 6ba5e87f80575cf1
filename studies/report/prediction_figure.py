"""The curves by size and, below them on the same rates, the line through their minima."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from halfstep.studies.kinds.scale.result import ScaleResult
from halfstep.studies.report import drawing as d
from halfstep.studies.report.cliff import Cliff
from halfstep.studies.report.overview import Figure, Json, sentences
from halfstep.studies.report.parts import part_of
from halfstep.studies.report.scales import step_size_scale
from halfstep.studies.report.score_axis import ScoreAxis
from halfstep.studies.report.scoring import Scoring
from halfstep.studies.report.settings import described, written
from halfstep.studies.results import Trial

Curves = Mapping[str, Mapping[float, float]]
"""By a size's label, the score at each step size."""

BAND = "rgba(133,141,151,0.22)"
BEST = {"symbol": "diamond", "size": 11}
HOLLOW_STAR = {"color": d.GREEN, "symbol": "star-open", "size": 18, "line": {"width": 2}}


def sizes_so_far(known: Mapping[str, Any], trials: Sequence[Trial]) -> Figure | None:
    """The curves of a job that has no result."""
    asked = {"asked_for": known.get("asked_for")}
    curves = {
        part: Cliff(asked, [trial for trial in trials if part_of(trial) == part]).points()
        for part in dict.fromkeys(map(part_of, trials))
    }
    return _curves_alone(curves, Scoring.of(known, trials), "size")


def prediction_figure(result: ScaleResult) -> Figure | None:
    curves = {described({result.over: s.size}): dict(s.curve) for s in result.studies}
    alone = _curves_alone(curves, Scoring.of(result.model_dump(), []), result.over)
    below = [trace | {"yaxis": "y2"} for trace in (*_fit(result), *_marks(result))]
    if not (alone and below):
        return alone
    data, sizes = [*alone.data, *below], sorted({*(s.size for s in result.studies), result.to})
    across = step_size_scale(rate for trace in data for rate in trace["x"])
    ticks = {"tickvals": sizes, "ticktext": list(map(written, sizes)), "domain": [0, 0.42]}
    target = described({result.over: result.to})
    caption = sentences(
        {
            alone.caption: True,
            "Below, a diamond is the best of each fitted curve.": any(
                study.minimum for study in result.sizes
            ),
            "The dashed line is the trend, with its band.": result.trend,
            f"The hollow star is the prediction for {target}.": result.predicted,
            "Nothing was run there.": result.predicted and not result.checked,
            f"The full star was measured at {target}.": result.recommended,
        }
    )
    return d.figure(
        alone.name,
        alone.title,
        caption,
        data,
        across.axis(d.STEP_SIZE, 0.01, 0.01) | {"anchor": "y2"},
        alone.layout["yaxis"] | {"domain": [0.48, 1]},
        yaxis2=step_size_scale(sizes).axis(d.plain(result.over)) | ticks,
    )


def _curves_alone(curves: Curves, scoring: Scoring, over: str) -> Figure | None:
    if not (rates := [rate for curve in curves.values() for rate in curve]):
        return None
    up = ScoreAxis.over((y for curve in curves.values() for y in curve.values()), scoring.maximize)
    styles = [d.stroke(_colour(index, len(curves))) for index in range(len(curves))]
    data = [
        d.curve(d.plain(label), [*curve], [*curve.values()], up.scale, style, mode="lines+markers")
        for (label, curve), style in zip(curves.items(), styles, strict=True)
        if curve
    ]
    caption = f"The stable runs at each size; {up.better}."
    axes = step_size_scale(rates).axis(d.STEP_SIZE), up.scale.axis(d.plain(scoring.label))
    return d.figure("sizes", f"{d.against(scoring.label)}, by {over}", caption, data, *axes)


def _colour(index: int, count: int) -> str:
    return d.ramp(index / max(count - 1, 1))


def _fit(result: ScaleResult) -> Iterator[Json]:
    if not (trend := result.trend):
        return
    sizes = [point.size for point in trend]
    outline = [point.low for point in trend] + [point.high for point in trend[::-1]]
    shade = {"fill": "toself", "fillcolor": BAND, "showlegend": False, "hoverinfo": "skip"}
    yield d.line("band", outline, sizes + sizes[::-1], {"width": 0}, **shade)
    rates = [point.step_size for point in trend]
    yield d.line("fit", rates, sizes, d.stroke(d.GREY, "dash"), hoverinfo="skip", showlegend=False)


def _marks(result: ScaleResult) -> Iterator[Json]:
    studies = result.studies
    colours = [_colour(index, len(studies)) for index, s in enumerate(studies) if s.minimum]
    marks = [
        ("best", [(s.minimum, s.size) for s in studies], BEST | {"color": colours}),
        ("diverges", [(s.gamma_div, s.size) for s in studies], d.MARKERS["diverged"]),
        ("predicted", [(result.predicted, result.to)], HOLLOW_STAR),
        ("measured", [(result.recommended, result.to)], d.STAR),
    ]
    for name, places, marker in marks:
        if found := [(rate, size) for rate, size in places if rate]:
            rates, sizes = zip(*found, strict=True)
            yield d.dots(
                name, rates, sizes, marker, hovertemplate=f"{name}: %{{x:.3~g}}<extra></extra>"
            )
