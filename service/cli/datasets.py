"""`halfstep datasets`."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import click

from halfstep.optimizers.errors import InputError
from halfstep.service.cli import echo_json, json_option, server_option
from halfstep.service.cli.backend import backend
from halfstep.service.cli.fields import is_file
from halfstep.service.cli.flags import TABLE
from halfstep.service.cli.listing import echo_record, echo_table
from halfstep.studies import data
from halfstep.studies.data.settings import ReadOptions
from halfstep.studies.data.table import Omission, listing, quote

USES = {"number": "used", "category": "one-hot encoded", "unreadable": "refused"}


@click.group("datasets")
def command() -> None:
    """Upload, list and inspect datasets, here or on a --server."""


@command.command()
@click.argument("words", metavar="[NAME] FILE", nargs=-1, required=True)
@click.option("--skip-rows", type=click.IntRange(0), help="Lines above a table that is not found.")
@server_option
@json_option
def upload(
    words: tuple[str, ...], skip_rows: int | None, server: str | None, as_json: bool
) -> None:
    """Store a file as the newest version of NAME, by default the file's own."""
    *names, file = words
    if len(names) > 1:
        raise click.UsageError("Give one file, with an optional name before it.")
    if not is_file(file):
        raise InputError(f"there is no file {file!r}; the order is [NAME] FILE", "dataset")
    stem = Path(file.removesuffix(".gz")).stem
    name = names[0] if names else re.sub(r"[^A-Za-z0-9._]+", "-", stem).strip("-._")
    with backend(server) as service:
        dataset = service.datasets.put(name, Path(file), skip_rows)
    if as_json:
        echo_record(dataset)
    else:
        _echo_info(f"Stored {dataset.name}@{dataset.version}", dataset.info)


command.add_command(upload, "add")


@command.command("list")
@server_option
@json_option
def list_datasets(server: str | None, as_json: bool) -> None:
    """List the newest version of each dataset."""
    with backend(server) as service:
        found = service.datasets.list()
    rows = (
        [d.name, d.version, d.info["format"], d.info["rows"], f"{d.size:,}", d.created_at]
        for d in found
    )
    if as_json:
        echo_record(found)
    else:
        echo_table(["name", "version", "format", "rows", "bytes", "uploaded"], rows, "No datasets.")


@command.command(params=[flag for flag in TABLE if flag.name in ReadOptions.model_fields])
@click.argument("name", metavar="NAME|FILE")
@server_option
@json_option
def show(name: str, server: str | None, as_json: bool, **flags: object) -> None:
    """Show how an upload or a file is read: what is used, encoded and left out, and why."""
    options = {key: value for key, value in flags.items() if value is not None}
    if is_file(name):
        info = data.describe(Path(name), ReadOptions.parse(options)).model_dump(mode="json")
        shown, title = {"name": name, "info": info}, name
    elif options or re.search(r"[/\\]", name):
        raise InputError(
            f"there is no file {name!r}" + "; only a file takes options" * bool(options)
        )
    else:
        with backend(server) as service:
            dataset = service.datasets.get(name)
        shown, info = dataset.model_dump(mode="json"), dataset.info
        title = f"{dataset.name}@{dataset.version}"
    if as_json:
        echo_json(shown)
    else:
        _echo_info(title, info)


@command.command()
@click.argument("name")
@server_option
def delete(name: str, server: str | None) -> None:
    """Delete every version of a dataset."""
    with backend(server) as service:
        service.datasets.delete(name)
    click.echo(f"Deleted {name}.")


def _echo_info(title: str, info: dict[str, Any]) -> None:
    columns, sparse = info["columns"], info["sparse_features"]
    width = f"{sparse:,} sparse features" if sparse else f"{len(columns):,} columns"
    click.echo(f"{title}: {info['format']}, {info['rows']:,} rows, {width}\n")
    rows = (
        [place, each["name"], each["kind"], each["missing"], _use(each), first]
        for place, (each, first) in enumerate(zip(columns, info["preview"][0], strict=True), 1)
    )
    echo_table(["#", "column", "kind", "missing", "as a feature", "first value"], rows, "")
    if sentences := [*info["notes"], *_treatments(info)]:
        click.echo("\n".join(["", *sentences]))
    for fault in info["faults"]:
        click.secho(f"Cannot be used yet: {fault}.", fg="red")


def _use(column: dict[str, Any]) -> str:
    return USES.get(column["kind"], f"left out: {column['why']}")


def _treatments(info: dict[str, Any]) -> Iterator[str]:
    for column in info["columns"]:
        name = quote(column["name"])
        if column["kind"] == "category":
            yield f"Column {name} has the categories {listing(map(quote, column['categories']))}."
        if column["missing"]:
            why = f"no value in {name}, if that column is used"
            gaps = Omission(why=why, count=column["missing"], lines=column["missing_lines"])
            yield gaps.sentence(info["unit"], most=100)
