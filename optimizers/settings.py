"""Frozen, validated settings: the base of every part that a spec can name."""

import difflib
import reprlib
from collections.abc import Iterable, Mapping
from typing import Any, Generic, Self, TypeVar

from pydantic import (
    BaseModel,
    ConfigDict,
    GetCoreSchemaHandler,
    GetJsonSchemaHandler,
    ValidationError,
    model_validator,
)
from pydantic.json_schema import JsonSchemaValue
from pydantic_core import ErrorDetails, core_schema

from halfstep.optimizers.errors import Fault, InputError

MAX_FAULTS = 10
_NUMBERS = (int, float, int | None, float | None)


def unknown(kind: str, name: object, known: Iterable[str]) -> str:
    """Say that `name` is no known `kind`, and offer the nearest right name."""
    names = list(known)
    nearest = difflib.get_close_matches(str(name)[:100].lower(), names, n=1, cutoff=0.65)
    hint = f"did you mean {nearest[0]!r}?" if nearest else f"choose from {', '.join(names)}"
    return f"unknown {kind} {reprlib.repr(name)}; {hint}"


class Record(BaseModel):
    """A frozen value whose JSON is strict: a number that is not finite becomes null."""

    model_config = ConfigDict(frozen=True, defer_build=True)


class Settings(Record):
    """Input from a user. Unknown fields, NaN and infinities are refused."""

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False, validate_default=True)

    @model_validator(mode="before")
    @classmethod
    def _refuse_unknown_fields(cls, value: object) -> object:
        if isinstance(value, Mapping):
            for key, given in value.items():
                if key not in cls.model_fields:
                    raise InputError(cls._why_unknown(key), str(key)[:100])
                # Pydantic would take true for 1, and YAML makes true of `yes` and `on`.
                if isinstance(given, bool) and cls.model_fields[key].annotation in _NUMBERS:
                    raise InputError(f"must be a number; got {given}", key)
        return value

    @classmethod
    def _why_unknown(cls, key: object) -> str:
        return unknown("field", key, cls.model_fields)

    @classmethod
    def parse(cls, value: object) -> Self:
        """Validate `value`, or raise an `InputError` that gives field, rule and value."""
        try:
            return cls.model_validate(value)
        except ValidationError as error:
            raise input_error(error.errors()) from None


class Named(Settings):
    """Settings picked from a catalog. Each subclass gives `name` a `Literal` with a default."""

    name: str


Part = TypeVar("Part", bound=Named)


class Choice(Generic[Part]):
    """One family of the catalog, and the annotation that picks from it by name.

    `Annotated[Optimizer, Choice("optimizer", ...)]` takes `"gd"`, `{"name": "gd"}` or an instance.
    """

    def __init__(self, kind: str, *parts: type[Part], default: str | None = None) -> None:
        """`default` names the part of settings that give no name."""
        self.kind, self.default = kind, default
        self.parts: dict[str, type[Part]] = {p.model_fields["name"].default: p for p in parts}

    def parse(self, value: object) -> Part:
        """Pick and validate a part, or raise an `InputError`."""
        try:
            return self._pick(value)
        except ValidationError as error:
            raise input_error(error.errors()) from None

    def _pick(self, value: object) -> Part:
        for part in self.parts.values():
            if isinstance(value, part):
                return value
        fields = {"name": value} if isinstance(value, str) else value
        name = fields.get("name", self.default) if isinstance(fields, Mapping) else None
        if not isinstance(name, str):
            raise InputError(f"give a name, or an object with a name: {', '.join(self.parts)}")
        if name not in self.parts:
            raise InputError(unknown(self.kind, name, self.parts), "name")
        return self.parts[name].model_validate(fields)

    # Validating through a function builds only the chosen model, which keeps start-up short.
    def __get_pydantic_core_schema__(
        self, source: object, handler: GetCoreSchemaHandler
    ) -> core_schema.CoreSchema:
        return core_schema.no_info_plain_validator_function(self._pick)

    def __get_pydantic_json_schema__(
        self, schema: core_schema.CoreSchema, handler: GetJsonSchemaHandler
    ) -> JsonSchemaValue:
        for part in self.parts.values():
            part.model_rebuild()
        models = [part.__pydantic_core_schema__ for part in self.parts.values()]
        names = core_schema.literal_schema(list(self.parts))
        return handler(core_schema.union_schema([*models, names]))


def input_error(errors: Iterable[ErrorDetails | Mapping[str, Any]]) -> InputError:
    """Turn pydantic's errors into one `InputError`."""
    first, *more = [fault for error in errors for fault in _faults(error)][:MAX_FAULTS]
    return InputError(first.message, first.field, tuple(more))


def _faults(error: Mapping[str, Any]) -> list[Fault]:
    place = [str(part) for part in error["loc"]]
    cause = error.get("ctx", {}).get("error")
    if isinstance(cause, InputError):
        return [Fault(".".join(filter(None, [*place, f.field])), f.message) for f in cause.faults]
    if cause is not None:
        message = str(cause)
    elif error["type"] == "too_short":
        least = error["ctx"]["min_length"]
        if len(error["input"]) >= least:
            return []  # Only its valid items are too few, and the others have their own faults.
        message = f"must have at least {least} value(s); got {reprlib.repr(error['input'])}"
    elif error["type"] == "missing":
        message = "is required"
    else:
        rule = error["msg"].replace("Input should", "must")
        message = f"{rule}; got {reprlib.repr(error['input'])}"
    return [Fault(".".join(place), message)]
