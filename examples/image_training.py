"""Standardize dense features, choose an L2 penalty, and fit by one of METHODS."""

from __future__ import annotations

import math
from functools import partial
from typing import TYPE_CHECKING, Callable, NamedTuple, Sequence

import sgd
from examples import solvers
from examples.progress import ProgressCallback

if TYPE_CHECKING:
    from sgd import Model, Point, Vector

# The value of feature 0. A large intercept needs only a small weight, so the L2 penalty
# has little effect on it.
INTERCEPT_VALUE = 10.0


class Scaling(NamedTuple):
    """The center and scale of each column, computed from the training split."""

    means: list[float]
    spreads: list[float]  # the standard deviations, floored at 1

    def transform(self, values: Vector) -> list[float]:
        """Return the intercept, then (value - mean) / standard deviation by column.

        values are one image's pixels. Any beyond the fitted columns are dropped.
        """
        return [INTERCEPT_VALUE] + [(x - m) / s for x, m, s in zip(values, *self)]


def compute_scaling(columns: Sequence[Vector]) -> Scaling:
    """Return the Scaling for columns, each of which has one value per training point.

    The standard deviation is floored at 1, to avoid amplifying near-constant columns.
    """
    ones = [1.0] * len(columns[0])
    means = solvers.compute_column_means(columns, intercept_column=ones)
    deviations = []
    for column, mean in zip(columns, means):
        variance = solvers.compute_mean_square(column) - mean * mean
        deviations.append(math.sqrt(max(variance, 1)))
    return Scaling(means, deviations)


class Loss(NamedTuple):
    """A loss function, with the prediction function that it applies to."""

    name: str
    prediction_name: str
    predict: Callable[[Model, Point], float]
    metric: Callable[[Sequence[Point], Vector], float]
    curvature: int  # relative to log loss at a score of 0; multiplies the chosen l2

    def evaluate_model(self, model: Model, points: list[Point]) -> float:
        """Return model's mean loss on the labelled points, without the L2 penalty."""
        return self.metric(points, [self.predict(model, point) for point in points])


LOGISTIC_LOSS = Loss(
    name="Log Loss",
    prediction_name="probability",
    predict=sgd.predict,
    metric=sgd.log_loss,
    curvature=1,
)
SQUARED_LOSS = Loss(
    name="MSE",
    prediction_name="score",
    predict=lambda model, point: sgd.dot(model, point["features"]),
    metric=solvers.mean_squared_error,
    curvature=4,
)


class FitResult(NamedTuple):
    """A fitted model and its training history."""

    model: Model
    stopped: str  # the reason that training stopped
    costs: Sequence[float] = ()  # loss + penalty: initially, then after each pass
    rate: float | None = None  # None for a line search or the closed form


def _fit_sgd(
    points: list[Point],
    l2: float,
    progress: ProgressCallback,
    rate: float | None = None,
    passes: int = 40,
    seed: int = 0,
) -> FitResult:
    """Fit by sgd.train, with one epoch for each pass."""
    costs = [math.log(2)]  # the log loss of the initial zero weights

    def on_epoch(epoch: int, model: Model) -> None:
        penalty = l2 / 2 * sgd.dot(model, model)
        costs.append(LOGISTIC_LOSS.evaluate_model(model, points) + penalty)
        progress(f"pass {epoch}, cost {costs[-1]:.4f}")

    rate = rate or _choose_rate(points, l2)
    model = sgd.train(points, passes, rate, l2, seed, on_epoch)
    return FitResult(model, "epoch limit", costs, rate)


def _fit_batch_descent(
    solver: Callable[..., Model],
    points: list[Point],
    l2: float,
    progress: ProgressCallback,
    rate: float | None = None,
    passes: int | None = None,
) -> FitResult:
    """Fit by a batch solver, for `passes` steps, or to convergence if that is None."""
    steps: list[solvers.Step] = []

    def on_step(step: solvers.Step) -> None:
        steps.append(step)
        progress(f"pass {step.number}, cost {step.cost:.4f}")

    if passes:
        model = solver(points, l2, rate, tolerance=0, max_steps=passes, on_step=on_step)
    else:
        model = solver(points, l2, rate, tolerance=1e-4, on_step=on_step)
    return FitResult(model, str(steps[-1].stopped), [step.cost for step in steps], rate)


def _fit_closed_form(
    points: list[Point], l2: float, progress: ProgressCallback, **fit_options: float
) -> FitResult:
    """Fit by solving the normal equations."""
    if fit_options:
        raise ValueError(
            f"rate and passes must be omitted for method 'analytic'; got {fit_options}"
        )
    progress("solving the normal equations")
    return FitResult(solvers.least_squares(points, l2), "exact solution")


class Method(NamedTuple):
    """A training method: its display name, its loss and its fit function."""

    title: str
    loss: Loss
    fit: Callable[..., FitResult]


METHODS = {
    "sgd": Method("logistic regression by SGD", LOGISTIC_LOSS, _fit_sgd),
    "batch": Method(
        "logistic regression by batch descent",
        LOGISTIC_LOSS,
        partial(_fit_batch_descent, solvers.batch_logistic),
    ),
    "analytic": Method("least squares in closed form", SQUARED_LOSS, _fit_closed_form),
    "descent": Method(
        "least squares by batch descent",
        SQUARED_LOSS,
        partial(_fit_batch_descent, solvers.least_squares_descent),
    ),
}


def choose_penalty(
    train: list[Point], validation: list[Point], progress: ProgressCallback
) -> float:
    """Return an L2 strength for logistic regression, chosen by validation log loss.

    train: the labelled points that each candidate is fitted on, for 6 epochs.
    validation: the labelled points that each candidate is evaluated on.
    progress: called with a status message for each candidate.

    The candidates descend from 1 to 0.003, and the search stops at the first that does
    not improve the loss. Raises ValueError as sgd.train does.
    """
    best_l2, best_loss = 1.0, math.inf
    for l2 in (1.0, 0.3, 0.1, 0.03, 0.01, 0.003):
        progress(f"validating l2={l2}")
        model = sgd.train(train, epochs=6, rate=_choose_rate(train, l2), lam=l2)
        loss = LOGISTIC_LOSS.evaluate_model(model, validation)
        if loss >= best_loss:
            break
        best_l2, best_loss = l2, loss
    return best_l2


def _choose_rate(points: list[Point], l2: float) -> float:
    """Return 1 / (the expected squared norm of a standardized point + 2 * l2)."""
    return 1 / (INTERCEPT_VALUE**2 + len(points[0]["features"]) + 2 * l2)
