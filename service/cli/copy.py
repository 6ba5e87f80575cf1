"""`halfstep copy`."""

import click

from halfstep.optimizers.errors import InputError


@click.command("copy")
@click.argument("url", required=False)
def command(url: str | None) -> None:
    """Copy this home's SQLite state into the empty PostgreSQL database at URL.

    URL defaults to HALFSTEP_DATABASE_URL, or to `database` in config.toml. Stop the server first.
    The SQLite files stay as they are.
    """
    from halfstep.service.home import Home
    from halfstep.service.transfer import copy_to_postgres

    home = Home.at()
    if not (url := url or home.shared_database):
        raise InputError("give the database's URL, or set HALFSTEP_DATABASE_URL")
    rows = copy_to_postgres(home, url)
    click.echo(
        f"Copied {rows['jobs']:,} jobs, {rows['trials']:,} trials, {rows['datasets']:,} dataset"
        f" versions and {rows['schedules']:,} schedules."
    )
    if url != home.shared_database:
        click.echo("To use them, set HALFSTEP_DATABASE_URL, or `database` in config.toml.")
