import importlib.util
import runpy
import shutil
import sys
from pathlib import Path

import pytest

from halfstep.studies import tune

EXAMPLES = Path(__file__).parents[3] / "examples"


def tune_example(name, folder, **fields):
    shutil.copy(EXAMPLES / name, folder)
    argv = [sys.executable, name, "--lr", "{step_size}", "--seed", "{seed}"]
    return tune({"problem": {"name": "command", "argv": argv, "cwd": str(folder)}}, **fields)


def test_the_numpy_script(tmp_path):
    result = tune_example("numpy_script.py", tmp_path)
    assert result.outcome == "edge_found"
    assert result.loss.at_recommended < result.loss.start / 2


@pytest.mark.skipif(not importlib.util.find_spec("torch"), reason="PyTorch is not installed")
def test_the_torch_script(tmp_path):
    search = {"name": "grid", "values": [0.05, 50], "refine": False}
    result = tune_example("torch_script.py", tmp_path, search=search)
    assert (result.recommended, result.gamma_div) == (0.05, 50)
    assert not (tmp_path / "model.pt").exists()


def test_the_function(capsys):
    result = runpy.run_path(EXAMPLES / "your_function.py")["result"]
    # The largest curvature is about 3², and mini-batches blur the edge.
    assert result.gamma_div == pytest.approx(2 / 9, rel=0.3)
    assert "Train with" in capsys.readouterr().out
