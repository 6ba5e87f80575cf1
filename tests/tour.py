"""A short use of each library that halfstep stands on.

.ci/lowest runs it with the oldest versions that pyproject.toml allows. `make test` does not collect
it, since the manual's commands cover the same ground.
"""

import json

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from click.testing import CliRunner
from dask_cluster import DaskCluster
from live_server import LiveServer
from postgres import Postgres, programs
from samples import QUICK
from scripts import EDGE, write_script

from halfstep.service.cli import COMMANDS, main
from halfstep.studies import tune


@pytest.fixture
def halfstep(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(*words):
        env = {"HALFSTEP_HOME": str(tmp_path / "home"), "HALFSTEP_DATABASE_URL": None}
        done = CliRunner(env=env).invoke(main, words, catch_exceptions=False)
        assert done.exit_code == 0, done.output
        return done.stdout

    return run


def test_help(halfstep):
    listed = halfstep("--help")
    for name in COMMANDS:
        assert name in listed
        assert "Usage:" in halfstep(name, "--help")


def test_tables_give_the_edge_of_least_squares(halfstep, tmp_path):
    rows = np.random.default_rng(0).normal(size=(60, 3))
    np.savetxt("rows.csv", rows, delimiter=",", header="a,b,y", comments="")
    pq.write_table(pa.table(list(rows.T), ["a", "b", "y"]), "rows.parquet")
    (tmp_path / "study.yaml").write_text("problem: {name: least_squares, dataset: rows.parquet}")
    text = json.loads(halfstep("tune", "rows.csv", "--json"))
    columns = json.loads(halfstep("tune", "--spec", "study.yaml", "--json"))
    design = np.column_stack([rows[:, :2], np.ones(60)])
    edge = 2 / np.linalg.eigvalsh(design.T @ design / 60)[-1]
    assert text["gamma_div"] == columns["gamma_div"] == pytest.approx(edge, rel=0.2)


def test_a_script_with_its_chart_and_report(halfstep, tmp_path):
    printed = halfstep("tune", "--chart", "--report", "out.html", "--", *write_script(tmp_path))
    assert "0.128" in printed
    assert "plotly" in (tmp_path / "out.html").read_text()


def test_figures():
    for spec in (QUICK, {**QUICK, "search": "hyperband"}):
        assert json.loads(tune(spec).plot().to_json())["data"]


def test_a_server_with_its_pages_and_schedules(tmp_path):
    with LiveServer(tmp_path / "home") as server:
        result = server.client.tune(QUICK)
        server.client.schedules.put("yearly", "@yearly", QUICK, timezone="Europe/Paris")
        for path in ("/", "/docs", "/openapi.json", "/metrics"):
            server.http.get(path).raise_for_status()
        assert result.optuna_study in server.http.get("/api/studies").text
    assert result.gamma_div == pytest.approx(EDGE, rel=0.02)


def test_a_cluster_with_its_trials_in_postgresql(tmp_path):
    pytest.importorskip("distributed")
    if programs() is None:
        pytest.skip("needs PostgreSQL's initdb, and halfstep's postgres extra")
    with DaskCluster(tmp_path / "dask") as cluster, Postgres() as postgres:
        cluster.add_worker()
        result = tune(QUICK, cluster=cluster.address, storage=postgres.new_database())
    assert result.gamma_div == pytest.approx(EDGE, rel=0.02)
