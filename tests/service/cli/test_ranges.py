"""What `--vary` takes."""

import json

import click
import pytest

from halfstep.service.cli.ranges import space


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("a=1e-4:1:log", {"low": 1e-4, "high": 1, "log": True}),
        ("a=16:1e3", {"low": 16, "high": 1000, "log": False}),
        ("a=0:10.0", {"low": 0, "high": 10.0, "log": False}),
        ("a=1e-5", {"values": [1e-5]}),
        ("a=-.5:0.5@0", {"low": -0.5, "high": 0.5, "log": False, "current": 0}),
        ("a = 0, 100,5e2", {"values": [0, 100, 500.0]}),
        ("a=relu,gelu@gelu", {"values": ["relu", "gelu"], "current": "gelu"}),
        ("a=true,False,null,01,nan", {"values": [True, "False", None, "01", "nan"]}),
        ("a=[8],[16,8]@[8]", {"values": [[8], [16, 8]], "current": [8]}),
        ("a=s3://x,k=v", {"values": ["s3://x", "k=v"]}),
    ],
)
def test_forms(text, expected):
    assert json.dumps(space(None, None, (text,))) == json.dumps({"a": expected})


@pytest.mark.parametrize(
    "given",
    [
        *("a", "a=", "a=1,,2", "a=1:", "a=1:2:lgo", "a=0:10:2", "a=0,5:1", "a=1@", "a=1@2,3"),
        *("a=1 a=2", "a=1e-5,1e-1,log", "a=1e-5..1e-1", "a=1e-5-1e-1", "a=0-10"),
    ],
)
def test_slips(given):
    with pytest.raises(click.BadParameter, match=r"must look like|twice"):
        space(None, None, tuple(given.split()))
