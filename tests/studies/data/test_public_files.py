"""Real files, against their published shapes and closed-form edges."""

import pytest
from tables import read

from halfstep.studies import tune
from halfstep.studies.data import describe


@pytest.mark.parametrize(
    ("name", "shape", "target", "task", "used"),
    [
        ("heart_scale", (270, 14), None, "binary", (270, 13)),
        ("a1a", (1605, 120), None, "binary", (1605, 119)),
        ("agaricus.txt.train", (6513, 127), None, "binary", (6513, 126)),
        ("winequality-red.csv", (1599, 12), "quality", "classes", (1599, 11)),
        ("penguins.csv", (344, 8), "species", "classes", (333, 10)),
        ("auto-mpg.csv", (398, 9), "mpg", "regression", (392, 7)),
        ("hour.csv", (17379, 17), "cnt", "regression", (17379, 14)),
        ("sonar.csv", (208, 61), None, "binary", (208, 60)),
        ("abalone.csv", (4177, 9), None, "regression", (4177, 10)),
        ("Longley.dat", (16, 7), "y", "regression", (16, 6)),
        ("Norris.dat", (36, 2), "y", "regression", (36, 1)),
    ],
)
def test_shapes(shared_data, name, shape, target, task, used):
    info = describe(shared_data / name)
    assert (info.rows, len(info.columns) + (info.sparse_features or 0)) == shape
    assert read(shared_data / name, task, target=target).features.shape == used


@pytest.mark.parametrize(
    ("name", "settings", "edge"),
    [
        ("heart_scale", {}, 0.556748),
        ("a1a", {}, 0.275665),
        ("winequality-red.csv", {"target": "quality"}, 5.44973e-4),
        ("winequality-red.csv", {"target": "quality", "standardize": True}, 0.645342),
        ("Norris.dat", {"target": "y"}, 6.81587e-6),
        ("Longley.dat", {"target": "y"}, 1.15616e-11),
        ("Longley.dat", {"target": 1, "skip_rows": 60}, 1.15616e-11),
    ],
)
def test_edges(shared_data, name, settings, edge):
    problem = {"name": "least_squares", "dataset": str(shared_data / name), **settings}
    assert tune({"problem": problem}).gamma_div == pytest.approx(edge, rel=0.02)
