"""`halfstep run`."""

from halfstep.service.cli.flags import OPTIMIZER, PROBLEM, STEP_SIZE, TABLE, TRAINING
from halfstep.service.cli.submit import job_command


@job_command("run", [*PROBLEM, OPTIMIZER, STEP_SIZE, *TRAINING, *TABLE])
def command() -> None:
    """Run one optimisation, and show where it ended.

    \b
      halfstep run rosenbrock --optimizer adam --step-size 0.05
      halfstep run wine.csv --target quality --optimizer bfgs
      halfstep run --spec run.json --json
    """
