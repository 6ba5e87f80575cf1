import json
import os
import re
import subprocess
import sys
import textwrap
from collections import defaultdict
from importlib.util import find_spec
from pathlib import Path

import pytest

from halfstep.studies.runners.command.hook.watch import Watch

TRAININGS = Path(__file__).with_name("trainings.py")
WAYS = re.findall(r"@way\ndef (\w+)", TRAININGS.read_text())
RATE, FACTOR = 0.003, 4

needs_torch = pytest.mark.skipif(not find_spec("torch"), reason="PyTorch is not installed")


def python(*argv, env=()):
    env = {**os.environ, "OMP_NUM_THREADS": "1", **dict(env)}
    done = subprocess.run(
        [sys.executable, *map(str, argv)], env=env, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    return done.stdout


def hooked(folder, *argv, env=()):
    """What a program printed, what the hook saw, and each optimizer's losses."""
    watch, series = Watch(folder / "reports"), defaultdict(list)
    printed = python(*argv, env={**dict(env), **watch.environment(dict(env), FACTOR)})
    for name, loss in watch.losses(last=True):
        series[name].append(loss)
    return printed, watch.sight, series


def script(folder, text, name="train.py"):
    (folder / name).write_text(textwrap.dedent(text))
    return folder / name


@pytest.fixture(scope="module", params=["cpu", "cuda"])
def ways(request, tmp_path_factory):
    if request.param == "cuda" and not pytest.importorskip("torch").cuda.is_available():
        pytest.skip("there is no GPU")
    printed, sight, series = hooked(tmp_path_factory.mktemp("ways"), TRAININGS, RATE, request.param)
    edited, ways = json.loads(python(TRAININGS, RATE * FACTOR, request.param)), json.loads(printed)
    for way, run in ways.items():
        [name] = [name for name in series if sight.optimizers[name].size == run["size"]]
        run.update(edited=edited[way]["weights"], seen=sight.optimizers[name], series=series[name])
    assert not sight.overruled
    assert not sight.blind
    return ways


@needs_torch
def test_each_way_to_train_is_scaled_as_by_hand_and_seen_as_it_is(ways):
    assert list(ways) == WAYS
    assert [way for way, run in ways.items() if run["weights"] != run["edited"]] == []
    assert [way for way, run in ways.items() if run["series"] != pytest.approx(run["losses"])] == []
    rates = {way: run["seen"].rate for way, run in ways.items()}
    assert rates == dict.fromkeys(WAYS, RATE) | {"one_cycle": 4 * RATE}
    assert [way for way, run in ways.items() if not run["seen"].written] == ["noam"]
    assert [way for way, run in ways.items() if not run["seen"].uniform] == ["groups"]


@needs_torch
def test_ranks_are_averaged_and_a_loss_scale_is_taken_out(tmp_path):
    path = script(
        tmp_path,
        f"""
        import torch, torch.distributed as group

        def train(rank):
            group.init_process_group("gloo", "file://{tmp_path}/meet", rank=rank, world_size=2)
            x = torch.ones((), requires_grad=True)
            optimizer = torch.optim.SGD([x], 0.125)
            for step in range(3):
                optimizer.zero_grad()
                scale = 2.0 ** (16 - 7 * step)
                ((x * x / 2 + 10 * rank) * scale).backward()
                x.grad /= scale
                optimizer.step()
            group.barrier()

        torch.optim.SGD([torch.ones(1)])  # Loads once what both would load.
        torch.multiprocessing.start_processes(train, nprocs=2, start_method="fork")

        class OwnRate(torch.optim.SGD):
            def step(self):
                self.param_groups[0]["lr"] = 0.5

        OwnRate([torch.ones(9, requires_grad=True)]).step()
        """,
    )
    _, sight, series = hooked(tmp_path, path)
    assert list(series.values()) == [[5.5, 5.125, 5.03125]]
    assert [seen.steps for seen in sight.optimizers.values() if seen.size == 1] == [3]
    assert sight.overruled == "OwnRate"


def test_the_environments_own_sitecustomize_still_runs_and_nothing_else_shows(tmp_path):
    script(tmp_path, "MARK = 7", "sitecustomize.py")
    code = "import sys, sitecustomize; print(sitecustomize.MARK, sys.path)"
    env = {"PYTHONPATH": str(tmp_path)}
    assert hooked(tmp_path, "-c", code, env=env)[0] == python("-c", code, env=env)


@pytest.mark.parametrize(
    ("code", "reads"),
    [
        ("os.environ['HALFSTEP_STEP_SIZE']", True),
        ("os.getenv('HALFSTEP_STEP_SIZE', 3)", True),
        ("os.environ.copy(), dict(os.environ), list(os.environ.items())", False),
    ],
)
def test_asking_for_the_step_size_is_told_from_copying_the_environment(tmp_path, code, reads):
    _, sight, _ = hooked(tmp_path, "-c", f"import os; {code}", env={"HALFSTEP_STEP_SIZE": "1"})
    assert sight.reads_step_size == reads


@needs_torch
def test_a_device_is_not_read_at_each_step_and_yet_no_step_is_lost(tmp_path):
    path = script(
        tmp_path,
        """
        import time, torch

        def read(tensor):
            read_at.add(step)
            return tensor.tolist()

        x, read_at = torch.ones((), requires_grad=True), set()
        optimizer = torch.optim.SGD([x], 0.125)
        # Have every tensor pass for one on a device, and note when it is read.
        torch.Tensor.is_cpu, torch.Tensor.item, torch.Tensor.__float__ = False, read, read
        for step in range(30):
            time.sleep(0.04)
            (x * 0 + step).backward()
            optimizer.step()
        print(len(read_at))
        """,
    )
    printed, _, series = hooked(tmp_path, path)
    assert 1 <= int(printed) <= 4
    assert list(series.values()) == [list(range(30))]
