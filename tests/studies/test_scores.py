"""The training loss says which runs are stable, and the score which of those is best."""

import numpy as np
import pytest
from curves import classifier, descent, dying, holds

from halfstep.studies import InputError, tune
from halfstep.studies.report.presentation import in_words


def last(train, step_size, key):
    return [step[key] for step in train(step_size) if key in step][-1]


def words(result):
    return in_words(result).model_dump_json()


@pytest.fixture(scope="module")
def sweep():
    """The final validation loss by step size."""
    return {size: last(classifier, size, "val_loss") for size in np.geomspace(1e-4, 0.1, 19)}


@pytest.mark.parametrize("current", [None, 1e-5, 3e-4, 0.01, 0.3])
def test_the_validation_loss_is_about_the_best_of_a_sweep(sweep, current):
    result = tune(classifier, search={"current": current})
    assert result.score.name == "val_loss"
    assert result.score.at_recommended == last(classifier, result.recommended, "val_loss")
    assert result.score.at_recommended <= 1.05 * min(sweep.values())
    assert result.gamma_div <= 2 * result.largest_stable
    assert result.runs < 12
    low, high = result.good_range
    inside = [loss for size, loss in sweep.items() if low <= size <= high]
    assert low <= result.recommended <= high
    assert max(inside, default=0) <= 1.05 * result.score.at_recommended


def test_overfitting_is_a_bad_score_and_no_divergence(sweep):
    result = tune(classifier, search={"current": 0.01})
    first = result.history[0]
    assert (first.step_size, first.verdict) == (0.01, "stable")
    assert first.score == result.current.score > 2 * min(sweep.values())
    assert f"change 0.01 to {result.recommended:.4g}: val_loss" in words(result)


def test_a_validation_loss_alone_overfits_without_diverging(sweep):
    def train(step_size):
        return ({"val_loss": s["val_loss"]} for s in classifier(step_size) if "val_loss" in s)

    result = tune(train, search={"current": 0.004})
    assert result.history[0].verdict == "stable"
    assert result.score.at_recommended <= 1.1 * min(sweep.values())


def test_a_validation_loss_that_turned_up_is_pointed_out():
    result = tune(classifier, search={"low": 0.003})
    assert any("val_loss was best" in note for note in result.notes)
    assert not any("was best" in note for note in tune(descent()).notes)


def test_the_metric_loss_ranks_by_the_training_loss(sweep):
    result = tune(classifier, metric="loss")
    assert result.score.name == "loss"
    assert result.recommended > 8 * min(sweep, key=sweep.get)


def test_an_accuracy_keeps_its_name_and_sign():
    def train(step_size):
        for step in classifier(step_size):
            yield step | ({"val_acc": 100 - 50 * step["val_loss"]} if "val_loss" in step else {})

    result = tune(train, metric="val_acc")
    assert (result.score.name, result.score.maximize) == ("val_acc", True)
    assert result.recommended == tune(classifier).recommended
    assert f"val_acc {result.score.at_recommended:.4g}" in words(result)
    assert 70 < result.score.at_recommended < 100
    with pytest.raises(InputError, match="gave no 'f1'"):
        tune(train, metric="f1")


def test_a_history_of_lists_is_read_as_its_steps_would_be():
    def fit(step_size):
        steps = list(classifier(step_size))
        return {key: [s[key] for s in steps if key in s] for key in ("loss", "val_loss")}

    assert tune(fit).model_dump(exclude={"optuna_study"}) == tune(classifier).model_dump(
        exclude={"optuna_study"}
    )


def test_a_score_that_training_only_harms_gives_no_answer():
    def train(step_size):
        return ({"loss": loss, "val_loss": 1 - loss} for loss in descent()(step_size))

    result = tune(train)
    assert (result.outcome, result.recommended) == ("no_progress", None)
    assert "only makes the score worse" in result.reason


def test_a_policys_loss_need_not_fall():
    def train(step_size):
        return ({"loss": 1 - loss, "reward": 10 - loss} for loss in descent()(step_size))

    result = tune(train, metric="reward")
    assert holds(result, 2)
    assert result.score.at_recommended == pytest.approx(10)


def test_held_out_rows_choose_a_built_in_problems_step_size():
    rng = np.random.default_rng(0)
    features = rng.standard_normal((80, 50))
    data = features, features[:, 0] + 2 * rng.standard_normal(80)
    result = tune({"problem": {"name": "least_squares", "dataset": data}}, validation=0.3)
    half = next(trial for trial in result.history if trial.step_size == result.gamma_half)
    assert result.recommended < result.gamma_half / 20
    assert result.details["held_out_loss"] == result.score.at_recommended < half.score / 2


def test_a_network_that_learns_only_the_mean_has_collapsed():
    result = tune(dying)
    assert holds(result, 0.05)
    assert result.cause == "collapsed"
    assert "Collapses at" in words(result)
    assert tune(descent()).cause == "blew_up"
    assert 0.005 <= result.recommended <= 0.02
    collapsed = [trial for trial in result.history if trial.cause == "collapsed"]
    assert max(trial.steps for trial in collapsed) <= 50


@pytest.mark.parametrize("current", [0.1, 3, 100])
def test_a_current_step_size_that_is_dead_is_left_behind(current):
    result = tune(dying, search={"current": current})
    assert holds(result, 0.05)
    assert (result.current.step_size, result.current.verdict) == (current, "diverged")


def test_a_better_score_above_half_the_edge_is_named_and_not_recommended():
    def train(step_size):
        return dying(step_size) if step_size < 0.0019 else [np.nan]

    result = tune(train, search={"thorough": True})
    assert result.recommended <= result.gamma_half < result.best_measured < result.gamma_div
    assert "too near the edge" in words(result)
    assert tune(dying).best_measured is None


def test_the_recommendation_shows_before_the_edge_is_found():
    seen = []
    result = tune(classifier, on_progress=seen.append)
    early = next(progress for progress in seen if progress.recommended)
    assert (early.recommended, early.gamma_div) == (result.recommended, None)


def test_further_seeds_give_a_spread_and_are_not_spent_on_code_that_ignores_them():
    result = tune(classifier, search={"thorough": True})
    seeds = [list(classifier(result.recommended, seed))[-1]["val_loss"] for seed in range(3)]
    assert result.score.spread == pytest.approx(np.std(seeds, ddof=1))
    deaf = tune(lambda step_size: classifier(step_size), search={"thorough": True})
    assert deaf.score.spread is None
    assert sum(trial.steps for trial in deaf.history if trial.seed) <= 4
    assert any("same run on any seed" in note for note in deaf.notes)


@pytest.mark.parametrize("width", [2, 4, 8])
def test_parallel_trials_find_as_good_an_answer(sweep, width):
    result = tune(classifier, search={"width": width, "current": 0.01})
    assert result.history[0].step_size == 0.01
    assert result.score.at_recommended <= 1.05 * min(sweep.values())
    assert result.gamma_div <= 2 * result.largest_stable


def test_a_run_that_a_decay_revives_is_no_edge_when_thorough():
    def train(step_size):
        late = dying(0.04 if 0.05 < step_size < 0.2 else step_size)
        for step, pair in enumerate(zip(dying(step_size), late, strict=True)):
            yield pair[step > 150]

    quick, thorough = tune(train), tune(train, search={"thorough": True})
    assert "first part of that run" in quick.reason
    assert quick.gamma_div < thorough.largest_stable
    assert holds(thorough, 0.2)


def test_a_slow_fine_tune_that_only_validation_shows_goes_straight_up():
    noise = np.random.default_rng(0).normal(0, 0.15, 96)

    def train(step_size):
        for step in range(1, 97):
            loss = 0.6 + np.exp(-8 * step_size * step) if step_size < 0.02 else 1.6 + step
            validated = {"val_loss": loss} if step % 32 == 0 else {}
            yield {"loss": loss + noise[step - 1], **validated}

    result = tune(train, search={"current": 5e-5})
    assert 2e-3 < result.recommended < 0.02
    assert sum(trial.steps for trial in result.history if trial.step_size < 5e-5) < 96 / 2
