"""Schemathesis, against the server's own OpenAPI document."""

import subprocess
import sys

import pytest
from live_server import LiveServer
from samples import QUICK, write_table

from halfstep.service.api.examples import SPECS

CONFORMS = ("status_code", "content_type", "response_schema")
CHECKS = ",".join(["not_a_server_error", *(f"{part}_conformance" for part in CONFORMS)])
# Generated jobs may be huge, and generated waits long.
LIMITS = "workers = 1\n[limits]\njob_seconds = 1\njob_memory_mb = 1000"


def fuzz(folder, examples, database=None):
    write_table(folder / "table.csv")
    with LiveServer(folder / "home", LIMITS, database) as server:
        server.client.datasets.put("known", folder / "table.csv")
        server.client.schedules.put("known", "@yearly", QUICK)
        job = server.client.jobs.wait(server.client.schedules.run("known").id)
        (folder / "schemathesis.toml").write_text(
            f'[parameters]\n"query.wait" = 0\n'
            f'[[operations]]\ninclude-method = "GET"\n'
            f'parameters = {{ "path.job_id" = "{job.id}", "path.name" = "known" }}\n'
        )
        command = [sys.executable, "-m", "schemathesis.cli", "run", f"{server.url}/openapi.json"]
        options = ["--checks", CHECKS, "--phases", "examples,fuzzing", "--seed", "0"]
        options += ["-n", str(examples), "-H", f"Authorization: Bearer {server.token}"]
        options += ["--suppress-health-check", "all", "--generation-database", "none"]
        done = subprocess.run([*command, *options], cwd=folder, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr
        assert "Traceback" not in server.log()


def test_no_reply_is_a_5xx_or_breaks_its_schema(tmp_path):
    fuzz(tmp_path, examples=12)


@pytest.mark.parametrize("name", sorted(set(SPECS) - {"external"}))
def test_the_documented_examples_run(site, name):
    job = site.http.post("/api/v1/jobs?wait=100", json=SPECS[name]["value"]).json()
    assert (job["state"], job["result"]["kind"]) == ("succeeded", name)
