"""`halfstep datasets`, and one reader behind files, uploads and Python."""

import json

import pytest
from click.testing import CliRunner

from halfstep.service.cli import main
from halfstep.studies import tune

MESSY = """\
Measurements;;;
id;town;Größe;Y
1;Oslo;1.200,5;3,5
2;Bergen;NA;1
3;Bergen;980;2,25
4;Oslo;1.010;7
""".encode("cp1252")


@pytest.fixture
def table(tmp_path):
    (path := tmp_path / "my table.csv").write_bytes(MESSY)
    return str(path)


@pytest.fixture(params=["home", "server"])
def halfstep(request, tmp_path):
    env = {"HALFSTEP_HOME": str(tmp_path / "home"), "HALFSTEP_SERVER": None}
    if request.param == "server":
        site = request.getfixturevalue("site")
        env |= {"HALFSTEP_SERVER": site.url, "HALFSTEP_TOKEN": site.token}
    return lambda *words: CliRunner().invoke(main, words, env=env)


def test_upload_list_show_and_delete(halfstep, table):
    assert "Stored my-table@1: csv, 4 rows, 4 columns" in halfstep("datasets", "add", table).stdout
    assert halfstep("datasets", "upload", "my-table", table).exit_code == 0
    listed = json.loads(halfstep("datasets", "list", "--json").stdout)
    assert [each["version"] for each in listed if each["name"] == "my-table"] == [2]
    assert "my-table" in halfstep("datasets", "list").stdout
    shown = halfstep("datasets", "show", "my-table").stdout
    for part in ("left out: its name says", "'Bergen', 'Oslo'", "line 4: no value in 'Größe'"):
        assert part in shown
    assert shown.partition(":")[2] == halfstep("datasets", "show", table).stdout.partition(":")[2]
    assert halfstep("datasets", "delete", "my-table").exit_code == 0
    assert "unknown dataset" in halfstep("datasets", "show", "my-table").stderr


def test_a_failed_upload_leaves_the_earlier_version(halfstep, table, tmp_path):
    halfstep("datasets", "upload", "kept", table)
    (ragged := tmp_path / "ragged.csv").write_text("x,y\n1,2\n3\n4,5\n")
    refused = halfstep("datasets", "upload", "kept", str(ragged))
    assert refused.exit_code == 2
    assert refused.stderr == "Error: dataset: line 3 has 1 cell, not 2: column 2 is absent\n"
    kept = json.loads(halfstep("datasets", "show", "kept", "--json").stdout)
    assert (kept["version"], kept["info"]["rows"]) == (1, 4)


def test_a_file_an_upload_and_arrays_give_one_answer(halfstep, table):
    clean = [[0, 1, 1200.5], [1, 0, 980], [0, 1, 1010]], [3.5, 2.25, 7]
    expected = tune({"problem": {"name": "least_squares", "dataset": clean}}).gamma_div
    halfstep("datasets", "upload", "same", table)
    for words in ([table], ["same", "--model", "least_squares"]):
        result = json.loads(halfstep("tune", *words, "--target", " y", "--json").stdout)
        assert result["gamma_div"] == pytest.approx(expected)
        assert result["details"]["data"]["dropped_rows"][0]["lines"] == [4]


def test_show_takes_the_options_of_reading(tmp_path):
    (path := tmp_path / "t.csv").write_text("x;y\n1,234;1\n2,500;2\n")
    assert "set `decimal`" in CliRunner().invoke(main, ["datasets", "show", str(path)]).stdout
    shown = CliRunner().invoke(
        main, ["datasets", "show", str(path), "--decimal", "point", "--json"]
    )
    assert json.loads(shown.stdout)["info"]["preview"][0] == ["1234", "1"]
