"""Choosing, encoding and scaling columns, and the account given of it."""

import json
import re

import numpy as np
import pytest
from scipy import sparse
from tables import read, rows_of

from halfstep.optimizers.errors import InputError
from halfstep.studies.data import choose_model, describe
from halfstep.studies.data.entries import read_entries
from halfstep.studies.data.settings import ReadOptions, TableSettings

SHOP = """\
order_id,day,town,size,paid,remark,Net Price
901,2024-01-03,Oslo,3,true,came in the morning,10
417,2024-01-04,oslo ,NA,false,left without a word,11
233,2024-01-04,Bergen,5,TRUE,asked for a receipt,12
518,2024-01-09,Oslo,2,false,paid in small coins,14
644,2024-01-11,?,4,false,will be back soon,19
"""


def test_each_row_and_column_that_is_dropped_or_encoded_is_reported(saved):
    dataset = read(saved(SHOP), target="net_price")
    assert dataset.names == ["town=Bergen", "town=Oslo", "size", "paid"]
    assert rows_of(dataset) == [[0, 1, 3, 1, 10], [1, 0, 5, 1, 12], [0, 1, 2, 0, 14]]
    report = json.loads(json.dumps(dataset.report, allow_nan=False))
    actions = {each["name"]: each["action"] for each in report["columns"]}
    assert actions == dict.fromkeys(["order_id", "day", "remark"], "dropped") | {"town": "encoded"}
    assert {each["why"]: each["lines"] for each in report["dropped_rows"]} == {
        "no value in 'town'": [6],
        "no value in 'size'": [3],
    }
    assert "Left out column 'day': it holds dates or times." in dataset.notes


def test_only_the_columns_in_use_cost_rows(saved):
    assert len(read(saved(SHOP), drop=["town", 4]).target) == 5
    chosen = read(saved(SHOP), features=["order_id", "PAID"])
    assert (chosen.names, len(chosen.target)) == (["order_id", "paid"], 5)


@pytest.mark.parametrize("mark", ["", "NA", "n/a", "NaN", "null", "None", "?", "-", ".", "#N/A"])
def test_the_usual_marks_of_a_missing_value(saved, mark):
    assert rows_of(read(saved(f"x,y\n1,2\n{mark},3\n4,{mark}\n5,6\n"))) == [[1, 2], [5, 6]]


def test_spellings_of_one_label_are_one_category():
    labels = ["Oslo", "OSLO.", "\uff2f\uff53\uff4c\uff4f", "Aa", "AA", "n.a.", "Aa"]
    dataset = read({"c": labels, "y": range(7)})
    assert dataset.names == ["c=AA", "c=Aa", "c=Oslo"]
    assert dataset.features.sum(axis=0).tolist() == [1, 2, 3]


def test_options_for_odd_columns(saved):
    path = saved("doors,x,y\n2,1,1\n4,-999,2\nmore,3,4\n2,tbd,5\n4,7,6\n")
    dataset = read(path, categorical="doors", missing=["-999", "TBD"])
    assert dataset.names == ["doors=2", "doors=4", "doors=more", "x"]
    assert rows_of(dataset) == [[1, 0, 0, 1, 1], [0, 0, 1, 3, 4], [0, 1, 0, 7, 6]]


@pytest.mark.parametrize(
    ("name", "start", "kept"),
    [
        ("instant", 1, False),
        ("sample_no", 7, False),
        ("PassengerId", 3, False),
        ("date", 45000, False),
        ("x1", 0, True),
        ("year", 1950, True),
        ("pressure", 980, True),
        ("sales_to_date", 45000.5, True),
    ],
)
def test_row_numbers_are_told_from_variables_that_count_up(name, start, kept):
    noise = np.random.default_rng(0).random((2, 40))
    table = {name: start + np.arange(40) * (1 + start % 1), "z": noise[0], "y": noise[1]}
    assert (name in read(table).names) == kept


@pytest.mark.parametrize(
    ("low", "high"), [("0", "1"), ("-1", "+1"), ("1", "2"), ("no", "yes"), ("+", "-")]
)
def test_two_classes_become_minus_and_plus_one(saved, low, high):
    path = saved(f"x,y\n1,{high}\n2,{low}\n4,{high}\n")
    assert read(path, "binary").target.tolist() == [1, -1, 1]
    assert read(path, "classes").target.tolist() == [1, 0, 1]
    assert choose_model(path, TableSettings())[0] == "logistic"


@pytest.mark.parametrize(
    ("values", "model"),
    [("abc", "softmax"), ([0, 1, 2], "softmax"), ([3, 4, 5], "least_squares")],
)
def test_a_model_is_chosen_by_the_target(values, model):
    table = {"x": np.arange(12), "y": [*values] * 4}
    name, why = choose_model(table, TableSettings(target="y"))
    assert name == model
    assert "'y'" in why


@pytest.mark.parametrize(
    ("task", "settings", "message"),
    [
        ("regression", {"target": "prize"}, "target: unknown column 'prize'; did you mean"),
        ("regression", {"target": 0}, "target: there is no column 0; count from 1 to 7"),
        ("regression", {"target": "remark"}, "target: .* needs numbers"),
        ("binary", {}, "target: .* needs two classes; choose least_squares"),
        ("classes", {"target": "order_id"}, "target: .* too many to be classes"),
        ("regression", {"drop": "colour"}, "drop: unknown column 'colour'"),
        ("regression", {"features": "day"}, "features: 'day' cannot be a feature"),
        ("regression", {"features": [-1]}, "features: 'Net Price' is the target"),
        ("regression", {"features": []}, "features: no column is left"),
    ],
)
def test_a_wrong_choice_of_columns_is_refused(saved, task, settings, message):
    with pytest.raises(InputError, match=message):
        read(saved(SHOP), task, **settings)


def test_columns_that_share_a_name_are_told_apart_by_their_place(saved):
    path = saved("a,x,x\n1,2,3\n4,5,7\n")
    names = [column.name for column in describe(path).columns]
    assert names == ["a", "x (column 2)", "x (column 3)"]
    assert [read(path, target=name).target.tolist() for name in names[1:]] == [[2, 5], [3, 7]]
    with pytest.raises(InputError, match=r"'x' names several columns; choose from 'x \(column 2"):
        read(path, target="x")


@pytest.mark.parametrize("name", [["Mass, kg"], ["Mass", "kg"], ["mass", " kg"]])
def test_a_name_with_a_comma_is_found_even_if_a_list_split_it(saved, name):
    path = saved("a;Mass, kg;b;y\n1;2;3;4\n5;7;9;8\n")
    assert read(path, drop=["a", *name]).names == ["b"]
    assert read(path, features=[*name, "b"]).names == ["Mass, kg", "b"]
    assert "Mass, kg=7" in read(path, categorical=name).names


def test_names_of_whole_columns_are_not_put_together(saved):
    assert read(saved("a;b;a,b;y\n1;2;3;4\n5;7;9;8\n"), drop=["a", "b"]).names == ["a,b"]


@pytest.mark.parametrize(
    ("name", "values", "kept"),
    [
        ("Customer Number", [482913, 105377, 930218, 271604], False),
        ("AccountNo", [482913, 105377, 482913, 271604], False),
        ("Kundennummer", [48291, 10537, 93021, 27160], False),
        ("Reynolds number", [480000, 105000, 930000, 270000], True),
        ("Reynolds number", [4829, 105377, 93021, 271604], True),
        ("atomic number", [8, 26, 1, 79], True),
        ("price", [482913, 105377, 930218, 271604], True),
    ],
)
def test_serial_numbers_are_told_from_quantities(name, values, kept):
    assert (name in read({"x": [3, 1, 4, 1], name: values, "y": [2, 7, 1, 8]}).names) == kept


def test_control_characters_never_reach_a_name(saved):
    assert read(saved("<b>\x1b[2J=1+1,y\n1,2\n3,5\n")).names == ["<b>[2J=1+1"]


def test_standardize_centres_dense_data_and_keeps_sparse_data_sparse():
    random = np.random.default_rng(1)
    features = random.normal(5, 3, (50, 4)) * (random.random((50, 4)) < 0.3)
    features[:, 3] = 0.1
    target, spread = random.random(50), np.append(features.std(axis=0)[:3], np.inf)
    dense = read((features, target), standardize=True)
    np.testing.assert_allclose(dense.features, (features - features.mean(axis=0)) / spread)
    thin = read((sparse.csr_array(features), target), standardize=True)
    np.testing.assert_allclose(thin.features.toarray(), features / spread)
    assert "not centred" in thin.notes[-1]


def curvature(features):
    design = np.column_stack([features, np.ones(len(features))])
    return np.linalg.eigvalsh(design.T @ design / len(design))[-1]


def test_advice_names_the_column_and_the_true_gain():
    a, b, y = np.random.default_rng(2).standard_normal((3, 500))
    table = {"a": a, "mass": 3000 + 500 * (a + b), "y": y}
    (advice,) = read(table, target="y").notes
    gain = curvature(read(table).features) / curvature(read(table, standardize=True).features)
    assert "'mass'" in advice
    stated = float(re.search(r"about ([\d,]+) times", advice)[1].replace(",", ""))
    assert stated == pytest.approx(gain, rel=0.05)
    assert read({"a": a, "b": b, "y": y}, target="y").notes == []


def test_entries_of_a_matrix_are_counted_in_order(saved):
    path = saved("user_id,film,stars\n70,Up,4\n5,Heat,2\n70,Heat,NA\n9,Up,5\n")
    entries = read_entries(path, ReadOptions())
    found = zip(entries.rows, entries.columns, entries.values, strict=True)
    assert (list(found), entries.shape) == ([(2, 1, 4), (0, 0, 2), (1, 1, 5)], (3, 2))
