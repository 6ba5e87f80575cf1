"""`halfstep scale`, here and through a server."""

import json

import pytest
from command_line import answer, halfstep, stored_jobs
from live_server import TOKEN, LiveServer
from scripts import write_script

# The curvature is the width, so the edge is 2/width.
WIDE = """
    width, x = int(sys.argv[2]), [1.0, 1.0]
    print("width", width)
    for _ in range(60):
        print(f"loss={x[0] * x[0] + x[1] * x[1]}")
        x = [x[0] - lr * width * x[0], x[1] - lr * width * x[1] / 100]
"""
LADDER = ["--over", "width=8,16,32", "--to", "128"]


def test_a_script_is_predicted_and_checked_and_each_size_keeps_its_logs(work):
    result = answer("scale", *LADDER, "--check", "--", *write_script(work, WIDE), "{width}")
    assert [study["size"] for study in result["sizes"]] == [8, 16, 32]
    assert result["exponent"] == pytest.approx(-1, abs=0.35)
    assert max(result["predicted"], result["recommended"]) < 2 / 128
    [job] = stored_jobs()
    assert job.title == "train.py, to width 128"
    for size in ("8", "128"):
        assert halfstep("jobs", "log", job.id, "0", "--size", size).stdout.startswith(
            f"width {size}\n"
        )
    assert "size: is required" in halfstep("jobs", "log", job.id, "0").stderr


def test_a_size_with_no_answer_exits_with_1(work):
    command = write_script(work, "print('loss=1.0')")
    ran = halfstep("scale", "--json", *LADDER, "--max-trials", "2", "--", *command, "{width}")
    assert ran.exit_code == 1, ran.output
    assert json.loads(ran.stdout)["predicted"] is None


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("", "--over width=32,64,128 --to 512"),
        ("--over width=8,16,32", "--to 512"),
        ("--over width --to 64", "must look like"),
        ("--over width=8,16 --to 64", "at least 3"),
        ("--over depth=1,2,3 --to 6", "{width} has no range"),
        ("--over seed=1,2,3 --to 6", "seed cannot be varied"),
    ],
)
def test_bad_input_exits_with_2_before_any_job(work, options, message):
    ran = halfstep("scale", *options.split(), "--", *write_script(work, WIDE), "{width}")
    assert (ran.exit_code, stored_jobs()) == (2, [])
    assert message in ran.stderr


def test_a_server_runs_only_the_sizes_that_it_allows(work, tmp_path, monkeypatch):
    argv = json.dumps([*write_script(work, WIDE), "{width}"])
    config = f"[commands.wide]\nargv = {argv}\ncwd = '{work}'\nvary.width = {{low = 1, high = 32}}"
    monkeypatch.setenv("HALFSTEP_TOKEN", TOKEN)
    with LiveServer(tmp_path / "server", config) as server:
        asked = ["--server", server.url, "--command", "wide", *LADDER]
        refused = halfstep("scale", *asked, "--check")
        assert refused.exit_code == 2
        assert "allows only whole numbers from 1 to 32" in refused.stderr
        assert answer("scale", *asked)["predicted"] < 2 / 128
        [job] = server.client.jobs.list(kind="scale").jobs
        assert server.client.jobs.log(job.id, 0, size=16).startswith("width 16\n")
        assert "(predicted)" in halfstep("jobs", "list", "--server", server.url).stdout


def test_a_target_too_far_to_run_anything_names_no_logs(work):
    ran = halfstep("scale", *LADDER[:3], "99999", "--", *write_script(work, WIDE), "{width}")
    assert (ran.exit_code, "too far" in ran.stdout, "Logs" in ran.stdout) == (1, True, False)
