"""A home on a disk that is full, gone or remote, or under an unfit library."""

import shutil
import sqlite3
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from pathlib import Path

import psutil
import pytest
from live_server import LiveServer, eventually
from samples import QUICK, commands_config, write_table

from halfstep.optimizers.errors import HalfstepError
from halfstep.service.core import Service
from halfstep.service.home import Home
from halfstep.service.local import run_here
from halfstep.studies.spec import Spec


def fill(path):
    with path.open("ab", buffering=0) as file, suppress(OSError):
        while True:
            file.write(bytes(4096))


def on_its_own_disk(tmp_path, kind):
    """A server whose home is a file system in memory, which only it has mounted."""
    server = LiveServer(tmp_path / "home")
    (tmp_path / "config.toml").write_text(commands_config(tmp_path / "project"))
    mount = f'mount -t {kind} disk "$0" && cp "$0/../config.toml" "$0" && exec "$@"'
    server.wrapper = ["unshare", "--map-root-user", "--mount", "sh", "-c", mount, str(server.home)]
    if not shutil.which("unshare") or subprocess.run([*server.wrapper, "true"]).returncode:
        pytest.skip("needs a mount namespace")
    return server


def home_of(server):
    return Path(f"/proc/{server.process.pid}/root{server.home}")


@pytest.fixture
def cramped(tmp_path):
    with on_its_own_disk(tmp_path, "tmpfs -o size=16m") as server:
        yield server, home_of(server) / "filler"


def test_jobs_run_side_by_side_on_an_unknown_file_system_with_no_size(tmp_path):
    with on_its_own_disk(tmp_path, "ramfs") as server, ThreadPoolExecutor(4) as pool:
        edges = [result.gamma_div for result in pool.map(server.client.tune, [QUICK] * 8)]
        assert edges == pytest.approx([0.2] * 8, rel=0.02)
        assert not list(home_of(server).glob("*-wal"))


def test_on_a_full_disk_jobs_wait_and_things_can_be_deleted(cramped, tmp_path):
    server, filler = cramped
    client, http = server.client, server.http
    write_table(tmp_path / "table.csv", rows=60_000)
    client.datasets.put("table", tmp_path / "table.csv")
    ended = [client.tune(QUICK).optuna_study for _ in range(3)]
    search = {"name": "random", "trials": 5000}
    job = client.jobs.submit({"problem": {"name": "command", "command": "train"}, "search": search})
    eventually(lambda: client.jobs.trials(job.id).total > 2)

    fill(filler)
    health = http.get("/healthz")
    assert (health.status_code, health.json()) == (503, {"status": "the disk is full"})
    assert http.post("/api/v1/jobs", json=QUICK).status_code == 507
    eventually(lambda: client.jobs.get(job.id).state == "queued")
    for path in (*(f"jobs/{job_id}" for job_id in ended), "datasets/table"):
        fill(filler)
        assert http.delete(f"/api/v1/{path}").status_code == 204
        assert http.get(f"/api/v1/{path}").status_code == 404

    before = client.jobs.trials(job.id).total
    eventually(lambda: http.get("/healthz").status_code == 200)
    eventually(lambda: client.jobs.trials(job.id).total > before)


def test_a_server_whose_home_is_deleted_accepts_nothing(tmp_path):
    with LiveServer(tmp_path / "home") as server:
        server.client.tune(QUICK)
        shutil.rmtree(server.home)
        for _ in range(2):
            replies = [
                server.http.post("/api/v1/jobs", json=QUICK),
                server.http.put("/api/v1/schedules/a", json={"cron": "@daily", "spec": QUICK}),
                server.http.put("/api/v1/datasets/a", content=b"a,b\n1,2\n"),
                server.http.get("/healthz"),
            ]
            assert [reply.status_code for reply in replies] == [503] * 4
            assert "deleted or replaced" in replies[0].text
            Service(Home(server.home)).prepared().close()


@pytest.mark.skipif(not shutil.which("strace"), reason="needs strace")
def test_what_is_acknowledged_has_been_synced_to_the_disk(tmp_path):
    server, trace = LiveServer(tmp_path / "home"), tmp_path / "trace"
    calls = "trace=fsync,fdatasync,pwrite64,write,sendto"
    server.wrapper = ["strace", "-Dfy", "--seccomp-bpf", "-e", calls, "-o", str(trace)]
    if subprocess.run([*server.wrapper, "true"]).returncode:
        pytest.skip("may not trace")
    with server:
        server.client.schedules.put("nightly", "@yearly", QUICK)
        server.client.jobs.submit({"problem": "external"})
        eventually(lambda: "HTTP/1.1 202" in trace.read_text())
    writes, unsynced, replies = 0, False, []
    for line in trace.read_text().splitlines():
        if "halfstep.db-wal>" in line:
            unsynced = "sync(" not in line
            writes += unsynced
        elif "HTTP/1.1 20" in line:
            replies.append((writes > 0, unsynced))
            writes = 0
    assert replies == [(True, False)] * 2


@pytest.mark.parametrize(("kind", "journal"), [("ext4", "wal"), ("nfs4", "delete")])
def test_wal_is_for_local_disks_alone(tmp_path, monkeypatch, kind, journal):
    monkeypatch.setenv("HALFSTEP_HOME", str(tmp_path))
    Service.open().close()
    usual = psutil.disk_partitions(all=True)
    mount = usual[0]._replace(mountpoint=str(tmp_path.resolve()), fstype=kind)
    monkeypatch.setattr(psutil, "disk_partitions", lambda all: [*usual, mount])
    assert run_here(Spec.parse(QUICK)).result["gamma_div"] == pytest.approx(0.2, rel=0.02)
    for name in ("halfstep.db", "optuna.db"):
        with closing(sqlite3.connect(tmp_path / name)) as connection:
            assert connection.execute("PRAGMA journal_mode").fetchone() == (journal,)


def test_an_old_sqlite_is_refused_with_the_version_needed(tmp_path, monkeypatch):
    monkeypatch.setattr(sqlite3, "sqlite_version_info", (3, 34, 1))
    with pytest.raises(HalfstepError, match=r"needs SQLite 3\.35 or later"):
        Service(Home(tmp_path))
