"""Score a student's predictions, or their features by a reference model."""

from __future__ import division

import math
from collections import namedtuple
from itertools import compress, count
from random import Random

from .student import call_seeded, check_numbers

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from . import Points, Rows, Vector

    SparseVector = list[tuple[int, float]]  # (index, value) for each non-zero value

Score = namedtuple("Score", ["accuracy", "log_loss", "correct_count", "losses"])
Scaling = namedtuple("Scaling", ["center", "scale"])


def score_submission(sgd, train, point_sets, seed=0):
    # type: (Any, Points, list[Points], int) -> list[Score]
    """Train the student's submission, and return its Score on each of point_sets."""
    # Read the labels first, since submission and predict may modify the points.
    label_sets = [_get_labels(points) for points in point_sets]
    model = call_seeded(sgd.submission, [list(train)], seed)
    scores = [
        _score_predictions(labels, [sgd.predict(model, point) for point in points])
        for labels, points in zip(label_sets, point_sets)
    ]
    # A student's predict may clip its logit, and so hide a NaN weight.
    check_numbers("weights", [w for w in model if isinstance(w, float)])
    return scores


def _get_labels(points):
    # type: (Points) -> list[bool]
    """Return each point's label."""
    return [point["label"] for point in points]


def _score_predictions(labels, predictions):
    # type: (list[bool], Vector) -> Score
    """Return the Score of one prediction for each label."""
    check_numbers("predictions", predictions)
    correct_count, losses = 0, []
    for label, prediction in zip(labels, predictions):
        if (prediction >= 0.5) == label:
            correct_count += 1
        likelihood = prediction if label else 1 - prediction
        losses.append(-math.log(min(max(likelihood, 1e-15), 1)))  # finite, and >= 0
    accuracy, log_loss = correct_count / len(labels), sum(losses) / len(labels)
    return Score(accuracy, log_loss, correct_count, losses)


def make_starter_points(rows):
    # type: (Rows) -> Points
    """Return points with the four features of the course's starter code."""
    points = []
    for row in rows:
        age, education = float(row["age"]) / 100, float(row["education_num"]) / 20
        is_married = row["marital"] == "Married-civ-spouse"
        features = [1, age, education, is_married]
        points.append({"features": features, "label": row["income"] == ">50K"})
    return points


def score_starter_features(train_rows, valid_rows):
    # type: (Rows, Rows) -> Score
    """Return the reference model's Score on the starter code's features."""
    train, valid = make_starter_points(train_rows), make_starter_points(valid_rows)
    return score_features(train, valid)


def score_features(train, valid):
    # type: (Points, Points) -> Score
    """Train the reference model, which uses no student code, and score it on valid."""
    columns = zip(*[point["features"] for point in train])
    scalings = [_compute_scaling(column) for column in columns]
    weights = _fit_adagrad(shuffle_points(train), scalings)
    vectors = (_scale_point(point, scalings) for point in valid)
    return _score_predictions(
        _get_labels(valid), [predict_probability(weights, x) for x in vectors]
    )


def shuffle_points(points):
    # type: (Points) -> Points
    """Return the points in a fixed pseudorandom order, the same on 2.7 and 3."""
    generator = Random(0)
    return sorted(points, key=lambda point: generator.random())


def _compute_scaling(column):
    # type: (Any) -> Scaling
    """Return a column's Scaling: its mean and standard deviation, if it has no zeros.

    If it has zeros, center is 0, which preserves sparsity, and scale is the root mean
    square of the non-zero values.
    """
    values = [float(x) for x in filter(None, column)]
    center = sum(values) / len(values) if len(values) == len(column) else 0.0
    scale = math.sqrt(sum((x - center) ** 2 for x in values) / max(len(values), 1))
    if scale <= 1e-9 * abs(center):  # a constant feature, which is scaled to 0
        scale = float("inf")
    return Scaling(center, scale)


def _scale_point(point, scalings):
    # type: (dict[str, Any], list[Scaling]) -> SparseVector
    """Return (index, scaled value) for each non-zero feature, then the intercept."""
    x = point["features"]
    indices = compress(count(), x)  # each i where x[i] is not 0
    scaled = [(i, (x[i] - scalings[i].center) / scalings[i].scale) for i in indices]
    return scaled + [(len(scalings), 1.0)]


def _fit_adagrad(points, scalings):
    # type: (Points, list[Scaling]) -> Vector
    """Return the weights from one epoch of AdaGrad, an SGD that needs no tuning.

    It divides each weight's step by the norm of that weight's gradients so far. The
    base learning rate decays linearly from 1 to 0.
    """
    weights = [0.0] * (len(scalings) + 1)
    sums_of_squares = [1.0] * len(weights)
    for step, point in enumerate(points):
        x = _scale_point(point, scalings)
        error = point["label"] - predict_probability(weights, x)
        rate = 1 - step / len(points)
        for i, value in x:
            gradient = error * value  # of the log-likelihood
            sums_of_squares[i] += gradient * gradient
            weights[i] += rate * gradient / math.sqrt(sums_of_squares[i])
    return weights


def predict_probability(weights, x):
    # type: (Vector, SparseVector) -> float
    """Return the probability of the label True for the features x."""
    return logistic(sum(weights[i] * value for i, value in x))


def logistic(x):
    # type: (float) -> float
    """Return 1 / (1 + e^-x), in a form that cannot overflow."""
    return (1 + math.tanh(x / 2)) / 2
