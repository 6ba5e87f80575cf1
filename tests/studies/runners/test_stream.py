import math
import tracemalloc
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from halfstep.studies.analysis.losses import summarise
from halfstep.studies.runners.series import KEPT
from halfstep.studies.runners.stream import LossStream
from halfstep.studies.search.tasks import Task
from halfstep.studies.settings.code import Metric

TASK = Task(0, 0.1, 0, 100)


def streamed(values, task=TASK, **metric):
    stream = LossStream(task, Metric(**metric))
    all(map(stream.add, values))
    return stream


@given(st.lists(st.floats(-1e300, 1e300).filter(bool), max_size=50))
def test_a_short_stream_is_summarised_exactly(values):
    assert streamed(values).losses() == summarise(range(1, len(values) + 1), values)


@pytest.mark.parametrize("count", [KEPT, KEPT + 1, 9 * KEPT + 5])
def test_a_long_stream_keeps_its_means_and_its_noise(count):
    values = np.linspace(5, 1, count) + np.random.default_rng(0).normal(0, 0.1, count)
    losses = streamed(values.tolist()).losses()
    tail = values[-count // 10 :]
    assert (losses.count, losses.final, losses.peak) == (count, values[-1], values.max())
    assert losses.tail == pytest.approx(tail.mean(), rel=1e-3)
    assert losses.scatter == pytest.approx(0.1, rel=0.05)
    assert losses.tail_error == pytest.approx(0.1 / math.sqrt(tail.size), rel=0.15)


def test_memory_is_bounded():
    tracemalloc.start()
    streamed(map(float, range(200_000)))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 1.5 * 2**20


def test_it_stops_at_the_ceiling_and_at_the_count():
    stopped = streamed([1, 20, 3], replace(TASK, ceiling=10)).losses("crashed later")
    assert (stopped.ending, stopped.final, stopped.message) == ("stopped", 20, None)
    counted = streamed([1, 2, math.nan], replace(TASK, max_losses=2)).losses()
    assert (counted.ending, counted.count) == ("complete", 2)


def test_a_crash_keeps_the_losses_before_it():
    losses = streamed([1, 2]).losses("out of memory")
    assert (losses.ending, losses.final, losses.message) == ("failed", 2, "out of memory")


def test_a_score_is_turned_round():
    assert streamed([0.2, 0.9], maximize=True).losses().final == -0.9
