import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest
from live_server import LiveServer
from samples import QUICK, essence, write_table


def study_id(server, job_id):
    return server.client.jobs.trials(job_id).studies[job_id]


def test_the_dashboard_is_read_only(server):
    job_id = server.client.tune(QUICK).optuna_study
    url = f"/api/studies/{study_id(server, job_id)}"
    for method, path in (("DELETE", url), ("POST", f"{url}/rename"), ("PUT", f"{url}/note")):
        assert server.http.request(method, path, json={}).status_code == 405
    assert server.http.get(url).json()["name"] == f"quadratic · {job_id}"


def test_the_best_trial_is_the_answer_and_no_blow_up_flattens_the_curves(server):
    result = server.client.tune({"problem": "rosenbrock", "name": "Überprüfung"})
    shown = server.http.get(f"/api/studies/{study_id(server, result.optuna_study)}").json()
    [best] = shown["best_trials"]
    assert float(best["params"][0]["param_external_value"]) == result.recommended
    values = [point["value"] for each in shown["trials"] for point in each["intermediate_values"]]
    assert result.loss.start / 2 < max(values) < 4 * result.loss.start
    listed = server.http.get("/api/studies").json()["study_summaries"]
    assert listed[-1]["study_name"] == f"Überprüfung · {result.optuna_study}"


def test_each_study_has_its_own_page_and_the_list_holds_no_answers(server):
    results = [server.client.tune({**QUICK, "name": f"n{k}", "steps": k}) for k in (20, 30, 40)]
    listed = server.http.get("/api/studies").json()["study_summaries"][-3:]
    assert all("user_attrs" not in each and each["directions"] == ["minimize"] for each in listed)
    with ThreadPoolExecutor(6) as pool:
        urls = [f"/api/studies/{each['study_id']}" for each in listed]
        pages = [reply.json() for reply in pool.map(server.http.get, urls * 4)]
    for page, each, result in zip(pages, listed * 4, results * 4, strict=True):
        assert page["name"] == each["study_name"]
        assert {"key": "total_steps", "value": str(result.total_steps)} in page["user_attrs"]


def test_a_malformed_request_is_refused(server):
    url = f"/api/studies/{study_id(server, server.client.tune(QUICK).optuna_study)}"
    for after in ("x", "", "-1", "%ff", "1&after=x"):
        assert server.http.get(f"{url}?after={after}").status_code == 400
    assert server.http.get(f"{url}/plot/pareto_front").status_code == 404
    for number in ("999999", "-1", "9" * 30, "9" * 5000, "x"):
        for path in ("csv/N", "api/studies/N", "api/studies/N/plot/edf"):
            assert server.http.get("/" + path.replace("N", number)).status_code == 404


def test_a_new_study_never_shows_a_deleted_ones_trials(server):
    old = server.client.tune({**QUICK, "search": "hyperband"})
    url = f"/api/studies/{study_id(server, old.optuna_study)}"
    assert len(server.http.get(url).json()["trials"]) == old.trials
    server.client.jobs.delete(old.optuna_study)
    new = server.client.tune(QUICK)
    shown = server.http.get(f"/api/studies/{study_id(server, new.optuna_study)}").json()
    assert len(shown["trials"]) == new.trials != old.trials
    assert server.http.get(url).status_code == 404


def test_polling_the_dashboard_changes_no_result(server):
    spec = {"problem": "rosenbrock", "steps": 4000}
    calm = server.client.tune(spec).optuna_study
    job = server.client.jobs.submit(spec)
    with ThreadPoolExecutor(1) as pool:
        waiting = pool.submit(server.client.jobs.wait, job.id)
        while not waiting.done():
            for number in server.client.jobs.trials(job.id).studies.values():
                assert server.http.get(f"/api/studies/{number}").status_code == 200
    assert essence(server.client, job.id) == essence(server.client, calm)


def test_its_script_is_served_to_a_client_that_names_no_encoding(site):
    request = site.http.build_request("HEAD", "/static/bundle.js")
    del request.headers["Accept-Encoding"]
    assert site.http.send(request).status_code == 200


def test_the_wine_study(site, shared_data):
    site.client.datasets.put("wine", shared_data / "winequality-red.csv")
    problem = {"name": "least_squares", "dataset": "wine", "target": "quality"}
    result = site.client.tune({"problem": problem, "search": "hyperband"})
    assert result.gamma_div == pytest.approx(5.45e-4, rel=0.02)
    assert result.recommended == result.gamma_div / 2


@pytest.mark.skipif(not shutil.which("chromium"), reason="needs chromium on the PATH")
def test_a_browser_shows_the_answer_and_the_trials_after_a_restart(tmp_path):
    from playwright.sync_api import expect, sync_playwright

    edge = write_table(tmp_path / "table.csv")
    with LiveServer(tmp_path / "home") as server, sync_playwright() as playwright:
        server.http.put("/api/v1/datasets/table", content=(tmp_path / "table.csv").read_bytes())
        spec = {"problem": {"name": "least_squares", "dataset": "table"}, "search": "hyperband"}
        job = server.http.post("/api/v1/jobs?wait=100", json=spec).json()
        assert job["result"]["gamma_div"] == pytest.approx(edge, rel=0.02)
        before = essence(server.client, job["id"])
        server.restart()
        assert essence(server.client, job["id"]) == before

        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page, errors = browser.new_page(), []
        page.set_default_timeout(90_000)
        page.request.get(server.link)
        page.on("pageerror", errors.append)
        study = f"{server.url}/dashboard/studies/{study_id(server, job['id'])}"
        page.goto(f"{study}/note")
        answer = f"Use γ = {job['result']['recommended']:.4g}"
        expect(page.get_by_text(answer).first).to_be_visible(timeout=90_000)
        page.locator("a[href$='/trials']").click()
        expect(page.get_by_text(f"{job['result']['trials']} Trials").first).to_be_visible(
            timeout=60_000
        )
        page.goto(f"{server.url}/dashboard")
        page.get_by_text(f"least_squares on table · {job['id']}").click()
        expect(page.get_by_text("1–5 of ").first).to_be_visible(timeout=60_000)  # Its attributes.
        browser.close()
    assert errors == []
