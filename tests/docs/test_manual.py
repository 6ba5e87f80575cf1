"""Runs the manual's commands and snippets as a reader would, page by page, and follows its links.

A comment on the line above a block, which readers do not see, changes what is done with it:

    <!-- slow -->              real training: run only where HALFSTEP_TEST_SLOW is set
    <!-- not run: WHY -->
    <!-- file: PATH -->        saved there before the page is run
"""

import doctest
import importlib
import json
import os
import re
import shutil
import subprocess
import sys
import tomllib
from contextlib import ExitStack
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pytest
from dask_cluster import DaskCluster
from live_server import TOKEN, LiveServer, environment
from markdown_it import MarkdownIt
from postgres import PASSWORD, Postgres, programs

from halfstep.service.config import Config
from halfstep.studies import tune

ROOT = Path(__file__).parents[2]
PAGES = ["README.md", *sorted(f"docs/{path.name}" for path in ROOT.glob("docs/*.md"))]
PUBLIC = [
    "optimizers.api",
    "service.client",
    "studies.api",
    "studies.model_api",
    "studies.pruner",
    "studies.report.api",
]
SERVER, SCHEDULER = "http://127.0.0.1:8000", "tcp://127.0.0.1:8786"
DATABASE = "postgresql://halfstep@db.example.org/halfstep"


class Block(NamedTuple):
    language: str
    mark: str
    text: str


def tokens(page):
    return MarkdownIt().enable("table").parse((ROOT / page).read_text())


def blocks(page):
    parsed = tokens(page)
    for before, token in zip([None, *parsed], parsed, strict=False):
        if token.type == "fence":
            mark = before.content.strip("<!-> \n") if before.type == "html_block" else ""
            assert token.info in ("sh", "console", "python", "json", "toml", "text")
            assert re.fullmatch(r"|slow|not run: .+|file: \S+", mark)
            yield Block(token.info, mark, token.content)


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """The reader's folder, with the files that the manual supposes."""
    folder = tmp_path / "project"
    shutil.copytree(ROOT / "examples", folder / "examples")
    shutil.copy(Path(__file__).with_name("train.py"), folder)
    monkeypatch.chdir(folder)
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    monkeypatch.setenv("CURL_HOME", str(folder))
    Path("home").mkdir()
    Path("config.yaml").write_text("optim:\n  lr: 0.001\n  wd: 0.01\n")
    Path(".curlrc").write_text("fail\nno-progress-meter\nnoproxy = *\n")
    rows = np.random.default_rng(0).normal(size=(200, 3)) @ [[1, 0, 1], [0, 1, -1], [0, 0, 0.2]]
    np.savetxt("wine.csv", rows, delimiter=",", header="alcohol,acidity,quality", comments="")
    ratings = (f"u{n % 7},f{n % 5},{n % 7 * (n % 5) / 6}\n" for n in range(30))
    Path("ratings.csv").write_text("user,film,rating\n" + "".join(ratings))
    return folder


def start_what_is_named(text, folder, stack):
    """A real server, cluster or database for each address in the text, and where it is."""
    places = {}
    if SERVER in text:
        places[SERVER] = stack.enter_context(LiveServer(folder / "home")).url
    if SCHEDULER in text:
        pytest.importorskip("distributed")
        cluster = stack.enter_context(DaskCluster(folder.with_name("dask")))
        cluster.add_worker(threads=4)
        places[SCHEDULER] = cluster.address
    if DATABASE in text:
        if programs() is None:
            pytest.skip("needs PostgreSQL's initdb, and halfstep's postgres extra")
        with LiveServer(folder / "home"):  # Leaves a home with state to move there.
            pass
        places[DATABASE] = (
            stack.enter_context(Postgres()).new_database().replace(f":{PASSWORD}", "")
        )
    return places


def run(interpreter, script, folder):
    env = environment(folder / "home", HALFSTEP_TOKEN=TOKEN, PGPASSWORD=PASSWORD)
    done = subprocess.run([*interpreter, script], env=env, capture_output=True, text=True)
    assert done.returncode == 0, f"{script}\n{done.stdout[-2000:]}\n{done.stderr[-4000:]}"
    return done.stdout


def follow(chosen, folder):
    """Commands share one shell and snippets one interpreter, so each may build on the last."""
    commands, headlines, snippets = [], [], []
    for block in chosen:
        if block.mark.startswith("file: "):
            text = block.text.replace("/srv/project", str(folder))
            Path(block.mark.removeprefix("file: ")).write_text(text)
        elif block.language == "toml":
            Config.parse(tomllib.loads(block.text))
        elif block.language == "json":
            assert tune(json.loads(block.text)).recommended
        elif block.language == "python":
            snippets.append(block.text)
        elif block.language == "sh":
            commands.append(block.text)
        elif block.language == "console":
            typed, shown = re.fullmatch(r"(?s)((?:\$ .*?[^\\]\n)+)(.*)", block.text).groups()
            commands.append(re.sub(r"(?m)^\$ ", "", typed))
            headlines.append(shown.splitlines()[0])
    if "curl " in "".join(commands) and not shutil.which("curl"):
        pytest.skip("needs curl")
    if "import torch" in "".join(snippets):
        pytest.importorskip("torch")
    with ExitStack() as stack:
        shell, python = "".join(commands), "".join(snippets)
        for name, place in start_what_is_named(shell + python, folder, stack).items():
            shell, python = shell.replace(name, place), python.replace(name, place)
        printed = run(["bash", "-eo", "pipefail", "-c"], shell, folder)
        run([sys.executable, "-c"], python, folder)
    assert [line for line in headlines if line not in printed] == [], printed


@pytest.mark.parametrize("page", PAGES)
def test_a_page_runs(page, folder):
    follow([block for block in blocks(page) if not re.match("slow|not run", block.mark)], folder)


@pytest.mark.skipif("HALFSTEP_TEST_SLOW" not in os.environ, reason="set HALFSTEP_TEST_SLOW")
@pytest.mark.timeout(3600)
@pytest.mark.parametrize("page", [p for p in PAGES if any(b.mark == "slow" for b in blocks(p))])
def test_its_real_training_runs(page, folder):
    follow([block for block in blocks(page) if block.mark == "slow"], folder)


@pytest.mark.parametrize("module", PUBLIC)
def test_the_docstrings_examples_run(module, folder, monkeypatch):
    if module == "studies.model_api":
        pytest.importorskip("torch").manual_seed(0)
    with ExitStack() as stack:
        if module == "service.client":
            server = stack.enter_context(LiveServer(folder / "home"))
            monkeypatch.setenv("HALFSTEP_SERVER", server.url)
            monkeypatch.setenv("HALFSTEP_TOKEN", server.token)
        failed, attempted = doctest.testmod(
            importlib.import_module(f"halfstep.{module}"), verbose=False
        )
    assert attempted > failed == 0


def anchors(page):
    parsed = tokens(page)
    titles = [
        parsed[n + 1].content for n, token in enumerate(parsed) if token.type == "heading_open"
    ]
    return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles}


@pytest.mark.parametrize("page", [*PAGES, "CHANGELOG.md"])
def test_links_lead_somewhere(page):
    inline = [child for token in tokens(page) for child in token.children or []]
    for link in filter(None, (token.attrGet("href") or token.attrGet("src") for token in inline)):
        if "://" not in link:
            name, _, anchor = link.partition("#")
            target = (ROOT / page).parent / (name or Path(page).name)
            assert target.exists(), link
            assert not anchor or anchor in anchors(target), link
