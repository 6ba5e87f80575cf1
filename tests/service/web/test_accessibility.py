"""The page by keyboard alone, under axe, and at the width of a phone."""

from axe_playwright_python.sync_playwright import Axe
from chromium import DESKTOP, PHONE, open_job, shown_job, take_refusals, wait_until_drawn
from playwright.sync_api import expect

TABLE = "a,b,y\n" + "".join(f"{k},{k % 3},{k % 2}\n" for k in range(12))


def tab_to(page, target):
    expect(target).to_be_attached()
    for _ in range(60):
        if target.evaluate("element => element === document.activeElement"):
            return
        page.keyboard.press("Tab")
    raise AssertionError(f"Tab never reaches {target}")


def test_from_a_file_to_the_answer_and_its_report_by_keyboard_alone(page, site):
    keys = page.keyboard
    tab_to(page, page.get_by_role("radio", name="Test problem"))
    keys.press("ArrowRight")
    keys.press("ArrowRight")
    tab_to(page, page.get_by_label("Drop a file here"))
    with page.expect_file_chooser() as chooser:
        keys.press("Space")
    chooser.value.set_files({"name": "keys.csv", "mimeType": "text/csv", "buffer": TABLE.encode()})
    expect(page.get_by_label("Target")).to_be_visible()
    tab_to(page, page.get_by_label("Optimizer", exact=True))
    keys.press("ArrowDown")
    keys.press("Tab")
    keys.type("50\n")
    spec = shown_job(page, site).spec
    assert (spec["problem"]["dataset"], spec["optimizer"]["name"]) == ("keys", "momentum")
    assert spec["steps"] == 50

    tab_to(page, page.get_by_role("link", name="Download the report"))
    with page.expect_download():
        keys.press("Enter")
    tab_to(page, page.locator("summary", has_text="Trials"))
    keys.press("Enter")
    expect(page.get_by_role("columnheader", name="Verdict")).to_be_visible()


def audit(page):
    """Axe's findings, light at a desk and dark on a phone, where the page must also fit."""
    found = []
    for scheme, viewport in (("dark", PHONE), ("light", DESKTOP)):
        page.emulate_media(color_scheme=scheme)
        page.set_viewport_size(viewport)
        page.wait_for_function("() => document.documentElement.scrollWidth <= innerWidth")
        for violation in Axe().run(page).response["violations"]:
            found.append((scheme, violation["id"], [node["html"] for node in violation["nodes"]]))
    return found


def test_axe_finds_nothing_in_the_form_and_the_lists(page, site):
    site.http.put("/api/v1/datasets/axe", content=TABLE)
    site.client.schedules.put("axe", "@yearly", {"problem": "quadratic", "steps": 50})
    site.client.jobs.wait(site.client.schedules.run("axe").id)
    page.goto(f"{site.url}/#/?dataset=axe")
    expect(page.get_by_label("Target")).to_be_visible()
    page.get_by_text("Weight decay and other hyperparameters").click()
    page.get_by_label("Also tune").fill("l2")
    page.get_by_label("Repeat on a schedule").check()
    page.get_by_role("button", name="Save the schedule").click()
    expect(page.locator("[aria-invalid]")).to_be_visible()
    page.locator("details").evaluate_all("all => all.forEach((each) => (each.open = true))")
    assert audit(page) == []
    for path in ("jobs", "datasets", "datasets/axe", "schedules", "schedules/axe"):
        page.goto(f"{site.url}/#/{path}")
        expect(page.get_by_role("heading", level=1)).to_have_text(
            path.split("/")[-1], ignore_case=True
        )
        expect(page.get_by_role("table")).to_be_visible()
        assert audit(page) == [], path
    page.context.clear_cookies()
    expect(page.get_by_role("heading", name="Sign in")).to_be_visible()
    assert audit(page) == []
    take_refusals(page)


def test_axe_finds_nothing_in_jobs_and_their_report(page, site):
    compared = {"kind": "compare", "problem": "kink", "optimizers": ["gd", "adam"], "steps": 30}
    open_job(page, site, {**compared, "name": "a comparison"})
    assert audit(page) == []
    job = open_job(page, site, {"name": "x" * 200, "problem": "rosenbrock", "steps": 50})
    page.locator("summary", has_text="Trials").click()
    expect(page.get_by_role("table")).to_be_visible()
    assert audit(page) == []
    page.goto(f"{site.url}/api/v1/jobs/{job.id}/report")
    wait_until_drawn(page)
    assert audit(page) == []
