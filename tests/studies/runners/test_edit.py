import json
import tomllib

import pytest
import tomlkit
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from halfstep.optimizers.errors import InputError
from halfstep.studies.runners.command.edit import Edit


def edit(folder, name, text, key, encoding="utf-8"):
    (folder / name).write_bytes(text.encode(encoding))
    return Edit.of(f"{name}:{key}", folder)


@pytest.mark.parametrize(
    ("name", "text", "key"),
    [
        ("a.yaml", "# é\noptim:\n  wd: 3e-4\n  lr: RATE  # not 3e-4\non: no\n", "optim.lr"),
        ("a.yml", "groups:\r\n- {lr: 3e-4}\r\n- {lr: RATE}\r\n", "groups.1.lr"),
        ("a.yaml", "base: &lr !!float RATE\nlr: *lr\nnet: !new:Net {a: '${b}'}\n", "lr"),
        ("a.yaml", "base: &base {lr: 'RATE'}\noptim:\n  <<: *base\n", "optim.lr"),
        ("a.yaml", "optim: {lr: 1}\noptim.lr: RATE\n", "optim.lr"),
        ("a.toml", "[optim]\nlr = RATE # guessed\nwd = 3e-4\n", "optim.lr"),
        ("a.toml", "[[group]]\nlr = 1\n[[group]]\nrates = [1, RATE]\n", "group.1.rates.1"),
        ("a.toml", "optim.lr = RATE\nx = 1\noptim.wd = 2\n", "optim.lr"),
        ("a.json", '{\n  "lr": "RATE"\n}', "lr"),
    ],
)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig"])
def test_only_the_rate_changes(tmp_path, name, text, key, encoding):
    found = edit(tmp_path, name, text.replace("RATE", "3e-4"), key, encoding)
    assert found.current == 3e-4
    assert found.with_value(0.0024) == text.replace("RATE", "0.0024")


@settings(max_examples=40, derandomize=True, deadline=None)
@given(st.text(max_size=8), st.lists(st.integers(-9, 9) | st.text(max_size=5), max_size=3))
def test_the_formats_own_readers_see_the_new_rate_and_all_else_as_it_was(tmp_path_factory, a, b):
    folder = tmp_path_factory.mktemp("edit")
    before, after = ({"a": a, "optim": {"b": b, "lr": lr}} for lr in (1, 1e-5))
    for name, text, load in [
        ("a.json", json.dumps(before, indent="\t"), json.loads),
        ("a.yaml", yaml.safe_dump(before), yaml.safe_load),
        ("a.toml", tomlkit.dumps(before), tomllib.loads),
    ]:
        edited = load(edit(folder, name, text, "optim.lr").with_value(1e-5))
        assert edited == after


@pytest.mark.parametrize(
    ("name", "text", "key", "message"),
    [
        ("a.yaml", "optim: {lr: 1}", "optm.lr", "did you mean 'optim'"),
        ("a.yaml", "optim: {lr: 1}", "optim", "is a mapping"),
        ("a.yaml", "lr: ${base}", "lr", r"is \$\{base\}: name a key"),
        ("a.yaml", "lr:", "lr", "is null"),
        ("a.yaml", "", "lr", "no key 'lr'"),
        ("a.yaml", "lr: [", "lr", "cannot read a.yaml"),
        ("a.toml", "lr = 0", "lr", "a positive number"),
        ("a.toml", "lr = ", "lr", "cannot read a.toml"),
        ("a.json", '{"lr": true}', "lr", "is True"),
        ("a.json", '{"lr": 1}', "lr.x", "no key 'x'"),
        ("a.json", "[" * 100_000, "lr", "cannot read a.json"),
        ("a.ini", "lr = 1", "lr", "must end in one of"),
        ("a.yaml", "lr: 1", "", "write FILE:KEY"),
    ],
    ids=lambda value: value[:20],
)
def test_what_is_wrong_is_named(tmp_path, name, text, key, message):
    with pytest.raises(InputError, match=message):
        _ = edit(tmp_path, name, text, key).current
