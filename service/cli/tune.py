"""`halfstep tune`."""

from halfstep.service.cli.flags import (
    COMMAND,
    OPTIMIZER,
    PROBLEM,
    SAMPLER,
    SEARCH,
    TABLE,
    TRAINING,
    VARY,
)
from halfstep.service.cli.submit import job_command


@job_command("study", [*PROBLEM, OPTIMIZER, *TRAINING, *SEARCH, VARY, SAMPLER, *COMMAND, *TABLE])
def command(job: object) -> None:
    """Find the step size at which training diverges, and a measured one to train with.

    \b
      halfstep tune -- python train.py
      halfstep tune rosenbrock --optimizer rmsprop --search hyperband
      halfstep tune wine.csv --target quality --model least_squares
      halfstep tune --formula "abs(x1) + x2^2" --x0 1,1
      halfstep tune -- python train.py --lr {step_size}
      halfstep tune --vary wd=1e-4:1:log --max-runs 20 -- python train.py --wd {wd}
      halfstep tune --spec study.json --json

    A PyTorch script is tuned as it is. Any other command needs {step_size} or --edit, and must
    log its loss. It may also use {seed}, {steps}, {trial_dir} and {device}. A name in --vary is a
    {placeholder}, a key of the file in --edit, or FILE:KEY. Each trial runs in a scratch copy of
    this folder.
    """
