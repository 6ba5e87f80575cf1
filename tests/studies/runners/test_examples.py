import importlib.util
import runpy
import shutil
import sys
from pathlib import Path

import pytest

from halfstep.studies import tune
from halfstep.studies.driver.context import Context
from halfstep.studies.kinds.jobs import runner_of
from halfstep.studies.search.tasks import Task
from halfstep.studies.spec import Spec

EXAMPLES = Path(__file__).parents[3] / "examples"


def example(name, folder, *more):
    shutil.copy(EXAMPLES / name, folder)
    argv = [sys.executable, name, *more]
    return {"name": "command", "argv": argv, "cwd": str(folder)}


def test_the_numpy_script(tmp_path):
    search = {"name": "edge", "start": 2, "tolerance": 3}
    problem = example("numpy_script.py", tmp_path, "--lr", "{step_size}", "--seed", "{seed}")
    result = tune({"problem": problem, "search": search})
    assert result.outcome == "edge_found"
    assert result.loss.at_recommended < result.loss.start / 2


@pytest.mark.skipif(not importlib.util.find_spec("torch"), reason="PyTorch is not installed")
def test_the_torch_script(tmp_path):
    spec = Spec.parse({"problem": example("torch_script.py", tmp_path)})
    [(_, losses)] = runner_of(spec, Context()).run([Task(0, 0.05, 0, spec.steps, current=0.001)])
    assert (losses.ending, losses.count) == ("complete", 8 * 32)
    assert losses.score.count == 8
    assert losses.tail < losses.peak / 4
    assert not (tmp_path / "model.pt").exists()


def test_the_function(capsys):
    result = runpy.run_path(EXAMPLES / "your_function.py")["result"]
    # The largest curvature is about 3², and mini-batches blur the edge.
    assert result.gamma_div == pytest.approx(2 / 9, rel=0.3)
    assert "Train with" in capsys.readouterr().out
