import os
import shutil
import signal
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from dask_cluster import DaskCluster
from live_server import eventually
from scripts import EDGE, all_ended, recorded_pids, searched, with_children, write_script

from halfstep.optimizers.errors import HalfstepError, InputError
from halfstep.studies import tune
from halfstep.studies.driver.context import Context
from halfstep.studies.kinds.jobs import execute
from halfstep.studies.spec import Spec

distributed = pytest.importorskip("distributed", reason="the dask extra is not installed")

ONE_TRIAL = {"name": "grid", "values": [0.1], "refine": False}


@pytest.fixture(scope="module")
def shared(tmp_path_factory):
    """Two workers that no test harms."""
    with DaskCluster(tmp_path_factory.mktemp("dask")) as cluster:
        cluster.add_worker()
        cluster.add_worker()
        cluster.wait_for_workers(2)
        yield cluster


@pytest.fixture
def cluster(tmp_path):
    """A scheduler with no worker yet."""
    with DaskCluster(tmp_path / "dask") as cluster:
        yield cluster


def command(folder, body="report(descend())", *more, **fields):
    argv = [*write_script(folder, body), *more]
    return {"problem": {"name": "command", "argv": argv, "cwd": str(folder), **fields}}


def logistic(rows=300):
    rng = np.random.default_rng(0)
    features = rng.normal(size=(rows, 8))
    labels = features @ rng.normal(size=8) + rng.normal(size=rows) > 0
    return {"problem": {"name": "logistic", "dataset": (features, labels)}}


def assert_same(remote, local):
    for field in ("outcome", "recommended", "gamma_div", "largest_stable", "trials"):
        assert getattr(remote, field) == getattr(local, field)
    assert remote.loss.at_recommended == pytest.approx(local.loss.at_recommended)
    assert [t.verdict for t in remote.history] == [t.verdict for t in local.history]


@pytest.mark.parametrize(
    "spec",
    [
        {"problem": "rosenbrock"},
        {**logistic(), "batch_size": 32, "search": {"name": "edge", "width": 4}},
        {**logistic(), "search": {"name": "hyperband", "rungs": 3}},
    ],
    ids=["edge", "mini-batches", "hyperband"],
)
def test_a_built_in_problem_gives_the_local_answer(shared, spec):
    assert_same(tune(spec, steps=200, cluster=shared.address), tune(spec, steps=200))


def test_a_dataset_travels_to_each_worker_once_and_is_then_dropped(shared, monkeypatch):
    sent, run = [], distributed.Client.run

    def counting(client, call, name, *args, **options):
        sent.extend((name, worker) for worker in options["workers"])
        return run(client, call, name, *args, **options)

    monkeypatch.setattr(distributed.Client, "run", counting)
    search = {"name": "random", "trials": 40, "width": 4}
    tune(logistic(), steps=100, search=search, cluster=shared.address)
    assert sorted(name for name, _ in sent) == ["forget", "forget", "keep", "keep"]
    assert len(set(sent)) == 4


def test_a_setting_reaches_a_worker_in_words_and_in_files(shared, tmp_path):
    body = "print(sys.argv[2], open('a.toml').read()); report(descend())"
    space = {"beta": [0.5], "a.toml:n": [7]}
    spec = Spec.parse(
        command(tmp_path / "work", body, "{beta}") | {"hyperparameters": {"space": space}}
    )
    (tmp_path / "work/a.toml").write_text("n = 1")
    result = execute(spec, Context(folder=tmp_path / "job", cluster=shared.address))
    assert result.details["setting"] == {"beta": 0.5, "a.toml:n": 7}
    assert (tmp_path / "job/logs/1.log").read_text().startswith("0.5 n = 7\n")


def test_a_command_needs_no_shared_disk_and_its_logs_and_outputs_come_back(shared, tmp_path):
    body = """
        with open(sys.argv[2] + "/model.pt", "w") as file:
            file.write(os.getcwd())
        report(descend(int(open("data/steps").read())))
    """
    spec = Spec.parse(command(tmp_path / "work", body, "{trial_dir}"))
    (tmp_path / "work/data").mkdir()
    (tmp_path / "work/data/steps").write_text("100")

    def remove_the_original(progress):
        if progress.trials:
            shutil.rmtree(tmp_path / "work", ignore_errors=True)

    job = tmp_path / "job"
    context = Context(folder=job, cluster=shared.address, on_progress=remove_the_original)
    result = execute(spec, context)
    assert result.largest_stable <= EDGE <= result.gamma_div <= 2 * EDGE
    assert (job / "logs/0.log").read_text().startswith("loss=5.0\n")
    assert (job / "trials/0/model.pt").read_text().startswith(str(shared.folder))


def test_a_function_gives_the_local_answer_and_its_crash_harms_no_worker(shared):
    curvature, here = 10, os.getpid()

    def train(step_size):
        if step_size == 0.01:
            if os.getpid() != here:
                os.kill(os.getpid(), signal.SIGKILL)
            raise MemoryError
        return [(1 - step_size * curvature) ** (2 * step) for step in range(40)]

    search = {"name": "grid", "values": [0.01, 0.05, 0.3], "refine": False, "width": 3}
    result = tune(train, search=search, cluster=shared.address)
    assert_same(result, tune(train, search=search))
    assert [trial.verdict for trial in searched(result)] == ["failed", "stable", "diverged"]


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGKILL])
def test_ending_the_study_ends_its_remote_processes(shared, tmp_path, how):
    spec = command(tmp_path / "work", with_children(tmp_path / "pids"), allow_write=[".."])
    code = f"from halfstep.studies import tune; tune({spec!r}, cluster={shared.address!r})"
    with subprocess.Popen([sys.executable, "-c", code], stderr=subprocess.DEVNULL) as process:
        pids = recorded_pids(tmp_path / "pids")
        process.send_signal(how)
    assert all_ended(pids)


def test_the_budget_ends_remote_lanes(shared):
    result = tune("kink", steps=10**8, search={"name": "edge", "budget": 1}, cluster=shared.address)
    assert not result.complete
    with distributed.Client(shared.address, set_as_default=False) as client:
        busy = lambda dask_worker: dask_worker.state.executing_count  # noqa: E731
        eventually(lambda: not any(client.run(busy).values()))


def test_a_worker_killed_mid_trial_changes_nothing(cluster):
    spec = {**logistic(), "steps": 20_000, "search": {"name": "edge", "width": 2, "max_trials": 8}}
    doomed = cluster.add_worker()
    with ThreadPoolExecutor() as pool:
        remote = pool.submit(tune, spec, cluster=cluster.address)
        cluster.wait_for_workers(1)

        def die_mid_trial(dask_worker):
            from halfstep.studies.runners.cluster import worker

            if dask_worker.state.executing_count and worker._kept:
                os.kill(os.getpid(), signal.SIGKILL)

        with distributed.Client(cluster.address, set_as_default=False) as client:
            eventually(lambda: client.run(die_mid_trial, on_error="ignore") == {})
        assert doomed.wait() == -signal.SIGKILL
        assert not remote.done()
        cluster.add_worker()
        assert_same(remote.result(), tune(spec))


def test_a_trial_that_kills_every_worker_fails_and_is_no_divergence(tmp_path, monkeypatch):
    monkeypatch.setenv("DASK_DISTRIBUTED__SCHEDULER__ALLOWED_FAILURES", "0")
    body = "if lr == 0.15: os.kill(os.getppid(), 9)\nreport(descend())"
    search = {**ONE_TRIAL, "values": [0.05, 0.15, 1]}
    with DaskCluster(tmp_path / "dask") as cluster:
        cluster.add_worker()
        cluster.add_worker()
        result = tune(command(tmp_path / "work", body), search=search, cluster=cluster.address)
    assert [trial.verdict for trial in searched(result)] == ["stable", "failed", "diverged"]
    assert "died" in searched(result)[1].message


def test_a_job_waits_for_a_worker_with_its_resources_and_says_so(cluster, tmp_path):
    said = []
    body = "report([1 + int(os.environ['CUDA_VISIBLE_DEVICES'])] + [0.5 - lr] * 9)"
    options = {"search": ONE_TRIAL, "cluster": cluster.address}
    options["on_progress"] = lambda progress: said.append(progress.message)
    with ThreadPoolExecutor() as pool:
        spec = command(tmp_path / "work", body, resources={"GPU": 1})
        result = pool.submit(tune, spec, **options)
        eventually(lambda: f"waiting for a Dask worker with GPU=1 at {cluster.address}" in said)
        cluster.add_worker(CUDA_VISIBLE_DEVICES="3")
        cluster.add_worker("--resources", "GPU=1", CUDA_VISIBLE_DEVICES="7,8")
        assert searched(result.result())[0].curve[0] == (1, 8)
    cluster.wait_for_workers(2)
    unasked = tune(command(tmp_path / "work", body), **options)
    assert [trial.curve[0] for trial in unasked.history] == [(1, 8)] * unasked.trials


def meeting(folder, count):
    """A script that ends only once `count` trials run, having left its GPUs and threads there."""
    folder.mkdir()
    return f"""
        names = "CUDA_VISIBLE_DEVICES", "OMP_NUM_THREADS", "MKL_NUM_THREADS"
        if lr > 1e-6:
            with open({str(folder)!r} + f"/{{lr}}", "w") as file:
                print(*map(os.environ.get, names), file=file)
            while len(os.listdir({str(folder)!r})) < {count}:
                time.sleep(0.01)
        report(descend())
    """


def met(folder, cluster, count, **problem):
    """What each of `count` trials that ran at once was given."""
    search = {**ONE_TRIAL, "values": [0.01, 0.02][:count], "width": count}
    problem |= {"timeout": 20, "allow_write": [str(folder)]}
    spec = command(folder.with_name("work"), meeting(folder, count), **problem)
    result = tune(spec, search=search, cluster=cluster.address)
    assert {trial.verdict for trial in searched(result)} == {"stable"}
    return sorted(file.read_text().split() for file in folder.iterdir())


def test_workers_of_one_host_share_its_gpus_and_cores(cluster, tmp_path):
    for _ in range(2):
        cluster.add_worker("--resources", "GPU=2", nanny=True, CUDA_VISIBLE_DEVICES="4,5,6,7")
    cluster.wait_for_workers(2)
    cores = pytest.importorskip("dask.system").CPU_COUNT
    half = str(max(min(cores, os.cpu_count() // 2), 1))
    pairs = met(tmp_path / "pairs", cluster, 2, resources={"GPU": 2})
    assert pairs == [["4,5", half, half], ["6,7", half, half]]
    assert [gpu for gpu, *_ in met(tmp_path / "singles", cluster, 2)] == ["4", "5"]
    assert met(tmp_path / "alone", cluster, 1) == [["4", str(cores), str(cores)]]
    assert met(tmp_path / "own", cluster, 1, env={"OMP_NUM_THREADS": "3"}) == [["4", "3", "3"]]

    def train(step_size):
        return [float(os.environ["OMP_NUM_THREADS"]), *[-step_size] * 9]

    result = tune(train, search=ONE_TRIAL, cluster=cluster.address)
    assert searched(result)[0].curve[0] == (1, cores)


def test_tls_comes_from_dasks_configuration(tmp_path):
    if not shutil.which("openssl"):
        pytest.skip("openssl is not installed")
    pem = str(tmp_path / "both.pem")
    make = ["openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", "-subj", "/CN=test"]
    subprocess.run([*make, "-keyout", pem, "-out", pem], check=True, capture_output=True)
    tls = ["--tls-ca-file", pem, "--tls-cert", pem]
    with DaskCluster(tmp_path / "dask", *tls) as cluster:
        cluster.add_worker(*tls)
        with pytest.raises(InputError, match=r"tls://127\.0\.0\.1"):
            tune("rosenbrock", steps=50, cluster=cluster.address)
        settings = {"distributed.comm.tls.ca-file": pem, "distributed.comm.tls.client.cert": pem}
        with pytest.importorskip("dask").config.set(settings):
            remote = tune("rosenbrock", steps=50, cluster=cluster.address)
    assert_same(remote, tune("rosenbrock", steps=50))


class TestBadInput:
    def test_an_unreachable_cluster_is_named(self, monkeypatch):
        monkeypatch.setattr("halfstep.studies.runners.cluster.connection.CONNECT_SECONDS", 0.2)
        with socket.socket() as unheard:
            unheard.bind(("127.0.0.1", 0))
            address = f"tcp://127.0.0.1:{unheard.getsockname()[1]}"
            with pytest.raises(InputError, match=f"cannot reach .* {address}"):
                tune("rosenbrock", cluster=address)

    @pytest.mark.parametrize("address", ["foo://127.0.0.1:1", "127.0.0.1", "127.0.0.1:x"])
    def test_a_malformed_address_is_refused(self, address):
        with pytest.raises(InputError, match="must look like"):
            tune("rosenbrock", cluster=address)

    def test_a_password_is_never_shown(self, shared):
        with pytest.raises(InputError, match=shared.address) as caught:
            tune("rosenbrock", cluster=shared.address.replace("//", "//me:hunter@2@"))
        assert "hunter" not in str(caught.value)

    def test_a_missing_extra_is_named(self, shared, monkeypatch):
        monkeypatch.setitem(sys.modules, "distributed", None)
        with pytest.raises(InputError, match="dask extra"):
            tune("rosenbrock", cluster=shared.address)

    def test_a_worker_of_another_version_is_named(self, cluster, tmp_path):
        (tmp_path / "halfstep-0.0.1.dist-info").mkdir()
        (tmp_path / "halfstep-0.0.1.dist-info/METADATA").write_text(
            "Name: halfstep\nVersion: 0.0.1"
        )
        cluster.add_worker(PYTHONPATH=str(tmp_path))
        with pytest.raises(InputError, match=r"worker at tcp://127\S+ has halfstep 0\.0\.1"):
            tune("rosenbrock", cluster=cluster.address)

    def test_a_program_that_the_worker_lacks_is_named(self, shared, tmp_path):
        spec = command(tmp_path, argv=["no-such-program", "{step_size}"])
        with pytest.raises(InputError, match="cannot start 'no-such-program'"):
            tune(spec, cluster=shared.address)

    def test_a_function_that_cannot_travel_says_so(self, shared):
        with socket.socket() as held, pytest.raises(InputError, match="cannot be sent"):
            tune(lambda step_size: [held.fileno()], cluster=shared.address)

    def test_a_lost_scheduler_ends_the_job(self, cluster):
        def kill_once_waiting(progress):
            if "waiting" in progress.message:
                cluster.scheduler.kill()

        with pytest.raises(HalfstepError, match=f"lost the Dask scheduler at {cluster.address}"):
            tune("rosenbrock", cluster=cluster.address, on_progress=kill_once_waiting)
