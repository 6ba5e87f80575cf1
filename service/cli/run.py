"""`halfstep run`."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from halfstep.optimizers.errors import InputError
from halfstep.service.cli.answer import writable_folder
from halfstep.service.cli.flags import OPTIMIZER, PROBLEM, STEP_SIZE, TABLE, TRAINING
from halfstep.service.cli.submit import job_command

if TYPE_CHECKING:
    from halfstep.service.models import Job


@click.option(
    "--save-model",
    type=click.Path(dir_okay=False, writable=True, readable=False, path_type=Path),
    callback=writable_folder,
    help="Write the model fitted to a table, as JSON.",
)
@job_command("run", [*PROBLEM, OPTIMIZER, STEP_SIZE, *TRAINING, *TABLE])
def command(job: "Job") -> None:
    """Run one optimisation, and show where it ended.

    \b
      halfstep run rosenbrock --optimizer adam --step-size 0.05
      halfstep run wine.csv --target quality --optimizer bfgs --save-model model.json
      halfstep run --spec run.json --json
    """
    from halfstep.optimizers.results import RunResult

    if file := click.get_current_context().params["save_model"]:
        model = RunResult.model_validate(job.result).model
        if model is None:
            raise InputError("only a run on a table fits a model; --json gives x", "--save-model")
        model.save(file)
        click.echo(f"Wrote {file}.", err=True)
