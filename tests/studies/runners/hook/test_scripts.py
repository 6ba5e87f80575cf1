"""Studies of real PyTorch scripts. Each trial imports torch, so they are kept few."""

import sys
from dataclasses import replace
from importlib.util import find_spec

import pytest

from halfstep.optimizers.errors import InputError
from halfstep.studies.report.study_words import study_words
from halfstep.studies.runners import landlock
from halfstep.studies.search.tasks import Task

pytestmark = pytest.mark.skipif(not find_spec("torch"), reason="PyTorch is not installed")

AS_IT_IS = [sys.executable, "train.py"]


def training(rate="0.001", optimizer="torch.optim.SGD", before="", each_step="pass", after=""):
    """Forty steps on 5x², whose edge is 0.2."""
    return f"""
import torch
x = torch.ones((), dtype=torch.float64, requires_grad=True)
{before}
optimizer = {optimizer}([x], {rate})
print("train loss 99.0")
for step in range(40):
    optimizer.zero_grad()
    loss = 5 * x * x
    loss.backward()
    optimizer.step()
    {each_step}
{after}
"""


def grid(*values, **more):
    return {"search": {"name": "grid", "values": values, "refine": False, **more}}


def words_on_current(result):
    [fact] = [fact for fact in study_words(result).facts if fact.label == "Current"]
    return fact.detail


def trials(project):
    return len(list((project.job / "logs").iterdir()))


def test_a_script_is_tuned_as_it_is_also_in_parallel(project):
    progress = []
    project.context = replace(project.context, on_progress=progress.append)
    body = training(after="print('val loss', 5 * x.item() ** 2 + 1)")
    result = project.tune(body, argv=AS_IT_IS, spec=grid(0.008, 0.5, width=2))
    assert (result.current.step_size, result.recommended, result.gamma_div) == (0.001, 0.008, 0.5)
    assert result.loss.start == 5
    assert result.score.at_recommended == pytest.approx(5 * 0.92**80 + 1)
    assert words_on_current(result).startswith("change 0.001 to 0.008: val")
    assert progress[-1].outlook.startswith("Reading each step's loss from PyTorch, and val")
    assert not any("No validation loss" in note for note in result.notes)


def test_a_rate_that_is_written_nowhere_is_multiplied(project):
    schedule = "optimizer.param_groups[0]['lr'] = 0.004 / (step + 1) ** 0.5"
    body = training("0.003", each_step=schedule)
    result = project.tune(body, argv=AS_IT_IS, spec=grid(0.032))
    assert words_on_current(result).startswith(
        "multiply the learning rate by 8, and scale any floor"
    )
    assert any("No validation loss" in note for note in result.notes)


def test_a_script_that_reads_the_variable_is_never_scaled(project):
    body = training("float(os.environ['HALFSTEP_STEP_SIZE']) / 2")
    losses = project.trial(body, argv=AS_IT_IS, task=Task(0, 0.02, 0, 1000))
    assert losses.own_step_size is None
    assert (losses.count, losses.final) == (40, pytest.approx(5 * 0.9**78))


def test_nor_is_one_that_is_handed_it_by_a_wrapper(project):
    (project.path / "run").write_text(f"{sys.executable} train.py $HALFSTEP_STEP_SIZE")
    losses = project.trial(training("lr"), argv=["sh", "run"], task=Task(0, 0.01, 0, 1000))
    assert (losses.own_step_size, losses.final) == (None, pytest.approx(5 * 0.9**78))


@pytest.mark.parametrize(
    ("settings", "count"), [({"no_hook": True}, 5), ({"spec": {"steps": 3}}, 3)], ids=str
)
def test_logged_losses_count_without_the_hook_or_with_a_length(project, settings, count):
    body = training("lr", each_step="step % 10 or print('train loss', loss.item())")
    losses = project.trial(
        body, argv=[*AS_IT_IS, "{step_size}"], task=Task(0, 0.01, 0, 3), **settings
    )
    assert (losses.count, losses.head[:2]) == (count, (99, 5))


def test_a_script_that_stops_at_a_nan_has_diverged(project):
    assert project.trial(training(after="sys.exit('Loss is nan')"), argv=AS_IT_IS).ending == (
        "not_finite"
    )


def test_a_step_size_that_never_reaches_the_optimizer_is_shown(project):
    with pytest.raises(InputError, match=r"never reaches the optimizer.* trained at 0\.001"):
        project.tune(training(), argv=[*AS_IT_IS, "{step_size}"], spec=grid(0.01, 0.1, 1))
    assert trials(project) <= 3


def test_a_rate_that_does_not_respond_gets_no_answer(project):
    deaf = """
class Deaf(torch.optim.SGD):
    def step(self):
        x.data -= self.defaults["lr"] * x.grad
"""
    with pytest.raises(InputError, match="ignores the optimizer's rate"):
        project.tune(training(optimizer="Deaf", before=deaf), argv=AS_IT_IS)
    assert trials(project) == 2


def test_a_python_that_cannot_be_hooked_is_refused_after_one_trial(project):
    with pytest.raises(InputError, match=r"python -I.*--lr \{step_size\}.*printed no loss"):
        project.tune("pass", argv=[sys.executable, "-I", "train.py"])
    assert trials(project) == 1


@pytest.mark.skipif(not landlock.available(), reason="this system has no Landlock")
def test_a_checkpoint_that_torch_may_not_save_is_named(project):
    path = project.path / "model.pt"
    path.write_text("mine")
    with pytest.raises(InputError, match=f"write to {path}"):
        project.tune(f"import torch; torch.save(1, {str(path)!r})", argv=AS_IT_IS)
    assert path.read_text() == "mine"


def test_a_script_is_scaled_on_a_cluster(project, tmp_path):
    pytest.importorskip("distributed")
    from dask_cluster import DaskCluster

    with DaskCluster(tmp_path / "dask") as cluster:
        cluster.add_worker()
        project.context = replace(project.context, cluster=cluster.address)
        result = project.tune(training(), argv=AS_IT_IS, spec=grid(0.008))
    assert result.details["scaled"]["factor"] == 8
    assert min(trial.loss for trial in result.history) < 5 * 0.92**70
