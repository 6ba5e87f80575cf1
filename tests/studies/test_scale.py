"""Predictions at a larger size, against training whose best step size is known at every size."""

import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from ladders import listed, power, valley

from halfstep.studies import InputError, ScaleResult, scale, tune
from halfstep.studies.analysis.bottoms import Valley, bottoms

LADDER = {"over": "width", "sizes": [32, 64, 128], "to": 512}


def predict(train, **changes):
    return scale(train, **LADDER | changes)


def octaves(step_size, truth):
    return math.log2(step_size / truth)


@pytest.mark.parametrize("noise", [0, 0.04])
@pytest.mark.parametrize("exponent", [-1.5, -1, -0.5, -0.3, 0])
def test_a_power_law_is_found_and_followed(exponent, noise):
    best = power(exponent, 0.0062)
    result = predict(valley(best, noise=noise), to=1024)
    assert result.exponent == pytest.approx(exponent, abs=0.25, rel=0.2)
    assert -1 < octaves(result.predicted, best(1024)) < 0.5
    assert result.low < best(1024) < result.high <= 8 * result.low
    assert abs(octaves(result.predicted_edge, 12 * best(1024))) < 1.5
    assert result.left_out.size == 128
    assert abs(octaves(result.left_out.measured, best(128))) < 0.6
    assert result.recommended is result.checked is None


@settings(max_examples=12)
@given(st.floats(-1.5, 1), st.floats(-4, -0.5), st.integers(0, 99))
def test_a_prediction_is_safe_and_later_studies_are_short(exponent, decade, seed):
    best = power(exponent, 10**decade)
    result = predict(valley(best, noise=0.02, seed=seed))
    assert result.low < result.predicted <= result.high <= result.predicted_edge / 2
    assert result.high <= 8 * result.low
    assert -2 < octaves(result.predicted, best(512)) < 1
    assert np.mean([study.runs for study in result.sizes[1:]]) < 4.5
    assert result.runs == pytest.approx(sum(study.runs for study in result.sizes))


def test_noise_without_a_trend_changes_little():
    results = [predict(valley(power(0), noise=0.08, seed=seed)) for seed in range(6)]
    assert all(-1.5 < octaves(result.predicted, 0.01) < 0.5 for result in results)
    assert np.mean([abs(result.exponent) for result in results]) < 0.15


def test_a_rise_that_levels_off_is_not_overshot():
    def best(size):
        return 0.05 * size / (size + 64)

    result = predict(valley(best), to=1024)
    assert result.exponent > 0.3
    assert abs(octaves(result.predicted, best(1024))) < 0.5


def test_an_edge_that_closes_in_holds_the_prediction_down():
    edge = power(-1, 0.2)
    result = predict(valley(power(0), edge), to=1024)
    assert edge(1024) / 4 < result.predicted < result.high < edge(1024) < 0.01
    assert "half the predicted edge" in result.reason


@pytest.mark.parametrize("to", [512, 1024])
@pytest.mark.parametrize("floor", [30, 45, 60])
def test_an_edge_whose_fall_steepens_is_not_crossed(floor, to):
    def edge(size):
        return 1 / math.hypot(floor, size / 2)

    result = predict(valley(power(0, 0.007), edge), to=to)
    assert edge(to) / 8 < result.predicted < 0.75 * edge(to)


@pytest.mark.parametrize("seed", range(4))
def test_a_wider_network_under_plain_sgd_trains_at_its_prediction(seed):
    """Its edge stands still up to the largest size, and then falls in proportion."""

    def train(rate, width):
        draws = np.random.default_rng(seed)
        x = draws.normal(size=(400, 12))
        y = np.sin(x[:, 0]) + x[:, 1] * x[:, 2] + 0.4 * draws.normal(size=400)
        first, second = draws.normal(0, 12**-0.5, (12, width)), draws.normal(0, width**-0.5, width)
        for _ in range(300):
            rows = draws.integers(150, size=32)
            hidden = np.maximum(x[rows] @ first, 0)
            error = hidden @ second - y[rows]
            first -= rate * x[rows].T @ (np.outer(error, second) * (hidden > 0)) / 32
            second -= rate * hidden.T @ error / 32
            held_out = np.maximum(x[350:] @ first, 0) @ second - y[350:]
            yield {"loss": np.mean(error**2), "val_loss": np.mean(held_out**2)}

    result = predict(train, sizes=[8, 16, 32], to=256)
    with np.errstate(all="ignore"):
        assert not result.predicted or list(train(result.predicted, 256))[-1]["val_loss"] < 1.2


def test_flanks_that_move_give_warning_while_the_best_run_stands_still():
    places = [-2.0, 0.0, 2.0]
    valleys = [Valley(places, [left, 0, right]) for left, right in ((1, 1), (0.7, 2), (0.4, 4))]
    first, second, third = (bottom.place for bottom in bottoms(valleys))
    assert first - 0.5 > second - 0.2 > third


@given(st.floats(-1e3, 1e3), st.floats(1e-3, 1e6))
def test_neither_a_constant_in_the_score_nor_its_unit_moves_a_bottom(constant, unit):
    places, scores = [-3.0, -1.0, 0.0, 2.0], np.array([1.5, 1.1, 1.0, 1.8])
    [plain], [changed] = (bottoms([Valley(places, s)]) for s in (scores, scores * unit + constant))
    assert changed == pytest.approx(plain, abs=1e-4)


def test_a_score_that_is_maximized_predicts_the_same():
    losses = valley(power(-1))

    def train(step_size, width):
        for report in losses(step_size, width):
            yield {"loss": report["loss"], "accuracy": 1 - report["val_loss"] / 6}

    result = predict(train, metric="accuracy")
    assert abs(octaves(result.predicted, predict(losses).predicted)) < 0.5
    assert max(score for _, score in result.sizes[0].curve) == pytest.approx(0.7, abs=0.02)


def test_code_that_returns_one_loss_is_predicted_too():
    losses = valley(power(-1))
    result = predict(lambda step_size, width: [*losses(step_size, width)][-1]["loss"])
    assert abs(octaves(result.predicted, power(-1)(512))) < 1


@pytest.mark.parametrize("best", [(0.01, 0.04, 0.01), (0.01, 0.002, 0.01), (0.01, 0.01, 0.0005)])
def test_sizes_that_disagree_give_no_prediction(best):
    result = predict(valley(listed(*best)))
    assert result.outcome == "disagree"
    assert result.predicted is result.low is result.high is result.exponent is None
    assert result.left_out.factor > 3
    assert [study.minimum for study in result.sizes] == pytest.approx(best, rel=0.4)


@pytest.mark.parametrize("ladder", [{"to": 10_000}, {"sizes": [120, 124, 128]}])
@pytest.mark.parametrize("check", [False, True])
def test_a_target_that_is_too_far_costs_no_run(ladder, check):
    calls = []
    result = predict(valley(power(-1), calls=calls), check=check, **ladder)
    assert (result.outcome, result.predicted, calls) == ("too_far", None, [])


def test_a_check_starts_from_the_prediction_and_measures_the_answer():
    calls = []
    result = predict(valley(power(-1), calls=calls), check=True, search={"current": 0.01})
    assert (512, result.predicted) in calls
    assert (512, result.recommended) in calls
    assert abs(octaves(result.recommended, power(-1)(512))) < 1
    assert result.recommended <= result.checked.gamma_div / 2
    assert result.checked.current.verdict == "diverged"
    assert ScaleResult.model_validate_json(result.model_dump_json()).checked.size == 512


def test_a_check_answers_where_there_is_no_prediction():
    result = predict(valley(listed(0.01, 0.04, 0.01, None, 0.002)), check=True)
    assert result.predicted is None
    assert abs(octaves(result.recommended, 0.002)) < 1


def test_bounds_hold_for_the_prediction():
    result = predict(valley(power(-1)), search={"low": 0.001})
    assert 0.001 == result.low == result.predicted


@pytest.mark.parametrize("search", [{"high": 0.002}, {"low": 0.02}, {"refine": False}])
def test_a_search_that_may_not_reach_the_best_shows_no_false_trend(search):
    result = predict(valley(power(-1)), search=search)
    assert (result.outcome, result.predicted) == ("unanswered", None)
    assert "width = 32" in result.reason


def out_of_memory(step_size):
    raise MemoryError("no room")


@pytest.mark.parametrize(
    ("broken", "said"), [(out_of_memory, "no room"), (lambda step_size: [1.0] * 9, "no answer")]
)
def test_a_size_with_no_answer_is_named_and_the_others_are_kept(broken, said):
    good = valley(power(-1))
    result = predict(lambda rate, width: broken(rate) if width == 128 else good(rate, width))
    assert (result.outcome, result.predicted, result.complete) == ("unanswered", None, False)
    assert "width = 128" in result.reason
    assert said in result.reason
    assert all(study.recommended for study in result.sizes[:2])


def test_a_check_that_cannot_run_leaves_the_prediction():
    good = valley(power(-1))
    result = predict(
        lambda rate, width: out_of_memory(rate) if width == 512 else good(rate, width), check=True
    )
    assert result.predicted
    assert not result.complete
    assert "no room" in result.notes[-1]


@pytest.mark.parametrize(("most", "said"), [(32, "32 and at 64"), (64, "64 and at 128")])
def test_a_size_that_is_taken_and_ignored_is_refused(most, said):
    train = valley(power(-1))
    with pytest.raises(InputError, match=f"never uses width.*{said}"):
        predict(lambda step_size, width: train(step_size, min(width, most)))


@pytest.mark.parametrize(
    ("changes", "said"),
    [
        ({"sizes": [32, 64]}, "scale.sizes: needs at least 3 .* got 32, 64"),
        ({"sizes": [32, 64, 64.0]}, "at least 3 different"),
        ({"sizes": [0, 32, 64]}, "above 0"),
        ({"sizes": [32, 64, "wide"]}, "must be a number; got 'wide'"),
        ({"to": math.nan}, "scale.to"),
        ({"to": 128}, "above the largest size, 128"),
        ({"over": "depth"}, "depth"),
        ({"over": "steps"}, "never uses steps"),
        ({"search": {"max_runs": 8}}, "at least 9"),
        ({"hyperparameters": {"space": {"width": [1, 2]}}}, "is for kind 'study'"),
    ],
)
def test_bad_input_is_named_before_any_run(changes, said):
    calls = []
    with pytest.raises(InputError, match=said):
        predict(valley(power(-1), calls=calls), **changes)
    assert calls == []


def test_sizes_may_come_in_any_order_and_as_an_array():
    train = valley(power(-1))
    assert predict(train, sizes=np.array([128, 32, 64])).predicted == predict(train).predicted


@pytest.mark.parametrize("max_runs", [9, 10, 12])
def test_one_budget_covers_all_sizes(max_runs):
    result = predict(valley(power(-0.5, 0.002)), search={"max_runs": max_runs})
    assert result.runs <= max_runs + 0.1
    assert result.predicted if max_runs == 12 else result.outcome in ("predicted", "budget")


@pytest.mark.parametrize("best", [1e-5, 0.01, 0.3])
@pytest.mark.parametrize("max_runs", [9, 11, 13])
def test_it_gives_up_only_once_the_budget_is_spent(best, max_runs):
    result = predict(valley(power(-0.5, best)), search={"max_runs": max_runs})
    assert result.predicted or result.runs > max_runs - 1


def test_a_study_that_the_budget_cut_off_predicts_nothing():
    result = predict(valley(power(0, 3e6)), search={"max_runs": 9})
    assert (result.outcome, result.predicted, result.complete) == ("budget", None, False)
    assert "width = 32" in result.reason


def test_an_interrupted_job_goes_on_and_finished_sizes_serve_other_ladders(tmp_path):
    calls, whole = [], []
    train, kept = valley(power(-1), calls=calls), {"storage": tmp_path / "s.db", "study_name": "s"}

    def interrupted(step_size, width):
        if sum(size == 64 for size, _ in calls) == 2:
            raise KeyboardInterrupt
        return train(step_size, width)

    with pytest.raises(KeyboardInterrupt):
        predict(interrupted, **kept)
    resumed = predict(train, resume=True, **kept)
    assert resumed.predicted == predict(valley(power(-1), calls=whole)).predicted
    assert predict(train, to=1024, resume=True, **kept).predicted < resumed.predicted
    assert calls == whole
    predict(train, sizes=[32, 64, 128, 256], resume=True, **kept)
    assert {size for size, _ in calls[len(whole) :]} == {256}


def test_a_function_is_told_its_steps():
    def train(step_size, steps):
        return valley(power(-0.5), points=steps)(step_size, steps)

    result = tune(train, kind="scale", scale=LADDER | {"over": "steps"})
    assert abs(octaves(result.predicted, power(-0.5)(512))) < 1


def test_a_quadratic_keeps_its_edge_at_any_length():
    problem = {"problem": {"name": "quadratic", "eigenvalues": [1, 0.001]}}
    result = scale(problem, over="steps", sizes=[20, 40, 80], to=400)
    assert result.predicted_edge == pytest.approx(2, rel=0.05)
    assert 0.8 < result.predicted <= 1


@pytest.mark.parametrize("over", ["hidden", "batch_size"])
def test_a_built_in_network_is_trained_at_each_size(over):
    rng = np.random.default_rng(0)
    table = rng.standard_normal((100, 3))
    table[:, 2] = np.sin(table[:, 0]) + table[:, 1]
    spec = {"problem": {"name": "mlp", "dataset": table}, "steps": 40}
    result = scale(spec, over=over, sizes=[2, 4, 8], to=32)
    assert len({study.loss.at_recommended for study in result.sizes}) == 3


@pytest.mark.parametrize(
    ("fields", "said"),
    [
        ({"kind": "scale"}, "scale: is required"),
        ({"scale": LADDER}, "is for kind 'scale'"),
        ({"kind": "scale", "scale": LADDER}, "unknown size 'width'; choose from steps, batch_size"),
        ({"kind": "scale", "scale": LADDER | {"over": "steps"}, "steps": 5}, "leave it out"),
        ({"kind": "scale", "scale": LADDER | {"over": "steps", "sizes": [32, 64, 99.5]}}, "99.5"),
    ],
)
def test_a_built_in_problem_refuses_sizes_that_it_lacks(fields, said):
    with pytest.raises(InputError, match=said):
        tune("rosenbrock", **fields)


def test_a_plain_study_points_here():
    assert "model size" in (caveat := tune(valley(power(0))).holds_for)
    assert "halfstep scale" in caveat


def test_progress_recommends_only_at_the_target():
    seen = []
    predict(valley(power(-1)), check=True, on_progress=seen.append)
    assert {each.message.split(":")[0] for each in seen if each.recommended} == {"width=512"}
