"""The figures of one run, or of several side by side."""

from bisect import bisect_left
from collections.abc import Mapping

from halfstep.studies.report import drawing as d
from halfstep.studies.report.cliff import Cliff
from halfstep.studies.report.overview import Figure, Json
from halfstep.studies.report.scales import Scale, fitted_scale, step_size_scale

Traces = Mapping[str, Json]
"""Each run's trace, by the name of its optimizer."""

SHOWN_COORDINATES = 8


def run_figures(traces: Traces, landscape: Json | None) -> list[Figure]:
    if not traces:
        return []
    start = next(iter(traces.values()))["loss"][0]
    up = fitted_scale((loss for trace in traces.values() for loss in trace["loss"]), start)
    per_step = "Lower is better. A step may cost one gradient, or many."
    per_second = "The time of the steps alone, on the machine that ran them."
    figures = [
        _losses("loss", "Loss against steps", per_step, traces, "step", up),
        landscape and _paths(traces, landscape),
        _losses("time", "Loss against wall time", per_second, traces, "seconds", up),
        _step_sizes(traces),
    ]
    return [figure for figure in figures if figure]


def _losses(name: str, title: str, caption: str, traces: Traces, along: str, up: Scale) -> Figure:
    data = [
        d.curve(label, trace[along], trace["loss"], up, d.nth_stroke(index))
        for index, (label, trace) in enumerate(traces.items())
    ]
    places = [place for trace in traces.values() for place in trace[along] if place > 0]
    # The times of different methods lie decades apart.
    spread = along == "seconds" and len(traces) > 1 and places
    axes = step_size_scale(places).axis(along) if spread else d.titled(along), up.axis("loss")
    return d.figure(name, title, caption, data, *axes, showlegend=len(traces) > 1)


def _step_sizes(traces: Traces) -> Figure:
    series = {label: (trace["step"], trace["step_size"]) for label, trace in traces.items()}
    caption = "The step size that the method took at each step; for an adaptive one, its mean."
    only, *others = traces.values()
    if not others and only["coordinate_step_size"]:
        columns = list(zip(*only["coordinate_step_size"], strict=True))[:SHOWN_COORDINATES]
        series |= {f"x{k}": (only["step"], column) for k, column in enumerate(columns, 1)}
        caption += " It has one for each variable; the first are drawn too."
    # A variable that has had no gradient has a huge step size, which moves nothing.
    typical = max(max(trace["step_size"]) for trace in traces.values())
    up = fitted_scale((size for _, sizes in series.values() for size in sizes), typical)
    data = [
        d.curve(label, steps, sizes, up, d.nth_stroke(index))
        for index, (label, (steps, sizes)) in enumerate(series.items())
    ]
    axes = d.titled("step"), up.axis("effective step size")
    return d.figure(
        "step_sizes", "Effective step size", caption, data, *axes, showlegend=len(data) > 1
    )


def _paths(traces: Traces, landscape: Json) -> Figure:
    x1, x2, outline = landscape["x1"], landscape["x2"], landscape["outline"]
    data = [_contours(landscape)]
    if outline:
        region = {"fill": "toself", "fillcolor": "rgba(0,158,115,0.07)", "hoverinfo": "skip"}
        x, y = _in_reach(outline, x1, x2)
        data.append(d.line("constraint", x, y, d.stroke(d.GREY, "dash", 2)) | region)
    for index, (label, trace) in enumerate(traces.items()):
        style, (x, y) = d.nth_stroke(index), _in_reach(trace["x"], x1, x2)
        end = {"color": style["color"], "size": 9}
        data.append(d.line(label, x, y, style, legendgroup=label))
        data.append(d.dots(label, x[-1:], y[-1:], end, legendgroup=label, showlegend=False))
    data.append(d.dots("start", x[:1], y[:1], {"color": d.GREY, "symbol": "square", "size": 9}))
    plain = {"showgrid": False, "constrain": "domain"}
    across = d.titled("x₁") | plain | {"range": [x1[0], x1[-1]]}
    up = d.titled("x₂") | plain | {"range": [x2[0], x2[-1]]}
    up |= {"scaleanchor": "x"} if outline else {}
    caption = "From the square to the dot, over contours of the loss. The shade marks its valleys."
    return d.figure("paths", "The way down", caption, data, across, up)


def _in_reach(points: list[list[float]], x1: list[float], x2: list[float]) -> list[list[float]]:
    """The points as two columns. A browser cannot draw to one that is very far out of sight."""
    columns = []
    for values, grid in zip(zip(*points, strict=True), (x1, x2), strict=True):
        reach = 1000 * (grid[-1] - grid[0])
        columns.append([min(max(value, grid[0] - reach), grid[-1] + reach) for value in values])
    return columns


def _contours(landscape: Json) -> Json:
    """Contours by rank, so that they are evenly spread however steep the walls are."""
    grid = landscape["loss"]
    ordered = sorted(loss for row in grid for loss in row if loss is not None)

    def height(loss: float | None) -> float | None:
        return (
            None if loss is None else round((bisect_left(ordered, loss) / len(ordered)) ** 0.5, 4)
        )

    return {
        "type": "contour",
        "x": landscape["x1"],
        "y": landscape["x2"],
        "z": [list(map(height, row)) for row in grid],
        "customdata": grid,
        "hovertemplate": "loss %{customdata:.4~g}<extra></extra>",
        "contours": {"start": 0.1, "end": 0.95, "size": 0.1, "coloring": "heatmap"},
        "colorscale": [[0, "rgba(133,141,151,0.4)"], [1, "rgba(133,141,151,0)"]],
        "line": {"color": "rgba(133,141,151,0.45)", "width": 0.7},
        "showscale": False,
    }


def tunings(cliffs: Mapping[str, Cliff]) -> Figure | None:
    """The studies of a comparison, in the order of its traces, so that the strokes match."""
    series = {label: cliff.points() for label, cliff in cliffs.items()}
    if not any(series.values()):
        return None
    up = fitted_scale(loss for losses in series.values() for loss in losses.values())
    data = [
        d.curve(label, list(losses), list(losses.values()), up, d.nth_stroke(index))
        for index, (label, losses) in enumerate(series.items())
        if losses
    ]
    caption = "The stable trials that tuned each optimizer. A wide valley forgives a poor guess."
    across = step_size_scale(size for losses in series.values() for size in losses)
    axes = across.axis(d.STEP_SIZE), up.axis("final loss")
    return d.figure("tuning", d.against("final loss"), caption, data, *axes)
