import itertools
import json
import math

import numpy as np
import plotly.graph_objects as go
import pytest
from hypothesis import given
from hypothesis import strategies as st

from halfstep.studies import InputError, tune
from halfstep.studies.report import drawing, plot
from halfstep.studies.report.drawing import MARKERS
from halfstep.studies.report.scales import fitted_scale
from halfstep.studies.report.study_figures import study_figures
from halfstep.studies.report.terminal import chart
from halfstep.studies.results import Trial

SQUARE = {"name": "quadratic", "eigenvalues": [1, 10]}
FINITE = st.floats(allow_nan=False, allow_infinity=False)


def trace(figure, name):
    [found] = [each for each in figure.data if each.name and each.name.startswith(name)]
    return found


def trial(number, step_size, verdict, loss, **more):
    curve = [] if loss is None else [(10, loss)]
    fields = {"study": "s", "seed": 0, "purpose": "search", "steps": 10, "curve": curve, **more}
    return Trial(number=number, step_size=step_size, verdict=verdict, loss=loss, **fields)


@pytest.fixture(scope="module")
def study():
    return tune({"problem": SQUARE, "search": "grid", "steps": 200})


def test_the_edge_its_half_and_the_recommendation_are_marked_where_theory_puts_them(study):
    figure = plot(study)
    region, edge, half, _ = figure.layout.shapes
    assert figure.layout.xaxis.type == "log"
    assert (region.x0, edge.x0, half.x0) == pytest.approx((0.2, 0.2, 0.1), rel=0.02)
    assert math.log10(region.x1) > figure.layout.xaxis.range[1]
    assert [10**label.x for label in figure.layout.annotations[:2]] == pytest.approx(
        [edge.x0, half.x0]
    )
    assert trace(figure, "recommended").x == (study.recommended,)
    assert max(trace(figure, "stable").x) < edge.x0 <= min(trace(figure, "diverged").x)


def test_losses_are_drawn_at_their_closed_form(study):
    def loss(step_size, steps):
        return sum(0.5 * k * (1 - step_size * k) ** (2 * steps) for k in (1, 10))

    stable = trace(plot(study), "stable")
    points = [(x, y) for x, y in zip(stable.x, stable.y, strict=True) if x <= 0.01]
    assert len(points) >= 4
    assert [y for _, y in points] == pytest.approx([loss(x, 200) for x, _ in points])
    curve = trace(plot(study, "curves"), "γ = 0.001")
    assert list(curve.y) == pytest.approx([loss(0.001, step) for step in curve.x], rel=0.01)


def test_the_parabola_peaks_at_the_best_first_step(study):
    curve = trace(plot(study, "parabola"), "progress")
    assert curve.x[np.argmax(curve.y)] == pytest.approx((1 + 10) / (1 + 100))


def test_hyperbands_rungs_hold_the_trials_of_its_schedule():
    search = {"name": "hyperband", "rungs": 3, "low": 1e-4, "high": 0.1}
    result = tune({"problem": SQUARE, "search": search, "steps": 90})
    rungs = [
        f"{sum(t.bracket == bracket and t.steps >= steps for t in result.history)} × {steps}"
        for bracket in range(3)
        for steps in (10, 30, 90)[bracket:]
    ]
    assert list(plot(result, "rungs").layout.yaxis.ticktext) == rungs


def test_a_study_without_an_edge_shades_nothing():
    result = tune({"problem": {"name": "quadratic", "eigenvalues": [2]}, "optimizer": "adagrad"})
    assert result.outcome == "no_edge"
    assert [shape for shape in plot(result).layout.shapes if shape.xref != "paper"] == []


def test_a_constrained_run_is_drawn_inside_its_set():
    optimizer = {"name": "gd", "step_size": 0.001}
    spec = {"kind": "run", "problem": "rosenbrock", "constraint": "l2_ball", "steps": 50}
    result = tune(spec, optimizer=optimizer)
    figure = plot(result, "paths")
    outline, path = trace(figure, "constraint"), figure.data[2]
    assert figure.data[0].type == "contour"
    assert np.hypot(outline.x, outline.y) == pytest.approx(1)
    assert [path.x[-1], path.y[-1]] == result.x
    assert set(plot(result, "step_sizes").data[0].y) == {0.001}
    assert list(plot(result, "time").data[0].x) == result.trace.seconds


def test_each_optimizer_keeps_its_stroke_in_every_figure():
    spec = {"kind": "compare", "problem": SQUARE, "optimizers": ["gd", "newton", "adam"]}
    result = tune(spec, steps=30)
    strokes = [
        {each.name: each.line.color for each in plot(result, name).data if each.name}
        for name in ("loss", "time", "step_sizes", "tuning")
    ]
    assert len(set(strokes[0].values())) == 3
    assert all(each.items() <= strokes[0].items() for each in strokes)
    assert set(strokes[-1]) == {"gd", "adam"}


def test_a_figure_that_a_result_lacks_is_refused_by_name(study):
    with pytest.raises(InputError, match="did you mean 'curves'"):
        plot(study, "curve")


def test_trials_that_diverged_far_beyond_the_edge_are_counted_but_an_island_is_shown():
    rows = [(0.1, "stable", 1.0), (1.0, "diverged", None), (1e4, "diverged", None)]
    for more, reach, counted in [([], 10, True), ([(1e5, "stable", 1.0)], 1e6, False)]:
        trials = [trial(k, *row) for k, row in enumerate(rows + more)]
        edge = study_figures({"gamma_div": 1.0}, trials)[0]
        assert reach / 10 < 10 ** edge.layout["xaxis"]["range"][1] < reach
        assert ("1 more trial diverged further right" in edge.caption) == counted


def test_thousands_of_trials_are_thinned_but_an_outlier_stays():
    sizes = np.geomspace(1e-5, 1, 5000).tolist()
    trials = [trial(k, size, "stable", 2 - size) for k, size in enumerate(sizes)]
    trials[1234] = trial(1234, sizes[1234], "stable", 1.2)
    edge, curves = study_figures({}, trials)
    [stable] = [each for each in edge.data if each["name"] == "stable"]
    assert len(stable["x"]) < 400
    assert sizes[1234] in stable["x"]
    assert len(curves.data) < 20


@given(st.lists(FINITE, max_size=6), st.none() | FINITE)
def test_a_scale_has_room_and_keeps_order_whatever_the_values(values, start):
    scale = fitted_scale(values, start)
    low, high = scale.axis("")["range"]
    assert -math.inf < low < high < math.inf
    drawn = scale.drawn(sorted(values))
    assert drawn == sorted(drawn)
    assert all(0 <= scale.share(value) < 2.01 for value in drawn)


@given(
    st.lists(st.tuples(st.floats(1e-30, 1e30), st.sampled_from(list(MARKERS)), st.none() | FINITE)),
    st.none() | FINITE,
    st.integers(20, 200),
)
def test_any_trials_give_strict_figures_and_a_chart_that_fits(rows, start, width):
    trials = [trial(k, *row, message="<b>mine</b>") for k, row in enumerate(rows)]
    edge = min((t.step_size for t in trials if t.verdict == "diverged"), default=None)
    known = {"gamma_div": edge, "loss": {"start": start}}
    for figure in study_figures(known, trials):
        assert "mine" not in json.dumps([figure.data, figure.layout], allow_nan=False)
        go.Figure(figure.data, figure.layout)
    assert all(len(line) <= width for line in chart(known, trials, width))


def test_the_terminal_chart_has_the_recommendation_low_and_left_of_the_cliff(study):
    lines = chart(study.model_dump(), study.history, 80)
    rows = [line.partition("│")[2] for line in lines if "│" in line]
    assert set(rows[0]) == {" ", "x", "░"}
    assert rows[0].index("x") > rows[-1].index("*") > rows[1].index("o")


# Viénot, Brettel and Mollon (1999), on linear RGB.
PROTAN = [[0.11238, 0.88762, 0], [0.11238, 0.88762, 0], [0.00401, -0.00401, 1]]
DEUTAN = [[0.29275, 0.70725, 0], [0.29275, 0.70725, 0], [-0.02234, 0.02234, 1]]
TO_XYZ = np.array([[0.4124, 0.3576, 0.1805], [0.2126, 0.7152, 0.0722], [0.0193, 0.1192, 0.9505]])


def lab(colour, vision):
    rgb = np.array(list(bytes.fromhex(colour[1:]))) / 255
    linear = np.where(rgb > 0.04045, ((rgb + 0.055) / 1.055) ** 2.4, rgb / 12.92)
    x, y, z = np.cbrt(TO_XYZ @ np.clip(vision @ linear, 0, 1) / TO_XYZ.sum(axis=1))
    return np.array([116 * y - 16, 500 * (x - y), 200 * (y - z)])


@pytest.mark.parametrize("vision", [np.eye(3), PROTAN, DEUTAN])
def test_colours_stay_apart_for_colour_blind_readers(vision):
    for one, other in itertools.combinations(drawing.SERIES, 2):
        assert np.linalg.norm(lab(one, vision) - lab(other, vision)) > 15, (one, other)
    lightness = [lab(drawing.ramp(share), vision)[0] for share in np.linspace(0, 1, 7)]
    assert lightness == sorted(lightness)
    assert len({marker["symbol"] for marker in MARKERS.values()}) == len(MARKERS)
