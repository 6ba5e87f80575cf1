"""The problems that stand for a user's own training code."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from halfstep.optimizers.errors import InputError
from halfstep.optimizers.settings import Named, Settings
from halfstep.studies.settings.space import Range

# No process can be handed a NUL.
Word = Annotated[str, Field(max_length=100_000, pattern=r"^[^\x00]*$")]
Variable = Annotated[str, Field(max_length=1000, pattern=r"^[^\x00=]+$")]


_HIGHER_IS_BETTER = re.compile(
    r"(?<![a-z])(acc|accuracy|auc|auroc|f1|r2|m?iou|map|dice|bleu|rouge[l12]?|reward)(?![a-z])"
    r"(?!.*(loss|err))",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Metric:
    """Which of the code's numbers ranks its runs."""

    name: str | None = None
    """None means the validation loss, and `loss` the training loss even if there is one."""
    maximize: bool = False

    @property
    def is_training_loss(self) -> bool:
        return self.name == "loss"

    @property
    def flips_loss(self) -> bool:
        """Whether the number that is given as the loss is itself a score."""
        return self.maximize and self.name in (None, "loss")

    @property
    def loss_name(self) -> str:
        return "score" if self.flips_loss else "loss"

    @property
    def score_name(self) -> str:
        return self.name or "val_loss"


class CodeProblem(Named):
    """A problem whose optimizer, data and loss all live in the user's code."""

    metric: str | None = Field(
        None,
        min_length=1,
        max_length=200,
        description="What ranks the runs: by default the validation loss, else the training loss.",
    )
    maximize: bool = Field(False, description="Higher is better, as it is for an accuracy anyway.")
    resources: dict[Variable, Annotated[float, Field(gt=0)]] | None = Field(
        None,
        max_length=16,
        description="What a trial takes of a Dask worker. By default a GPU, if any has one.",
    )

    @property
    def ranked_by(self) -> Metric:
        return Metric(
            self.metric, self.maximize or bool(_HIGHER_IS_BETTER.search(self.metric or ""))
        )


class Launch(Settings):
    """How to start a program. On a server, only `config.toml` may say this."""

    argv: list[Word] = Field([], max_length=10_000, description="The program and its arguments.")
    cwd: Word | None = Field(None, description="The working folder.")
    env: dict[Variable, Word] = Field({}, description="Further environment variables.")
    link: list[Word] = Field([], description="Data to link into the scratch copy, not copy.")
    allow_write: list[Word] = Field([], description="Further folders that trials may write to.")
    edit: Word | None = Field(None, description="FILE:KEY of the rate, in YAML, TOML or JSON.")
    no_hook: bool = Field(False, description="Neither watch nor scale PyTorch's optimizers.")
    in_place: bool = Field(False, description="Run in the working folder itself, with no copy.")
    devices: list[Variable] = Field([], description="The GPUs to share out, one to a trial.")


class Command(Launch, CodeProblem):
    """Runs a program for each trial, and takes its losses from PyTorch or from its logs."""

    name: Literal["command"] = "command"
    command: str | None = Field(
        None, max_length=200, description="The name of a command in the server's config.toml."
    )
    timeout: float | None = Field(None, gt=0, description="Kill a trial after this many seconds.")

    @model_validator(mode="after")
    def _one_source(self) -> Self:
        if bool(self.argv) == bool(self.command):
            raise InputError("give either command, a name in the server's config.toml, or argv")
        return self

    @property
    def words(self) -> list[str]:
        """Every text that may hold a placeholder."""
        return [*self.argv, *self.env.values()]

    def uses(self, placeholder: str) -> bool:
        """Whether `{placeholder}` is among its words. `${name}` is a shell's, or Hydra's."""
        braced = re.compile(rf"(?<!\$)\{{{re.escape(placeholder)}\}}")
        return any(map(braced.search, self.words))

    def writable(self, root: Path) -> list[Path]:
        """The folders of `allow_write`, as seen from the working folder `root`."""
        return [root / Path(name).expanduser() for name in self.allow_write]


class OfferedCommand(Command):
    """A command as a server's `config.toml` gives it."""

    vary: dict[str, Range] = Field({}, description="The values that a request may ask for.")


class External(CodeProblem):
    """Hands trials to your own workers, which ask for a step size and tell its losses."""

    name: Literal["external"] = "external"
    lease: float = Field(
        3600, gt=0, le=30 * 86400, description="Seconds until an untold trial is handed out again."
    )


class InPython(CodeProblem):
    """A function or a model in the calling process. No request can name one."""

    name: Literal["python"] = "python"


CODE: tuple[type[Named], ...] = (Command, External)
