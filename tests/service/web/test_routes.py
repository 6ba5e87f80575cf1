"""Overviews, reports, CSV and previews by REST and on the command line, with no browser."""

import csv
import io
import json
import subprocess
import sys

import plotly.graph_objects as go
import pytest

from halfstep.service.web.overviews import job_report

FLAT = {"name": "quadratic", "eigenvalues": [2]}
ONE_RUN = {"kind": "run", "problem": "rosenbrock", "optimizer": {"name": "gd", "step_size": 1}}


def finished(site, spec):
    return site.client.jobs.wait(site.client.jobs.submit({"steps": 100, **spec}).id)


@pytest.mark.parametrize(
    ("spec", "tone", "headline"),
    [
        ({"problem": FLAT}, "good", "Use step size 0.5"),
        ({"problem": FLAT, "optimizer": "adagrad"}, "good", "Use step size"),
        (
            {"problem": FLAT, "search": {"name": "edge", "low": 2}},
            "bad",
            "Every step size diverged",
        ),
        ({"problem": {**FLAT, "x0": [0]}}, "bad", "No step size made progress"),
        ({"problem": {**FLAT, "x0": [1e140]}}, "good", "Use step size 0.5"),
        ({"problem": {**FLAT, "offset": -1e9}}, "good", "Use step size 0.5"),
        ({"problem": FLAT, "hyperparameters": {"space": {"decay": ["sqrt"]}}}, "good", "Use step"),
        (ONE_RUN, "bad", "Diverged after"),
        ({"kind": "compare", "problem": FLAT, "optimizers": ["newton"]}, "good", "Use newton"),
        (
            {"kind": "compare", "problem": "rosenbrock", "optimizers": [ONE_RUN["optimizer"]]},
            "bad",
            "No optimizer gave an answer",
        ),
    ],
)
def test_every_outcome_has_words_valid_figures_and_a_report(site, spec, tone, headline):
    path = f"/api/v1/jobs/{finished(site, spec).id}"
    shown = json.loads(site.http.get(f"{path}/overview").text, parse_constant=pytest.fail)
    assert (shown["tone"], shown["headline"][: len(headline)]) == (tone, headline)
    assert tone == "good" or shown["advice"]
    for figure in shown["figures"]:
        go.Figure(figure["data"], figure["layout"])
    assert f"<h2>{shown['headline']}</h2>" in site.http.get(f"{path}/report").text


def test_the_csv_holds_the_trials_exactly_by_rest_and_on_the_command_line(site):
    job = finished(site, {"problem": "rosenbrock"})
    text = site.http.get(f"/api/v1/jobs/{job.id}/trials.csv").text
    rows = [(float(row["step_size"]), row["verdict"]) for row in csv.DictReader(io.StringIO(text))]
    assert rows == [(t.step_size, t.verdict) for t in site.client.jobs.trials(job.id).trials]
    assert site.run("jobs", "trials", job.id, "--csv").stdout.splitlines() == text.splitlines()


def test_the_command_line_draws_a_chart_and_writes_the_servers_report(site, tmp_path):
    file = tmp_path / "report.html"
    done = site.run("tune", "quadratic", "--name", "local", "--chart", "--report", str(file))
    assert "* recommended" in done.stdout
    [job] = site.client.jobs.list(text="local").jobs
    same = file.read_bytes() == site.http.get(f"/api/v1/jobs/{job.id}/report").content
    assert same


def test_a_report_leaves_out_a_commands_environment(site):
    job = site.client.jobs.submit({"problem": "external"})
    problem = {"name": "command", "argv": ["train"], "env": {"KEY": "hunter2"}}
    report = job_report(job.model_copy(update={"spec": {"problem": problem}}), [])
    assert '"train"' in report
    assert "hunter2" not in report


def test_a_preview_follows_the_settings(site):
    site.http.put("/api/v1/datasets/d", content="size,kind\n1.5,a\n2.5,b\n-1,a\n4.5,b\n")

    def preview(**settings):
        return site.http.post("/api/v1/datasets/d/preview", json=settings).json()

    assert (preview()["model"], preview(target="size")["model"]) == ("logistic", "least_squares")
    assert preview(missing=["-1"])["info"]["columns"][0]["missing"] == 1
    assert preview(target="sise")["model"] is None
    assert "'size'" in preview(target="sise")["why"]
    assert preview(delimiter="colon")["faults"][0]["field"] == "delimiter"


def test_the_page_runs_no_script_but_its_own_files(site):
    policy = site.http.get("/").headers["content-security-policy"]
    assert policy.startswith("default-src 'self';")
    assert "script-src" not in policy
    assert site.http.get("/assets/missing.js").status_code == 404


def test_the_server_does_not_import_plotly():
    code = "import sys, halfstep.service.api.app; sys.exit('plotly' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
