"""`halfstep tune`."""

from halfstep.service.cli.flags import COMMAND, OPTIMIZER, PROBLEM, SEARCH, TABLE, TRAINING
from halfstep.service.cli.submit import job_command


@job_command("study", [*PROBLEM, OPTIMIZER, *TRAINING, *SEARCH, *COMMAND, *TABLE])
def command(job: object) -> None:
    """Find the step size at which training diverges, and a measured one to train with.

    \b
      halfstep tune -- python train.py
      halfstep tune rosenbrock --optimizer rmsprop --search hyperband
      halfstep tune wine.csv --target quality --model least_squares
      halfstep tune --formula "abs(x1) + x2^2" --x0 1,1
      halfstep tune -- python train.py --lr {step_size}
      halfstep tune --spec study.json --json

    A PyTorch script is tuned as it is. Any other command needs {step_size} or --edit, and must
    log its loss. It may also use {seed}, {steps}, {trial_dir} and {device}. Each trial runs in a
    scratch copy of this folder.
    """
