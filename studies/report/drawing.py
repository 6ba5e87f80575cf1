"""The look that all figures share, as plain Plotly JSON.

The colours follow Okabe and Ito's set for colour-blind readers, at a lightness that shows on both
white and black. No meaning rests on colour alone: each also has its own marker or dash.
"""

import html
from collections.abc import Sequence
from typing import Any

from halfstep.studies.report.overview import Figure, Json
from halfstep.studies.report.scales import Scale
from halfstep.studies.report.scoring import capitalized
from halfstep.studies.report.settings import Setting, described

BLUE, VERMILION, GREEN, GREY = "#2b7fc9", "#d55e00", "#009e73", "#858d97"
SERIES = (BLUE, "#e69f00", GREEN, "#cc79a7", VERMILION, "#56b4e9")
DASHES = ("solid", "dash", "dot", "dashdot", "longdash")
RAMP = ((0x6A, 0x4C, 0xC9), (0x2B, 0x8C, 0xBE), (0x3D, 0xB5, 0x7A), (0xD9, 0xB3, 0x00))
"""From small step sizes to large ones, ever lighter."""
GRID = "rgba(133,141,151,0.18)"
CLEAR = "rgba(0,0,0,0)"
STEP_SIZE = "learning rate γ"
MARKERS: dict[str | None, Json] = {
    "pruned": {"color": GREY, "symbol": "circle-open", "size": 6},
    "stable": {"color": BLUE, "symbol": "circle", "size": 7},
    "diverged": {"color": VERMILION, "symbol": "x", "size": 9},
    "failed": {"color": GREY, "symbol": "square", "size": 8},
    None: {"color": GREY, "symbol": "diamond-open", "size": 9},
}
"""By verdict."""
STAR = {"color": GREEN, "symbol": "star", "size": 18, "line": {"color": "white", "width": 1}}
RING = {"color": SERIES[1], "symbol": "circle-open", "size": 20, "line": {"width": 2}}

_AXIS = {
    "gridcolor": GRID,
    "linecolor": GREY,
    "showline": True,
    "zeroline": False,
    "automargin": True,
    "exponentformat": "e",
    "minorloglabels": "complete",
    "ticks": "outside",
    "ticklen": 4,
    "tickcolor": GREY,
}
_LAYOUT = {
    "paper_bgcolor": CLEAR,
    "plot_bgcolor": CLEAR,
    "margin": {"l": 8, "r": 12, "t": 26, "b": 8},
    "legend": {"orientation": "h", "x": 0, "y": 0, "yref": "container", "yanchor": "bottom"},
    "hovermode": "closest",
    "showlegend": True,
}


def figure(
    name: str, title: str, caption: str, data: list[Json], x: Json, y: Json, **layout: Any
) -> Figure:
    axes = {"xaxis": _AXIS | x, "yaxis": _AXIS | y}
    if "yaxis2" in layout:
        layout["yaxis2"] = _AXIS | layout["yaxis2"]
    return Figure(
        name=name, title=title, caption=caption, data=data, layout=_LAYOUT | axes | layout
    )


def plain(text: str, longest: int = 40) -> str:
    """A user's text, short and safe for a label."""
    # A hover template would fill in `%{…}`.
    return html.escape(text[:longest], quote=False).replace("%{", "%&#123;")


def setting_lines(setting: Setting) -> list[str]:
    return [plain(described({name: value})) for name, value in setting.items()]


def against(score: str, name: str = "learning rate") -> str:
    """The title of a figure of that score."""
    return f"{capitalized(score)} against {name}"


def titled(text: str) -> Json:
    """An axis that finds its own range."""
    return {"title": {"text": text}}


def line(name: str, x: Sequence[Any], y: Sequence[float | None], style: Json, **more: Any) -> Json:
    return {"type": "scatter", "mode": "lines", "name": name, "x": x, "y": y, "line": style, **more}


def dots(name: str, x: Sequence[Any], y: Sequence[Any], marker: Json, **more: Any) -> Json:
    trace = {"type": "scatter", "mode": "markers", "name": name, "x": x, "y": y}
    return {**trace, "marker": marker, **more}


def curve(
    name: str, x: Sequence[float], values: Sequence[float], scale: Scale, style: Json, **more: Any
) -> Json:
    """A line held to its scale, which still tells its true values when pointed at."""
    hover = f"{name}<br>%{{x:.4~g}}: %{{customdata:.6~g}}<extra></extra>"
    mode = "lines" if len(x) > 1 else "markers"
    more = {"customdata": values, "hovertemplate": hover, "mode": mode, **more}
    return line(name, x, scale.drawn(values), style, **more)


def stroke(colour: str, dash: str = "solid", width: float = 2) -> Json:
    return {"color": colour, "dash": dash, "width": width}


def nth_stroke(index: int) -> Json:
    """One of 30 strokes that differ in colour or dash."""
    return stroke(SERIES[index % len(SERIES)], DASHES[index // len(SERIES) % len(DASHES)])


def upright(x: float, style: Json) -> Json:
    """A shape: a line from the bottom of the plot to its top."""
    return {"type": "line", "x0": x, "x1": x, "yref": "paper", "y0": 0, "y1": 1, "line": style}


def label(text: str, x: float, side: str) -> Json:
    """An annotation above the plot, to one `side` of `x`, which is in the axis's own units."""
    anchors = {"xanchor": "left" if side == "right" else "right", "yanchor": "bottom"}
    return {"text": text, "x": x, "y": 1, "yref": "paper", "showarrow": False, **anchors}


def ramp(share: float) -> str:
    """The colour at `share` of the way along `RAMP`."""
    place = min(max(share, 0), 1) * (len(RAMP) - 1)
    index = min(int(place), len(RAMP) - 2)
    pairs = zip(RAMP[index], RAMP[index + 1], strict=True)
    return "#" + "".join(f"{round(a + (b - a) * (place - index)):02x}" for a, b in pairs)
