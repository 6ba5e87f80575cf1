"""What people do on the page, in headless Chromium against a real server."""

import csv
import io
import re

import numpy as np
import pytest
from chromium import open_job, shown_job, wait_until_drawn, watched_page
from playwright.sync_api import expect
from samples import on_table, write_table

SCRIPT = "<script>alert(1)</script><img src=x onerror=alert(1)>"


def click(page, name, role="button"):
    page.get_by_role(role, name=name, exact=True).click()


def upload(page, name, text):
    page.get_by_role("radio", name="Data file").check()
    file = {"name": name, "mimeType": "text/csv", "buffer": text.encode()}
    page.get_by_label("Drop a file here").set_input_files(file)


def test_from_the_printed_link_to_an_upload_an_answer_and_the_dashboard(page, site):
    rows = np.random.default_rng(0).normal(size=(40, 3)).round(3)
    lines = [";".join(map(str, row)).replace(".", ",") for row in rows]
    assert "ticket" not in page.url
    upload(page, "my prices.csv", "\n".join(["price;size;age", *lines]))
    expect(page.get_by_role("cell", name=str(rows[0, 0]), exact=True)).to_be_visible()
    page.get_by_label("Target").select_option("price")
    click(page, "Find the learning rate")

    job = shown_job(page, site)
    features = np.column_stack([rows[:, 1:], np.ones(len(rows))])
    edge = 2 / np.linalg.eigvalsh(features.T @ features / len(rows))[-1]
    headline = page.get_by_role("heading", name="Use step size")
    assert float(headline.inner_text().split()[-1]) == pytest.approx(edge / 2, rel=0.02)
    expect(page.locator(".reason")).to_have_text(job.result["reason"])
    wait_until_drawn(page)
    expect(page.locator(".plot").first.locator(".legend")).to_contain_text("recommended")

    click(page, "Open in the Optuna dashboard", "link")
    expect(page.get_by_text(job.id).first).to_be_visible()


def test_a_dropped_file_gets_a_fitting_model_and_replaces_no_dataset(page, site):
    site.http.put("/api/v1/datasets/pets", content="a,b\n1,2\n3,5\n")
    page.get_by_role("radio", name="Data file").check()
    dropped = """() => {
        const transfer = new DataTransfer();
        transfer.items.add(new File(["mass,kind\\n1,cat\\n9,dog\\n2,cat\\n8,dog\\n"], "pets.csv"));
        return transfer;
    }"""
    page.locator(".drop").dispatch_event("drop", {"dataTransfer": page.evaluate_handle(dropped)})
    expect(page.get_by_label("Model", exact=True)).to_have_value("logistic")
    expect(page.get_by_label("Dataset")).to_have_value("pets-2")
    assert site.client.datasets.get("pets").version == 1


def test_a_live_study_is_drawn_as_it_goes_then_cancelled_and_run_again(page, site):
    page.get_by_role("radio", name="Your code").check()
    page.get_by_label("How it runs").select_option("external")
    click(page, "Find the learning rate")
    expect(page.get_by_text("client.work(")).to_be_visible()
    job_id, jobs = page.url.rpartition("/")[2], site.client.jobs
    for _ in range(4):
        trial = jobs.ask(job_id).trial
        jobs.tell(job_id, trial.lease, [(1 - 10 * trial.step_size) ** (2 * k) for k in range(30)])
    expect(page.locator(".plot").first.locator(".legend")).to_contain_text("stable")

    click(page, "Cancel")
    expect(page.get_by_role("heading", name="The job was cancelled")).to_be_visible()
    assert jobs.get(job_id).state == "cancelled"
    click(page, "Run again")
    expect(page.get_by_role("heading", name="Measuring")).to_be_visible()
    assert jobs.get(page.url.rpartition("/")[2]).spec == jobs.get(job_id).spec


def test_a_job_at_work_is_cancelled_and_deleted(page, site):
    page.get_by_label("Steps").fill("100000000")
    click(page, "Find the learning rate")
    expect(page.get_by_role("heading", name="Measuring")).to_be_visible()
    click(page, "Cancel")
    job = shown_job(page, site)
    assert job.state == "cancelled"
    page.once("dialog", lambda dialog: dialog.accept())
    click(page, "Delete")
    page.wait_for_url("**/#/jobs")
    assert site.http.get(f"/api/v1/jobs/{job.id}").status_code == 404


def test_a_schedule_is_saved_run_paused_and_edited(page, site):
    click(page, "Schedules", "link")
    click(page, "New schedule", "link")
    page.get_by_label("Problem", exact=True).select_option("quadratic")
    page.get_by_label("Schedule name").fill("nightly")
    page.get_by_label("When").fill("30 2 29 2 *")
    page.get_by_label("Time zone").fill("Europe/Berlin")
    click(page, "Save the schedule")
    expect(page.get_by_role("heading", name="No recommendation yet")).to_be_visible()
    saved = site.client.schedules.get("nightly")
    assert (saved.cron, saved.timezone) == ("30 2 29 2 *", "Europe/Berlin")

    click(page, "Run now")
    expect(page.get_by_role("heading", name="Use step size 0.1")).to_be_visible()
    expect(page.locator(".plot .legend")).to_contain_text("recommended")
    click(page, "Pause")
    expect(page.get_by_role("button", name="Resume")).to_be_focused()

    click(page, "Edit", "link")
    page.get_by_label("When").fill("@weekly")
    click(page, "New", "link")
    expect(page.get_by_role("button", name="Find the learning rate")).to_be_visible()
    page.go_back()
    expect(page.get_by_label("When")).to_have_value("30 2 29 2 *")
    page.get_by_label("When").fill("@yearly")
    page.get_by_label("Name", exact=True).fill("a label")
    page.get_by_label("Schedule name").fill("yearly")
    page.reload()
    click(page, "Save the schedule")
    page.wait_for_url("**/#/schedules/yearly")
    edited = site.client.schedules.get("yearly")
    assert (edited.cron, edited.spec) == ("@yearly", {**saved.spec, "name": "a label"})
    assert edited.recommended
    assert "nightly" not in [schedule.name for schedule in site.client.schedules.list()]


def test_a_drift_shows_until_it_is_seen_and_a_failed_run_dims_the_answer(page, site, tmp_path):
    client, path = site.client, tmp_path / "table.csv"
    for scale in (1, 3, 3, None):
        write_table(path, scale) if scale else path.write_text("a,b\n1,2\n3,5\n4,4\n")
        client.datasets.put("moving", path)
        if scale == 1:
            client.schedules.put("moving", "@yearly", on_table("moving"), "Asia/Tokyo")
        client.jobs.wait(client.schedules.run("moving").id)
    click(page, "Schedules", "link")
    expect(page.get_by_role("row", name="moving")).to_contain_text("drift")
    click(page, "moving", "link")
    expect(page.locator(".answer.open .warning")).to_contain_text("The latest run gave no answer")
    expect(page.locator(".plot .legend")).to_contain_text("no answer")
    expect(page.locator("tbody tr")).to_contain_text([f"version {k}" for k in (4, 3, 2, 1)])
    assert all(text.endswith("GMT+9") for text in page.locator("time").all_inner_texts())
    click(page, "the run", "link")
    expect(page.locator(".answer .warning")).to_contain_text("no longer known to be stable")
    page.go_back()
    click(page, "I have seen this")
    expect(page.get_by_text("Drift:")).to_have_count(0)
    assert client.schedules.get("moving").alarm is None


def test_jobs_are_told_apart_renamed_compared_and_deleted_together(page, site):
    spec = {"problem": {"name": "formula", "expression": "7*x1^2"}, "steps": 50}
    for more in ({}, {"seed": 4, "optimizer": "momentum"}, {"steps": 60}):
        site.client.jobs.wait(site.client.jobs.submit(spec | more).id)
    click(page, "Jobs", "link")
    page.get_by_label("Name, script or dataset").fill("7*x1")
    rows = page.locator("tbody tr")
    expect(rows).to_contain_text(["60 steps", "momentum · 50 steps · seed 4", "diverges at 0.14"])
    rows.first.get_by_role("link").click()
    page.once("dialog", lambda dialog: dialog.accept("Längere"))
    click(page, "Rename")
    expect(page.get_by_role("heading", level=1)).to_have_text("Längere")
    page.go_back()
    for index in (0, 1):
        rows.nth(index).get_by_role("checkbox").check()
    click(page, "Compare")
    wait_until_drawn(page)
    expect(page.locator(".legendtext")).to_have_text(["A", "B"])
    expect(page.get_by_role("row", name="optimizer.name gd momentum")).to_be_visible()
    expect(page.get_by_role("cell", name="A: Längere")).to_be_visible()

    click(page, "Back to the jobs", "link")
    for index in (0, 2):
        page.get_by_role("checkbox").nth(index).check()
    page.on("dialog", lambda dialog: dialog.accept())
    click(page, "Delete")
    expect(rows).to_have_text([re.compile("momentum")])
    rows.first.get_by_role("link").click()
    expect(page.get_by_role("button", name="Rename")).to_be_visible()
    click(page, "Delete")
    expect(page.get_by_label("Name, script or dataset")).to_have_value("7*x1")


def test_a_running_trial_shows_its_curves_and_its_log_until_it_is_stopped(page, site):
    problem = {"name": "command", "command": "slow", "metric": "val_acc"}
    job = site.client.jobs.submit({"problem": problem, "search": {"name": "edge", "current": 0.01}})
    page.goto(f"{site.url}/#/jobs/{job.id}")
    expect(page.get_by_role("heading", level=1)).to_have_text("slow")
    expect(page.locator(".ytitle, .y2title")).to_have_text(["training loss", "val_acc"])
    page.get_by_text("Trials and their logs").click()
    row = page.get_by_role("row", name="running")
    expect(row.get_by_role("cell").nth(5)).to_have_text(re.compile("^(19|20)$"))
    row.get_by_role("button").click()
    log = page.get_by_role("dialog")
    expect(log).to_contain_text("only its last 200 kB")
    (site.home / "one").touch()
    expect(log).to_contain_text("a later line")
    with page.expect_download() as download:
        click(page, "Download", "link")
    assert download.value.path().read_text().startswith("the first line")
    click(page, "Close")
    click(page, "Cancel")
    expect(page.locator("tbody .badge").last).to_have_text("stopped")


def test_jobs_are_filtered_and_paged(page, site):
    for index in range(52):
        job = site.client.jobs.submit({"problem": "external", "name": f"paged {index}"})
    site.client.jobs.cancel(job.id)
    click(page, "Jobs", "link")
    page.get_by_label("Name, script or dataset").fill("paged")
    expect(page.get_by_role("link", name="Older")).to_have_attribute("href", re.compile("paged"))
    click(page, "Older", "link")
    expect(page.locator("tbody a")).to_have_text(["paged 1", "paged 0"])
    page.get_by_label("State").select_option("cancelled")
    expect(page.locator("tbody a")).to_have_text(["paged 51"])
    page.get_by_label("Kind").select_option("run")
    expect(page.get_by_text("No job matches")).to_be_visible()


def test_users_names_stay_text_in_the_page_and_the_report(page, site, browser, tmp_path):
    lines = [f"{100 * k * k},{k % 3},{k + k % 4}" for k in range(12)]
    upload(page, "<b>.csv", "\n".join([f"{SCRIPT},b,=1+1", *lines]))
    expect(page.get_by_role("columnheader").first).to_contain_text(SCRIPT)
    page.get_by_label("Name", exact=True).fill(SCRIPT)
    click(page, "Find the learning rate")
    expect(page.get_by_role("heading", level=1)).to_have_text(SCRIPT)
    expect(page.locator(".notes")).to_contain_text(["<script>alert(1)"])
    expect(page.locator(".notes")).to_contain_text(["=1+1"])
    with page.expect_download() as download:
        click(page, "Download the report", "link")
    download.value.save_as(tmp_path / "report.html")
    click(page, "Jobs", "link")
    expect(page.get_by_role("link", name=SCRIPT)).to_be_visible()
    assert page.locator("main script, main img").count() == 0

    with watched_page(browser, "file:", offline=True) as report:
        report.goto((tmp_path / "report.html").as_uri())
        wait_until_drawn(report)
        expect(report.get_by_role("heading", level=1)).to_have_text(SCRIPT)
        assert report.locator(".plot").count() >= 2
        assert report.locator("main script, main img").count() == 0
        assert (report.errors, report.strays) == ([], [])


def test_a_commands_log_and_its_failure_stay_text(page, site):
    open_job(page, site, {"name": "logs", "problem": {"name": "command", "command": "train"}})
    page.get_by_text("Trials and their logs").click()
    click(page, "Log of trial 2")
    expect(page.get_by_role("dialog")).to_contain_text("<img src=x onerror=alert(1)> starting\n")
    page.keyboard.press("Escape")
    expect(page.get_by_role("button", name="Log of trial 2", exact=True)).to_be_focused()

    open_job(page, site, {"name": "=1+1", "problem": {"name": "command", "command": "broken"}})
    expect(page.locator(".answer")).to_contain_text("=1+1 <script>alert(1)</script>")
    expect(page.locator(".answer")).to_contain_text("run it again")
    with page.expect_download() as download:
        click(page, "Trials as CSV", "link")
    rows = list(csv.DictReader(io.StringIO(download.value.path().read_text())))
    assert rows[0]["verdict"] == "failed"
    assert not [cell for row in rows for cell in row.values() if cell.startswith("=")]


def test_a_comparison_leads_to_each_optimizers_study_even_when_signed_out(page, site):
    spec = {"kind": "compare", "problem": "kink", "optimizers": ["gd", "adam"], "steps": 30}
    job = open_job(page, site, {**spec, "name": "two of them"})
    page.context.clear_cookies()
    click(page, "adam", "link")
    page.get_by_label("Token").fill(site.token)
    page.keyboard.press("Enter")
    expect(page.get_by_text(f"two of them · {job.id}/adam").first).to_be_visible()


def test_the_api_docs_run_their_examples_offline(page, site):
    page.goto(f"{site.url}/docs")
    page.get_by_text("Submit Job").click()
    examples = page.locator(".examples-select select").first
    expect(examples.locator("option")).to_have_count(5)
    for example, kind in {"run": "run", "compare": "compare", "study": "study"}.items():
        examples.select_option(example)
        with page.expect_response(lambda reply: reply.request.method == "POST") as caught:
            click(page, "Execute")
        job = site.client.jobs.wait(caught.value.json()["id"])
        assert (job.kind, job.state) == (kind, "succeeded")
