import json
import resource
import sys

import psutil
import pytest
from live_server import TOKEN, LiveServer
from postgres import free_port
from samples import QUICK, on_table, write_table

from halfstep.optimizers.errors import InputError
from halfstep.service.client import Client
from halfstep.service.errors import UnavailableError

COMMAND = {"name": "command", "command": "train"}


def newest(site):
    return [job.id for job in site.client.jobs.list(limit=1).jobs]


@pytest.mark.parametrize(
    ("body", "field", "words"),
    [
        ('{"problem": {"name": "quadratic", "offset": NaN}}', "problem.offset", "finite"),
        ('{"problem": {"name": "quadratic", "offset": 1e999}}', "problem.offset", "finite"),
        ('{"problem": "kink", "search": {"name": "edge", "low": -Infinity}}', "search.low", "inf"),
        ('{"problem": "rosenbrok"}', "problem.name", "'rosenbrock'"),
        ('{"problem": "kink", "stepz": 3}', "stepz", "'steps'"),
        ('{"problem": "kink", "steps": 1e12}', "steps", "100000000"),
        (
            '{"problem": "kink", "search": {"name": "random", "trials": 1e9}}',
            "search.trials",
            "5000",
        ),
        ('{"problem": {"name": "logistic", "dataset": "absent"}}', "problem.dataset", "absent"),
        ("{}", "problem", "required"),
        ('{"problem": ', "", "not valid JSON"),
        ("", "", "not valid JSON"),
        ('{"name": "\\ud800"}', "", "not valid JSON"),
        pytest.param("[" * 100_000, "", "recursion limit", id="deep"),
    ],
)
def test_a_wrong_spec_names_its_field_and_makes_no_job(site, body, field, words):
    before = newest(site)
    reply = site.http.post("/api/v1/jobs", content=body)
    [fault] = reply.json()["faults"]
    assert (reply.status_code, fault["field"]) == (422, field)
    assert words in fault["message"]
    assert newest(site) == before


def test_no_request_names_a_command_or_a_path(site, tmp_path):
    write_table(tmp_path / "private.csv")
    problems = [
        {"name": "command", "argv": [sys.executable, "-c", "print('loss=1')", "{step_size}"]},
        {"name": "command", "command": "other"},
        {**COMMAND, "cwd": str(tmp_path)},
        {**COMMAND, "env": {"A": "b"}},
        on_table(str(tmp_path / "private.csv"))["problem"],
        on_table("../config.toml")["problem"],
    ]
    for problem in problems:
        job = site.http.post("/api/v1/jobs", json={"problem": problem})
        body = {"cron": "@daily", "spec": {"problem": problem}}
        schedule = site.http.put("/api/v1/schedules/refused", json=body)
        assert (job.status_code, schedule.status_code) == (422, 422)
        assert schedule.json()["faults"][0]["field"].startswith("spec.problem.")


def test_bodies_past_the_limits_are_refused_with_or_without_a_length(site):
    for content in (b" " * 2**21, iter([b" " * 2**20] * 2)):
        reply = site.http.post("/api/v1/jobs", content=content)
        assert (reply.status_code, "limits.body_mb" in reply.text) == (413, True)
    before = set(site.home.glob("datasets/*"))
    reply = site.http.put("/api/v1/datasets/huge", content=iter([b"1,2\n" * 2**18] * 5))
    assert (reply.status_code, "limits.upload_mb" in reply.text) == (413, True)
    assert set(site.home.glob("datasets/*")) == before


@pytest.mark.parametrize("content", [b"", b"\x00\x01\x02\xff" * 100])
def test_an_unreadable_upload_is_refused_and_not_kept(site, content):
    reply = site.http.put("/api/v1/datasets/unreadable", content=content)
    assert reply.status_code == 422
    assert str(site.home) not in reply.text
    assert site.http.get("/api/v1/datasets/unreadable").status_code == 404


def test_odd_text_is_stored_and_sought_as_text(server):
    name = "<script>'; -- %_\\ =1+1 γ"
    job = server.client.jobs.submit({**QUICK, "name": name})
    assert server.client.jobs.list(text="%_\\", limit=1).jobs[0].name == name
    assert server.client.jobs.list(text="%nothing%").jobs == []
    assert server.http.get(f"/api/v1/jobs/{job.id}%00").status_code == 404


def test_an_unknown_path_gets_json(site):
    unknown, misused = site.http.post("/jobs"), site.http.post("/api/v1/datasets/table")
    assert (unknown.status_code, "/api/v1" in unknown.json()["detail"]) == (404, True)
    assert (misused.status_code, "method" in misused.json()["detail"]) == (405, True)


def test_an_upload_that_curl_has_mangled_leaves_the_earlier_version(site):
    url, table = "/api/v1/datasets/mangled", b"a,b,y\n1,2,3\n4,5,7\n2,9,1\n"
    assert site.http.put(url, content=table).status_code == 200
    for mangled in ({"content": table.replace(b"\n", b"")}, {"files": {"file": table}}):
        reply = site.http.put(url, **mangled)
        assert (reply.status_code, "curl -T" in reply.text) == (422, True)
    assert "the newest version is 1" in site.http.get(f"{url}@2").json()["detail"]
    assert "all its versions" in site.http.delete(f"{url}@1").json()["detail"]


def test_a_wrong_loss_is_named_once(site):
    reply = site.http.post("/api/v1/jobs/any/tell", json={"lease": "x", "losses": [1, "high"]})
    assert [fault["field"] for fault in reply.json()["faults"]] == ["losses.1"]


def test_the_client_takes_the_apis_own_url(site):
    with Client(f"{site.url}/api/v1/", TOKEN) as client:
        assert client.catalog()


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda client: client.tune("rosenbrok"), "did you mean 'rosenbrock'"),
        (lambda client: client.tune(print), "a function is for `work`"),
        (lambda client: client.tune(on_table(object())), "datasets.put"),
        (lambda client: client.datasets.put("table", b"a,b"), "a file's path"),
        (lambda client: client.jobs.wait({"id": "a"}), "a job's id"),
        (lambda client: client.jobs.delete(""), "a job's id"),
    ],
)
def test_the_client_explains_a_wrong_argument(site, call, words):
    with pytest.raises(InputError, match=words):
        call(site.client)


def test_the_client_raises_what_the_server_refused(site):
    with pytest.raises(InputError, match=r"optimizer\.name: unknown optimizer 'adan'"):
        site.client.tune({"problem": "kink", "optimizer": "adan"})
    with pytest.raises(InputError, match="steps"):
        site.client.tune({"problem": "kink", "steps": float("nan")})
    with pytest.raises(InputError, match="cannot read"):
        site.client.datasets.put("absent", site.home / "absent.csv")
    nowhere = Client(f"127.0.0.1:{free_port()}", "token")
    with nowhere, pytest.raises(UnavailableError, match="cannot reach"):
        nowhere.catalog()


@pytest.mark.skipif(sys.platform != "linux", reason="sets another process's limit")
def test_a_full_disk_fails_the_request_and_damages_nothing(tmp_path):
    edge = write_table(tmp_path / "small.csv")
    write_table(tmp_path / "large.csv", rows=30_000)
    with LiveServer(tmp_path / "home") as server:
        server.client.datasets.put("table", tmp_path / "small.csv")
        process = psutil.Process(server.process.pid)
        usual = process.rlimit(resource.RLIMIT_FSIZE)
        process.rlimit(resource.RLIMIT_FSIZE, (2**16, usual[1]))
        upload = server.http.put(
            "/api/v1/datasets/table", content=(tmp_path / "large.csv").read_bytes()
        )
        job = server.http.post("/api/v1/jobs", content=json.dumps(QUICK))
        process.rlimit(resource.RLIMIT_FSIZE, usual)

        assert (upload.status_code, "disk is full" in upload.text) == (507, True)
        assert (job.status_code, "disk" in job.text) in [(503, True), (507, True)]
        assert len(list(server.home.glob("datasets/*"))) == 1
        assert server.client.jobs.list().jobs == []
        assert server.client.tune(on_table("table")).gamma_div == pytest.approx(edge, rel=0.02)
