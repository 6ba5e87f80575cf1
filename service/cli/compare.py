"""`halfstep compare`."""

from copy import copy
from typing import Any

import click

from halfstep.optimizers.errors import InputError
from halfstep.service.cli.flags import OPTIMIZERS, PROBLEM, SEARCH, TABLE, TRAINING, Flag
from halfstep.service.cli.submit import job_command

SETTINGS = "optimizer_settings"


def _keep(ctx: click.Context, flag: click.Parameter, value: object) -> None:
    """Take a setting out of the spec's `optimizer`, which a comparison does not have."""
    if value is not None:
        ctx.meta.setdefault(SETTINGS, {})[flag.name] = value


def _with_settings(ctx: click.Context, flag: click.Parameter, given: Any) -> Any:
    """Give each listed optimizer those of the settings that it has."""
    assert OPTIMIZERS.callback
    names, settings = OPTIMIZERS.callback(ctx, flag, given), ctx.meta.get(SETTINGS)
    if not settings:
        return names
    from halfstep.optimizers import catalog

    try:
        listed = [catalog.OPTIMIZERS.parse(name) for name in names or ()]
    except InputError as error:
        raise InputError(error.faults[0].message, "--optimizers") from None
    for key in settings:
        if not any(hasattr(each, key) for each in listed):
            raise InputError("list an optimizer that has it in --optimizers", _option(key))
    return [
        {"name": each.name} | {key: value for key, value in settings.items() if hasattr(each, key)}
        for each in listed
    ]


def _option(name: str) -> str:
    return f"--{name.replace('_', '-')}"


def _flags() -> list[Flag]:
    listing = copy(OPTIMIZERS)
    listing.callback = _with_settings
    flags = [copy(flag) for flag in TRAINING if flag.path != "validation"]
    for flag in flags:
        if flag.path.startswith("optimizer."):
            flag.callback, flag.is_eager = _keep, True
    return [listing, *flags]


@job_command("compare", [*PROBLEM, *_flags(), *SEARCH, *TABLE])
def command(job: object) -> None:
    """Tune several optimizers on one problem, and rank them.

    \b
      halfstep compare rosenbrock
      halfstep compare wine.csv --target quality --optimizers gd,momentum,adam
      halfstep compare toy_net --optimizers gd,adamw --decay cosine
    """
