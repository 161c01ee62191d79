"""The four checks of a student's update and train.

Students give update different parameters, so the grader never calls it directly. It
calls train, and traces the arguments that train passes to update. A student may treat
the first or the last feature as the intercept, so the points here have 1.0 in both
positions. Only check_convergence differs: its points have one feature.
"""

from __future__ import division

import re
from collections import namedtuple

from .scoring import logistic, predict_probability, shuffle_points
from .student import CheckFailure, call_seeded, check_numbers

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from . import Points, Vector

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
        # Call 1 may use an error, label - prediction, that train computed before the
        # reset. So reset again before call 2, which discards call 1's step.
        if len(models) < 2:  # 0.01 and not 0, since some students divide by ||w||
            model[:] = initial_model or [0.01] * feature_count
        models.append([float(w) for w in model])
        visited.append(list(features))
        return original_update(*args, **kwargs)

    sgd.update = traced_update
    result = _call_train(sgd, points, epochs, rate, lam)
    sgd.update = original_update
    if round(len(models) / POINT_COUNT) != epochs:  # to within half an epoch
        raise CheckFailure(
            "%d epochs on %d points must make %d calls of update; got %d"
            % (epochs, POINT_COUNT, epochs * POINT_COUNT, len(models)),
            "call it once for each point of each epoch",
        )
    if not hasattr(result, "__len__") or len(result) != feature_count:
        raise CheckFailure("train must return the model; got %.60r" % (result,))
    check_numbers("weights", models[-1])
    check_numbers("weights", list(result))
    return Trace(models, visited, result)


def _call_train(sgd, points, epochs, rate, lam):
    # type: (Any, Points, int, float, float) -> Any
    """Return train's result. Fail with a hint if it needs other arguments."""
    try:
        return call_seeded(sgd.train, [points, epochs, rate, lam])
    except TypeError as error:
        if not re.match(r"train\(\) (missing|takes) ", str(error)):
            raise
        raise CheckFailure(
            "TypeError: %s" % error,
            "the grader calls train(data, epochs, rate, lam), so any other parameter "
            "needs a default value",
        )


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


def check_sampling(sgd):
    # type: (Any) -> None
    """1. Three epochs visit nearly all of the points, in a random order."""
    points = []
    for i in range(POINT_COUNT):  # the middle feature increases, and identifies a point
        features = [1.0, (i + 0.5) / POINT_COUNT, 1.0]
        points.append({"features": features, "label": i % 2 == 0})
    trace = _trace_updates(sgd, points, epochs=3, rate=0.01)
    # Some students pass (label - prediction) * features. x[1] / x[0] cancels that.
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


def check_direction(sgd):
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
    probability = predict_probability(model, list(enumerate(x)))
    if (probability >= 0.5) != label:
        raise CheckFailure(
            "after training on %s labels alone, the returned model must predict that "
            "label; got the probability %.2f" % (label, probability),
            "return the weights that update modified",
        )


def check_convergence(sgd, positive_fraction):
    # type: (Any, float) -> None
    """3. On identical points, the prediction converges to the fraction that is True."""
    labels = [i < positive_fraction * POINT_COUNT for i in range(POINT_COUNT)]
    predictions = []
    for exponent in range(13):  # some rates decay fast, so try 0.004, 0.008, ... 16
        points = shuffle_points([{"features": [2.0], "label": y} for y in labels])
        trace = _trace_updates(sgd, points, epochs=3, rate=0.004 * 2**exponent)
        last_epoch = trace.weight_history[-POINT_COUNT:]
        predictions.append(sum(logistic(w[0] * 2.0) for w in last_epoch) / POINT_COUNT)
        if abs(predictions[-1] - positive_fraction) <= 0.08:
            return
    closest = min(predictions, key=lambda p: abs(p - positive_fraction))
    raise CheckFailure(
        "identical points, %.0f%% of them True, must get a prediction near %g; got "
        "%.2f at the best rate" % (100 * positive_fraction, positive_fraction, closest),
        "the error must be the label minus the current model's predict(model, point)",
    )


def check_penalty(sgd, label):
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
    # A shrinkage of 1 is a weight of 0, which two values of lam may both reach.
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
