"""The `halfstep` command. Each subcommand's module is imported only when it runs."""

import importlib
import io
import sys
from typing import Any

import click

from halfstep.optimizers.errors import HalfstepError, InputError
from halfstep.service.errors import ConflictError, NotFoundError

NO_ANSWER, BAD_INPUT, INTERRUPTED = 1, 2, 130

# Each name is a module of this package, with a click object named `command`.
COMMANDS = {
    "tune": "Find the edge of divergence, and a measured step size below it.",
    "scale": "Tune at small sizes, and predict the step size at a larger one.",
    "run": "Run one optimisation with a given step size.",
    "compare": "Tune several optimizers on one problem, and rank them.",
    "serve": "Start the server: REST, the web page and Optuna's dashboard.",
    "jobs": "List, show, cancel and delete jobs.",
    "schedules": "Repeat a study on a cron schedule.",
    "datasets": "Upload, list and inspect datasets.",
    "token": "Print the token that the server asks for.",
    "backup": "Copy the stored state into a new folder.",
    "copy": "Copy this home's SQLite state into PostgreSQL.",
}

server_option = click.option(
    "--server",
    metavar="URL",
    envvar="HALFSTEP_SERVER",
    help="Use this halfstep server, with the token in HALFSTEP_TOKEN.",
)
json_option = click.option("--json", "as_json", is_flag=True, help="Print only JSON on stdout.")


def echo_json(value: object) -> None:
    """Print strict JSON on stdout."""
    import json

    click.echo(json.dumps(value, indent=2, allow_nan=False))


class _LazyGroup(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        command: click.Command = importlib.import_module(f"{__name__}.{cmd_name}").command
        return command

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl(list(COMMANDS.items()))

    def invoke(self, ctx: click.Context) -> Any:
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(errors="replace")  # Not every encoding has a γ.
        try:
            return super().invoke(ctx)
        except HalfstepError as error:
            click.echo(f"Error: {error}", err=True)
            refused = isinstance(error, InputError | NotFoundError | ConflictError)
            ctx.exit(BAD_INPUT if refused else NO_ANSWER)
        except KeyboardInterrupt:
            click.echo("\nInterrupted.", err=True)
            ctx.exit(INTERRUPTED)


@click.group(
    "halfstep",
    cls=_LazyGroup,
    # Stand-ins, from which click suggests the nearest name for a mistyped command.
    commands=[click.Command(name) for name in COMMANDS],
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.version_option(package_name="halfstep")
def main() -> None:
    """Measure which step size (learning rate) to train with.

    \b
      halfstep tune -- python train.py
      halfstep tune rosenbrock --optimizer rmsprop
      halfstep tune wine.csv --target quality

    The exit status is 0 with an answer, 1 without one, and 2 for bad input.
    """
