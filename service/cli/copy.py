"""`halfstep copy`."""

import os
import sys

import click

from halfstep.optimizers.errors import InputError
from halfstep.service.errors import UnavailableError


@click.command("copy")
@click.argument("url", required=False)
def command(url: str | None) -> None:
    """Copy this home's SQLite state into the empty PostgreSQL database at URL.

    URL defaults to HALFSTEP_DATABASE_URL, or to `database` in config.toml. Stop the server first.
    The SQLite files stay as they are. Leave the password out of URL, where other users could see
    it: it is taken from PGPASSWORD or ~/.pgpass, or else asked for.
    """
    from halfstep.service.home import Home
    from halfstep.service.transfer import copy_to_postgres

    home = Home.at()
    if not (url := url or home.shared_database):
        raise InputError("give the database's URL, or set HALFSTEP_DATABASE_URL")
    try:
        rows = copy_to_postgres(home, url)
    except UnavailableError as error:
        if "no password supplied" not in str(error):
            raise
        if not sys.stdin.isatty():
            raise InputError("the database needs a password, in PGPASSWORD or ~/.pgpass") from None
        os.environ["PGPASSWORD"] = click.prompt("Password", hide_input=True, err=True)
        rows = copy_to_postgres(home, url)
    click.echo(
        f"Copied {rows['jobs']:,} jobs, {rows['trials']:,} trials, {rows['datasets']:,} dataset"
        f" versions and {rows['schedules']:,} schedules."
    )
    if any(home.path.glob("jobs/*/trials/*")):
        click.echo(f"The trials' outputs stay in {home.path / 'jobs'}.")
    if url != home.shared_database:
        click.echo("To use them, set HALFSTEP_DATABASE_URL, or `database` in config.toml.")
