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


def test_a_preview_says_what_is_used_and_a_drop_ends_its_fault(site):
    rows = "".join(
        f"{k}.5,{'oops' if k == 7 else k * k / 7},{k % 4 or ''},{k % 5}.1\n" for k in range(30)
    )
    site.http.put("/api/v1/datasets/u", content="a,b,c,y\n" + rows)
    assert "oops" in site.http.post("/api/v1/datasets/u/preview", json={}).json()["fault"]
    shown = site.http.post("/api/v1/datasets/u/preview", json={"drop": ["b"]}).json()
    assert (shown["fault"], shown["use"]["target"], shown["use"]["rows"]) == (None, "y", 22)


def test_a_report_and_its_file_name_say_what_it_is_of(site):
    for _ in range(2):
        site.http.put("/api/v1/datasets/named", content="a,y\n1,2.5\n3,5\n4,4\n")
    job = finished(site, {"problem": {"name": "least_squares", "dataset": "named"}})
    reply, day = site.http.get(f"/api/v1/jobs/{job.id}/report"), f"{job.created_at:%Y-%m-%d}"
    assert f"least_squares-on-named-{day}-{job.id}.html" in reply.headers["content-disposition"]
    header = reply.text.partition("<header>")[2].partition("</header>")[0]
    assert all(part in header for part in ("least_squares on named", "version 2", day, job.id))


def test_jobs_of_any_kind_and_state_stand_side_by_side(site):
    specs = [{"problem": FLAT}, {"problem": FLAT, "seed": 1, "optimizer": "adam"}, ONE_RUN]
    ids = [*(finished(site, spec).id for spec in specs), site.client.jobs.submit("external").id]
    shown = site.http.get("/api/v1/side-by-side", params={"job": ids}).json()
    [figure], (answers, differences) = shown["figures"], shown["tables"]
    assert {each.name for each in go.Figure(figure["data"], figure["layout"]).data} == {"A", "B"}
    assert answers["rows"][0][2] == "0.5"
    assert ["seed", "0", "1", "0", "0"] in differences["rows"]
    assert site.http.get("/api/v1/side-by-side", params={"job": ids[0]}).status_code == 422


def test_a_schedule_that_varies_a_setting_shows_which_one_won(site):
    spec = {"problem": FLAT, "steps": 20, "hyperparameters": {"space": {"decay": ["sqrt"]}}}
    site.client.schedules.put("varied", "@yearly", spec)
    site.client.jobs.wait(site.client.schedules.run("varied").id)
    shown = site.http.get("/api/v1/schedules/varied/overview").json()
    assert {"label": "decay", "value": "sqrt", "detail": ""} in shown["facts"]
    assert shown["figures"][0]["data"][0]["text"] == ["decay = sqrt"]


def test_the_page_runs_no_script_but_its_own_files(site):
    policy = site.http.get("/").headers["content-security-policy"]
    assert policy.startswith("default-src 'self';")
    assert "script-src" not in policy
    assert site.http.get("/assets/missing.js").status_code == 404


def test_the_server_does_not_import_plotly():
    code = "import sys, halfstep.service.api.app; sys.exit('plotly' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
