"""The options of `tune`, `scale`, `run` and `compare`. Each sets one field of the spec."""

import re
from itertools import groupby
from typing import Any

import click

from halfstep.service.cli import ranges

SECONDS = {"": 1, "s": 1, "m": 60, "h": 3600, "d": 86400}


class Flag(click.Option):
    """An option that sets the spec's field at the dotted `path`."""

    def __init__(self, section: str, names: str, path: str, text: str, **settings: Any) -> None:
        super().__init__([names], help=text, default=None, **settings)
        self.section, self.path = section, path


class _Duration(click.ParamType[float]):
    name = "time"

    def convert(
        self, value: str, param: click.Parameter | None, ctx: click.Context | None
    ) -> float:
        if not (found := re.fullmatch(r"(\d+\.?\d*|\.\d+) ?([smhd]?)", value)):
            self.fail(f"give seconds, or a time such as 90s, 10m or 2h; got {value!r}", param, ctx)
        return float(found[1]) * SECONDS[found[2]]


def _split(ctx: click.Context, param: click.Parameter, given: tuple[str, ...]) -> list[str] | None:
    """A list is written with commas, or by repeating its option."""
    return [item.strip() for text in given for item in text.split(",") if item.strip()] or None


def _point(ctx: click.Context, param: click.Parameter, given: tuple[str, ...]) -> list[str] | None:
    """Numbers may also be parted by spaces, and stand in brackets."""
    return re.findall(r"[^][(),\s]+", ",".join(given)) or None


def _section(title: str, *rows: tuple[str, str, str, dict[str, Any]]) -> list[Flag]:
    return [Flag(title, names, path, text, **settings) for names, path, text, settings in rows]


_NAME = {"metavar": "NAME"}
_LIST = {"metavar": "A,B", "multiple": True, "callback": _split}
_NUMBER = {"metavar": "X", "type": float}
_COUNT = {"metavar": "N", "type": int}
_SWITCH = {"is_flag": True}
_TIME = {"type": _Duration()}

PROBLEM = _section(
    "Problem",
    ("--formula", "problem.expression", "A loss in x1, x2, and so on.", {}),
    ("--x0", "problem.x0", "The start point.", _LIST | {"callback": _point}),
    ("--model", "problem.name", "What to fit to a table; else chosen by its target.", _NAME),
    ("--l2", "problem.l2", "The weight of a ridge penalty.", _NUMBER),
    ("--l1", "problem.l1", "The weight of a lasso penalty.", _NUMBER),
    ("--constraint", "constraint", "The set to stay in, such as l2_ball.", _NAME),
    ("--radius", "constraint.radius", "The size of that set.", _NUMBER),
)
TABLE = _section(
    "Reading a table",
    ("--target", "problem.target", "The column to predict; else the last.", _NAME),
    ("--standardize", "problem.standardize", "Scale each feature to variance 1.", _SWITCH),
    ("--features", "problem.features", "The columns to predict from.", _LIST),
    ("--drop", "problem.drop", "Columns to leave out.", _LIST),
    ("--categorical", "problem.categorical", "Columns to one-hot encode.", _LIST),
    ("--missing", "problem.missing", "Further marks of a missing value.", _LIST),
    ("--skip-rows", "problem.skip_rows", "Lines to skip above the table.", _COUNT),
    ("--header/--no-header", "problem.header", "Whether the first row names the columns.", {}),
    ("--delimiter", "problem.delimiter", "comma, semicolon, tab, pipe or space.", _NAME),
    ("--decimal", "problem.decimal", "point or comma.", _NAME),
    ("--sheet", "problem.sheet", "The sheet of a workbook.", _NAME),
)
OPTIMIZER, OPTIMIZERS, STEP_SIZE, *TRAINING = _section(
    "Training",
    ("--optimizer", "optimizer", "gd (the default), momentum, adam, adamw, fista, ...", _NAME),
    ("--optimizers", "optimizers", "What to compare; else all that apply.", _LIST),
    ("--step-size", "optimizer.step_size", "The step size γ.", _NUMBER),
    ("--decay", "optimizer.decay", "How the step size falls, such as cosine.", _NAME),
    ("--clip-norm", "optimizer.clip_norm", "Clip the gradient to this norm.", _NUMBER),
    ("--weight-decay", "optimizer.weight_decay", "The weight decay of adamw.", _NUMBER),
    ("--validation", "validation", "The share of a table's rows to hold out.", _NUMBER),
    ("--steps", "steps", "Steps of each run: 1,000, or for your own code its own.", _COUNT),
    ("--batch-size", "batch_size", "Rows to a step; else all.", _COUNT),
    ("--seed", "seed", "The seed of all randomness.", _COUNT),
    ("--name", "name", "A label for the job.", {}),
)
SEARCH = _section(
    "Search",
    ("--current", "search.current", "The rate in use: run first, and compared.", _NUMBER),
    ("--max-runs", "search.max_runs", "Spend at most this many full runs.", _NUMBER),
    ("--thorough", "search.thorough", "Bracket the edge to 25%, and try two more seeds.", _SWITCH),
    ("--search", "search.name", "edge (the default), grid, random or hyperband.", _NAME),
    ("--low", "search.low", "Never try a step size below this.", _NUMBER),
    ("--high", "search.high", "Never try a step size above this.", _NUMBER),
    ("--tolerance", "search.tolerance", "The bracket's relative width.", _NUMBER),
    ("--budget", "search.budget", "Stop after this long, such as 10m.", _TIME),
    ("--max-trials", "search.max_trials", "Stop after this many trials.", _COUNT),
    ("--parallel", "search.width", "Trials to run at once.", _COUNT),
)
_RANGES = {"metavar": "NAME=VALUES", "multiple": True, "callback": ranges.space}
VARY, SAMPLER = _section(
    "Other hyperparameters",
    (
        "--vary",
        "hyperparameters.space",
        f"Search this too, as in {ranges.FORMS}. End with @VALUE for the value in use.",
        _RANGES,
    ),
    ("--sampler", "hyperparameters.sampler", "Use Optuna's tpe, random or grid for them.", _NAME),
)
SCALE = _section(
    "Sizes",
    (
        "--over",
        "scale",
        "What grows, and three or more sizes to tune at, as in width=32,64,128.",
        {"metavar": "NAME=SIZES", "callback": ranges.ladder},
    ),
    ("--to", "scale.to", "The size at which to predict.", _NUMBER),
    ("--check", "scale.check", "Also search at that size, from the prediction.", _SWITCH),
)
COMMAND = _section(
    "Your own command",
    ("--metric", "problem.metric", "What ranks runs; else the validation loss.", _NAME),
    ("--maximize", "problem.maximize", "Higher is better.", _SWITCH),
    ("--timeout", "problem.timeout", "Kill a trial after this long.", _TIME),
    ("--edit", "problem.edit", "Set the rate in YAML, TOML or JSON.", {"metavar": "FILE:KEY"}),
    ("--no-hook", "problem.no_hook", "Neither watch nor scale PyTorch's optimizers.", _SWITCH),
    ("--allow-write", "problem.allow_write", "Let trials write there.", _LIST | {"metavar": "DIR"}),
    ("--link", "problem.link", "Data to link into each scratch copy.", _LIST | {"metavar": "DIR"}),
    ("--in-place", "problem.in_place", "Run in this folder, with no copy.", _SWITCH),
    ("--devices", "problem.devices", "The GPUs to share out, one to a trial.", _LIST),
    ("--command", "problem.command", "With --server: a command in its config.toml.", _NAME),
)


class JobCommand(click.Command):
    """Lists its options by section, and keeps what follows `--` apart as `ctx.meta["argv"]`."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        if "--" in args:
            cut = args.index("--")
            args, ctx.meta["argv"] = args[:cut], args[cut + 1 :]
        elif any("{step_size}" in word for word in args) and "--set" not in args:
            ctx.fail("Put -- before the command: halfstep tune -- python train.py {step_size}")
        return super().parse_args(ctx, args)

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        options = [param for param in self.get_params(ctx) if isinstance(param, click.Option)]
        for title, params in groupby(options, _title):
            if rows := [row for param in params if (row := param.get_help_record(ctx))]:
                with formatter.section(title):
                    formatter.write_dl(rows)


def _title(param: click.Parameter) -> str:
    return param.section if isinstance(param, Flag) else "General"
