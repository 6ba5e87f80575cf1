"""Creating, migrating, backing up and copying the database."""

import hashlib
import json
import shutil
import sqlite3
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import psutil
import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from live_server import HALFSTEP, LiveServer, alive, environment, eventually
from postgres import PASSWORD, free_port
from samples import ENDLESS, QUICK, commands_config, essence, on_table, without_seed, write_table
from sqlalchemy import text

from halfstep.optimizers.errors import HalfstepError
from halfstep.service.core import Service
from halfstep.service.db.tables import REVISIONS, VERSION_TABLE, jobs, metadata, schedules
from halfstep.service.earlier import earlier_job
from halfstep.service.errors import ConflictError
from halfstep.service.execution.attempt import Heartbeat, run_attempt
from halfstep.service.home import Home
from halfstep.service.jobs.records import server_context
from halfstep.service.transfer import back_up, copy_to_postgres
from halfstep.service.web.overviews import job_overview, job_report
from halfstep.studies.spec import Spec
from halfstep.studies.storage.schema_check import OPTUNA_SCHEMA

FORMATS = Path(__file__).with_name("formats")


def run_next(service):
    claim = service.queue.claim_next()
    data = claim.dataset_file and service.files.find(claim.dataset_file)
    run_attempt(Heartbeat(service, claim, lambda: None), server_context(service.home, None, data))
    return service.jobs.get(claim.id)


def stored_home(revision, folder):
    home = shutil.copytree(FORMATS / revision, folder / "home")
    for dump in home.glob("*.sql"):
        with closing(sqlite3.connect(dump.with_suffix(".db"))) as connection:
            connection.executescript(dump.read_text())
    return home


def test_the_migrations_give_the_tables_that_the_code_expects(service):
    def ours(name, kind, parents):
        return kind != "table" or name in metadata.tables

    with service.db.read() as connection:
        options = {"version_table": VERSION_TABLE, "include_name": ours}
        migrated = MigrationContext.configure(connection, opts=options)
        assert compare_metadata(migrated, metadata) == []
        assert migrated.get_current_revision() == REVISIONS[-1]


@pytest.mark.parametrize("revision", REVISIONS)
def test_a_stored_home_of_each_format_still_works(tmp_path, revision):
    home = stored_home(revision, tmp_path)
    with Service(Home(home)).prepared() as service:
        old = service.schedules.recommendation("nightly")
        assert len(service.jobs.trials(old.job).trials) == old.trials
        stored = service.jobs.get(old.job)
        shown = job_overview(stored, service.jobs.trials(old.job).trials)
        assert shown.headline.endswith(f" {old.recommended:.4g}")
        assert "<td>recommended</td>" in job_report(stored, service.jobs.trials(old.job).trials)
        new = run_next(service)
    assert new.result["gamma_div"] == pytest.approx(old.gamma_div, rel=0.02)
    assert new.result["drift"]["previous_job"] == old.job


def test_the_first_formats_schedule_keeps_its_runs_and_a_drift_that_it_had_found(tmp_path):
    home = stored_home("0001", tmp_path)
    with closing(sqlite3.connect(home / "halfstep.db")) as connection, connection:
        ids = [job for (job,) in connection.execute("SELECT id FROM jobs ORDER BY number DESC")]
        answer = json.loads(connection.execute("SELECT answer FROM schedules").fetchone()[0])
        drift = {"previous_job": "a", "previous_recommended": 9.0, "previous_would_diverge": True}
        answer["drift"] = drift | {"previous_gamma_div": 18.0, "ratio": 0.01}
        connection.execute("UPDATE schedules SET answer = ?", [json.dumps(answer)])
    with Service(Home(home)).prepared() as service:
        schedule = service.schedules.get("nightly")
        assert (schedule.recommended, schedule.alarm.step_size) == (answer["recommended"], 9)
        assert [job.id for job in service.schedules.history("nightly").jobs] == ids
        assert [job.id for job in service.jobs.list(text="squares on table").jobs] == ids
        assert service.datasets.get("table").corrections == {}
        relabelled = {**schedule.spec, "name": "new"}
        assert service.schedules.put("nightly", "@daily", relabelled).recommended


def test_the_first_formats_commands_are_masked_and_still_go_on(tmp_path, monkeypatch):
    home = stored_home("0001", tmp_path)
    monkeypatch.setenv("HALFSTEP_HOME", str(home))
    problem = {"name": "command", "argv": ["train", "--token=old-secret"], "env": {"A_KEY": "b"}}
    spec = {"kind": "study", "problem": problem}
    digest = hashlib.sha256(json.dumps([spec, str(Path.cwd()), None], sort_keys=True).encode())
    stopped = "the command that ran it was stopped; run it again to go on"
    with closing(sqlite3.connect(home / "halfstep.db")) as connection, connection:
        connection.executemany(
            "UPDATE jobs SET state = 'failed', runs_on = 'local', problem = 'command', spec = ?,"
            " fingerprint = ?, error = ? WHERE number = ?",
            [
                (json.dumps(spec), digest.hexdigest(), "it printed old-secret", 1),
                (json.dumps(spec), digest.hexdigest(), stopped, 2),
            ],
        )
    with closing(sqlite3.connect(home / "optuna.db")) as connection, connection:
        quoted = ('"message": null', '"message": "it printed old-secret"')
        change = "UPDATE trial_system_attributes SET value_json = replace(value_json, ?, ?)"
        connection.execute(change, quoted)
    job = earlier_job(Spec.parse(spec))
    with Service(Home(home)) as service:
        first = service.jobs.list().jobs[-1]
        assert first.error == service.jobs.trials(first.id).trials[0].message == "it printed ***"
    assert job.spec["problem"] == {
        **problem,
        "argv": ["train", "--token=***"],
        "env": {"A_KEY": "***"},
    }
    assert b"old-secret" not in b"".join(path.read_bytes() for path in home.glob("*.db*"))


def test_a_schedule_and_a_key_outlast_a_new_field_of_specs(service):
    service.schedules.put("nightly", "@yearly", QUICK)
    service.schedules.run("nightly")
    answered, keyed = run_next(service), service.jobs.submit(QUICK, "key")
    with service.db.write() as connection:
        for table in (jobs, schedules):
            connection.execute(table.update().values(spec=without_seed(keyed.spec)))
    assert service.jobs.submit(QUICK, "key").id == keyed.id
    service.schedules.put("nightly", "@yearly", QUICK)
    assert service.schedules.recommendation("nightly").job == answered.id
    with pytest.raises(ConflictError, match="another spec"):
        service.jobs.submit({**QUICK, "seed": 1}, "key")


def test_optunas_tables_must_be_of_the_schema_that_we_write(service, open_service):
    with service.trials.engine.begin() as connection:
        made_by_optuna = connection.scalar(text("SELECT version_num FROM alembic_version"))
        connection.execute(text("UPDATE alembic_version SET version_num = 'v9.0.0.a'"))
    assert made_by_optuna == OPTUNA_SCHEMA
    with pytest.raises(HalfstepError, match=r"Optuna's schema v9\.0\.0\.a"):
        open_service()


def test_a_newer_database_is_refused_untouched(service, open_service):
    with service.db.write() as connection:
        connection.execute(text(f"UPDATE {VERSION_TABLE} SET version_num = '9999'"))
    service.close()
    before = {path: path.read_bytes() for path in service.home.path.glob("*.db*")}
    with pytest.raises(HalfstepError, match="newer halfstep"):
        open_service()
    assert {path: path.read_bytes() for path in service.home.path.glob("*.db*")} == before


def test_many_can_open_a_new_home_at_once(tmp_path, database):
    def open_and_submit(_):
        with Service(Home(tmp_path / "home"), database).prepared() as service:
            return service.jobs.trials(service.jobs.submit(QUICK).id).total

    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(open_and_submit, range(8))) == [0] * 8


def test_a_damaged_file_is_named(tmp_path):
    (tmp_path / "halfstep.db").write_bytes(b"not a database" * 100)
    with pytest.raises(HalfstepError, match=r"halfstep\.db: file is not a database"):
        Service(Home(tmp_path)).prepared()


def test_a_database_that_cannot_be_used_is_named_without_its_password(tmp_path, postgres):
    wrong = {
        postgres.url("absent"): 'database "absent" does not exist',
        postgres.url("postgres").replace(PASSWORD, f"{PASSWORD}!"): "authentication failed",
        f"postgresql://me@127.0.0.1:{free_port()}/name?password={PASSWORD}": "127.0.0.1",
        f"mysql://me:{PASSWORD}@127.0.0.1/name": "postgresql://",
        f"postgresql://me:a@{PASSWORD}@127.0.0.1/name": "%40",
        PASSWORD: "postgresql://",
    }
    for url, words in wrong.items():
        with pytest.raises(HalfstepError, match=words) as refusal:
            Service(Home(tmp_path), url).prepared()
        assert PASSWORD not in str(refusal.value)


def test_a_backup_taken_while_serving_is_a_working_home(site, tmp_path):
    edge = write_table(tmp_path / "table.csv")
    site.client.datasets.put("backed-up", tmp_path / "table.csv")
    ended = site.client.tune(QUICK).optuna_study
    running = site.client.jobs.submit(ENDLESS)
    eventually(site.job_processes)
    assert site.run("backup", str(tmp_path / "backup")).returncode == 0
    with Service(Home(tmp_path / "backup")).prepared() as copy:
        assert essence(copy, ended) == essence(site.client, ended)
        assert copy.jobs.get(running.id).state == "running"
        copy.jobs.submit(on_table("backed-up"))
        assert run_next(copy).result["gamma_div"] == pytest.approx(edge, rel=0.02)
    with pytest.raises(HalfstepError, match="exists already"):
        back_up(Home(site.home), tmp_path / "backup")


def test_a_backup_holds_the_trials_outputs_unless_told_otherwise(site, tmp_path):
    outputs = site.home / "jobs" / site.client.tune(QUICK).optuna_study / "trials" / "0"
    (outputs / "epoch-1").mkdir(parents=True)
    (outputs / "epoch-1" / "model.pt").write_text("weights")
    (outputs / "last").symlink_to("epoch-1")
    site.run("backup", str(tmp_path / "whole"))
    copy = tmp_path / "whole" / outputs.relative_to(site.home)
    assert (copy / "last").is_symlink()
    assert (copy / "last" / "model.pt").read_text() == "weights"
    assert (
        "without the trials'" in site.run("backup", "--no-outputs", str(tmp_path / "lean")).stdout
    )
    assert not list(tmp_path.glob("lean/jobs/*/trials"))


def test_serving_a_backup_leaves_the_live_servers_trials_alone(site, tmp_path):
    job = site.client.jobs.submit({"problem": {"name": "command", "command": "family"}})

    def family(server):
        printed = server.http.get(f"/api/v1/jobs/{job.id}/trials/0/log").text
        return printed.startswith("pids") and printed.split()[1:]

    pids = eventually(lambda: family(site))
    processes = [psutil.Process(int(pid)) for pid in pids]
    site.run("backup", str(tmp_path / "backup"))
    with LiveServer(tmp_path / "backup") as restored:
        eventually(lambda: family(restored) not in (False, pids))
    assert all(map(alive, processes))


def test_a_home_is_copied_into_postgres_whole(tmp_path, postgres):
    home, url = Home(tmp_path / "old"), postgres.new_database()
    home.create()
    (home.path / "config.toml").write_text(commands_config(tmp_path / "project"))
    edge = write_table(tmp_path / "table.csv")
    with Service(home).prepared() as old:
        old.datasets.put("table", tmp_path / "table.csv")
        old.schedules.put("nightly", "@yearly", on_table("table", search="hyperband"))
        old.schedules.run("nightly")
        old.jobs.submit({"problem": {"name": "command", "command": "train"}})
        study, command = run_next(old), run_next(old)
        waiting = old.jobs.submit(on_table("table"))
        done = subprocess.run(
            [*HALFSTEP, "copy", url], env=environment(home.path), capture_output=True
        )
        assert done.stdout.startswith(b"Copied 3 jobs"), done.stderr

        with LiveServer(tmp_path / "new", database=url) as server:
            new = server.client
            for job in (study, command):
                assert new.jobs.get(job.id) == job
                assert new.jobs.trials(job.id) == old.jobs.trials(job.id)
            assert new.jobs.log(command.id, 1) == old.jobs.log(command.id, 1)
            assert new.schedules.get("nightly") == old.schedules.get("nightly")
            assert new.jobs.wait(waiting.id).result["gamma_div"] == pytest.approx(edge, rel=0.02)
            assert new.tune(QUICK).outcome == "edge_found"
            assert len(server.http.get("/api/studies/1").json()["trials"]) == study.result["trials"]
    with pytest.raises(ConflictError, match="not empty"):
        copy_to_postgres(home, url)
