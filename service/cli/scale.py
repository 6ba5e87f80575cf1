"""`halfstep scale`."""

from halfstep.service.cli.flags import (
    COMMAND,
    OPTIMIZER,
    PROBLEM,
    SCALE,
    SEARCH,
    TABLE,
    TRAINING,
)
from halfstep.service.cli.submit import job_command


@job_command("scale", [*SCALE, *COMMAND, *SEARCH, *PROBLEM, OPTIMIZER, *TRAINING, *TABLE])
def command(job: object) -> None:
    """Tune at a few small sizes, and predict the learning rate at a larger one.

    \b
      halfstep scale --over width=32,64,128 --to 512 -- python train.py --width {width}
      halfstep scale --over steps=500,1000,2000 --to 10000 -- python train.py --steps {steps}
      halfstep scale --over config.yaml:model.depth=2,3,4 --to 12 --check -- python train.py

    The size is any one number that the code takes: a {placeholder}, a key of the file in --edit,
    or FILE:KEY. The rate reaches the code as it does in `halfstep tune`. Nothing is run at the
    target without --check.
    """
