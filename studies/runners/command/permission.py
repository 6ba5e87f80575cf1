"""What a request may have a server run: a command in its config.toml, with the values there."""

from collections.abc import Mapping
from pathlib import Path

from halfstep.optimizers.errors import InputError
from halfstep.optimizers.settings import unknown
from halfstep.studies.runners.site import Site
from halfstep.studies.search.tasks import Setting
from halfstep.studies.settings.code import Command, Launch, OfferedCommand
from halfstep.studies.settings.space import Range
from halfstep.studies.spec import Spec


def permitted(spec: Spec, site: Site) -> tuple[Command, Setting]:
    """The command to run, and the values in use that config.toml gives for it."""
    asked = spec.problem
    assert isinstance(asked, Command)
    if site.config is None:
        if asked.command:
            raise InputError("only a server has named commands; give argv", "problem.command")
        return asked, {}
    for name in Launch.model_fields:
        if getattr(asked, name):
            rule = "a server runs only the commands in its config.toml: name one in `command`"
            raise InputError(rule, f"problem.{name}")
    commands = site.config.get("commands", {})
    if not commands:
        raise InputError("this server's config.toml names no command", "problem.command")
    if asked.command not in commands:
        raise InputError(unknown("command", asked.command, commands), "problem.command")
    table = dict(commands[asked.command])
    if not table.get("cwd"):
        raise InputError(f"config.toml gives {asked.command!r} no cwd", "problem.command")
    offered = OfferedCommand.parse(table).vary
    table.pop("vary", None)
    _check_values(spec, offered)
    reading = asked.model_dump(exclude={"command"}, exclude_defaults=True)
    if asked.timeout and table.get("timeout"):
        reading["timeout"] = min(asked.timeout, table["timeout"])
    cwd = (site.home or Path()) / Path(table["cwd"]).expanduser()
    usual = {name: each.current for name, each in offered.items() if each.current is not None}
    return Command.parse({**table, **reading, "cwd": str(cwd)}), usual


def _check_values(spec: Spec, offered: Mapping[str, Range]) -> None:
    asked = spec.hyperparameters.space if spec.hyperparameters else {}
    # A request may give any `steps` anyway.
    if (ladder := spec.scale) and spec.varied:
        asked = {ladder.over: Range(values=[*ladder.sizes, *[ladder.to] * ladder.check])}
    for name, wanted in asked.items():
        place = "scale" if ladder else f"hyperparameters.space.{name}"
        if name not in offered:
            rule = (
                f"the server's config.toml lets this command vary {', '.join(offered) or 'nothing'}"
            )
            raise InputError(f"{rule}; got {name!r}", place)
        if not offered[name].covers(wanted):
            raise InputError(
                f"for {name}, the server's config.toml allows only {offered[name]}", place
            )
