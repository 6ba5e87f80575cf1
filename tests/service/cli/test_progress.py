"""The progress lines of a job whose stderr is no terminal."""

from types import SimpleNamespace

import pytest

from halfstep.service.cli import progress
from halfstep.studies.results import Progress, Trial


def running(step=1, study="job", setting=None, **fields):
    fixed = {"number": 2, "seed": 0, "purpose": "search", "step_size": 0.00057, "verdict": None}
    trial = Trial(study=study, setting=setting or {}, steps=step, loss=1.949, curve=[], **fixed)
    return Progress(**{"message": "searching", "trials": 2} | fields, length=960, running=[trial])


@pytest.fixture
def printed(monkeypatch, capsys):
    """The lines for some progress, which is given by the second at which it comes."""

    def lines(timeline):
        with progress.showing_progress() as report:
            for second, now in timeline.items():
                monkeypatch.setattr(progress, "time", SimpleNamespace(monotonic=second.__float__))
                report(now)
        return [line.removeprefix("[  0%] ") for line in capsys.readouterr().err.splitlines()]

    return lines


def test_a_line_names_the_step_and_each_setting_once(printed):
    sized = running(1, "job/hidden=16", {"hidden": 16}, message="hidden=16: searching")
    assert printed({0: sized, 5: running(7, "job", {"wd": 0.01})}) == [
        "hidden=16: searching; γ = 0.00057 at step 1 of 960, loss 1.949; 2 trials",
        "searching; γ = 0.00057, wd = 0.01 at step 7 of 960, loss 1.949; 2 trials",
    ]


def test_nothing_new_gives_no_line(printed):
    assert len(printed({0: running(), 100: running(), 200: running()})) == 1
    assert printed({0: Progress(), 100: Progress()}) == ["starting"]


def test_a_long_trial_gives_few_lines_and_an_answer_is_never_held_back(printed):
    timeline = {second: running(second) for second in range(0, 70, 10)}
    *steps, answer = printed(timeline | {61: running(61, recommended=0.001)})
    assert [line.split("step ")[1].split()[0] for line in steps] == ["0", "30", "60"]
    assert answer.startswith("use 0.001; ")
