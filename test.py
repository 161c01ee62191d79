"""Grade an sgd.py as the course does, or rank several of them.

Student code runs in child processes, with stdout discarded. With unittest's arguments,
such as -v or SGDTest.test_dot, it runs in this process instead: stdout is shown, a
debugger works, and there is no timeout and no restriction on imports.
"""

from __future__ import division, print_function

import argparse
import csv
import marshal
import math
import multiprocessing
import os
import re
import shutil
import signal
import subprocess
import sys
import tempfile
import time
import traceback
import types
import unittest
from collections import namedtuple
from contextlib import contextmanager
from itertools import compress, count
from operator import itemgetter
from random import Random
from random import seed as seed_random  # unaffected by a student's `random.seed = 1`

import data

TYPE_CHECKING = False
if TYPE_CHECKING:  # only mypy reads this, for the "type:" comments
    from typing import Any, Callable, Iterable, Iterator

    Rows = list[dict[str, str]]
    Points = list[dict[str, Any]]
    Vector = list[float]
    SparseVector = list[tuple[int, float]]  # (index, value) for each non-zero value
    Send = Callable[[Any], None]  # sends a value from a child process to its parent
    Record = dict[str, Any]  # one file's results, by the names in GRADEBOOK_COLUMNS

GRADER_PATH = os.path.realpath(__file__)
GRADER_DIRECTORY = os.path.dirname(GRADER_PATH)
BUNDLED_SGD_PATH = os.path.join(GRADER_DIRECTORY, "sgd.py")
DEFAULT_SGD_PATH = "sgd.py" if os.path.exists("sgd.py") else BUNDLED_SGD_PATH
IS_PYTHON_2 = sys.version_info[0] == 2

# If a question in `depends_on` fails too, the hint names that one as the likely cause.
Question = namedtuple("Question", ["title", "max_marks", "test_name", "depends_on"])
PREDICTION_TITLES = ["logistic", "dot", "predict"]
QUESTIONS = [
    Question("logistic", 10, "test_logistic", []),
    Question("dot", 5, "test_dot", []),
    Question("predict", 5, "test_predict", ["logistic", "dot"]),
    Question("accuracy", 10, "test_accuracy", []),
    Question("update, train", 20, "test_train", PREDICTION_TITLES),
    Question("extract_features", 20, "test_extract_features", []),
    Question(
        "submission", 30, "test_submission", PREDICTION_TITLES + ["update, train"]
    ),
]


# ---- The seven questions -----------------------------------------------------------


class SGDTest(unittest.TestCase):
    """One test for each question. self.sgd is the student's module."""

    sgd_path = os.path.abspath(DEFAULT_SGD_PATH)
    module_name = "student_sgd"  # not "sgd", which a notebook may have imported
    metrics = ""  # the submission's accuracy and log loss, for the end of the report

    def setUp(self):
        # type: () -> None
        self.sgd = _import_student(self.sgd_path, self.module_name)

    def test_logistic(self):
        # type: () -> None
        for x, expected in [(1, 0.7310585786), (2, 0.8807970780), (-1, 0.2689414214)]:
            _assert_close("logistic(%d)" % x, expected, self.sgd.logistic(x))

    def test_dot(self):
        # type: () -> None
        x, y = [1.1, 2, 3.5], [-1, 0.1, 0.08]
        _assert_close("dot(%s, %s)" % (x, y), -0.62, self.sgd.dot(x, y))

    def test_predict(self):
        # type: () -> None
        model, features = [1, 2, 1, 0, 1], [0.4, 1, 3, 0.01, 0.1]
        call = "predict with the model %s and the features %s" % (model, features)
        point = {"features": features, "label": True}
        _assert_close(call, 0.995929862284, self.sgd.predict(model, point))

    def test_accuracy(self):
        # type: () -> None
        points = _make_starter_points(data.load_adult_data())
        actual = self.sgd.accuracy(points, [0] * len(points))
        _assert_close(
            "accuracy on adult.data, with every prediction 0", 0.751077514754, actual
        )

        for labels, predictions, expected in [
            ([True, True, False, False], [0.6, 0.9, 0.4, 0.7], 0.75),
            ([True, False], [0.51, 0.49], 1.0),  # the threshold is 0.5
        ]:
            call = "accuracy of the predictions %s for the labels %s" % (
                predictions,
                labels,
            )
            points = [{"features": [1], "label": label} for label in labels]
            _assert_close(call, expected, self.sgd.accuracy(points, predictions))

    def test_train(self):
        # type: () -> None
        _check_sampling(self.sgd)
        _check_direction(self.sgd)
        _check_convergence(self.sgd, positive_fraction=0.8)
        _check_convergence(self.sgd, positive_fraction=0.3)
        _check_penalty(self.sgd, label=True)
        _check_penalty(self.sgd, label=False)

    def test_extract_features(self):
        # type: () -> None
        # The reference model's log loss must be 0.003 lower on the student's features
        # than on the starter code's four. Random variation is about 0.001.
        rows = data.load_adult_data()
        train_rows, valid_rows = rows[::5], rows[1::10]
        max_loss = _score_starter_features(train_rows, valid_rows).log_loss - 0.003
        train, valid = _extract_checked_points(self.sgd, train_rows, valid_rows)
        loss = _score_features(train, valid).log_loss
        if not loss <= max_loss:
            raise CheckFailure(
                "the reference model's log loss on your features must be at most "
                "%.4f; got %.4f" % (max_loss, loss),
                _diagnose_features(train),
            )

    def test_submission(self):
        # type: () -> None
        # Validation accuracy must be 0.01 above the reference model's on the starter
        # code's features, which is more than random variation gives.
        train_rows = data.load_adult_train_data()
        valid_rows = data.load_adult_valid_data()
        starter_score = _score_starter_features(train_rows[::3], valid_rows)
        min_accuracy = starter_score.accuracy + 0.01
        train, valid = _extract_checked_points(self.sgd, train_rows, valid_rows)
        train_score, valid_score = _score_submission(self.sgd, train, [train, valid])
        self.metrics = (
            "Training Accuracy: %.4f\n" % train_score.accuracy
            + "Validation Accuracy: %.4f\n" % valid_score.accuracy
            + "Validation Log Loss: %.4f\n" % valid_score.log_loss
        )
        print(self.metrics)
        if valid_score.accuracy < min_accuracy:
            # Extract again, since submission may have modified the points.
            train, valid = _extract_checked_points(self.sgd, train_rows, valid_rows)
            raise CheckFailure(
                "validation accuracy must be at least %.4f; got %.4f"
                % (min_accuracy, valid_score.accuracy),
                _diagnose_submission(train, valid, min_accuracy),
            )


class CheckFailure(AssertionError):
    """A failed check: the expected and actual result, and a hint at the cause."""

    def __init__(self, error, hint=""):
        # type: (str, str) -> None
        AssertionError.__init__(self, _append_hint(error, hint))
        self.error, self.hint = error, hint


def _append_hint(error, hint):
    # type: (str, str) -> str
    """Return an error message followed by its hint, if it has one."""
    return "%s. Hint: %s" % (error, hint) if hint else error


def _assert_close(call, expected, actual):
    # type: (str, float, Any) -> None
    """Fail unless actual is a number that equals expected to 7 decimal places."""
    if not (hasattr(actual, "__float__") and abs(actual - expected) <= 5e-8):
        raise CheckFailure("%s: expected %.10g, got %r" % (call, expected, actual))


def _diagnose_submission(train, valid, min_accuracy):
    # type: (Points, Points, float) -> str
    """Return a hint: do the features or the hyperparameters limit the accuracy?"""
    accuracy = _score_features(train, valid).accuracy
    if accuracy < min_accuracy:
        return _diagnose_features(train)
    return "your features reach %.4f, so tune epochs, rate and lam" % accuracy


def _diagnose_features(points):
    # type: (Points) -> str
    """Return a hint for weak features, which lists any constant ones."""
    columns = list(zip(*[point["features"] for point in points]))
    indices = [i for i, column in enumerate(columns) if min(column) == max(column)]
    nonzero_indices = [i for i in indices if columns[i][0]]
    if nonzero_indices:  # one of them is the intercept, which comes first or last
        indices.remove(0 if 0 in nonzero_indices else nonzero_indices[-1])
    if not indices:
        return "add features"
    return (
        "the features at indices %s are constant. On Python 2.7, a string is greater "
        'than any number, as in r["capital_gain"] > 5000, and integer division rounds '
        "down: convert cells with float(). If that is not the cause, add features"
        % indices
    )


# ---- Four checks of update and train -----------------------------------------------
#
# Students give update different parameters, so the grader never calls it directly. It
# calls train, and traces the arguments that train passes to update. A student may treat
# the first or the last feature as the intercept, so both are 1, except in check 3,
# whose points have one feature.

POINT_COUNT = 1000  # in each check

# The weights and the features passed to each call of update, and train's return value.
Trace = namedtuple("Trace", ["weight_history", "features", "returned_model"])


def _trace_updates(sgd, points, epochs, rate, lam=0.0, initial_model=None):
    # type: (Any, Points, int, float, float, Vector | None) -> Trace
    """Run train, and record each call of update.

    The weights are reset to initial_model, all 0.01 by default, before calls 1 and 2.
    """
    known_features = {tuple(point["features"]) for point in points}
    feature_count = len(points[0]["features"])
    original_update = sgd.update
    models, visited = [], []  # type: list[Vector], list[Vector]

    def traced_update(*args, **kwargs):
        # type: (*Any, **Any) -> Any
        arguments = list(args) + list(kwargs.values())
        model, features = _identify_arguments(arguments, feature_count, known_features)
        # train may compute its first error, label - prediction, from its own initial
        # weights. Resetting before call 2 as well discards that first step.
        if len(models) < 2:  # 0.01 and not 0, since some students divide by ||w||
            model[:] = initial_model or [0.01] * feature_count
        models.append([float(w) for w in model])
        visited.append(list(features))
        return original_update(*args, **kwargs)

    sgd.update = traced_update
    result = _call_seeded(sgd.train, [points, epochs, rate, lam])
    sgd.update = original_update
    if round(len(models) / POINT_COUNT) != epochs:
        raise CheckFailure(
            "%d epochs on %d points must make %d calls of update; got %d"
            % (epochs, POINT_COUNT, epochs * POINT_COUNT, len(models)),
            "call it once for each point of each epoch",
        )
    if not hasattr(result, "__len__") or len(result) != feature_count:
        raise CheckFailure("train must return the model; got %.60r" % (result,))
    _check_numbers("weights", models[-1])
    _check_numbers("weights", list(result))
    return Trace(models, visited, result)


def _identify_arguments(arguments, feature_count, known_features):
    # type: (list[Any], int, set[Any]) -> tuple[Any, Any]
    """Return (model, features) from update's arguments.

    The features are the vector in known_features or, if there is none, the last vector.
    """
    values = [a.get("features", a) if hasattr(a, "get") else a for a in arguments]
    vectors = [v for v in values if hasattr(v, "__len__") and len(v) == feature_count]
    if len(vectors) < 2:
        raise CheckFailure(
            "train must pass update a point and a model, each of length %d; got %.100r"
            % (feature_count, arguments)
        )
    vectors.sort(key=lambda vector: tuple(vector) in known_features)  # features last
    return vectors[0], vectors[-1]


def _check_sampling(sgd):
    # type: (Any) -> None
    """1. Three epochs visit nearly all of the points, in a random order."""
    points = []
    for i in range(POINT_COUNT):  # the middle feature increases, and identifies a point
        features = [1.0, (i + 0.5) / POINT_COUNT, 1.0]
        points.append({"features": features, "label": i % 2 == 0})
    trace = _trace_updates(sgd, points, epochs=3, rate=0.01)
    # Some students pass error * features to update. Dividing by x[0] cancels the error.
    visited = [round(x[1] / x[0], 6) for x in trace.features]
    increase_count = sum(second > first for first, second in zip(visited, visited[1:]))
    if not 0.1 < increase_count / len(visited) < 0.9:  # a random order gives about 0.5
        raise CheckFailure(
            "train must visit its points in a random order; got file order or close "
            "to it",
            "draw a point at random for each step, or shuffle them",
        )
    if len(set(visited)) < 0.9 * POINT_COUNT:
        raise CheckFailure(
            "3 epochs on %d points must visit at least %d; got %d"
            % (POINT_COUNT, 0.9 * POINT_COUNT, len(set(visited))),
            "sample again in each epoch, from all of the data",
        )


def _check_direction(sgd):
    # type: (Any) -> None
    """2. Each weight's change has the right sign, and grows with rate and epochs."""
    x = [1.0, 0.5, -0.5, 0.25, -1.0, 1.0]
    directions, final_models = {}, {}  # by label
    for label in (True, False):
        models = _trace_updates(
            sgd, _repeat_point(x, label), epochs=2, rate=0.01
        ).weight_history
        directions[label] = _compute_directions(models[0], models[500])
        final_models[label] = models[-1]
    for label in (True, False):
        hint = _diagnose_direction(x, directions[True], directions[False])
        _assert_directions("in training", x, label, directions[label], hint)

    for epochs, rate, cause in [
        (2, 0.1, "the code ignores the rate"),
        (3, 0.01, "the model is reset each epoch, or the rate decays to 0 early"),
    ]:
        context = "from 2 epochs at rate 0.01 to %d at rate %g" % (epochs, rate)
        hint = cause + ", or the error is not label - predict(model, point)"
        for label in (True, False):
            trace = _trace_updates(sgd, _repeat_point(x, label), epochs, rate)
            actual = _compute_directions(final_models[label], trace.weight_history[-1])
            _assert_directions(context, x, label, actual, hint)
            _check_returned_model(trace.returned_model, x, label)


def _compute_directions(before, after):
    # type: (Vector, Vector) -> list[str]
    """Return "increase", "decrease" or "no change" for each weight."""
    return [
        "increase" if new > old else "decrease" if new < old else "no change"
        for old, new in zip(before, after)
    ]


def _compute_expected_directions(x, label):
    # type: (Vector, bool) -> list[str]
    """Return the direction of a correct step: along x for True, against x for False."""
    return _compute_directions([0] * len(x), x if label else [-value for value in x])


def _assert_directions(context, x, label, actual, hint):
    # type: (str, Vector, bool, list[str], str) -> None
    """Fail on the first weight whose actual direction is not the expected one."""
    for i, expected in enumerate(_compute_expected_directions(x, label)):
        if actual[i] != expected:
            raise CheckFailure(
                "model[%d] %s, with features[%d] = %g and the label %s: expected %s, "
                "got %s" % (i, context, i, x[i], label, expected, actual[i]),
                hint,
            )


def _diagnose_direction(x, true_directions, false_directions):
    # type: (Vector, list[str], list[str]) -> str
    """Return a hint, given the weights' actual directions for each label."""
    expected_true, expected_false = [
        _compute_expected_directions(x, y) for y in (True, False)
    ]
    if set(true_directions + false_directions) == {"no change"}:
        return (
            "update must modify the model in place, or return one that train keeps. "
            "If it does, the step is 0: check for integer division"
        )
    if true_directions == false_directions and true_directions in (
        expected_true,
        expected_false,
    ):
        return (
            "both labels give the same step: keep the error's sign (no square or abs)"
        )
    if true_directions == expected_false:
        return "check the step's sign"
    return "add to each w[i] the error, label - predict(model, point), times x[i]"


def _check_returned_model(model, x, label):
    # type: (Vector, Vector, bool) -> None
    """Fail unless a model trained on duplicates of one point predicts its label."""
    probability = _predict_probability(model, list(enumerate(x)))
    if (probability >= 0.5) != label:
        raise CheckFailure(
            "after training on %s labels alone, the returned model must predict that "
            "label; got the probability %.2f" % (label, probability),
            "return the weights that update modified",
        )


def _check_convergence(sgd, positive_fraction):
    # type: (Any, float) -> None
    """3. On identical points, the prediction converges to the fraction that is True."""
    labels = [i < positive_fraction * POINT_COUNT for i in range(POINT_COUNT)]
    predictions = []
    for exponent in range(13):  # some rates decay fast, so try 0.004, 0.008, ... 16
        points = _shuffle_points([{"features": [2.0], "label": y} for y in labels])
        trace = _trace_updates(sgd, points, epochs=3, rate=0.004 * 2**exponent)
        last_epoch = trace.weight_history[-POINT_COUNT:]
        predictions.append(sum(_logistic(w[0] * 2.0) for w in last_epoch) / POINT_COUNT)
        if abs(predictions[-1] - positive_fraction) <= 0.08:
            return
    closest = min(predictions, key=lambda p: abs(p - positive_fraction))
    raise CheckFailure(
        "identical points, %.0f%% of them True, must get a prediction near %g; got "
        "%.2f at the best rate" % (100 * positive_fraction, positive_fraction, closest),
        "the error must be the label minus the current model's predict(model, point)",
    )


def _check_penalty(sgd, label):
    # type: (Any, bool) -> None
    """4. The penalty shrinks the weights of zero features, by equal fractions.

    Unequal fractions pass only if each weight has its own learning rate.
    """
    x, initial = [1.0, 0.0, 0.0, 0.0, 1.0], [0.1, 0.5, -1.0, 2.0, -0.1]

    def measure_shrinkage(lam):  # of each middle weight: 0.02 means 2% closer to 0
        # type: (float) -> Vector
        trace = _trace_updates(sgd, _repeat_point(x, label), 2, 0.01, lam, initial)
        return [1 - abs(trace.weight_history[-1][i] / initial[i]) for i in (1, 2, 3)]

    low_lam_shrinkage, high_lam_shrinkage = (
        measure_shrinkage(lam=0.001),
        measure_shrinkage(lam=0.01),
    )
    is_uniform = min(low_lam_shrinkage) > 0.95 * max(low_lam_shrinkage)
    # With one learning rate, 10 times the lam gives about 10 times the shrinkage. A
    # ratio under 9 is taken to mean per-weight learning rates, as in AdaGrad.
    is_adaptive = (
        min(low_lam_shrinkage) > 0 and high_lam_shrinkage[0] < 9 * low_lam_shrinkage[0]
    )
    if low_lam_shrinkage == high_lam_shrinkage and max(low_lam_shrinkage) < 1:
        hint = "lam makes no difference. Use it, even where x[i] is 0"
    elif is_uniform or is_adaptive:
        return
    elif max(low_lam_shrinkage) < 0:
        hint = "check the penalty's sign, and do not multiply it by the error"
    else:
        hint = "multiply lam by w[i]"
    percentages = ", ".join(
        "%.3g%%" % (100 * fraction) for fraction in low_lam_shrinkage
    )
    raise CheckFailure(
        "with the label %s and features of 0, lam 0.001 must shrink the weights %s by "
        "the same percentage; got %s" % (label, initial[1:4], percentages),
        hint,
    )


def _repeat_point(features, label):
    # type: (Vector, bool) -> Points
    """Return POINT_COUNT duplicates of one point."""
    return [{"features": list(features), "label": label} for _ in range(POINT_COUNT)]


# ---- Checks of the student's points ------------------------------------------------


def _extract_checked_points(sgd, train_rows, test_rows):
    # type: (Any, Rows, Rows) -> tuple[Points, Points]
    """Return the student's points for both sets of rows, if they pass every check."""
    train = _extract_points(sgd, train_rows)
    try:
        test = _extract_points(sgd, test_rows)
    except Exception as error:
        has_missing_values = any("?" in row.values() for row in test_rows)
        if isinstance(error, CheckFailure) or not has_missing_values:
            raise
        raise CheckFailure(
            _describe_exception(error, sgd.__file__),
            "the test file has missing values, written ?, which adult.data lacks",
        )
    sample = _extract_points(sgd, train_rows[:500])
    _check_feature_counts(train + test + sample)
    _check_label_leakage(sgd, train_rows[:500], sample)
    return train, test


def _extract_points(sgd, rows):
    # type: (Any, Rows) -> Points
    """Call extract_features on a copy of the rows, and check its labels and values."""
    result = _call_seeded(sgd.extract_features, [[dict(row) for row in rows]])
    if isinstance(result, types.GeneratorType):
        raise CheckFailure(
            "extract_features must return a list; got a generator", "do not use yield"
        )
    points = list(result)  # map() returns a list on 2.7, but not on Python 3
    # Only the counts are compared, since a student may reorder the rows.
    expected_count = [row["income"] for row in rows].count(">50K")
    actual_count = [point["label"] for point in points].count(True)
    if len(points) != len(rows) or actual_count != expected_count:
        raise CheckFailure(
            "%d rows, %d of them >50K, must give as many points and True labels; got "
            "%d points and %d True"
            % (len(rows), expected_count, len(points), actual_count)
        )
    for point in points:
        _check_numbers("features", point["features"])
    return points


def _check_numbers(name, values):
    # type: (str, Vector) -> None
    """Fail if a value is NaN or not a number, which later checks would misdiagnose."""
    try:
        total = sum(values)
    except TypeError:
        for index, value in enumerate(values):  # NumPy's strings have __float__
            if not hasattr(value, "__float__") or hasattr(value, "strip"):
                raise CheckFailure(
                    "%s[%d] must be a number; got %.60r" % (name, index, value)
                )
        raise
    if math.isnan(total):
        raise CheckFailure(
            "%s must be numbers; got NaN in %.200s" % (name, values),
            "look for 0 / 0, an overflow, or the log of a negative number",
        )


def _check_feature_counts(points):
    # type: (Points) -> None
    """Fail unless every point has the same number of features."""
    counts = {len(point["features"]) for point in points}
    if len(counts) > 1:
        raise CheckFailure(
            "every set of rows must give the same number of features; got %d to %d"
            % (min(counts), max(counts)),
            "use a fixed list of categories",
        )


def _check_label_leakage(sgd, rows, points):
    # type: (Any, Rows, Points) -> None
    """Fail if inverting the rows' incomes changes the features of their points."""
    opposite = {">50K": "<=50K", "<=50K": ">50K"}
    flipped_rows = [dict(row, income=opposite[row["income"]]) for row in rows]
    flipped_points = _extract_points(sgd, flipped_rows)
    expected = sorted(list(point["features"]) for point in points)
    actual = sorted(list(point["features"]) for point in flipped_points)
    if actual != expected:
        raise CheckFailure(
            "rows that differ only in income must give the same features; got "
            "different ones",
            "use the income for the label alone",
        )


# ---- Scoring, and the reference model that evaluates a student's features ----------

Score = namedtuple("Score", ["accuracy", "log_loss", "correct_count", "losses"])
Scaling = namedtuple("Scaling", ["center", "scale"])


def _score_submission(sgd, train, point_sets, seed=0):
    # type: (Any, Points, list[Points], int) -> list[Score]
    """Train the student's submission, and return its Score on each of point_sets."""
    model = _call_seeded(sgd.submission, [list(train)], seed)
    scores = [
        _score_predictions(points, [sgd.predict(model, point) for point in points])
        for points in point_sets
    ]
    # A student's predict may clip its logit, and so hide a NaN weight.
    _check_numbers("weights", [w for w in model if isinstance(w, float)])
    return scores


def _score_predictions(points, predictions):
    # type: (Points, Vector) -> Score
    """Return the Score of one prediction for each point."""
    _check_numbers("predictions", predictions)
    correct_count, losses = 0, []
    for point, prediction in zip(points, predictions):
        if (prediction >= 0.5) == point["label"]:
            correct_count += 1
        likelihood = prediction if point["label"] else 1 - prediction
        losses.append(-math.log(min(max(likelihood, 1e-15), 1)))  # finite, and >= 0
    accuracy, log_loss = correct_count / len(points), sum(losses) / len(points)
    return Score(accuracy, log_loss, correct_count, losses)


def _make_starter_points(rows):
    # type: (Rows) -> Points
    """Return points with the four features of the course's starter code."""
    points = []
    for row in rows:
        age, education = float(row["age"]) / 100, float(row["education_num"]) / 20
        is_married = row["marital"] == "Married-civ-spouse"
        features = [1, age, education, is_married]
        points.append({"features": features, "label": row["income"] == ">50K"})
    return points


def _score_starter_features(train_rows, valid_rows):
    # type: (Rows, Rows) -> Score
    """Return the reference model's Score on the starter code's features."""
    train, valid = _make_starter_points(train_rows), _make_starter_points(valid_rows)
    return _score_features(train, valid)


def _score_features(train, valid):
    # type: (Points, Points) -> Score
    """Train the reference model, which uses no student code, and score it on valid."""
    columns = zip(*[point["features"] for point in train])
    scalings = [_compute_scaling(column) for column in columns]
    weights = _fit_adagrad(_shuffle_points(train), scalings)
    vectors = (_scale_point(point, scalings) for point in valid)
    return _score_predictions(
        valid, [_predict_probability(weights, x) for x in vectors]
    )


def _shuffle_points(points):
    # type: (Points) -> Points
    """Return the points in a fixed pseudorandom order, the same on 2.7 and 3."""
    generator = Random(0)
    return sorted(points, key=lambda point: generator.random())


def _compute_scaling(column):
    # type: (Any) -> Scaling
    """Return a column's Scaling: its mean and standard deviation, if it has no zeros.

    With zeros, it is 0 and the root mean square of the non-zeros, to preserve sparsity.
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

    It divides each weight's step by the norm of that weight's gradients so far.
    """
    weights = [0.0] * (len(scalings) + 1)
    sums_of_squares = [1.0] * len(weights)
    for step, point in enumerate(points):
        x = _scale_point(point, scalings)
        error = point["label"] - _predict_probability(weights, x)
        rate = 1 - step / len(points)
        for i, value in x:
            gradient = error * value
            sums_of_squares[i] += gradient * gradient
            weights[i] += rate * gradient / math.sqrt(sums_of_squares[i])
    return weights


def _predict_probability(weights, x):
    # type: (Vector, SparseVector) -> float
    """Return the probability of the label True for the features x."""
    return _logistic(sum(weights[i] * value for i, value in x))


def _logistic(x):
    # type: (float) -> float
    """Return 1 / (1 + e^-x), in a form that cannot overflow."""
    return (1 + math.tanh(x / 2)) / 2


# ---- Importing student code, and describing its exceptions -------------------------

# Source lines that are valid in only one of Python 2.7 and 3
PYTHON_2_SYNTAX = [
    r"\b(print|exec) +[^ (]",  # print x
    r"^\s*(except|raise) [\w.]+ *,",  # except ValueError, error:
    r"\blambda *\(|<>|`",  # lambda (a, b): ..., a <> b, `x`
]
PYTHON_3_SYNTAX = [
    r"""(^|[^\w"'])f["']""",  # f-strings
    r"\bprint *\(.*\b(end|sep|file|flush) *=",
    r"\bdef \w+\([^)]*: *\w|->",  # annotations
    r":=|\bnonlocal |\byield from |\w @ \w|\b\d+_\d|[\[{] *\*",
]


def _import_student(path, module_name, seed=0):
    # type: (str, str, int) -> Any
    """Execute the file at path as a new module, and return it."""
    if not os.path.isfile(path):
        raise CheckFailure("%s is not a file" % path, "give the path of an sgd.py")
    module = sys.modules[module_name] = types.ModuleType(module_name)
    module.__file__ = path
    if sys.version_info[0] == 2:
        import imp

        _call_seeded(imp.load_source, [module_name, path], seed)
    else:
        from importlib.machinery import SourceFileLoader

        _call_seeded(SourceFileLoader(module_name, path).exec_module, [module], seed)
    return module


def _call_seeded(function, arguments, seed=0):
    # type: (Callable[..., Any], list[Any], int) -> Any
    """Seed the global random generators, and return function(*arguments)."""
    seed_random(seed)
    if "numpy" in sys.modules:
        sys.modules["numpy"].random.seed(seed)
    return function(*arguments)


def _describe_exception(error, path):
    # type: (BaseException, str) -> str
    """Return the exception being handled as one line, with the student's calls."""
    location = _describe_location(traceback.extract_tb(sys.exc_info()[2]), path)
    try:
        message = str(error)
    except UnicodeError:  # 2.7's str() accepts only ASCII
        message = repr(error.args)
    return " ".join(("%s: %s%s" % (type(error).__name__, message, location)).split())


def _describe_location(frames, path):
    # type: (Iterable[Any], str) -> str
    """Return the frames in path, as in ", in train:35 > dot:12 of sgd.py", or ""."""
    calls = ["%s:%d" % (name, line) for file, line, name, _ in frames if file == path]
    if not calls:
        return ""
    return ", in %s of %s" % (" > ".join(calls[-6:]), os.path.basename(path))


def _diagnose_exception(error, description, path):
    # type: (BaseException, str, str) -> str
    """Return a hint for a common exception in the student's code, or ""."""
    missing_module = re.search(r"No module named '?(\w+)", description)
    if missing_module:
        sibling = os.path.join(os.path.dirname(path), missing_module.group(1))
        if os.path.exists(sibling + ".py") or os.path.exists(sibling):
            return "the course takes sgd.py alone, so move the code you need into it"
        return "that module is not installed, and the course may lack it too: remove it"
    if isinstance(error, SyntaxError):
        patterns = PYTHON_3_SYNTAX if IS_PYTHON_2 else PYTHON_2_SYNTAX
        if any(re.search(pattern, error.text or "") for pattern in patterns):
            return (
                "this line needs another version of Python. The course grades on "
                "Python 2.7, which has print x and no f-strings"
            )
    if isinstance(error, OverflowError):
        return "a huge logit comes from a wrong update, or from an unscaled feature"
    if isinstance(error, EOFError):
        return "graded code has no stdin, so remove the call of input()"
    if type(error).__name__ == "BdbQuit":
        return "remove the breakpoint, or add -v to use the debugger"
    return ""


# ---- The child process: test.py --child DIRECTORY ----------------------------------
#
# The parent writes a task to DIRECTORY/task. The child runs it, and appends messages
# to DIRECTORY/messages. Both use marshal, which stores plain values. A message is:
#
#   ("value", value)             a result that the task sends. There may be several.
#   ("end", (error, hint))       the task has ended. Both are "" if it succeeded.
#   ("location", text)           where the student's code was at STOP_SIGNAL

STOP_SIGNAL = getattr(signal, "SIGBREAK", signal.SIGINT)  # Windows has SIGBREAK


def _check_import(send, path):
    # type: (Send, str) -> None
    """Task: check that adult.data and the student's file both load."""
    data.load_adult_data()
    _import_student(path, "sgd")


def _run_question(send, path, test_name):
    # type: (Send, str, str) -> None
    """Task: run one test of SGDTest, and send its metrics."""
    case = SGDTest(test_name)
    case.sgd_path, case.module_name = path, "sgd"
    try:
        case.debug()  # runs the test, and lets its exception propagate
    finally:
        send(case.metrics)


def _score_test_rows(send, path, test_rows):
    # type: (Send, str, Rows) -> None
    """Task: train on all of adult.data, and send a report of the scores."""
    sgd, train_rows = _import_student(path, "sgd"), data.load_adult_data()
    train, test = _extract_checked_points(sgd, train_rows, test_rows)
    train_score, test_score = _score_submission(sgd, train, [train, test])
    overlap_count = _count_overlap(train_rows, test_rows)
    send(
        "Training Accuracy: %.4f (%d rows)\n" % (train_score.accuracy, len(train))
        + "Test Accuracy: %.4f (%d rows)\n" % (test_score.accuracy, len(test))
        + "Test Log Loss: %.4f\n" % test_score.log_loss
        + "Test rows that are also training rows: %d" % overlap_count
    )


def _score_runs(send, path, test_rows, runs):
    # type: (Send, str, Rows | None, list[Any]) -> None
    """Task: send the Score of each data.Run, from a new import and a new seed."""
    adult_rows, directory = data.load_adult_data(), os.getcwd()
    for seed, (train_indices, test_indices) in enumerate(runs):
        os.chdir(directory)  # the previous import may have changed it
        sgd = _import_student(path, "sgd", seed)
        train, test = _extract_checked_points(
            sgd,
            [adult_rows[i] for i in train_indices],
            [(test_rows or adult_rows)[i] for i in test_indices],
        )
        (score,) = _score_submission(sgd, train, [test], seed)
        send(tuple(score))
        del train, test  # or two runs' points would be in memory at once


def _run_child(directory):
    # type: (str) -> None
    """Run the task in directory, and write its messages there."""
    with open(os.path.join(directory, "task"), "rb") as file:
        task_name, path, arguments = marshal.load(file)

    def write_message(kind, content):
        # type: (str, Any) -> None
        with open(os.path.join(directory, "messages"), "ab") as file:
            marshal.dump((kind, content), file)

    def handle_stop_signal(signal_number, frame):
        # type: (int, Any) -> None
        location = _describe_location(traceback.extract_stack(frame), path)
        write_message("location", location)
        os._exit(1)  # the student's code could catch an exception

    signal.signal(STOP_SIGNAL, handle_stop_signal)
    error, hint = "", ""
    try:
        _isolate_student(path, directory)
        task = globals()[task_name]
        task(lambda value: write_message("value", value), path, *arguments)
    except CheckFailure as failure:
        error, hint = failure.error, failure.hint
    except BaseException as exception:  # which includes the SystemExit of exit()
        error = _describe_exception(exception, path)
        hint = _diagnose_exception(exception, error, path)
    write_message("end", (error, hint))
    os._exit(0)  # a normal exit would wait for any threads of the student's


def _isolate_student(path, directory):
    # type: (str, str) -> None
    """Give the student's file no arguments, and no local module but `data`."""
    sys.argv = [path]
    sys.dont_write_bytecode = True
    sys.modules["data"] = _CourseDataModule()  # type: ignore[assignment]
    excluded = [GRADER_DIRECTORY, os.getcwd(), os.path.dirname(os.path.realpath(path))]
    sys.path[:] = [
        entry for entry in sys.path if os.path.realpath(entry) not in excluded
    ]
    # The workers of multiprocessing import `sgd` and `data` by name, from sys.path.
    sys.path.insert(0, directory)
    if os.path.isfile(path):
        shutil.copyfile(path, os.path.join(directory, "sgd.py"))
    for name in ["data.py", "adult.data"]:
        shutil.copy(os.path.join(GRADER_DIRECTORY, name), directory)


class _CourseDataModule(object):
    """The `data` module that a student imports: the course's four functions only."""

    __all__ = """
        load_csv load_adult_data load_adult_train_data load_adult_valid_data""".split()

    def __getattr__(self, name):
        # type: (str) -> Any
        if name in self.__all__:
            return getattr(data, name)
        if name.startswith("__"):  # the import system looks for __path__ and the like
            raise AttributeError(name)
        raise CheckFailure("the course's data.py has no %s" % name, "remove its use")


# ---- The parent process: starting, timing and stopping children --------------------

# The values that a task sent, and its error and hint. The error is "" on success.
Result = namedtuple("Result", ["values", "error", "hint"])
POLL_SECONDS = 0.005
STOP_SECONDS = 1.0  # for a child to report its location, before it is killed


class _Child(object):
    """A child process that will run task(send, path, *arguments)."""

    def __init__(self, task, path, arguments, timeout):
        # type: (Callable[..., None], str, tuple[Any, ...], float) -> None
        self.task = (task.__name__, os.path.abspath(path), arguments)
        self.timeout = timeout
        self.timed_out = self.has_ended = False

    def start(self, directory):
        # type: (str) -> None
        """Start the process in a new process group, which its descendants join."""
        self.directory = directory
        self.messages_path = os.path.join(directory, "messages")
        open(self.messages_path, "wb").close()
        with open(os.path.join(directory, "task"), "wb") as file:
            marshal.dump(self.task, file)
        with open(os.devnull, "r+b") as devnull:
            self.process = subprocess.Popen(
                [sys.executable, GRADER_PATH, "--child", directory],
                stdin=devnull,
                stdout=devnull,
                env=dict(os.environ, PYTHONIOENCODING="utf-8"),  # any text can print
                preexec_fn=getattr(os, "setsid", None),  # POSIX
                creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
            )
        self.deadline, self.messages_size = time.time() + self.timeout, 0

    def poll(self):
        # type: () -> None
        """Stop the child if it has exited or timed out. A message resets the timer."""
        messages_size = os.path.getsize(self.messages_path)
        if messages_size != self.messages_size:
            self.deadline = time.time() + self.timeout
            self.messages_size = messages_size
        if self.process.poll() is not None:
            self.kill()  # any processes that the student's code has left running
        elif time.time() > self.deadline:
            self.timed_out = True
            self.stop()

    def stop(self):
        # type: () -> None
        """Send STOP_SIGNAL, so that the child writes its location, then kill it."""
        with _ignore_os_errors():  # it may have just exited
            self.process.send_signal(getattr(signal, "CTRL_BREAK_EVENT", STOP_SIGNAL))
        deadline = time.time() + STOP_SECONDS
        while self.process.poll() is None and time.time() < deadline:
            time.sleep(POLL_SECONDS)
        self.kill()

    def kill(self):
        # type: () -> None
        """Kill the child and its descendants (on Windows, only if it is running)."""
        if hasattr(os, "killpg"):
            with _ignore_os_errors():  # the group may be empty
                os.killpg(self.process.pid, signal.SIGKILL)
        elif self.process.poll() is None:  # Windows
            command = ["taskkill", "/F", "/T", "/PID", str(self.process.pid)]
            subprocess.call(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE)
        self.process.wait()
        self.has_ended = True

    def read_messages(self, kind):
        # type: (str) -> list[Any]
        """Return the content of each message of one kind, in order."""
        messages = []
        with open(self.messages_path, "rb") as file:
            try:
                while True:
                    messages.append(marshal.load(file))
            except EOFError:
                return [
                    content for other_kind, content in messages if other_kind == kind
                ]

    def read_location(self):
        # type: () -> str
        """Return where the student's code was when it was stopped, or ""."""
        return "".join(self.read_messages("location"))

    def read_result(self):
        # type: () -> Result
        """Return the Result of a child that has ended."""
        values, end_messages = self.read_messages("value"), self.read_messages("end")
        if end_messages:
            return Result(values, *end_messages[0])
        if self.timed_out:
            location = self.read_location()
            error = "timed out after %g seconds (--timeout)%s" % (
                self.timeout,
                location,
            )
            return Result(values, error, "look for an infinite loop")
        error = "the process exited with status %d before it gave a result"
        return Result(values, error % self.process.returncode, "")


@contextmanager
def _ignore_os_errors():
    # type: () -> Iterator[None]
    """Like Python 3's contextlib.suppress(OSError)."""
    try:
        yield
    except OSError:
        pass


class _ProcessPool(object):
    """Runs each task in a new child process, in order, at most cpu_count() at a time.

    Use it in a `with` statement, which kills the children and deletes their files.
    """

    def __init__(self, timeout):
        # type: (float) -> None
        self.timeout, self.process_count = timeout, multiprocessing.cpu_count()
        self.pending, self.running = [], []  # type: list[_Child], list[_Child]

    def __enter__(self):
        # type: () -> _ProcessPool
        self.directory = tempfile.mkdtemp()
        # Raise KeyboardInterrupt on these signals too, so __exit__ kills the children.
        signals = [signal.SIGTERM, getattr(signal, "SIGHUP", signal.SIGTERM)]
        self.signals = [s for s in signals if signal.getsignal(s) == signal.SIG_DFL]
        for signal_number in self.signals:
            signal.signal(signal_number, signal.default_int_handler)
        return self

    def __exit__(self, exception_type, *_):
        # type: (Any, *Any) -> None
        try:
            if exception_type is KeyboardInterrupt:  # add the students' locations
                for child in self.running:
                    child.stop()
                raise KeyboardInterrupt(
                    "".join(c.read_location() for c in self.running)
                )
        finally:
            for child in self.running:
                child.kill()
            shutil.rmtree(self.directory, ignore_errors=True)
            for signal_number in self.signals:
                signal.signal(signal_number, signal.SIG_DFL)

    def submit(self, task, path, *arguments):
        # type: (Callable[..., None], str, *Any) -> _Child
        """Queue task(send, path, *arguments), and return its Child, to pass to wait."""
        self.pending.append(_Child(task, path, arguments, self.timeout))
        return self.pending[-1]

    def wait(self, child):
        # type: (_Child) -> Result
        """Run the queue until child has ended, and return its Result."""
        while not child.has_ended:
            while self.pending and len(self.running) < self.process_count:
                self.pending[0].start(tempfile.mkdtemp(dir=self.directory))
                self.running.append(self.pending.pop(0))
            time.sleep(POLL_SECONDS)
            for other in self.running:
                other.poll()
            self.running = [other for other in self.running if not other.has_ended]
        result = child.read_result()
        shutil.rmtree(child.directory, ignore_errors=True)
        return result


# ---- Grading one file --------------------------------------------------------------

Mark = namedtuple("Mark", ["question", "earned", "message", "metrics"])


def _submit_questions(pool, path):
    # type: (_ProcessPool, str) -> dict[str, _Child]
    """Queue every question, and return {title: its Child}."""
    # The last question is the slowest, so start it first if there are several CPUs.
    order = QUESTIONS[-1:] + QUESTIONS[:-1] if pool.process_count > 1 else QUESTIONS
    return {q.title: pool.submit(_run_question, path, q.test_name) for q in order}


def _collect_marks(pool, children):
    # type: (_ProcessPool, dict[str, _Child]) -> Iterator[Mark]
    """Yield each question's Mark, in order, as soon as it is known."""
    failed_titles = []  # type: list[str]
    for question in QUESTIONS:
        values, error, hint = pool.wait(children[question.title])
        causes = [title for title in question.depends_on if title in failed_titles]
        if error:
            failed_titles.append(question.title)
            if causes:
                hint = 'fix "%s" first, as it fails its own question' % causes[0]
        earned = 0 if error else question.max_marks
        yield Mark(question, earned, _append_hint(error, hint), "".join(values))


def _wait_or_exit(pool, child):
    # type: (_ProcessPool, _Child) -> list[Any]
    """Return the values that a child sends. If it fails, exit with its error."""
    values, error, hint = pool.wait(child)
    if error:
        sys.exit("error: " + _append_hint(error, hint))
    return list(values)


def _grade_file(pool, path):
    # type: (_ProcessPool, str) -> bool
    """Print each question's marks and the total. Return True for full marks."""
    import_check = pool.submit(_check_import, path)
    children = _submit_questions(pool, path)
    _wait_or_exit(pool, import_check)  # one message in place of seven equal ones
    total, metrics = 0, ""
    for mark in _collect_marks(pool, children):
        title, max_marks = mark.question.title, mark.question.max_marks
        status = "FAILED  " + mark.message if mark.message else "ok"
        print("%-17s %2d/%-2d  %s" % (title, mark.earned, max_marks, status))
        sys.stdout.flush()
        total += mark.earned
        metrics += mark.metrics
    print("\n%sTotal: %d/100" % (metrics, total))
    return total == 100


# ---- Loading a test file: --test FILE ----------------------------------------------


def _load_test_rows(filename):
    # type: (str) -> Rows
    """Return a file's rows, normalized to the format of adult.data."""
    rows, adult_rows = data.load_csv(filename), data.load_adult_data()
    _normalize_cells(rows, adult_rows)
    _fill_education(rows, adult_rows)
    for row_number, row in enumerate(rows, 1):
        label = data.parse_label(row)
        if not isinstance(label, bool):
            raise ValueError(
                "%s: row %d: income must be >50K, <=50K, 1 or 0; got %r"
                % (filename, row_number, row.get("income", "?"))
            )
        row["income"] = ">50K" if label else "<=50K"
    return rows


def _normalize_cells(rows, adult_rows):
    # type: (Rows, Rows) -> None
    """Normalize cells in place, so that int(cell) and cell == "Sales" work."""
    cells = {cell for row in adult_rows for cell in row.values()}
    categories = [cell for cell in cells if not cell.isdigit() and "50K" not in cell]
    canonical = {_normalize_category(category): category for category in categories}
    for row in rows:
        for column, cell in row.items():
            if cell == "":
                row[column] = "?"
            elif re.match(r"\d+\.0*$", cell):  # an integer, written as 39.0
                row[column] = cell.split(".")[0]
            else:
                row[column] = canonical.get(_normalize_category(cell), cell)


def _normalize_category(cell):
    # type: (str) -> str
    """Return a cell's letters and digits, in lower case."""
    return re.sub("[^a-z0-9]", "", cell.lower())


def _fill_education(rows, adult_rows):
    # type: (Rows, Rows) -> None
    """Add whichever of education and education_num the rows lack, from the other."""
    numbers = {row["education"]: row["education_num"] for row in adult_rows}
    categories = {number: category for category, number in numbers.items()}
    for row in rows:
        if "education" in row:
            row.setdefault("education_num", numbers.get(row["education"], "?"))
        elif "education_num" in row:
            row["education"] = categories.get(row["education_num"], "?")


def _count_overlap(train_rows, test_rows):
    # type: (Rows, Rows) -> int
    """Count the test rows that equal a training row, in the columns that both have."""
    get_cells = itemgetter(*[name for name in train_rows[0] if name in test_rows[0]])
    train_cells = {get_cells(row) for row in train_rows}
    return sum(get_cells(row) in train_cells for row in test_rows)


# ---- Ranking files and the gradebook: --compare FILE ... --csv OUT -----------------

GRADEBOOK_COLUMNS = (
    ["file", "total"]
    + [question.test_name for question in QUESTIONS]
    + ["accuracy", "log_loss", "difference", "noise", "verdict", "rank", "error"]
)


def _compare_files(pool, paths, test_rows, gradebook_path):
    # type: (_ProcessPool, list[str], Rows | None, str | None) -> bool
    """Print the table, and write the gradebook. Return True if every file is ranked.

    After Ctrl-C, the table has the finished files, and no gradebook is written.
    """
    records = []
    try:
        for record in _collect_records(pool, paths, test_rows, bool(gradebook_path)):
            records.append(record)
    finally:  # after Ctrl-C too, for the files that have finished
        _show_progress("")
        _assign_ranks(records)
        _print_table(records)
    if gradebook_path:
        _write_gradebook(gradebook_path, records)
    return all("rank" in record for record in records)


def _collect_records(pool, paths, test_rows, with_marks):
    # type: (_ProcessPool, list[str], Rows | None, bool) -> Iterator[Record]
    """Yield each file's Record, in order. The first one scored is the baseline."""
    if test_rows is None:
        runs = data.make_cross_validation_runs(data.load_adult_data())
    else:
        runs = data.make_holdout_runs(data.load_adult_data(), test_rows)
    jobs = []
    for path in paths:
        child = pool.submit(_score_runs, path, test_rows, [tuple(run) for run in runs])
        jobs.append((path, child, _submit_questions(pool, path) if with_marks else {}))

    baseline = None
    for index, (path, child, question_children) in enumerate(jobs):
        _show_progress("%d of %d files done" % (index, len(paths)))
        values, error, hint = pool.wait(child)
        record = {"file": path, "error": _append_hint(error, hint)}  # type: Record
        if not error:
            scores = [Score(*value) for value in values]
            record.update(_summarize_scores(scores, baseline, runs))
            baseline = baseline or scores
        if with_marks:
            _add_marks(record, list(_collect_marks(pool, question_children)))
        yield record


def _summarize_scores(scores, baseline, runs):
    # type: (list[Score], list[Score] | None, list[data.Run]) -> Record
    """Return a file's metrics over all runs, and its paired test against baseline."""
    losses = [score.losses for score in scores]
    correct_count = sum(score.correct_count for score in scores)
    summary = {
        "accuracy": correct_count / sum(map(len, losses)),
        "log_loss": data.compute_pooled_mean(losses),
        "verdict": "baseline",
    }  # type: Record
    if baseline is not None:
        result = data.compare_losses(losses, [score.losses for score in baseline], runs)
        summary.update(
            difference=result.difference, noise=result.margin, verdict=result.verdict
        )
    return summary


def _add_marks(record, marks):
    # type: (Record, list[Mark]) -> None
    """Add the marks to a record, and the first failure's message if it has no error."""
    record["total"] = sum(mark.earned for mark in marks)
    for mark in marks:
        record[mark.question.test_name] = mark.earned
        if mark.message and not record["error"]:
            record["error"] = "%s: %s" % (mark.question.title, mark.message)


def _assign_ranks(records):
    # type: (list[Record]) -> None
    """Rank the scored files by accuracy, then by log loss. Ties get the same rank."""
    scored = [record for record in records if "accuracy" in record]
    keys = [(-record["accuracy"], record["log_loss"]) for record in scored]
    for record, key in zip(scored, keys):
        record["rank"] = 1 + sum(other_key < key for other_key in keys)


def _show_progress(text):
    # type: (str) -> None
    """Overwrite the current line of stderr, if it is a terminal."""
    if sys.stderr.isatty():
        sys.stderr.write("\r%-30s\r" % text)
        sys.stderr.flush()


def _print_table(records):
    # type: (list[Record]) -> None
    """Print a line for each file."""
    width = max([0] + [len(record["file"]) for record in records])
    print(" " * width + "  accuracy  log loss  difference   noise  verdict        rank")
    for record in records:
        line = "failed: " + record["error"]
        if "rank" in record:
            line = "%(accuracy)8.4f  %(log_loss)8.4f" % record
            if "difference" in record:
                line += "  %(difference)+10.4f  %(noise).4f" % record
            line = "%-38s  %-13s  %4d" % (line, record["verdict"], record["rank"])
        print(record["file"].ljust(width) + "  " + line)


def _check_gradebook_path(path, graded_paths, test_path):
    # type: (str, list[str], str | None) -> None
    """Raise an error if path is source code or an input, or cannot be written."""
    inputs = graded_paths + [os.path.join(GRADER_DIRECTORY, "adult.data")]
    inputs += [test_path] if test_path else []
    if path.endswith(".py") or any(_is_same_file(path, other) for other in inputs):
        raise ValueError("--csv must not be a .py file or an input file; got " + path)
    open(path, "ab").close()  # creates an empty file, but never truncates one


def _is_same_file(first, second):
    # type: (str, str) -> bool
    """Return True if two paths, which need not exist, name one file."""
    try:
        return os.path.samefile(first, second)
    except (OSError, AttributeError):  # 2.7 on Windows has no samefile
        paths = [os.path.normcase(os.path.realpath(path)) for path in (first, second)]
        return paths[0] == paths[1]


def _write_gradebook(path, records):
    # type: (str, list[Record]) -> None
    """Write the records as UTF-8 CSV."""
    if sys.version_info[0] == 2:  # 2.7's csv module writes bytes
        file = open(path, "wb")
    else:
        file = open(path, "w", encoding="utf-8", errors="replace", newline="")
    with file:
        writer = csv.writer(file)
        writer.writerow(GRADEBOOK_COLUMNS)
        for record in records:
            values = [record.get(column, "") for column in GRADEBOOK_COLUMNS]
            writer.writerow([_format_gradebook_cell(value) for value in values])


def _format_gradebook_cell(value):
    # type: (Any) -> Any
    """Round a float, and escape text that a spreadsheet would take for a formula."""
    if isinstance(value, float):
        return "%.6f" % value
    if isinstance(value, str):
        if sys.version_info[0] == 2:  # where a str may hold any bytes
            value = value.decode("utf-8", "replace").encode("utf-8")
        return "'" + value if value.startswith(("=", "+", "-", "@")) else value
    return value


# ---- The command line --------------------------------------------------------------


def _parse_arguments():
    # type: () -> tuple[argparse.Namespace, list[str]]
    """Return the grader's options, and the remaining arguments, for unittest."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--sgd",
        metavar="FILE",
        help="the file to grade (default: ./sgd.py, or else the one beside test.py)",
    )
    parser.add_argument(
        "--test", metavar="FILE", help="train on all of adult.data, and score on FILE"
    )
    parser.add_argument(
        "--compare",
        metavar="FILE",
        nargs="+",
        help="rank the files, by cross-validation or on --test. The baseline is the "
        "first one that is scored without an error",
    )
    parser.add_argument(
        "--csv", metavar="OUT", help="with --compare, grade too, and write a gradebook"
    )
    parser.add_argument(
        "--timeout",
        metavar="SECONDS",
        type=float,
        default=600,
        help="the timeout for each question and each training run (default: 600)",
    )
    options, unittest_arguments = parser.parse_known_args()
    if options.compare and (options.sgd or unittest_arguments):
        sys.exit(
            "error: list every file after --compare, and add only --test, --csv or "
            "--timeout; got " + " ".join(unittest_arguments or ["--sgd"])
        )
    if options.test is not None and unittest_arguments:
        sys.exit(
            "error: --test takes no unittest arguments; got " + unittest_arguments[0]
        )
    if options.csv is not None and not options.compare:
        sys.exit("error: --csv needs --compare FILE ...")
    if not options.timeout > 0:
        sys.exit("error: --timeout must be above 0; got %g" % options.timeout)
    for argument in unittest_arguments:
        if argument.endswith(".py"):
            sys.exit("error: to grade that file, write --sgd " + argument)
    return options, unittest_arguments


def _run_unittest(path, arguments):
    # type: (str, list[str]) -> None
    """Run SGDTest in this process, and exit."""
    if IS_PYTHON_2:  # where unittest needs its options before the test names
        arguments = sorted(arguments, key=lambda argument: not argument.startswith("-"))
    SGDTest.sgd_path = path
    del sys.argv[1:]  # the student's file may parse them on import
    unittest.main(argv=sys.argv + arguments)


def main():
    # type: () -> None
    """Run the command line.

    The exit status is 1 if a question fails or, with --compare, a file is not ranked.
    """
    options, unittest_arguments = _parse_arguments()
    path = os.path.abspath(DEFAULT_SGD_PATH if options.sgd is None else options.sgd)
    if not options.compare:
        print("Grading " + path)
        sys.stdout.flush()
    if unittest_arguments:
        return _run_unittest(path, unittest_arguments)
    test_rows = None if options.test is None else _load_test_rows(options.test)
    if options.csv is not None:
        _check_gradebook_path(options.csv, options.compare, options.test)
    with _ProcessPool(options.timeout) as pool:
        if options.compare:
            has_passed = _compare_files(pool, options.compare, test_rows, options.csv)
        elif test_rows is not None:
            (report,) = _wait_or_exit(
                pool, pool.submit(_score_test_rows, path, test_rows)
            )
            print(report)
            return
        else:
            has_passed = _grade_file(pool, path)
    if not IS_PYTHON_2:
        print("The course grades on Python 2.7, where 1 / 2 is 0: grade there too.")
    if not has_passed:
        sys.exit(1)


if __name__ == "__main__":
    if sys.argv[1:2] == ["--child"]:
        _run_child(sys.argv[2])
    else:
        try:
            main()
        except KeyboardInterrupt as interrupt:
            sys.exit("\nInterrupted%s" % interrupt)
        except (EnvironmentError, ValueError) as error:  # a file cannot be used
            sys.exit("error: %s" % error)
