import pytest

from halfstep.studies import tune


@pytest.mark.parametrize("optimizer", ["gd", "adam", "armijo"])
@pytest.mark.parametrize("expression", ["-x1^2", "x1^2 - x2^2", "x1^3", "x1*x2", "x1 + x2^2"])
def test_a_loss_with_no_minimum_gets_no_answer(expression, optimizer):
    problem = {"name": "formula", "expression": expression}
    result = tune({"problem": problem}, optimizer=optimizer, steps=30)
    assert result.recommended is None
    assert "no minimum" in result.reason


@pytest.mark.parametrize("search", ["edge", {"name": "grid", "values": [0.002, 0.25, 0.5]}])
def test_landing_exactly_on_a_kink_is_no_answer(search):
    assert 0.001 < tune("kink", search=search).recommended < 0.005


def test_the_step_that_solves_a_parabola_from_any_start_is_one():
    assert tune({"problem": {"name": "quadratic", "eigenvalues": [1]}}).recommended == 1
