"""`halfstep backup`."""

from pathlib import Path

import click


@click.command("backup")
@click.argument("folder", type=Path)
@click.option("--no-outputs", is_flag=True, help="Leave out what trials wrote to {trial_dir}.")
def command(folder: Path, no_outputs: bool) -> None:
    """Copy the stored state into a new FOLDER. The server may go on running.

    The backup is itself a home: to restore it, point HALFSTEP_HOME at it, or at a copy of it.
    """
    from halfstep.service.home import Home
    from halfstep.service.transfer import back_up

    home = Home.at()
    back_up(home, folder.expanduser().absolute(), outputs=not no_outputs)
    but = ", without the trials' outputs" if no_outputs else ""
    click.echo(f"Backed up {home.path} to {folder}{but}.")
