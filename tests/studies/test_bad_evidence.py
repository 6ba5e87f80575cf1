"""Crashes, preemptions and odd losses must never make a confident wrong answer."""

import itertools
import math
import sys

import numpy as np
import pytest
from curves import classifier, descent, dying, holds, sgd
from hypothesis import given
from hypothesis import strategies as st

from halfstep.studies import InputError, tune
from halfstep.studies.report.presentation import in_words

SEARCHES = ["edge", "grid", "random", {"name": "hyperband", "rungs": 3}]


def breaking(after, train):
    calls = itertools.count()

    def broken(step_size):
        if next(calls) >= after:
            raise RuntimeError("CUDA out of memory")
        return train(step_size)

    return broken


@pytest.mark.parametrize("search", SEARCHES)
@pytest.mark.parametrize("after", [1, 2, 3])
def test_code_that_stops_working_leaves_no_complete_answer(search, after):
    result = tune(breaking(after, descent(0.01)), search=search)
    assert (result.complete, result.ended_by) == (False, "failures")
    assert result.cause != "crashed"
    assert result.recommended is None
    assert "Failed runs" in in_words(result).headline
    assert any("out of memory" in note for note in result.notes)
    assert result.trials <= after + 6


def test_an_answer_that_stood_before_the_failures_is_kept_but_not_complete():
    whole = tune(classifier)
    result = tune(breaking(whole.trials - 1, classifier))
    assert (result.recommended, result.ended_by) == (whole.recommended, "failures")
    assert "failed runs" in in_words(result).headline


@given(st.integers(0, 6), st.sampled_from([2, 30, 90]), st.booleans())
def test_a_run_that_is_cut_off_once_changes_no_answer(victim, after, raises):
    calls = itertools.count()

    def train(step_size):
        hit = next(calls) == victim
        yield from itertools.islice(dying(step_size), after if hit else None)
        if hit and raises:
            raise ConnectionError

    result, calm = tune(train, search={"current": 0.002}), tune(dying, search={"current": 0.002})
    assert holds(result, 0.05)
    assert result.complete
    assert result.current == calm.current
    assert result.score.at_recommended <= 1.1 * calm.score.at_recommended


def test_code_that_stops_itself_once_it_has_converged_is_believed():
    def train(step_size):
        return itertools.takewhile(lambda loss: loss > 1e-12, descent()(step_size))

    result = tune(train, search={"current": 0.01})
    assert holds(result, 2)
    assert "failed" not in {trial.verdict for trial in result.history}


@pytest.mark.parametrize("search", SEARCHES)
def test_a_usage_error_is_shown(search, tmp_path):
    (tmp_path / "train.py").write_text(
        "import argparse; p = argparse.ArgumentParser()\n"
        "p.add_argument('--loss', choices=['nan', 'mse']); p.parse_args()"
    )
    argv = [sys.executable, "-S", "train.py", "--lr", "{step_size}"]
    with pytest.raises(InputError, match="unrecognized arguments: --lr"):
        tune({"problem": {"name": "command", "argv": argv, "cwd": str(tmp_path)}}, search=search)


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("seeded", [True, False])
def test_a_model_that_does_not_learn_is_given_up_soon(seed, seeded):
    rng = np.random.default_rng(seed)

    def train(step_size):
        noise = (np.random.default_rng(seed) if seeded else rng).normal(0, 0.05, 300)
        return 2.3 + noise + np.linspace(0, step_size, 300)

    result = tune(train)
    assert (result.outcome, result.recommended) == ("no_progress", None)
    assert min(t.step_size for t in result.history if t.purpose != "baseline") > 1e-7
    assert result.runs < 10


@pytest.mark.parametrize("bad", [[0], [60], [10, 110, 111, 210]])
def test_batches_that_are_bad_at_every_step_size_are_skipped(bad):
    def train(step_size):
        return (math.inf if k in bad else x for k, x in enumerate(descent()(step_size)))

    assert tune(train).recommended == tune(descent()).recommended


@pytest.mark.parametrize("starts", [(3, 2.5, 3.5), (3, 4, 1), (1, 1, 5)])
def test_folds_in_a_row_give_the_answer_of_one(starts):
    def train(step_size):
        return [x * x * (1 - step_size) ** (2 * k) for x in starts for k in range(40)]

    result = tune(train)
    assert holds(result, 2)
    assert 0.5 <= result.recommended <= 1.1


@pytest.mark.parametrize("current", [None, 0.5, 100])
def test_a_nan_that_is_logged_as_zero_is_divergence(current):
    def train(step_size):
        losses = [1 + loss for loss in descent(steps=40)(min(step_size, 3))]
        return losses if step_size < 2 else [losses[0], 0, 0, 0] + [0] * 36

    assert holds(tune(train, search={"current": current}), 2)


def test_a_schedules_floor_that_trains_by_itself_is_no_ignored_step_size():
    def train(peak):
        noise, level = np.random.default_rng(0).normal(0, 0.02, 60), 2.0
        for step in range(60):
            rate = 1e-3 + (peak - 1e-3) * (1 + math.cos(math.pi * step / 60)) / 2
            level *= 1 - min(20 * rate, 0.2)
            yield 1 + level + noise[step] + min(peak, 5) * step / 60

    assert 0.002 <= tune(train, search={"current": 1e-6}).recommended <= 0.06


@pytest.mark.parametrize("seed", range(12))
@pytest.mark.parametrize("report", ["step", "epoch"])
def test_an_unlucky_random_start_is_no_collapse(report, seed):
    result = tune(sgd(report, "random", np.random.default_rng(seed)))
    assert 0.4 <= result.gamma_div <= 1.1


@pytest.mark.parametrize("every", [1, 20, 100])
def test_trials_that_share_their_model_are_refused(every):
    weights = np.ones(1)

    def train(step_size):
        for step in range(1, 101):
            weights[:] -= step_size * 10 * weights
            if step % every == 0:
                yield 5 * weights[0] ** 2

    with pytest.raises(InputError, match="started where an earlier one ended"):
        tune(train)


@pytest.mark.parametrize("seed", range(8))
def test_a_few_noisy_losses_send_no_search_down_to_nothing(seed):
    batches = np.random.default_rng(seed).gamma(4, 0.25, 30)

    def train(step_size):
        return batches * (0.2 + 6 * np.array(list(descent(3, steps=30)(step_size))))

    result = tune(train)
    assert holds(result, 2 / 3, slack=0.05)
    assert min(t.step_size for t in result.history if t.purpose != "baseline") > 1e-6


def test_a_run_that_stops_itself_once_its_score_stalls_has_not_failed():
    def train(step_size):
        best, waited = math.inf, 0
        for epoch in range(60):
            left = (1 - 20 * step_size) ** (2 * epoch)
            loss, score = 0.1 + left, 0.2 + left + 0.01 * (epoch % 3) + 0.1 * step_size
            yield {"loss": loss, "val_loss": score}
            best, waited = (score, 0) if score < best - 0.005 else (best, waited + 1)
            if waited == 4:
                return

    result = tune(train, search={"current": 0.002})
    runs = [trial for trial in result.history if trial.purpose not in ("baseline", "check")]
    assert min(trial.steps for trial in runs if trial.step_size < 0.1) < 20
    assert "failed" not in {trial.verdict for trial in runs}
    assert len({trial.step_size for trial in runs}) == len(runs)


@pytest.mark.parametrize("spike", [0, 0.5])
def test_a_further_seed_that_scores_far_worse_is_reported(spike):
    def train(step_size, seed):
        for step in range(40):
            loss = (1 - 20 * step_size) ** (2 * step) + seed / 1e6
            yield {"loss": loss, "val_loss": loss + spike * (seed == 1)}

    notes = tune(train, search={"thorough": True}).notes
    assert any("did far worse" in note for note in notes) == bool(spike)
