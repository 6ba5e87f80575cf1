"""Trials stay on the GPUs that they were allocated, and wait only for those."""

import os
import socket

import pytest

from halfstep.optimizers.errors import InputError
from halfstep.studies.runners.devices import DevicePool, visible_devices


@pytest.fixture
def driver(tmp_path, monkeypatch):
    """An `nvidia-smi` that prints the variable GPUS, and fails without it."""
    program = tmp_path / "nvidia-smi"
    program.write_text('#!/bin/sh\n[ -n "$GPUS" ] && echo "$GPUS"\n')
    program.chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path), prepend=os.pathsep)
    monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)


def at_once(pool):
    """Take a device only if one is free."""
    return pool.take(iter([False, True]).__next__)


def test_the_driver_lists_the_gpus_unless_some_are_allocated(driver, monkeypatch):
    monkeypatch.setenv("GPUS", "0, GPU-a\n1, GPU-b")
    assert visible_devices() == ["0", "1"]
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "1")
    assert visible_devices() == ["1"]


@pytest.mark.parametrize(
    ("jobs", "same_gpu"),
    [
        ([("node1", "7", "0, GPU-a"), ("node1", "8", "0, GPU-b")], False),
        ([("node1", "7", "0, GPU-a"), ("node1", "7", "0, GPU-b")], False),
        ([("container1", "", "0, GPU-a"), ("container2", "", "0, GPU-a")], True),
        ([("node1", "7", ""), ("node1", "8", "")], False),
        ([("node1", "", ""), ("node2", "", "")], False),
        ([("node1", "7", ""), ("node1", "7", "")], True),
    ],
)
def test_jobs_of_one_home_take_turns_only_on_the_same_gpu(
    driver, monkeypatch, tmp_path, jobs, same_gpu
):
    pools = []
    for host, job, gpus in jobs:
        monkeypatch.setattr(socket, "gethostname", lambda host=host: host)
        monkeypatch.setenv("SLURM_JOB_ID", job)
        monkeypatch.setenv("GPUS", gpus)
        pools.append(DevicePool(["0"], tmp_path / "devices"))
    with at_once(pools[0]) as first, at_once(pools[1]) as second:
        assert (first, second) == ("0", None if same_gpu else "0")


@pytest.mark.parametrize(
    ("listed", "given"), [(["0", "1"], "2"), (["1"], "3"), (["3"], "3"), (["0,1"], "2,3")]
)
def test_listed_devices_stay_within_the_allocation(project, monkeypatch, listed, given):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "2,3")
    project.trial("print(os.environ['CUDA_VISIBLE_DEVICES'])\nreport(descend())", devices=listed)
    assert project.log().splitlines()[0] == given


def test_a_device_outside_the_allocation_is_refused(project, monkeypatch):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "2,3")
    with pytest.raises(InputError, match=r"problem\.devices: .*CUDA_VISIBLE_DEVICES=2,3.*got 0,5"):
        project.trial(devices=["0", "5"])
