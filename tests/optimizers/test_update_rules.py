"""Each rule against reference values, or against its formula written out."""

import numpy as np
import pytest

from halfstep.optimizers import minimize

SQUARE = {"name": "quadratic", "eigenvalues": [2]}


def on_square(steps=20, problem=SQUARE, **optimizer):
    return minimize(problem, optimizer=optimizer, steps=steps)


@pytest.mark.parametrize(
    ("optimizer", "step_size", "expected"),
    [
        ("gd", 0.001, [-1.013561220753, 1.035294053035]),
        ("momentum", 0.001, [-0.638968900414, 0.267849719398]),
        ("nesterov", 0.001, [-0.757403797085, 0.581372516056]),
        ("adagrad", 0.1, [-1.052226620322, 1.113462300211]),
        ("rmsprop", 0.01, [-1.062824313035, 1.132349010772]),
        ("adam", 0.01, [-1.043859461068, 1.155868736036]),
    ],
)
def test_twenty_steps_on_rosenbrock_match_pytorch(optimizer, step_size, expected):
    result = minimize("rosenbrock", optimizer=optimizer, step_size=step_size, steps=20)
    assert result.x == pytest.approx(expected, abs=1e-9, rel=0)


def test_polyak_without_epsilon_always_takes_a_quarter():
    assert on_square(name="polyak", epsilon=0).trace.step_size == pytest.approx([0.25] * 21)


def test_polyak_with_epsilon_slows_near_the_minimum():
    trace = on_square(500, name="polyak", epsilon=1e-4).trace
    squares = np.array(trace.loss)
    assert trace.step_size == pytest.approx(squares / (4 * squares + 1e-4))
    assert trace.step_size[-1] < 1e-3


def test_polyak_with_too_low_an_f_star_turns_noisy_and_a_cap_cures_it():
    raised = {**SQUARE, "offset": 0.001}
    free = on_square(300, raised, name="polyak", epsilon=1e-4).trace
    assert free.step_size[0] == pytest.approx(0.25, rel=0.01)
    assert free.loss[5] < 0.002
    assert 9 < max(free.step_size) <= 10
    assert max(free.loss[100:]) > 0.002
    capped = on_square(300, raised, name="polyak", epsilon=1e-4, step_size=0.4).trace
    assert capped.loss[100:] == pytest.approx([0.001] * 201, rel=1e-12)


@pytest.mark.parametrize("f_star", [0.5, 2.0])
def test_too_high_an_f_star_never_steps_uphill_and_the_run_says_so(f_star):
    result = on_square(name="polyak", f_star=f_star)
    assert min(result.trace.step_size) >= 0
    assert (np.diff(result.trace.loss) <= 0).all()
    assert "too high" in result.notes[0]


@pytest.mark.parametrize(
    ("problem", "f_star", "least"),
    [
        ({**SQUARE, "offset": 0.001}, 0, "0.001"),
        ({**SQUARE, "offset": 5}, 4, "5"),
        ({"name": "formula", "expression": "abs(x1) + x2^2 + 2"}, 0, "2"),
    ],
)
def test_too_low_an_f_star_draws_a_note_with_the_least_loss(problem, f_star, least):
    [note] = on_square(300, problem, name="polyak", f_star=f_star, epsilon=1e-4).notes
    assert "too low" in note
    assert f"no lower than {least}," in note


def test_the_right_f_star_draws_no_note():
    assert on_square(1000, name="polyak", epsilon=0).notes == []


@pytest.mark.parametrize("problem", ["quadratic", "rosenbrock", "kink", "toy_net"])
@pytest.mark.parametrize("steps", [30, 500])
@pytest.mark.parametrize("settings", [{"epsilon": 0}, {}, {"step_size": 1e-3}])
def test_a_run_that_ends_above_the_right_f_star_does_not_blame_it(problem, steps, settings):
    notes = on_square(steps, problem, name="polyak", **settings).notes
    assert not [note for note in notes if "f_star" in note]


def test_fista_takes_beck_and_teboulles_steps_until_it_overshoots():
    curvatures = np.array([0.01, 1.0])
    x = y = np.array([100.0, 1.0])
    t = 1.0
    for _ in range(15):
        before, x = x, y - 0.5 * curvatures * y
        following = (1 + (1 + 4 * t * t) ** 0.5) / 2
        y, t = x + (t - 1) / following * (x - before), following
    problem = {"name": "quadratic", "eigenvalues": curvatures.tolist(), "x0": [100, 1]}
    assert on_square(15, problem, name="fista", step_size=0.5).x == pytest.approx(x, rel=1e-12)


@pytest.mark.parametrize("scale", [1e-8, 1, 1e8])
def test_fista_needs_no_step_size_at_any_scale(scale):
    problem = {"name": "quadratic", "eigenvalues": [scale, 100 * scale], "offset": scale}
    result = on_square(1000, problem, name="fista")
    assert result.stop_reason == "converged"
    assert result.x == pytest.approx([0, 0], abs=1e-6)


@pytest.mark.parametrize("offset", [-100, 0, 1e4])
def test_polyak_finds_a_minimum_that_it_is_not_told(offset):
    problem = {"name": "quadratic", "offset": offset}
    result = on_square(2000, problem, name="polyak", f_star="estimate", epsilon=0)
    assert result.best.loss == pytest.approx(offset, abs=1e-6, rel=0)


def test_adagrads_effective_step_starts_at_a_tenth_and_falls():
    sizes = on_square(name="adagrad", step_size=0.2).trace.step_size
    assert sizes[0] == pytest.approx(0.1)
    assert (np.diff(sizes) < 0).all()


def test_rmsprops_effective_step_starts_at_0_0949_and_later_rises():
    sizes = on_square(60, name="rmsprop", step_size=0.06).trace.step_size
    assert sizes[0] == pytest.approx(0.0949, abs=5e-5)
    assert sizes[-1] > sizes[0] > sizes[3]


def test_each_coordinates_step_size_explains_its_move():
    trace = minimize("quadratic", optimizer="rmsprop", step_size=0.05, steps=10).trace
    path, sizes = np.array(trace.x), np.array(trace.coordinate_step_size)
    assert -np.diff(path, axis=0) == pytest.approx((sizes * path * [1, 10])[:-1])


@pytest.mark.parametrize(
    ("settings", "factors"),
    [
        ({"decay": "sqrt"}, [1, 2**-0.5, 3**-0.5, 1 / 2, 5**-0.5]),
        ({"decay": "inverse"}, [1, 1 / 2, 1 / 3, 1 / 4, 1 / 5]),
        ({"warmup": 3}, [1 / 3, 2 / 3, 1, 1, 1]),
        ({"warmup": 2, "decay": "inverse"}, [1 / 2, 1, 1, 1 / 2, 1 / 3]),
        ({"decay": "cosine"}, [1, (2 + 2**0.5) / 4, 1 / 2, (2 - 2**0.5) / 4, 0]),
        ({"warmup": 2, "decay": "cosine"}, [1 / 2, 1, 1, 1 / 2, 0]),
    ],
)
def test_schedules(settings, factors):
    sizes = 0.1 * np.array(factors)
    result = on_square(4, name="gd", step_size=0.1, **settings)
    assert result.trace.step_size == pytest.approx(sizes)
    assert result.stop_reason == "max_steps"
    assert result.x == pytest.approx([np.prod(1 - 2 * sizes[:4])])


def test_averaging_returns_the_mean_of_the_iterates():
    result = on_square(5, name="gd", step_size=0.9, average=True)
    assert result.x == pytest.approx([np.mean((-0.8) ** np.arange(1, 6))])
    assert result.loss == pytest.approx(result.x[0] ** 2)


@pytest.mark.parametrize("constraint", [None, {"name": "l2_ball", "radius": 2}])
def test_armijo_takes_the_first_length_that_falls_enough(constraint):
    def loss(x):
        return (1 - x[0]) ** 2 + 100 * (x[1] - x[0] ** 2) ** 2

    optimizer = {"name": "armijo", "step_size": 30, "c": 0.3, "shrink": 0.7}
    result = minimize("rosenbrock", optimizer=optimizer, constraint=constraint, steps=15)
    x = np.array([-1.2, 1.0])
    for _ in range(15):
        valley = 200 * (x[1] - x[0] ** 2)
        gradient = np.array([2 * (x[0] - 1 - x[0] * valley), valley])
        for length in 30 * 0.7 ** np.arange(100):
            new = x - length * gradient
            new /= max(np.linalg.norm(new) / 2, 1) if constraint else 1
            if loss(new) <= loss(x) + 0.3 * gradient @ (new - x):
                break
        x = new
    assert result.x == pytest.approx(x, rel=1e-9)


@pytest.mark.parametrize("scale", [1e-8, 1, 1e8])
def test_the_exact_line_search_takes_a_quadratics_closed_form(scale):
    curvatures = scale * np.array([1, 10])
    problem = {"name": "quadratic", "eigenvalues": curvatures.tolist(), "x0": [10, 1]}
    trace = minimize(problem, optimizer="line_search", steps=10).trace
    gradients = np.array(trace.x) * curvatures
    exact = (gradients**2).sum(axis=1) / (gradients**2 @ curvatures)
    assert trace.step_size == pytest.approx(exact, rel=1e-5, abs=0)


def test_the_exact_line_search_turns_at_right_angles():
    moves = np.diff(minimize("rosenbrock", optimizer="line_search", steps=30).trace.x, axis=0)
    moves /= np.linalg.norm(moves, axis=1, keepdims=True)
    assert np.abs((moves[1:] * moves[:-1]).sum(axis=1)).max() < 1e-3
