"""Batch gradient descent and closed-form solvers for the points of sgd.py.

Like sgd.train, each minimizes a cost: the mean loss plus lam / 2 * ||model||^2. None
adds an intercept, which must be one of the features. For least squares the loss is half
the squared error, and the prediction is sgd.dot(model, features), with a decision
threshold of 0.5.
"""

from __future__ import annotations

import math
import warnings
from itertools import compress
from operator import mul
from typing import TYPE_CHECKING, Callable, NamedTuple, Sequence

import sgd

if TYPE_CHECKING:
    from sgd import Model, Point, Vector


class Step(NamedTuple):
    """The state of gradient descent, passed to on_step. Step 0 is the initial state."""

    number: int
    model: Model
    cost: float
    # None until the last step, then "tolerance" (converged) or "step limit"
    stopped: str | None


def batch_logistic(
    data: Sequence[Point],
    lam: float = 0.0,
    rate: float | None = None,
    tolerance: float = 1e-7,
    max_steps: int = 1000,
    on_step: Callable[[Step], object] | None = None,
) -> Model:
    """Return a logistic regression model, fitted by full-batch gradient descent.

    data: a non-empty list of labelled points, which is not modified.
    lam: the strength of the L2 penalty on every weight, at least 0. The default is 0.
    rate: a fixed learning rate, above 0. The default, None, uses a line search.
    tolerance: descent has converged once the range of the last 5 costs and the squared
        norm of the preconditioned gradient are both below it. It is at least 0, and
        the default is 1e-7.
    max_steps: the maximum number of steps, at least 1. The default is 1000.
    on_step: if given, on_step(Step) is called at the start and after each step.

    Issues a UserWarning if it reaches max_steps without converging, unless on_step is
    given. Raises ValueError if a parameter or a point is invalid, or descent diverges.
    """
    objective = _Objective(data, lam, activation=sgd.logistic, loss=sgd.log_loss)
    return _descend(objective, rate, tolerance, max_steps, on_step)


def least_squares_descent(
    data: Sequence[Point],
    lam: float = 0.0,
    rate: float | None = None,
    tolerance: float = 1e-7,
    max_steps: int = 1000,
    on_step: Callable[[Step], object] | None = None,
) -> Model:
    """Return a least squares model, fitted by full-batch gradient descent.

    The parameters, their defaults, the warning and the errors are batch_logistic's.
    """
    objective = _Objective(data, lam, activation=float, loss=_compute_half_mse)
    return _descend(objective, rate, tolerance, max_steps, on_step)


def least_squares(data: Sequence[Point], lam: float = 0.0) -> Model:
    """Return a least squares model, solved in closed form from the normal equations.

    data: a non-empty list of labelled points, which is not modified.
    lam: the strength of the L2 penalty on every weight, at least 0. The default is 0.

    For the design matrix X and labels y, the equations are (X'X + ridge I) w = X'y.
    X' is X transposed, and ridge is len(data) * lam, since the loss is a mean. If lam
    is 0, a feature that is a linear combination of earlier ones gets the weight 0.

    Raises ValueError if lam or a point is invalid.
    """
    rows, columns, labels = _build_design_matrix(data, lam)
    ridge = lam * len(rows)
    if lam == 0:
        return _solve_centered_least_squares(columns, labels)
    if len(columns) <= len(rows):
        target = [sgd.dot(labels, column) for column in columns]
        return _solve_cholesky(columns, ridge, target)
    # With fewer points than features, the dual is smaller: (XX' + ridge I) a = y.
    dual_weights = _solve_cholesky(rows, ridge, labels)
    return [sgd.dot(dual_weights, column) for column in columns]  # w = X'a


def _solve_centered_least_squares(columns: list[Vector], labels: Vector) -> Model:
    """Solve X'X w = X'y, centering the dense columns first for numerical stability.

    Otherwise rounding in X'X would lose the difference between 1000001 and 1000002.
    """
    intercept_index = _find_intercept_index(columns)
    centers = _compute_centers(columns, intercept_index, lam=0.0)
    intercept_column = columns[intercept_index]
    centered = list(columns)
    for i, column in enumerate(columns):
        if 0 not in column:
            centered[i] = _subtract(column, intercept_column, multiplier=centers[i])
        else:  # centering would make a sparse column dense
            centers[i] = 0.0
    target = [sgd.dot(labels, column) for column in centered]
    model = _solve_cholesky(centered, 0.0, target)
    model[intercept_index] -= sgd.dot(model, centers)  # undo the centering
    return model


def mean_squared_error(data: Sequence[Point], predictions: Vector) -> float:
    """Return the mean of (prediction - label)^2.

    data is a non-empty list of labelled points, and predictions has one number for
    each. Raises ValueError if their lengths differ.
    """
    if len(predictions) != len(data):
        raise ValueError(
            f"predictions must have {len(data)} values, one per point; "
            f"got {len(predictions)}"
        )
    errors = [p - point["label"] for point, p in zip(data, predictions)]
    return compute_mean_square(errors)


def _compute_half_mse(data: Sequence[Point], predictions: Vector) -> float:
    """Return MSE / 2, whose derivative for each point is prediction - label."""
    return mean_squared_error(data, predictions) / 2


class _Iterate(NamedTuple):
    """A model with its cost, and each point's prediction - label."""

    model: Model
    cost: float
    errors: list[float]


def _descend(
    objective: _Objective,
    rate: float | None,
    tolerance: float,
    max_steps: int,
    on_step: Callable[[Step], object] | None,
) -> Model:
    """Minimize objective by gradient descent, until convergence or max_steps."""
    if not (rate is None or rate > 0):
        raise ValueError(f"rate must be above 0, or None; got {rate!r}")
    if not tolerance >= 0:
        raise ValueError(f"tolerance must be at least 0; got {tolerance!r}")
    if not max_steps >= 1:
        raise ValueError(f"max_steps must be at least 1; got {max_steps!r}")
    line_search = _LineSearch(objective)
    current = objective.evaluate(sgd.initialize_model(objective.feature_count))
    callback = on_step or _warn_if_not_converged
    callback(Step(0, list(current.model), current.cost, None))
    costs, stopped = [current.cost], None
    while not stopped:
        gradient = objective.compute_gradient(current)
        if rate is None:
            current = line_search.take_step(current, gradient)
        else:
            model = _subtract(current.model, gradient, multiplier=rate)
            current = objective.evaluate(model)
        costs.append(current.cost)
        # A tiny rate also gives a small cost_change, so test the gradient too.
        cost_change = max(costs[-5:]) - min(costs[-5:])
        direction = line_search.preconditioner.compute_direction(gradient)
        squared_gradient_norm = sgd.dot(gradient, direction)
        if max(cost_change, squared_gradient_norm) < tolerance:
            stopped = "tolerance"
        elif len(costs) > max_steps:
            stopped = "step limit"
        callback(Step(len(costs) - 1, list(current.model), current.cost, stopped))
    return current.model


def _warn_if_not_converged(step: Step) -> None:
    """Warn if descent stopped at max_steps. This is the default on_step."""
    if step.stopped == "step limit":
        message = f"descent has not converged after max_steps={step.number} steps"
        warnings.warn(message, stacklevel=4)


class _Objective:
    """The cost to minimize: the mean loss plus the L2 penalty.

    activation maps a point's score, dot(model, features), to its prediction.
    """

    def __init__(
        self,
        data: Sequence[Point],
        lam: float,
        activation: Callable[[float], float],
        loss: Callable[[Sequence[Point], Vector], float],
    ) -> None:
        self.data, self.lam, self.activation, self.loss = data, lam, activation, loss
        rows, self.columns, self.labels = _build_design_matrix(data, lam)
        self.feature_count = len(self.columns)
        self.row_dots = [_make_dot_function(row) for row in rows]
        self.column_dots = [_make_dot_function(column) for column in self.columns]

    def evaluate(self, model: Model) -> _Iterate:
        """Return the model's _Iterate. Raise ValueError if the scores overflow."""
        scores = [dot_with_row(model) for dot_with_row in self.row_dots]
        if not math.isfinite(sgd.dot(scores, scores)):
            raise ValueError(
                "descent diverged: scores must be finite; got an overflow. Lower rate, "
                "or omit it to use a line search"
            )
        predictions = [self.activation(score) for score in scores]
        cost = self.loss(self.data, predictions) + self.lam / 2 * sgd.dot(model, model)
        return _Iterate(model, cost, _subtract(predictions, self.labels))

    def compute_gradient(self, iterate: _Iterate) -> list[float]:
        """Return mean(error * features) + lam * model, the gradient for either loss."""
        sums = [dot_with_column(iterate.errors) for dot_with_column in self.column_dots]
        means = [total / len(self.data) for total in sums]
        return [mean + self.lam * w for mean, w in zip(means, iterate.model)]


class _LineSearch:
    """A backtracking line search, starting from the Barzilai-Borwein step size."""

    def __init__(self, objective: _Objective) -> None:
        self.objective = objective
        self.preconditioner = _Preconditioner(objective.columns, objective.lam)
        self.step_size = 1.0
        self.previous_gradient: Vector = [0.0] * objective.feature_count

    def take_step(self, current: _Iterate, gradient: Vector) -> _Iterate:
        """Return the next iterate, by backtracking to the Armijo condition."""
        self.step_size *= self.compute_step_ratio(gradient)
        self.previous_gradient = gradient
        direction = self.preconditioner.compute_direction(gradient)
        decrease_rate = sgd.dot(gradient, direction)  # of the cost, per unit step
        while True:
            model = _subtract(current.model, direction, multiplier=self.step_size)
            candidate = self.objective.evaluate(model)
            if candidate.cost <= current.cost - self.step_size * decrease_rate / 10:
                return candidate
            self.step_size /= 2

    def compute_step_ratio(self, gradient: Vector) -> float:
        """Return the ratio of the Barzilai-Borwein step size to the previous one.

        Had the previous step been t times as long, the gradient would now be about
        previous_gradient - t * gradient_change. This returns the t that minimizes its
        preconditioned norm, or 1 if that t is not positive.
        """
        gradient_change = _subtract(self.previous_gradient, gradient)
        preconditioned_change = self.preconditioner.compute_direction(gradient_change)
        numerator = sgd.dot(preconditioned_change, self.previous_gradient)
        if numerator > 0:
            return numerator / sgd.dot(preconditioned_change, gradient_change)
        return 1.0


class _Preconditioner:
    """Transforms gradients as if all features were centered, with equal variance.

    Centering changes no score: w * x + b = w * (x - center) + (b + w * center). With
    the last term as the intercept's weight, the partial derivative for w becomes
    gradient[w] - center * gradient[b].
    """

    def __init__(self, columns: list[Vector], lam: float) -> None:
        self.intercept_index = _find_intercept_index(columns)
        intercept_column = columns[self.intercept_index]
        self.centers = _compute_centers(columns, self.intercept_index, lam)
        self.curvatures = []  # the second derivative along each centered feature
        for column, center in zip(columns, self.centers):
            centered = _subtract(column, intercept_column, multiplier=center)
            # A unit change in this weight changes the intercept's weight by -center,
            # and lam penalizes both.
            curvature = compute_mean_square(centered) + lam * (1 + center**2)
            rounding_error = 1e-13 * center * intercept_column[0]
            if curvature <= rounding_error**2:
                curvature = math.inf  # a constant column, whose weight stays 0
            self.curvatures.append(curvature)

    def compute_direction(self, gradient: Vector) -> list[float]:
        """Center the gradient, divide it by the curvatures, and undo the centering."""
        intercept_gradient = gradient[self.intercept_index]
        centered = _subtract(gradient, self.centers, multiplier=intercept_gradient)
        direction = [g / curvature for g, curvature in zip(centered, self.curvatures)]
        direction[self.intercept_index] -= sgd.dot(direction, self.centers)
        return direction


def _find_intercept_index(columns: list[Vector]) -> int:
    """Return the index of the column with the smallest range / magnitude."""
    relative_ranges = []
    for column in columns:
        magnitude = max(map(abs, column))
        value_range = max(column) - min(column)
        relative_ranges.append(value_range / magnitude if magnitude else math.inf)
    return relative_ranges.index(min(relative_ranges))


def _compute_centers(
    columns: list[Vector], intercept_index: int, lam: float
) -> list[float]:
    """Return each column's center in units of the intercept, whose own is 0.

    The centers are the means, shrunk by lam because it penalizes the intercept's
    weight, which compensates for the centering.
    """
    centers = compute_column_means(columns, columns[intercept_index], lam)
    centers[intercept_index] = 0.0
    return centers


def compute_column_means(
    columns: Sequence[Vector], intercept_column: Vector, lam: float = 0.0
) -> list[float]:
    """Return each column's mean, in units of the intercept.

    columns: the features, each with one value per point.
    intercept_column: the intercept's value for each point. Ones give ordinary means.
    lam: an L2 strength, at least 0, that shrinks the means. The default is 0. For an
        intercept of 1, each mean is sum(column) / (len(column) * (1 + lam)).
    """
    sums = [sgd.dot(intercept_column, column) for column in columns]
    squared_norm = sgd.dot(intercept_column, intercept_column)
    denominator = squared_norm + lam * len(intercept_column)
    return [total / denominator if total else 0.0 for total in sums]


def compute_mean_square(values: Vector) -> float:
    """Return the mean of x^2 over non-empty values: their variance, if centered."""
    return sgd.dot(values, values) / len(values)


def _subtract(x: Vector, y: Vector, multiplier: float = 1.0) -> list[float]:
    """Return x - multiplier * y."""
    return [a - multiplier * b for a, b in zip(x, y)]


def _build_design_matrix(
    data: Sequence[Point], lam: float
) -> tuple[list[Vector], list[Vector], list[float]]:
    """Validate data and lam, and return (rows, columns, labels)."""
    if not 0 <= lam < math.inf:
        raise ValueError(f"lam must be a finite number of at least 0; got {lam!r}")
    sgd.check_labels(data)
    sgd.check_features(data)
    labels = [float(point["label"]) for point in data]
    rows = [point["features"] for point in data]
    columns = [_copy_contiguously(column) for column in zip(*rows)]
    return rows, columns, labels


def _copy_contiguously(numbers: Vector) -> Vector:
    """Return a copy of numbers with better memory locality, which is faster to read.

    A list holds pointers to floats, and floats allocated consecutively are adjacent.
    Adding 0.0 allocates a new float. Zeros share one object, to save memory.
    """
    return [0.0 if x == 0 else x + 0.0 for x in numbers]


def _make_dot_function(x: Vector) -> Callable[[Vector], float]:
    """Return the function y -> dot(y, x), with x's non-zero indices precomputed."""
    nonzero_indices = list(compress(range(len(x)), x))
    if len(nonzero_indices) > len(x) / 2:
        return lambda y: sum(map(mul, y, x))
    values = [x[i] for i in nonzero_indices]
    return lambda y: sum(map(mul, [y[i] for i in nonzero_indices], values))


def _solve_cholesky(vectors: list[Vector], ridge: float, target: Vector) -> list[float]:
    """Solve (G + ridge * I) w = target, where G is the Gram matrix of vectors.

    The Cholesky decomposition factors the matrix as LL', with L lower triangular. Each
    new row of L solves L row = the vector's dot products with the basis vectors. If
    ridge is 0, squared_pivot is the vector's squared distance from their span.
    """
    basis_indices: list[int] = []  # of the linearly independent vectors
    lower: list[list[float]] = []  # the rows of L, left of the diagonal
    diagonal: list[float] = []

    def substitute_forward(b: list[float]) -> list[float]:
        """Solve L z = b by forward substitution, using the rows of L built so far."""
        z: list[float] = []
        for value, row, pivot in zip(b, lower, diagonal):
            z.append((value - sgd.dot(z, row)) / pivot)
        return z

    for i, vector in enumerate(vectors):  # build L, one row at a time
        dot_with_vector = _make_dot_function(vector)
        row = substitute_forward([dot_with_vector(vectors[j]) for j in basis_indices])
        diagonal_entry = dot_with_vector(vector) + ridge
        squared_pivot = diagonal_entry - sgd.dot(row, row)
        # Skip a vector that is in the span of the basis, up to rounding error.
        if squared_pivot > 1e-11 * diagonal_entry:
            basis_indices.append(i)
            lower.append(row)
            diagonal.append(math.sqrt(squared_pivot))
    z = substitute_forward([target[i] for i in basis_indices])
    weights = [0.0] * len(vectors)
    # Solve L'w = z by back substitution.
    for i, row, pivot in reversed(list(zip(basis_indices, lower, diagonal))):
        weights[i] = z.pop() / pivot
        z = _subtract(z, row, multiplier=weights[i])
    return weights
