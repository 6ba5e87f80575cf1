"""A study waits for few rounds when it has slots, and launches no probe that it can do without."""

import math

import numpy as np
from curves import dying, holds, sgd
from hypothesis import given
from hypothesis import strategies as st

from halfstep.studies import tune
from halfstep.studies.driver.context import Context
from halfstep.studies.driver.study import Study
from halfstep.studies.runners.function import FunctionRunner
from halfstep.studies.spec import PythonSpec


def in_rounds(train, **search):
    """The result, and the trials of each round."""
    spec = PythonSpec.parse({"problem": {}, "search": search})
    runner = FunctionRunner(train, spec, Context())
    study, rounds = Study(spec, runner.traits, Context()), []
    while tasks := study.pending():
        rounds.append([task.number for task in tasks])
        for task, losses in runner.run(tasks):
            study.tell(task, losses)
    result = study.result()
    return result, [[result.history[number] for number in numbers] for numbers in rounds]


@given(st.integers(-5, 6), st.floats(1.2, 4.9))
def test_eight_slots_answer_in_two_rounds_far_from_the_current_rate(away, octaves):
    best = 3e-4 * 2.0**away

    def train(step_size):
        if step_size > best * 2**octaves:
            return [1.0, math.nan]
        fall = 0.9 / (1 + 0.02 * math.log2(step_size / best) ** 2)
        return [1 - fall * k / 100 for k in range(100)]

    result, rounds = in_rounds(train, width=8, current=3e-4)
    assert len(rounds) <= 2
    assert result.recommended == best
    assert holds(result, best * 2**octaves)
    assert result.gamma_div <= 2 * result.largest_stable


def test_one_probe_suffices_where_it_begins_as_the_runs_do():
    result = tune(dying, search={"current": 0.01})
    assert [trial.purpose for trial in result.history].count("baseline") == 1
    assert result.loss.start == 214


def test_probes_share_a_round_where_there_are_slots():
    _, rounds = in_rounds(sgd("epoch"), width=8)
    [probes] = [trials for trials in rounds if trials[0].purpose == "baseline"]
    assert len(probes) == 2


def test_starts_that_differ_by_chance_are_still_measured_apart():
    result, _ = in_rounds(sgd("epoch", "random", np.random.default_rng(0)), width=8)
    assert [trial.purpose for trial in result.history].count("baseline") >= 3
