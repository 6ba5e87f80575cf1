"""A reply that comes after the user has moved on changes nothing that they see."""

from chromium import open_job
from playwright.sync_api import expect

TABLE = b"a,y\n1,2.5\n3,5\n4,4\n"
QUICK = {"problem": "kink", "steps": 20}


def hold(page, url, act):
    """Do `act`, and hold back the reply to its request. Calling the result lets it through."""
    held = []
    page.route(url, lambda route: held.append((route, route.fetch())), times=1)
    act()
    while not held:
        page.wait_for_timeout(20)

    def release():
        [(route, response)] = held
        route.fulfill(response=response)
        page.wait_for_timeout(500)  # What must not happen has no event to wait for.

    return release


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


def visit(page, section):
    page.get_by_role("navigation").get_by_text(section).click()
    expect(page).to_have_title(f"{section} · halfstep")


def offer(page, name):
    file = {"name": f"{name}.csv", "mimeType": "text/csv", "buffer": TABLE}
    return lambda: page.get_by_label("Drop a file here").set_input_files(file)


def test_a_job_that_is_started_renamed_or_deleted_pulls_no_one_back(page, site):
    def stays_away(url, name):
        release = hold(page, url, button(page, name).click)
        visit(page, "Datasets")
        release()
        assert (page.url, page.title()) == (f"{site.url}/#/datasets", "Datasets · halfstep")

    page.on("dialog", lambda dialog: dialog.accept("renamed"))
    stays_away("**/jobs?wait=*", "Find the learning rate")
    for url, name in {"**/rename": "Rename", "**/jobs/*": "Delete"}.items():
        open_job(page, site, QUICK | {"name": name})
        stays_away(url, name)


def test_an_upload_leaves_alone_what_was_typed_since(page):
    page.get_by_role("radio", name="Data file").check()
    release = hold(page, "**/datasets/slow", offer(page, "slow"))
    page.get_by_role("radio", name="Test problem").check()
    page.get_by_label("Start point").fill("1, 2")
    release()
    expect(page.get_by_label("Start point")).to_have_value("1, 2", timeout=1000)

    page.get_by_role("radio", name="Data file").check()
    release = hold(page, "**/datasets/slower", offer(page, "slower"))
    visit(page, "Jobs")
    page.get_by_role("navigation").get_by_text("New").click()
    page.get_by_label("Steps").fill("77")
    release()
    page.reload()
    assert page.get_by_label("Steps").input_value() == "77"


def test_of_two_uploads_the_later_is_chosen(page):
    page.get_by_role("radio", name="Data file").check()
    release = hold(page, "**/datasets/former", offer(page, "former"))
    offer(page, "latter")()
    page.wait_for_timeout(2000)
    release()
    expect(page.get_by_label("Dataset")).to_have_value("latter")


def test_an_old_reading_of_a_schedule_does_not_undo_its_pause(page, site):
    site.client.schedules.put("late", "0 0 29 2 *", QUICK)
    page.goto(f"{site.url}/#/schedules/late")
    expect(button(page, "Pause")).to_be_visible()
    release = hold(page, "**/schedules/late", lambda: None)
    button(page, "Pause").click()
    expect(button(page, "Resume")).to_be_visible()
    release()
    assert button(page, "Resume").is_visible()
