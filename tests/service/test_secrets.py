"""Secrets in commands, on command lines and in the home."""

import json
import os
import stat
import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st
from live_server import HALFSTEP, LiveServer, environment
from postgres import PASSWORD

from halfstep.service.core import Service
from halfstep.service.home import Home
from halfstep.studies.runners.log import Log
from halfstep.studies.storage.masking import masked, secrets_of

FORMS = [
    ["env", "WANDB_API_KEY=%", "python"],
    ["--hf-token=%"],
    ["--hub_token", "%", "--lr", "{step_size}"],
    ["--password", "%"],
    ["+logger.wandb.api_key=%"],
    ["env", "AWS_SECRET_ACCESS_KEY=%", "COMET_KEY=%"],
    ["sh", "-c", "HF_TOKEN=% python train.py --lr {step_size}"],
    ["sh", "-c", "wandb login % && python train.py --api-key '%' --lr 1"],
    ["--store", "postgresql://me:%@db/runs"],
    ["-H", "Authorization: Bearer %"],
    ["--config", '{"token": "%", "depth": 3}'],
]


def shown(argv, env=None):
    return masked({"problem": {"argv": argv, "env": env or {}}})["problem"]


@pytest.mark.parametrize("form", FORMS, ids=" ".join)
@given(st.from_regex(r"[a-z0-9][A-Za-z0-9_+.=-]{7,40}", fullmatch=True))
def test_a_secret_and_nothing_else_is_masked(form, secret):
    argv = [word.replace("%", secret) for word in form]
    expected = [word.replace("%", "***") for word in form]
    assert shown(argv)["argv"] == shown(expected)["argv"] == expected
    assert secrets_of({"argv": argv}) == {secret}


def test_variables_and_known_forms_of_keys_are_masked():
    env = {"HF_TOKEN": "two words", "WANDB_MODE": "offline", "X": "hf_" + "a" * 34}
    assert shown(["train"], env)["env"] == {"HF_TOKEN": "***", "WANDB_MODE": "offline", "X": "***"}


def test_settings_that_only_sound_like_secrets_stay():
    line = (
        "--max-tokens 512 --tokenizer=gpt2 --pad_token=<pad> --eos-token </s> --use_auth_token True"
        " --token-file=a.txt --label-key=y --use-token --lr {step_size} http://host:80/a@b"
        " TOKENIZERS_PARALLELISM=false HF_TOKEN=$HF_TOKEN"
    )
    assert shown(line.split())["argv"] == line.split()


SCRIPT = """
import os, sys
assert sys.argv[2] == "--hf-token=second-secret" and os.environ["WANDB_API_KEY"] == "first-secret"
print(sys.argv, *map(os.environ.get, ["WANDB_API_KEY", "HUB_TOKEN", "SORT_KEY"]))
x = 1.0
for _ in range(30):
    x -= float(sys.argv[1]) * 10 * x
    print(f"loss={5 * x * x}")
"""


def test_a_command_gets_its_secrets_and_nothing_shows_or_stores_them(site, tmp_path):
    (tmp_path / "train.py").write_text(SCRIPT)
    command = ["env", "WANDB_API_KEY=first-secret", sys.executable, "-S", "train.py"]
    command += ["{step_size}", "--hf-token=second-secret"]
    tune = [*HALFSTEP, "tune", "--report", "report.html", "--", *command]
    env = site.env | {"HUB_TOKEN": "inherited-secret", "SORT_KEY": "created_at"}
    done = subprocess.run(tune, env=env, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    [job] = site.client.jobs.list(limit=1).jobs
    assert "--hf-token=***" in job.spec["problem"]["argv"]
    pages = [site.http.get(f"/api/v1/jobs{path}").text for path in ("", f"/{job.id}/report")]
    files = [tmp_path / "report.html", *filter(os.path.isfile, site.home.rglob("*"))]
    for text in (done.stdout, done.stderr, *pages, *(f.read_text("latin-1") for f in files)):
        assert "first-secret" not in text
        assert "second-secret" not in text
        assert "inherited-secret" not in text
    assert (
        "'--hf-token=***'] *** *** created_at"
        in (site.home / f"jobs/{job.id}/logs/0.log").read_text()
    )


@given(
    st.lists(st.sampled_from(["s3cr3t-s3", "s3cr3t", "s3", "loss=1\n", "é"])), st.integers(1, 12)
)
def test_a_log_masks_a_secret_however_the_output_is_cut(tmp_path_factory, words, size):
    text, path = " ".join(words), tmp_path_factory.getbasetemp() / "cut.log"
    with Log(path, {"s3cr3t-s3", "s3"}) as log:
        for start in range(0, len(text.encode()), size):
            log.write(text.encode()[start : start + size])
    assert path.read_text() == text.replace("s3cr3t-s3", "***")


def test_an_error_does_not_repeat_a_secret_of_a_servers_command(tmp_path):
    (tmp_path / "project").mkdir()
    argv = [sys.executable, "-Sc", "import sys; sys.exit(str(sys.argv))", "--token=third-secret"]
    config = f"[commands.echo]\nargv = {json.dumps(argv)}\ncwd = '{tmp_path / 'project'}'"
    with LiveServer(tmp_path / "home", config) as server:
        job = server.client.jobs.submit({"problem": {"name": "command", "command": "echo"}})
        error = server.client.jobs.wait(job.id).error
        assert "--token=***" in error
        assert "third-secret" not in error


@pytest.mark.parametrize(("other", "mode"), [("token", 0o700), ("teams-notes.txt", 0o755)])
def test_a_home_that_exists_is_closed_unless_it_holds_other_things(tmp_path, other, mode):
    for name in ("config.toml", other):
        (tmp_path / name).touch()
        (tmp_path / name).chmod(0o644)
    tmp_path.chmod(0o755)
    Service(Home(tmp_path)).prepared().close()
    assert stat.S_IMODE(tmp_path.stat().st_mode) == mode
    open_to_others = {path.name for path in tmp_path.iterdir() if path.stat().st_mode & 0o077}
    assert open_to_others == {other} - {"token"}


def test_copy_needs_no_password_on_its_command_line(tmp_path, postgres):
    Service(Home(tmp_path)).prepared().close()

    def copy(stdin=subprocess.DEVNULL, **env):
        url = postgres.new_database().replace(f":{PASSWORD}", "")
        command, env = [*HALFSTEP, "copy", url], environment(tmp_path, **env)
        pipes = {"stdin": stdin, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
        return subprocess.Popen(command, env=env, start_new_session=True, **pipes)

    assert b"in PGPASSWORD or ~/.pgpass" in copy().communicate()[0]
    assert b"Copied 0 jobs" in copy(PGPASSWORD=PASSWORD).communicate()[0]
    keyboard, terminal = os.openpty()
    with os.fdopen(keyboard, "wb", 0) as keys, os.fdopen(terminal) as stdin, copy(stdin) as asking:
        assert asking.stdout.read(8) == b"Password"
        keys.write(f"{PASSWORD}\n".encode())
        assert b"Copied 0 jobs" in asking.communicate()[0]
