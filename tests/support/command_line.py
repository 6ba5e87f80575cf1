"""The `halfstep` command, run in the test's own process."""

import json

from click.testing import CliRunner

from halfstep.service.cli import main
from halfstep.service.core import Service


def halfstep(*arguments):
    return CliRunner().invoke(main, arguments, catch_exceptions=False)


def answer(command, *arguments):
    ran = halfstep(command, "--json", *arguments)
    assert ran.exit_code == 0, ran.output
    return json.loads(ran.stdout)


def stored_jobs():
    with Service.open() as service:
        return service.jobs.list().jobs
