"""The problems that stand for a user's own training code."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from halfstep.optimizers.errors import InputError
from halfstep.optimizers.settings import Named, Settings

# No process can be handed a NUL.
Word = Annotated[str, Field(max_length=100_000, pattern=r"^[^\x00]*$")]
Variable = Annotated[str, Field(max_length=1000, pattern=r"^[^\x00=]+$")]


class CodeProblem(Named):
    """A problem whose optimizer, data and loss all live in the user's code."""

    maximize: bool = Field(False, description="The reported number is a score: higher is better.")
    resources: dict[Variable, Annotated[float, Field(gt=0)]] | None = Field(
        None,
        max_length=16,
        description="What a trial takes of a Dask worker. By default a GPU, if any has one.",
    )


class Launch(Settings):
    """How to start a program. On a server, only `config.toml` may say this."""

    argv: list[Word] = Field(
        [], max_length=10_000, description="The program and its arguments, with {step_size}."
    )
    cwd: Word | None = Field(None, description="The working folder.")
    env: dict[Variable, Word] = Field({}, description="Further environment variables.")
    link: list[Word] = Field([], description="Data to link into the scratch copy, not copy.")
    in_place: bool = Field(False, description="Run in the working folder itself, with no copy.")
    devices: list[Variable] = Field([], description="The GPUs to share out, one to a trial.")


class Command(Launch, CodeProblem):
    """Runs a program for each trial, and reads the loss from what it prints."""

    name: Literal["command"] = "command"
    command: str | None = Field(
        None, max_length=200, description="The name of a command in the server's config.toml."
    )
    metric: str | None = Field(
        None, min_length=1, max_length=200, description="What to read, if not the training loss."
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
        """Whether `{placeholder}` is among its words."""
        return any(f"{{{placeholder}}}" in word for word in self.words)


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
