"""Tests of examples/solvers.py, which compare its solvers and sgd.train."""

import random

import pytest
from pytest import approx

import sgd
from examples import solvers

DESCENT_SOLVERS = [solvers.batch_logistic, solvers.least_squares_descent]
TIGHT_CONVERGENCE = {"tolerance": 1e-15, "max_steps": 5000}


def make_points(point_count=200, gaussian_count=3):
    rng, points = random.Random(0), []
    for _ in range(point_count):
        gaussians = [rng.gauss(0.5, 1) for _ in range(gaussian_count)]
        x = [1.0, *gaussians, float(rng.random() < 0.2)]
        points.append({"features": x, "label": rng.random() < sgd.logistic(x[1] - 1)})
    return points


def compute_scores(model, points):
    return [sgd.dot(model, p["features"]) for p in points]


@pytest.mark.parametrize("lam", [0, 0.1])
def test_batch_logistic_converged_matches_sgd_train(lam):
    batch = solvers.batch_logistic(make_points(), lam, **TIGHT_CONVERGENCE)
    assert sgd.train(make_points(), 1500, 0.005, lam) == approx(batch, abs=0.03)


@pytest.mark.parametrize(
    "point_count, gaussian_count, lam", [(200, 3, 0), (200, 3, 0.1), (10, 30, 0.1)]
)
def test_least_squares_tall_or_wide_matrix_matches_descent(
    point_count, gaussian_count, lam
):
    points = make_points(point_count, gaussian_count)
    descent = solvers.least_squares_descent(points, lam, **TIGHT_CONVERGENCE)
    assert solvers.least_squares(points, lam) == approx(descent, abs=1e-5)


def test_least_squares_known_line_returns_its_coefficients():
    points = [{"features": [1, x], "label": x > 1} for x in range(4)]
    assert solvers.least_squares(points) == approx([-0.1, 0.4])


def test_least_squares_collinear_features_keep_predictions():
    points, collinear_points = make_points(), make_points()
    for p in collinear_points:
        x = p["features"]
        x[1:1] = [0.0, 1 - x[-1], 0.1 * x[1] + 0.3 * x[2]]
    expected = compute_scores(solvers.least_squares(points), points)
    model = solvers.least_squares(collinear_points)
    assert compute_scores(model, collinear_points) == approx(expected)


def test_least_squares_census_points_exceeds_accuracy_threshold(course_split):
    model = solvers.least_squares(course_split[0])
    assert sgd.accuracy(course_split[1], compute_scores(model, course_split[1])) > 0.86


@pytest.mark.parametrize("solver", DESCENT_SOLVERS)
def test_descent_fixed_rate_takes_unscaled_gradient_step(solver):
    points = [{"features": [1, 2], "label": True}, {"features": [1, 6], "label": True}]
    error = 0.5 if solver is solvers.batch_logistic else 1
    with pytest.warns(UserWarning, match="not converged"):
        model = solver(points, rate=0.01, max_steps=1)
    assert model == approx([0.01 * error, 0.04 * error])


@pytest.mark.parametrize("solver", DESCENT_SOLVERS)
@pytest.mark.parametrize("scale", [1e-4, 1, 1e6])
def test_descent_any_feature_scale_converges(solver, scale):
    points, steps = make_points(), []
    expected = compute_scores(solver(points, **TIGHT_CONVERGENCE), points)
    for p in points:
        p["features"][1] *= scale
    model = solver(points, on_step=steps.append)
    costs = [step.cost for step in steps]
    assert costs == sorted(costs, reverse=True)
    assert [s.stopped for s in steps] == [None] * (len(steps) - 1) + ["tolerance"]
    assert model == steps[-1].model
    assert compute_scores(model, points) == approx(expected, abs=0.02)


def compute_fitted_cost(solver, lam, make_features):
    points = [{"features": make_features(i), "label": i >= 50} for i in range(100)]
    model = solver(points, lam)
    if solver is solvers.batch_logistic:
        loss = sgd.log_loss(points, [sgd.predict(model, p) for p in points])
    else:
        loss = solvers.mean_squared_error(points, compute_scores(model, points)) / 2
    return loss + lam / 2 * sgd.dot(model, model)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("solver", DESCENT_SOLVERS + [solvers.least_squares])
@pytest.mark.parametrize(
    "make_features",
    [
        lambda i: [1, 47.5 + i / 500],
        lambda i: [1, 1.7e9 + 60 * i],
        lambda i: [1.7e12 + 1000 * i, 3],
        lambda i: [0.1, 0.7, 0, 1990 + i / 4, -5e4 - i],
    ],
)
def test_solvers_feature_offset_keeps_cost(solver, make_features):
    expected = compute_fitted_cost(solver, 0, lambda i: [1, i])
    assert compute_fitted_cost(solver, 0, make_features) == approx(expected, abs=1e-5)


@pytest.mark.parametrize("lam", [1e-8, 1e-5, 0.1])
def test_least_squares_descent_offset_and_penalty_reaches_optimum(lam):
    descent, exact = [
        compute_fitted_cost(solver, lam, lambda i: [1, 47.5 + i / 500])
        for solver in (solvers.least_squares_descent, solvers.least_squares)
    ]
    assert descent == approx(exact, abs=1e-6)


@pytest.mark.parametrize("solver", DESCENT_SOLVERS)
def test_descent_tiny_rate_warns_not_converged(solver):
    points = [{"features": [1, 47.5 + i / 500], "label": i >= 50} for i in range(100)]
    with pytest.warns(UserWarning, match="not converged") as caught:
        solver(points, rate=1e-4)
    assert caught[0].filename == __file__


def test_batch_logistic_max_steps_reached_reports_step_limit():
    steps = []
    solvers.batch_logistic(make_points(), max_steps=2, on_step=steps.append)
    assert (steps[-1].number, steps[-1].stopped) == (2, "step limit")


def test_least_squares_descent_diverging_rate_raises():
    with pytest.raises(ValueError, match="descent diverged: .* Lower rate"):
        solvers.least_squares_descent(make_points(), rate=10)


@pytest.mark.parametrize("solver", DESCENT_SOLVERS + [solvers.least_squares])
def test_solvers_invalid_input_raises(solver):
    unequal_lengths = make_points(3) + make_points(3, gaussian_count=4)
    for points, lam in [
        ([], 0),
        (unequal_lengths, 0),
        ([{"features": [1]}], 0),
        (make_points(), -1),
    ]:
        with pytest.raises(ValueError):
            solver(points, lam)


@pytest.mark.parametrize(
    "options, message",
    [
        (dict(rate=0), "rate must be above 0, or None; got 0"),
        (dict(tolerance=-1), "tolerance must be at least 0; got -1"),
        (dict(max_steps=0), "max_steps must be at least 1; got 0"),
    ],
)
def test_batch_logistic_invalid_option_raises_with_its_value(options, message):
    with pytest.raises(ValueError, match=message):
        solvers.batch_logistic(make_points(), **options)
