"""The one description of a job, shared by REST, the command line, schedules and Python."""

import json
import tomllib
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import Field, model_validator

from halfstep.optimizers.catalog import CONSTRAINTS, OPTIMIZERS, Constraint, Optimizer
from halfstep.optimizers.errors import InputError
from halfstep.optimizers.settings import Choice, Named, Settings
from halfstep.studies.search.settings import SEARCHES, Search
from halfstep.studies.settings.code import CODE, CodeProblem, External, InPython
from halfstep.studies.settings.problems import BUILTIN, Model
from halfstep.studies.settings.scale import Scale
from halfstep.studies.settings.space import Hyperparameters

PROBLEMS: Choice[Named] = Choice("problem", *BUILTIN, *CODE)
MAX_STEPS = 100_000_000
MAX_SPEC_BYTES = 64 * 2**20

AnyOptimizer = Annotated[Optimizer, OPTIMIZERS]


class Spec(Settings):
    """What to run. Only `problem` is required."""

    kind: Literal["study", "run", "compare", "scale"] = Field(
        "study",
        description="Tune the step size, make one run, rank optimizers, or predict at a size.",
    )
    name: str | None = Field(
        None, max_length=200, pattern=r"^[^\x00]*$", description="A label for the job."
    )
    problem: Annotated[Named, PROBLEMS]
    optimizer: AnyOptimizer = OPTIMIZERS.parse("gd")
    optimizers: list[AnyOptimizer] | None = Field(
        None, min_length=1, max_length=64, description="What to compare: by default all that apply."
    )
    search: Annotated[Search, SEARCHES] = SEARCHES.parse("edge")
    constraint: Annotated[Constraint, CONSTRAINTS] | None = None
    steps: int = Field(1000, ge=1, le=MAX_STEPS, description="The steps of each run.")
    batch_size: int | None = Field(
        None, ge=1, le=2**31, description="Rows to a step: by default all."
    )
    seed: int = Field(0, ge=0, le=2**32 - 3, description="The seed of all randomness.")

    hyperparameters: Hyperparameters | None = Field(
        None, description="Other settings to search together with the step size."
    )
    scale: Scale | None = Field(None, description="For kind `scale`: the sizes, and the target.")
    validation: float | None = Field(
        None,
        gt=0,
        lt=1,
        description="The share of rows held out, to score a run or settings.",
    )

    @model_validator(mode="after")
    def _coherent(self) -> Self:
        for field, reason in self._unused().items():
            if getattr(self, field) != Spec.model_fields[field].default:
                raise InputError(reason, field)
        if self.kind == "scale" and self.scale is None:
            raise InputError("is required for kind 'scale': give over, sizes and to", "scale")
        if self.scale and isinstance(self.problem, External):
            raise InputError("'scale' needs a command, a function or a built-in problem", "kind")
        tunes = self.kind in ("study", "scale")
        if isinstance(self.problem, CodeProblem):
            if not tunes:
                raise InputError(f"your own code can only be tuned; got {self.kind!r}", "kind")
        elif tunes and not (self.optimizer.tunable or self.hyperparameters):
            rule = f"{self.optimizer.name} has no step size to tune; use kind 'run' or 'compare'"
            raise InputError(rule, "optimizer")
        return self

    @model_validator(mode="after")
    def _suit_optimizers_to_the_job(self) -> Self:
        optimizer = OPTIMIZERS.parse("fista") if self._left_to_fista() else self.optimizer
        # Past the model's freeze, since the spec is still being made.
        vars(self)["optimizer"] = optimizer.lasting(self.steps)
        if self.optimizers:
            vars(self)["optimizers"] = [each.lasting(self.steps) for each in self.optimizers]
        return self

    def _left_to_fista(self) -> bool:
        """Whether it is a lasso with no optimizer named, and nothing that calls for gd."""
        lasso = isinstance(self.problem, Model) and self.problem.l1 > 0 and self.problem.suits_fista
        named = "optimizer" in self.model_fields_set or self.kind == "compare"
        return lasso and not (named or self.batch_size or self.hyperparameters)

    @classmethod
    def _why_unknown(cls, key: object) -> str:
        for choice in (PROBLEMS, OPTIMIZERS, SEARCHES, CONSTRAINTS):
            if any(key in part.model_fields for part in choice.parts.values()):
                return f"unknown field {key!r}; it belongs under {choice.kind!r}"
        return super()._why_unknown(key)

    def _unused(self) -> dict[str, str]:
        """The fields that this job would ignore, each with the reason."""
        unused = {} if self.kind == "study" else {"hyperparameters": "is for kind 'study'"}
        if self.kind != "scale":
            unused["scale"] = "is for kind 'scale'"
        elif self.scale and self.scale.over in ("steps", "batch_size"):
            unused[self.scale.over] = "is what `scale` varies, so leave it out"
        if isinstance(self.problem, CodeProblem):
            own = ("optimizer", "optimizers", "constraint", "batch_size", "validation")
            rule = "is for built-in problems; your own code chooses its own"
            return unused | dict.fromkeys(own, rule)
        if self.kind == "compare":
            unused["validation"] = "is for kinds 'study', 'run' and 'scale'"
            unused["optimizer"] = "a comparison lists its methods in `optimizers`"
        else:
            unused["optimizers"] = "is for kind 'compare'; otherwise give one `optimizer`"
        if self.kind == "run":
            unused["search"] = "a run searches nothing; use kind 'study'"
        return unused

    @property
    def varied(self) -> list[str]:
        """The names for which each task's `setting` gives the user's code a value."""
        if self.scale:
            own = isinstance(self.problem, CodeProblem) and self.scale.over != "steps"
            return [self.scale.over] if own else []
        return list(self.hyperparameters.space) if self.hyperparameters else []

    @property
    def fixes_steps(self) -> bool:
        """Whether the spec decides how long a run is. Users' code otherwise runs to its end."""
        return "steps" in self.model_fields_set or not isinstance(self.problem, CodeProblem)

    def stored(self) -> dict[str, Any]:
        """The spec as JSON, defaults included, which parses back to the same spec."""
        left_out = {*self._unused(), *([] if self.fixes_steps else ["steps"])}
        return self.model_dump(mode="json", exclude=left_out)

    def holds_for(self) -> str:
        """The conditions under which an answer was measured, in a sentence."""
        length = f"{self.steps:,} steps" if self.fixes_steps else "a run of this length"
        if isinstance(self.problem, CodeProblem):
            return (
                f"This holds for {length}, with this model size, batch size and start point."
                " For a larger model or a longer run, use the command halfstep scale."
            )
        batch = f"batches of {self.batch_size:,}" if self.batch_size else "the full batch"
        return (
            f"This holds for {length} of {self.optimizer.name} on {batch}, at this model size and"
            " from this start point. For other sizes, use the command halfstep scale."
        )


class PythonSpec(Spec):
    """The spec of a function or a model, which is handed over in Python and has no name."""

    problem: InPython = Field(default_factory=InPython)


def read_spec(path: Path | str) -> dict[str, Any]:
    """Read a JSON, TOML or YAML file, told apart by its extension. It is not yet validated."""
    import charset_normalizer
    import yaml

    path = Path(path)
    readers: dict[str, Callable[[str], object]] = {
        ".toml": tomllib.loads,
        ".yaml": yaml.safe_load,
        ".yml": yaml.safe_load,
    }
    try:
        with path.open("rb") as file:
            content = file.read(MAX_SPEC_BYTES + 1)
        if len(content) > MAX_SPEC_BYTES:
            raise ValueError(f"it is larger than {MAX_SPEC_BYTES // 2**20} MiB")
        text = charset_normalizer.from_bytes(content, cp_isolation=["utf_8", "utf_16", "cp1252"])
        fields = readers.get(path.suffix.lower(), json.loads)(str(text.best() or ""))
    except (OSError, ValueError, RecursionError, yaml.YAMLError) as error:
        raise InputError(f"cannot read {path}: {error}", "spec") from None
    if not isinstance(fields, dict):
        raise InputError(f"{path} must hold an object with a `problem`", "spec")
    return fields
