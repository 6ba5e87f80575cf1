"""The form: what it sends, what it offers to copy, and how it meets bad input and a lost server."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
from chromium import open_job, shown_job, take_refusals, wait_until_drawn, watched_page
from live_server import LiveServer
from playwright.sync_api import expect

AWKWARD = 'it\'s "$(echo no)" `echo no` \\n γ'


def submit(page):
    page.locator("form button.primary").click()


def run_snippet(page, site, language):
    page.locator(".tabs").get_by_text(language).click()
    code = page.locator(".snippets pre").inner_text()
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    program = sys.executable if language == "Python" else "bash"
    env = {**site.env, "PATH": path, "no_proxy": "127.0.0.1"}
    done = subprocess.run([program, "-c", code], env=env, capture_output=True, text=True)
    assert done.returncode == 0, code + done.stderr


def test_every_setting_in_the_catalog_has_a_field(page, site):
    site.http.put("/api/v1/datasets/all", content="a,b,c\n1,2,3\n4,5,7\n2,1,1\n")
    page.goto(f"{site.url}/#/?dataset=all")
    expect(page.get_by_role("table")).to_be_visible()
    catalog, seen = site.client.catalog(), set()
    for radio, part, family in [
        ("Data file", "problem", "problems"),
        ("Test problem", "problem", "problems"),
        ("The learning rate", "search", "searches"),
        ("The learning rate", "constraint", "constraints"),
        ("How one run goes", "optimizer", "optimizers"),
    ]:
        page.get_by_role("radio", name=radio).check()
        choice = page.locator(f"[name='{part}.name']")
        offered = choice.locator("option").all_text_contents()
        for entry in (entry for entry in catalog[family] if entry["name"] in offered):
            choice.select_option(entry["name"], force=True)
            paths = page.locator(".field").evaluate_all("all => all.map(f => f.dataset.path)")
            settable = [key for key, of in entry["settings"].items() if of.get("type") != "null"]
            assert {f"{part}.{key}" for key in settable} <= set(paths), entry["name"]
            seen.add(entry["name"])
    every = {entry["name"] for family in catalog.values() for entry in family}
    assert every - seen == {"formula", "command", "external", "train", "broken", "slow", "wide"}


def test_each_snippet_makes_the_job_that_the_button_makes(page, site):
    page.get_by_role("radio", name="Formula").check()
    page.get_by_role("textbox", name="Formula").fill("-x1 + x1^2 + abs(x2)")
    page.get_by_label("Start point").fill("1, -2")
    page.get_by_label("Steps").fill("40")
    page.get_by_label("Name", exact=True).fill(AWKWARD)
    page.get_by_text("Optimizer settings").click()
    page.get_by_label("Average").select_option("yes")
    for language in ("Command line", "curl", "Python"):
        run_snippet(page, site, language)
    submit(page)
    spec = shown_job(page, site).spec
    assert (spec["problem"]["x0"], spec["optimizer"]["average"]) == ([1, -2], True)
    assert [job.spec for job in site.client.jobs.list(text=AWKWARD).jobs] == [spec] * 4


def test_each_snippet_saves_the_schedule(page, site):
    page.get_by_label("Name", exact=True).fill(AWKWARD[::-1])
    page.get_by_label("Repeat on a schedule").check()
    page.get_by_label("When").fill("0 0 29 2 *")
    for language in ("Command line", "curl", "Python"):
        page.get_by_label("Schedule name").fill(language[:4])
        run_snippet(page, site, language)
        saved = site.client.schedules.get(language[:4])
        assert (saved.cron, saved.spec["name"]) == ("0 0 29 2 *", AWKWARD[::-1])


@pytest.mark.parametrize(
    "spec",
    [
        {
            "problem": {"name": "mlp", "dataset": "t", "target": "1", "drop": ["a, b"], "l2": 1e-7},
            "optimizer": {"name": "momentum", "beta": 0.5},
            "search": {"name": "grid", "values": [0.01, 0.1], "refine": False},
            "hyperparameters": {"space": {"hidden": [[2], [2, 2]]}, "sampler": "grid"},
            "batch_size": 4,
        },
        {
            "kind": "compare",
            "problem": "kink",
            "optimizers": ["polyak", {"name": "gd", "step_size": 0.1, "decay": "sqrt"}],
            "constraint": {"name": "box", "low": [0.5, None], "high": 2},
        },
    ],
    ids=["study", "comparison"],
)
def test_a_job_comes_back_the_same_from_its_command_line_and_from_the_form(page, site, spec):
    lines = [f"{k % 5},{k * k},{k % 3},{k / 7:.2f}" for k in range(20)]
    site.http.put("/api/v1/datasets/t", content="\n".join(['x,"a, b",1,z', *lines]))
    name = f"again {spec.get('kind')}"
    first = open_job(page, site, {**spec, "steps": 20, "seed": 3, "name": name})
    page.get_by_text("The request").click()
    expect(page.locator(".snippets pre")).to_contain_text("halfstep")
    run_snippet(page, site, "Command line")
    page.get_by_role("link", name="Edit and run").click()
    submit(page)
    shown_job(page, site)
    assert [job.spec for job in site.client.jobs.list(text=name).jobs] == [first.spec] * 3


def test_errors_stand_beside_their_fields_and_what_was_typed_is_kept(page):
    page.get_by_label("Start point").fill("1, two")
    page.get_by_text("Search", exact=True).first.click()
    page.get_by_label("Tolerance").fill("1e999")
    page.get_by_text("Search", exact=True).first.click()
    submit(page)
    expect(page.get_by_label("Start point")).to_have_accessible_description(
        re.compile("valid number.*'two'")
    )
    expect(page.get_by_label("Start point")).to_be_focused()
    expect(page.locator("[data-path='search.tolerance'] .error")).to_be_visible()
    page.reload()
    expect(page.get_by_label("Start point")).to_have_value("1, two")
    expect(page.get_by_label("Tolerance")).to_have_value("1e999")
    assert len(take_refusals(page)) == 1


def test_a_schedules_errors_stand_beside_their_fields_and_it_replaces_no_other(page, site):
    site.client.schedules.put("taken", "0 0 29 2 *", {"problem": "kink"})
    page.get_by_label("Repeat on a schedule").check()
    for label, text, path, words in [
        ("Schedule name", "taken", "schedule.name", "another schedule has this name"),
        ("Schedule name", "a b", "schedule.name", "letters, digits"),
        ("When", "at noon", "schedule.cron", "five fields"),
        ("Steps", "0", "steps", "greater than or equal to 1"),
    ]:
        page.get_by_label(label).fill(text)
        submit(page)
        expect(page.locator(f"[data-path='{path}'] .error")).to_contain_text(words)
    assert site.client.schedules.get("taken").spec["problem"]["name"] == "kink"
    assert len(take_refusals(page)) == 3


def test_a_file_that_is_no_table_is_refused_where_it_was_dropped(page):
    page.get_by_role("radio", name="Data file").check()
    file = {"name": "empty.csv", "mimeType": "text/csv", "buffer": b""}
    page.get_by_label("Drop a file here").set_input_files(file)
    expect(page.get_by_role("alert").filter(has_text="empty.csv")).to_contain_text("is empty")
    assert len(take_refusals(page)) == 1


def test_a_missing_token_an_empty_list_and_a_lost_server_say_what_to_do(browser, tmp_path):
    with LiveServer(tmp_path / "home") as server, watched_page(browser, server.url) as page:
        page.goto(f"{server.url}/?ticket=1.expired")
        expect(page.get_by_text("halfstep token --link")).to_be_visible()
        page.get_by_label("Token").fill("wrong")
        page.keyboard.press("Enter")
        expect(page.get_by_text("is not this server’s token")).to_be_visible()
        page.get_by_label("Token").fill(server.token)
        page.keyboard.press("Enter")
        expect(page.get_by_label("Steps")).to_be_visible()
        nav = page.get_by_role("navigation")
        for section, advice in {"Jobs": "Start", "Datasets": "Drop", "Schedules": "Set up"}.items():
            nav.get_by_text(section).click()
            expect(page.locator(".empty")).to_contain_text(f"No {section.lower()} yet. {advice}")

        nav.get_by_text("New").click()
        page.get_by_label("Steps").fill("77")
        server.stop()
        submit(page)
        expect(page.locator(".general")).to_contain_text("out of reach")
        nav.get_by_text("Jobs").click()
        expect(page.locator("#connection")).to_contain_text("halfstep serve")
        server.start()
        expect(page.get_by_text("No jobs yet")).to_be_visible()
        expect(page.locator("#connection")).to_be_hidden()
        nav.get_by_text("New").click()
        expect(page.get_by_label("Steps")).to_have_value("77")
        take_refusals(page)
        assert (page.errors, page.strays) == ([], [])


def offer(page, name, text):
    page.get_by_role("radio", name="Data file").check()
    file = {"name": name, "mimeType": "text/csv", "buffer": text.encode()}
    page.get_by_label("Drop a file here").set_input_files(file)


def test_an_awkward_file_is_corrected_once_and_for_all(page, site):
    lines = [f"{k}.5,{'oops' if k == 7 else k * k / 7},{k % 4 or ''},{k % 5}.1" for k in range(30)]
    notes = [f"setting {k},{k}" for k in range(230)]
    offer(page, "awkward.csv", "\n".join([*notes, 'x,"mass, kg",c,x', *lines]))
    page.get_by_label("Lines above the table").fill("230")
    page.get_by_role("button", name="Upload again").click()
    expect(page.locator(".preview .error")).to_contain_text("oops")
    page.get_by_label("Drop", exact=True).fill("mass, kg")
    expect(page.locator(".preview")).to_contain_text("on 22 of 30 rows")
    page.get_by_label("Target").select_option(index=1)
    roles = page.locator(".preview th small:last-child")
    expect(roles).to_have_text(["target", "left out", "used", "used"])
    expect(page.locator(".preview .error")).to_have_count(0)
    page.get_by_label("L1").fill("0.01")
    expect(page.get_by_label("Optimizer", exact=True)).to_have_value("fista")
    page.get_by_label("Steps").fill("1,200")
    submit(page)
    job = shown_job(page, site)
    assert (job.spec["steps"], job.spec["optimizer"]["name"]) == (1200, "fista")
    assert job.result["details"]["data"]["rows"] == 22

    page.goto(f"{site.url}/#/datasets/awkward")
    expect(roles).to_have_text(["target", "left out", "used", "used"])
    page.get_by_role("link", name="Find a learning rate").click()
    expect(page.get_by_label("Skip rows")).to_have_value("230")
    expect(roles).to_have_text(["target", "left out", "used", "used"])
    assert len(take_refusals(page)) == 1


def test_nothing_of_an_earlier_problem_or_dataset_is_submitted(page, site):
    site.http.put("/api/v1/datasets/earlier", content="a,y\n1,2.5\n3,5\n4,4\n")
    page.reload()
    page.get_by_label("Start point").fill("1, 2")
    page.get_by_text("Constraint, seed and more").click()
    page.get_by_label("Constraint", exact=True).select_option("l2_ball")
    page.get_by_text("Constraint, seed and more").click()
    page.get_by_label("Problem", exact=True).select_option("quadratic")
    expect(page.locator(".snippets pre")).to_have_text(re.compile(r"^(?![^$]*(x0|l2_ball))"))

    page.get_by_role("radio", name="Data file").check()
    page.get_by_label("Dataset").select_option("earlier")
    held = []
    page.route("**/datasets/later", lambda route: held.append(route))
    with page.expect_request("**/datasets/later"):
        offer(page, "later.csv", "a,y\n1,2.5\n3,5\n4,4\n")
    submit(page)
    expect(page.locator("form button.primary")).to_have_attribute("aria-busy", "true")
    held[0].continue_()
    assert shown_job(page, site).dataset == "later"


def test_your_code_leads_with_its_command_and_an_expired_sign_in_keeps_the_form(page, site):
    page.get_by_role("radio", name="The best optimizer").check()
    page.locator(".tabs").get_by_text("Python").click()
    expect(page.locator(".snippets pre")).to_contain_text('.result["best"])')
    page.get_by_role("radio", name="Your code").check()
    expect(page.locator("form .code")).to_have_text("halfstep tune -- python train.pyCopy")
    page.get_by_label("Current learning rate").fill("3e-4")
    page.get_by_label("Max runs").fill("6")
    page.get_by_label("Thorough").select_option("yes")
    page.context.clear_cookies()
    submit(page)
    page.get_by_label("Token").fill(site.token)
    page.keyboard.press("Enter")
    expect(page.get_by_label("Max runs")).to_have_value("6")
    submit(page)
    search = shown_job(page, site).spec["search"]
    assert (search["current"], search["max_runs"], search["thorough"]) == (3e-4, 6, True)
    take_refusals(page)


def choose_command(page, name):
    page.get_by_role("radio", name="Your code").check()
    page.get_by_label("How it runs").select_option("command")
    page.get_by_label("Command", exact=True).select_option(name)


def test_a_commands_allowed_names_are_varied_and_the_answer_shows_them(page, site):
    choose_command(page, "wide")
    page.get_by_text("Weight decay and other hyperparameters").click()
    expect(page.get_by_label("Also tune").locator("option")).to_have_text(["none", "wd", "width"])
    page.get_by_label("Metric").fill("loss")
    page.get_by_label("Also tune").select_option("wd")
    page.get_by_label("Values of wd").fill("0:20")
    submit(page)
    expect(page.get_by_label("Values of wd")).to_have_accessible_description(
        re.compile("allows only")
    )
    page.get_by_label("Values of wd").fill("")
    submit(page)
    job = shown_job(page, site)
    wait_until_drawn(page)
    won = job.result["details"]["setting"]["wd"]
    expect(page.locator(".facts div", has_text="started at 0")).to_contain_text(f"{won:.4g}")
    expect(page.get_by_role("heading", name="Final loss against wd")).to_be_visible()
    page.get_by_text("Trials and their logs").click()
    expect(page.get_by_role("row", name="recommended")).to_contain_text(f"{won:.4g}")
    assert len(take_refusals(page)) == 1


def test_ranges_keep_their_kind_of_number_in_snippets_and_repeats(page, site):
    page.get_by_role("radio", name="Your code").check()
    page.get_by_label("How it runs").select_option("external")
    page.get_by_label("Name", exact=True).fill("ranges")
    page.get_by_text("Weight decay and other hyperparameters").click()
    typed = {
        "clip": "1.0:10.0",
        "warmup": "0:500",
        "wd": "1e-4:1:log",
        "act": "relu, it's, true, 2",
    }
    for row, (name, values) in enumerate(typed.items()):
        page.locator(f"[name='vary.{row}.name']").fill(name)
        page.get_by_label(f"Values of {name}").fill(values)
    page.get_by_label("Current wd").fill("0.01")
    snippet = page.locator(".snippets pre")
    expect(snippet).to_contain_text("--vary wd=0.0001:1:log@0.01")
    page.locator(".tabs").get_by_text("Python").click()
    expect(snippet).to_contain_text('"clip": {"low": 1.0, "high": 10.0')
    submit(page)
    expect(page.get_by_text("**setting")).to_be_visible()
    page.get_by_role("button", name="Cancel").click()
    page.get_by_role("button", name="Run again").click()
    page.get_by_role("button", name="Cancel").click()
    page.get_by_role("link", name="Edit and run").click()
    submit(page)
    expect(page.get_by_text("**setting")).to_be_visible()
    # As text, since 1 == 1.0.
    [first, *others] = [repr(job.spec) for job in site.client.jobs.list(text="ranges").jobs]
    assert others == [first] * 2
    for part in ("'low': 1.0, 'high': 10.0", "'low': 0, 'high': 500,", "'relu', \"it's\", True, 2"):
        assert part in first


def test_whole_numbers_are_offered_as_sizes_first_and_a_size_has_no_field_of_its_own(page):
    choose_command(page, "wide")
    page.get_by_label("Steps").fill("30")
    page.get_by_role("radio", name="For a larger size").check()
    expect(page.get_by_label("What grows").locator("option")).to_have_text(["width", "wd", "steps"])
    page.get_by_label("What grows").select_option("steps")
    expect(page.get_by_role("textbox", name="Steps")).to_have_count(0)
    expect(page.locator(".snippets pre")).not_to_contain_text("--steps")


def test_a_prediction_is_started_shown_listed_and_set_beside_a_study(page, site):
    choose_command(page, "wide")
    page.get_by_role("radio", name="For a larger size").check()
    page.get_by_label("Sizes to tune at").fill("8, 16, 32")
    page.get_by_label("Size to predict at").fill("128")
    run_snippet(page, site, "Command line")
    submit(page)
    job = shown_job(page, site)
    assert [each.spec for each in site.client.jobs.list(kind="scale").jobs] == [job.spec] * 2
    expect(page.get_by_role("heading", name="Predicted, not run")).to_be_visible()
    wait_until_drawn(page)
    expect(page.locator(".legend")).to_contain_text("predicted")
    page.get_by_text("Trials and their logs").click()
    page.get_by_role("button", name="Log of trial 0 of width=16").click()
    expect(page.get_by_role("dialog")).to_contain_text("the width is 16")
    page.goto(f"{site.url}/#/jobs?kind=scale")
    expect(page.locator("tbody tr").first).to_contain_text("predicted, not run")
    study = site.client.jobs.wait(site.client.jobs.submit({"problem": "kink", "steps": 20}).id)
    page.goto(f"{site.url}/#/side-by-side?job={job.id}&job={study.id}")
    expect(page.get_by_role("cell", name="predicted at width = 128, not run")).to_be_visible()
    checked = {"kind": "scale", "problem": "rosenbrock", "name": "with a check"}
    checked["scale"] = {"over": "steps", "sizes": [10, 20, 40], "to": 80, "check": True}
    site.client.jobs.wait(site.client.jobs.submit(checked).id)
    page.goto(f"{site.url}/#/jobs?kind=scale")
    expect(page.get_by_role("row", name="with a check")).to_contain_text("measured")
