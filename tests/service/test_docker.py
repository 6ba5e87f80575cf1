"""What can be said of the Docker files with no Docker engine."""

import json
import re
from pathlib import Path

import pytest
import yaml

from halfstep.service.cli.serve import command as serve

DOCKER = Path(__file__).resolve().parents[2] / "docker"


@pytest.mark.parametrize("name", ["compose.yaml", "compose.cluster.yaml"])
def test_only_our_port_is_published_and_no_password_has_a_default(name):
    text = (DOCKER / name).read_text()
    services = yaml.safe_load(text)["services"]
    published = {key: part["ports"] for key, part in services.items() if "ports" in part}
    assert published == {"halfstep": ["127.0.0.1:8000:8000"]}
    for value in re.findall(r"^ +\w*PASSWORD: (.*)", text, re.MULTILINE):
        assert value.startswith("${POSTGRES_PASSWORD:?")


def test_the_commands_are_ones_that_serve_takes():
    image = json.loads(
        re.search(r"^CMD (.*)", (DOCKER / "Dockerfile").read_text(), re.MULTILINE)[1]
    )
    cluster = yaml.safe_load((DOCKER / "compose.cluster.yaml").read_text())["services"]["halfstep"]
    for words in (image, cluster["command"]):
        options = serve.make_context("serve", words[2:]).params
        assert (options["host"], options["port"], options["no_auth"]) == ("0.0.0.0", 8000, False)
