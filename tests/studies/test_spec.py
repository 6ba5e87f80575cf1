import json
import math

import pytest

from halfstep.studies import InputError, Spec, tune
from halfstep.studies.catalog import catalog
from halfstep.studies.spec import read_spec


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"problem": None}, "problem: give a name"),
        ({"step": 5}, "step: unknown field 'step'; did you mean 'steps'?"),
        ({"optimizer": "adamm"}, "unknown optimizer 'adamm'; did you mean 'adam'?"),
        ({"optimizer": {"name": "momentum", "beta": 1.5}}, "optimizer.beta: must be less than 1"),
        ({"search": {"name": "grid", "values": [math.nan]}}, "search.values.0: must be a finite"),
        ({"search": {"name": "edge", "low": 2, "high": 1}}, "search.low: must be below high"),
        ({"x0": [0, 0]}, "x0: unknown field 'x0'; it belongs under 'problem'"),
        ({"step_size": 1}, "it belongs under 'optimizer'"),
        ({"steps": True}, "steps: must be a number; got True"),
        ({"problem": {"name": "rosenbrock", "x0": [1]}}, "problem.x0: must have at least 2"),
        ({"search": {"name": "grid", "values": []}}, "search.values: must have at least 1"),
        ({"steps": 0}, "steps: must be greater than or equal to 1; got 0"),
        ({"optimizers": ["gd"]}, "optimizers: is for kind 'compare'"),
        ({"problem": "external", "optimizer": "adam"}, "optimizer: is for built-in problems"),
    ],
)
def test_a_wrong_spec_is_refused_with_field_and_cause(fields, message):
    with pytest.raises(InputError) as error:
        Spec.parse({"problem": "rosenbrock", **fields})
    assert message in str(error.value)


@pytest.mark.parametrize(
    "fields",
    [
        {"problem": "rosenbrock", "optimizer": "adam", "search": "hyperband"},
        {"problem": "kink", "kind": "run", "optimizer": {"name": "gd", "step_size": 0.1}},
        {"problem": "external"},
        {"problem": "external", "steps": 1000},
    ],
)
def test_a_stored_spec_parses_back(fields):
    spec = Spec.parse(fields)
    again = Spec.parse(json.loads(json.dumps(spec.stored())))
    assert (again.stored(), again.fixes_steps) == (spec.stored(), spec.fixes_steps)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("s.json", '{"name": "é", "problem": "kink", "search": {"name": "edge", "low": 1e-3}}'),
        ("s.toml", 'name = "é"\r\nproblem = "kink"\r\n[search]\r\nname = "edge"\r\nlow = 1e-3'),
        ("s.YML", "name: é\nproblem: kink\nsearch:\n  name: edge\n  low: 1e-3\n"),
    ],
)
def test_spec_files(tmp_path, name, text, encoding):
    (tmp_path / name).write_bytes(text.encode(encoding))
    spec = Spec.parse(read_spec(tmp_path / name))
    assert (spec.name, spec.problem.name, spec.search.low) == ("é", "kink", 0.001)


@pytest.mark.parametrize("text", ["", "{", "[1]", "[" * 100_000], ids=lambda text: text[:4])
def test_an_unreadable_spec_file_is_named(tmp_path, text):
    (tmp_path / "s.json").write_text(text)
    with pytest.raises(InputError, match=r"s\.json"):
        read_spec(tmp_path / "s.json")


def test_settings_without_a_name_are_those_of_the_default():
    result = tune(problem="quadratic", search={"high": 0.01}, optimizer={"warmup": 5})
    assert (result.outcome, result.recommended) == ("no_edge", 0.01)


def test_one_bad_item_is_one_fault():
    with pytest.raises(InputError) as error:
        Spec.parse({"problem": {"name": "rosenbrock", "x0": ["a", 1]}})
    assert [fault.field for fault in error.value.faults] == ["problem.x0.0"]


def test_the_catalog_describes_every_part():
    assert set(catalog()) == {"problems", "optimizers", "constraints", "searches"}
    assert [entry["name"] for entry in catalog()["searches"]] == [
        "edge",
        "grid",
        "random",
        "hyperband",
    ]
    assert all(entry["description"] for family in catalog().values() for entry in family)
    json.dumps(catalog(), allow_nan=False)
