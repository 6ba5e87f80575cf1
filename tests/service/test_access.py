import re
import stat
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor

import httpx2
import pytest
from fastapi.routing import iter_route_contexts
from live_server import HALFSTEP, LiveServer, environment
from samples import QUICK

from halfstep.service.access import issue
from halfstep.service.api.app import create_app
from halfstep.service.api.state import Server
from halfstep.service.core import Service
from halfstep.service.home import Home

OPEN = {"/", "/healthz", "/docs", "/openapi.json", "/favicon.ico"}


@pytest.fixture
def stranger(site):
    with httpx2.Client(base_url=site.url, trust_env=False) as client:
        yield client


def test_every_route_is_closed_without_the_token(site, stranger, tmp_path):
    with Service(Home(tmp_path)) as service:
        routes = list(iter_route_contexts(create_app(Server(service), "token").routes))
    paths = {route.path for route in routes if not route.path.startswith("/assets")}
    assert {"/api/v1/jobs/{job_id}/events", "/dashboard", "/api/studies", "/metrics"} < paths
    for path in paths - OPEN:
        for method in ("GET", "HEAD", "POST", "PUT", "PATCH", "DELETE"):
            for headers in ({}, {"Authorization": "Bearer wrong"}):
                reply = stranger.request(method, re.sub(r"\{.*?\}", "1", path), headers=headers)
                assert reply.status_code == 401, (method, path)
    assert stranger.get("/healthz").status_code == 200


def test_the_printed_link_sets_a_cookie_that_is_not_the_token(site, stranger):
    reply = stranger.get(site.link)
    assert (reply.status_code, reply.headers["Location"].partition("#")[0]) == (303, "/")
    assert "httponly" in reply.headers["Set-Cookie"].lower()
    assert site.token not in reply.headers["Set-Cookie"]
    assert stranger.get("/api/v1/jobs").status_code == 200


def test_the_cookie_changes_nothing_without_the_key(site, stranger):
    key = stranger.get(site.link).headers["Location"].partition("#key=")[2]
    [cookie] = stranger.cookies.values()
    for given, status in (("", 401), (cookie, 401), (key, 202)):
        reply = stranger.post("/api/v1/jobs", json=QUICK, headers={"Halfstep-Key": given})
        assert reply.status_code == status
    assert stranger.delete(reply.headers["Location"]).status_code == 401
    assert stranger.get(f"/?ticket={cookie}").status_code == 401


def test_the_server_ends_a_cookie_after_twelve_hours(site, stranger):
    stranger.get(site.link)
    [(name, cookie)] = stranger.cookies.items()
    stranger.cookies.clear()
    now = int(time.time())
    assert int(cookie.partition(".")[0]) == pytest.approx(now + 12 * 3600, abs=100)
    stretched = f"{now + 13 * 3600}.{cookie.partition('.')[2]}"
    old, from_a_wrong_clock = (issue(site.token, "cookie", now + s) for s in (-1, 365 * 86400))
    for given, status in ((cookie, 200), (stretched, 401), (old, 401), (from_a_wrong_clock, 401)):
        reply = stranger.get("/api/v1/jobs", headers={"Cookie": f"{name}={given}"})
        assert reply.status_code == status


def test_the_token_command_prints_a_link_that_works(site, stranger):
    stranger.get(site.run("token", "--link", site.url).stdout.strip())
    assert stranger.get("/api/v1/jobs").status_code == 200


def test_a_wrong_or_old_link_signs_nobody_in(site, stranger):
    old, forged = issue(site.token, "ticket", expires=1), issue("another token", "ticket")
    for query in ("token=wrong", "token=", f"ticket={old}", f"ticket={forged}", "ticket=².x"):
        assert stranger.get(f"/?{query}").status_code == 401
    assert stranger.get(f"/api/v1/jobs?token={site.token}").status_code == 401


def test_other_sites_are_refused_even_with_the_token(site):
    def status(**headers):
        return site.http.post("/api/v1/jobs", json=QUICK, headers=headers).status_code

    assert status(Origin=site.url) == 202
    assert status(Host=f"localhost:{site.port}") == 202
    for origin in ("http://elsewhere.example", "http://127.0.0.1:1", "null"):
        assert status(Origin=origin) == 403
    assert status(Host="elsewhere.example", Origin="http://elsewhere.example") == 403


def test_the_token_is_in_no_log(site, stranger):
    stranger.get(f"/?token={site.token}")
    stranger.post(f"/api/v1/{site.token}?token={site.token}")
    site.http.post(f"/api/v1/jobs/{site.token}/cancel")
    site.client.tune(QUICK)
    assert site.token not in site.printed + site.log() + site.http.get("/metrics").text


def test_without_auth_hosts_are_still_checked(tmp_path):
    config = 'allowed_hosts = ["tuner.example"]'
    with LiveServer(tmp_path / "home", config, arguments=["--no-auth"]) as server:
        del server.http.headers["Authorization"]
        for host, status in (("tuner.example", 200), ("elsewhere.example", 403)):
            assert server.http.get("/api/v1/jobs", headers={"Host": host}).status_code == status


@pytest.mark.parametrize(
    ("arguments", "config", "words"),
    [
        (["--no-auth", "--host", "0.0.0.0"], "", "loopback only"),
        ([], "wrokers = 2", "did you mean 'workers'"),
        ([], "[commands.train]\nargv = 3", "commands.train"),
        ([], "workers = ", "config.toml"),
    ],
)
def test_serve_refuses_bad_settings(tmp_path, arguments, config, words):
    (tmp_path / "config.toml").write_text(config)
    command = [*HALFSTEP, "serve", "--port", "0", *arguments]
    done = subprocess.run(command, env=environment(tmp_path), capture_output=True, text=True)
    assert (done.returncode, words in done.stderr) == (2, True)


def test_a_port_in_use_is_named(site):
    done = site.run("serve", "--port", str(site.port))
    assert (done.returncode, f"cannot listen on 127.0.0.1:{site.port}" in done.stderr) == (1, True)


def test_the_token_is_made_once_for_its_owner_alone(tmp_path, monkeypatch):
    monkeypatch.delenv("HALFSTEP_TOKEN", raising=False)
    home = Home(tmp_path / "home")
    with ThreadPoolExecutor(8) as pool:
        [token] = set(pool.map(lambda _: home.token(), range(8)))
    assert len(token) >= 32
    assert stat.S_IMODE((home.path / "token").stat().st_mode) == 0o600
    assert stat.S_IMODE(home.path.stat().st_mode) == 0o700


def test_stored_data_is_private_even_in_an_open_home(site):
    site.client.tune(QUICK)
    shown = [path.name for path in site.home.iterdir() if path.stat().st_mode & 0o077]
    assert shown == []


def test_metrics_parse_and_count(site):
    from prometheus_client.parser import text_string_to_metric_families

    def succeeded():
        families = {
            f.name: f for f in text_string_to_metric_families(site.http.get("/metrics").text)
        }
        return {s.labels["state"]: s.value for s in families["halfstep_jobs"].samples}["succeeded"]

    before = succeeded()
    site.client.tune(QUICK)
    assert succeeded() == before + 1
