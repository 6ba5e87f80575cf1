"""`halfstep compare`."""

from halfstep.service.cli.flags import OPTIMIZERS, PROBLEM, SEARCH, TABLE, TRAINING
from halfstep.service.cli.submit import job_command


@job_command("compare", [*PROBLEM, OPTIMIZERS, *TRAINING, *SEARCH, *TABLE])
def command() -> None:
    """Tune several optimizers on one problem, and rank them.

    \b
      halfstep compare rosenbrock
      halfstep compare wine.csv --target quality --optimizers gd,momentum,adam
    """
