"""The names in braces that a command's words may hold, and the slips that people make in them."""

import re
import shlex
from collections.abc import Collection, Iterable, Mapping

from halfstep.optimizers.errors import InputError
from halfstep.studies.settings.code import Command
from halfstep.studies.settings.notation import Scalar
from halfstep.studies.settings.space import RATES

PLACEHOLDERS = ("step_size", "seed", "steps", "trial_dir", "device")
VARIABLE = "HALFSTEP_STEP_SIZE"

# Braces that are a whole argument, or all that follows an option's `=`.
_ALONE = re.compile(r"(?:(?P<option>\S*)=)?\{(?P<name>[A-Za-z_][\w.-]*)\}")
_DOUBLED = re.compile(r"((?:\S*=)?)\{(\{[\w.-]+\})\}")


def filled(word: str, values: Mapping[str, str]) -> str:
    """`word` with each placeholder replaced, once. Where names are varied, `{{x}}` is `{x}`."""
    if set(values) - set(PLACEHOLDERS) and (doubled := _DOUBLED.fullmatch(word)):
        return filled(doubled[1], values) + doubled[2]
    return re.sub(r"(?<!\$)\{([^{}]+)\}", lambda found: values.get(found[1], found[0]), word)


def check_placeholders(command: Command, names: Collection[str]) -> None:
    """Refuse a placeholder that is neither halfstep's own nor one of `names`."""
    told = command.uses("step_size") or any(VARIABLE in word for word in command.words)
    for before, word in zip(["", *command.words], command.words, strict=False):
        found = _ALONE.fullmatch(word)
        if not found or (name := found["name"]) in (*PLACEHOLDERS, *names):
            continue
        remedy = f"give one, as in --vary {name}=0.01:1:log or --vary {name}=0,10,100"
        if not told and name in RATES:
            fault = f"the command never uses the step size: write {{step_size}} for {{{name}}}"
        elif names:
            fault = (
                f"{{{name}}} has no range; only {', '.join(names)} can vary. Mend the name, or give"
                f" it a range too. To pass it as text, write {{{{{name}}}}}"
            )
        elif not told:
            fault = f"{{{name}}} has no range: {remedy}; or write {{step_size}}, if it is the rate"
        elif _plain(found["option"] or before) == _plain(name):
            fault = f"{{{name}}} has no range: {remedy}"
        else:
            continue  # It may be the script's own template, as in `--filename {epoch}`.
        raise InputError(fault, "problem.argv")


def check_passable(command: Command, name: str, values: Iterable[object]) -> None:
    """Refuse a value that cannot be one argument, or one key's value."""
    # Within a shell's or an interpreter's program, no quoting suits every place.
    in_code = any(
        re.fullmatch(r"-[a-z]*c", before) and f"{{{name}}}" in word
        for before, word in zip(command.argv, command.argv[1:], strict=False)
    )
    for value in values:
        if not isinstance(value, Scalar) or "\0" in str(value):
            rule = "a command takes only numbers, text, true, false and null"
        elif in_code and isinstance(value, str) and shlex.quote(value) != value:
            rule = "inside the program after -c, text must be one plain word"
        else:
            continue
        raise InputError(f"{rule}; got {value!r:.60}", f"hyperparameters.space.{name}")


def _plain(option: str) -> str:
    return option.lstrip("+-").replace("-", "_")
