"""sgd.py: arithmetic, training, feature scaling and input validation."""

import copy
import math
import random

import pytest
from conftest import require_module
from pytest import approx

import sgd

NAN, INF = math.nan, math.inf


def make_point(*features, label=True):
    return {"features": list(features), "label": label}


def make_random_points(feature_count, density, point_count=60):
    rng = random.Random(feature_count)
    return [
        make_point(
            *[
                rng.gauss(0, 1) if rng.random() < density else 0.0
                for _ in range(feature_count)
            ],
            label=rng.random() < 0.4,
        )
        for _ in range(point_count)
    ]


@pytest.mark.parametrize(
    "x, expected",
    [(0, 0.5), (710, 1), (1e308, 1), (INF, 1), (-40, 4.248354255e-18), (-INF, 0)]
    + [(-710, math.exp(-710)), (-1e308, 0)],
)
def test_logistic_extreme_input_is_accurate(x, expected):
    assert sgd.logistic(x) == approx(expected, rel=1e-9, abs=0)


@pytest.mark.parametrize("length", [0, 3, 60, 2500])
@pytest.mark.parametrize("density", [0.05, 1])
def test_dot_sparse_or_dense_equals_sum_of_products(length, density):
    x, y = [
        p["features"] + [2.0]
        for p in make_random_points(length, density, point_count=2)
    ]
    assert sgd.dot(x, y) == approx(math.fsum(a * b for a, b in zip(x, y)))


def test_update_step_matches_numerical_gradient():
    point, lam, epsilon = make_point(1.0, 0.0, -2.0, 0.5), 0.3, 1e-6
    initial = [0.2, -0.7, 0.4, 1.1]

    def compute_objective(i, shift):
        w = [x + shift * (j == i) for j, x in enumerate(initial)]
        return sgd.log_loss([point], [sgd.predict(w, point)]) + lam / 2 * sgd.dot(w, w)

    updated = list(initial)
    sgd.update(updated, point, 1 - sgd.predict(initial, point), 0.1, lam)
    gradient = [
        (compute_objective(i, epsilon) - compute_objective(i, -epsilon)) / (2 * epsilon)
        for i in range(4)
    ]
    assert updated == approx([w - 0.1 * g for w, g in zip(initial, gradient)], abs=1e-8)


def compute_reference_dot(x, y):
    return sum(a * b for a, b in zip(x, y))


def apply_reference_update(model, point, delta, rate, lam):
    for i, x in enumerate(point["features"]):
        model[i] += rate * (delta * x - lam * model[i])


@pytest.mark.parametrize("feature_count, density", [(4, 1), (30, 0.5), (1200, 0.02)])
@pytest.mark.parametrize("lam", [0, 0.02, 9.9])
def test_train_reference_functions_give_same_model(
    feature_count, density, lam, monkeypatch
):
    points = make_random_points(feature_count, density)
    expected = sgd.train(points, 3, 0.1, lam)
    monkeypatch.setattr(sgd, "dot", compute_reference_dot)
    monkeypatch.setattr(sgd, "update", apply_reference_update)
    assert sgd.train(points, 3, 0.1, lam) == approx(expected, abs=1e-9)


@pytest.mark.parametrize("function_name", ["logistic", "dot", "predict", "update"])
def test_train_patched_function_changes_model(function_name, monkeypatch):
    points = make_random_points(4, 1)
    baseline = sgd.train(points, 1, 0.1, 0)
    monkeypatch.setattr(sgd, function_name, lambda *arguments: 0.25)
    assert sgd.train(points, 1, 0.1, 0) != approx(baseline, abs=0.01)


def test_train_calls_update_with_point_delta_and_decaying_rate(monkeypatch):
    points, calls = make_random_points(4, 1, point_count=4), []
    monkeypatch.setattr(sgd, "update", lambda *arguments: calls.append(arguments))
    sgd.train(points, 2, 0.8, 0.3)
    assert len(calls) == 8
    for step, (_, sampled, delta, rate, lam) in enumerate(calls):
        assert any(sampled is p for p in points)
        expected = (sampled["label"] - 0.5, 0.8 - step / 10, 0.3)
        assert (delta, rate, lam) == approx(expected)


@pytest.mark.parametrize("feature_count, density", [(4, 1), (80, 0.1)])
def test_train_tuple_array_or_series_gives_same_model(feature_count, density):
    numpy, pandas = require_module("numpy"), require_module("pandas")
    points = make_random_points(feature_count, density)
    for p in points:
        p["features"] = numpy.float32(p["features"]).tolist()
    expected = sgd.train(points, 2, 0.1, 0.01)

    def make_series(x):
        return pandas.Series(x, index=range(feature_count)[::-1])

    for convert in (tuple, numpy.array, numpy.float32, make_series):
        converted = [
            {"features": convert(p["features"]), "label": numpy.float32(p["label"])}
            for p in points
        ]
        model = sgd.train(converted, 2, 0.1, 0.01)
        assert model == expected and {type(w) for w in model} == {float}
        actual = sgd.predict(make_series(model), converted[0])
        assert actual == sgd.predict(model, points[0])


@pytest.mark.parametrize("padding", [[], [1.0] * 99, [0.0] * 99])
@pytest.mark.parametrize("invalid", [None, ""])
def test_predict_and_update_falsy_non_number_raises(padding, invalid):
    for features in (padding + [invalid], [invalid] + padding):
        model = [0.5] * len(features)
        with pytest.raises(ValueError, match=f"must be numbers; got {invalid!r}$"):
            sgd.predict(model, make_point(*features))
        with pytest.raises(ValueError, match=f"must be numbers; got {invalid!r}$"):
            sgd.update(model, make_point(*features), 0.5, 0.1, 0)


def test_point_functions_row_input_error_suggests_extract_features(rows):
    for function, *arguments in [
        (sgd.submission, rows),
        (sgd.predict, [0.0], rows[0]),
        (sgd.update, [0.0], rows[0], 0.5, 0.1, 0),
        (sgd.accuracy, rows[:1], [0.5]),
        (sgd.log_loss, rows[:1], [0.5]),
    ]:
        with pytest.raises(ValueError, match="call extract_features"):
            function(*arguments)


def test_train_many_epochs_converges_to_optimum():
    # P(label) is 1/4 where x is 0, and 3/4 where x is 1.
    points = [make_point(1, x, label=i < 1 + 2 * x) for x in (0, 1) for i in range(4)]
    model = sgd.train(points, 10000, 0.02, 0)
    assert model == approx([-math.log(3), 2 * math.log(3)], abs=0.08)


def test_train_fixed_seed_is_reproducible_without_side_effects():
    points = make_random_points(40, 0.1)
    original, random_state = copy.deepcopy(points), random.getstate()
    model = sgd.train(points, 2, 0.1, 0.01)
    assert (points, random.getstate()) == (original, random_state)
    assert type(model) is list and {type(w) for w in model} == {float}
    assert model == sgd.train(points, 2, 0.1, 0.01)
    assert model != sgd.train(points, 2, 0.1, 0.01, seed=1)


def trace_sample_order(monkeypatch, point_count, **settings):
    """Return the index of the point at each step of two epochs of train."""
    indices = []
    monkeypatch.setattr(
        sgd, "update", lambda _, p, *arguments: indices.extend(p["features"])
    )
    sgd.train([make_point(i) for i in range(point_count)], 2, 0.1, 0, **settings)
    return indices


def test_train_default_seed_order_matches_earlier_releases(monkeypatch):
    assert trace_sample_order(monkeypatch, 5) == [4, 3, 2, 1, 2, 2, 3, 1, 2, 2]


def test_train_shuffle_gives_new_permutation_each_epoch(monkeypatch):
    indices = trace_sample_order(monkeypatch, 30, shuffle=True)
    first, second = indices[:30], indices[30:]
    assert sorted(first) == sorted(second) == list(range(30)) != first != second
    assert trace_sample_order(monkeypatch, 30, shuffle=True, seed=1) != indices


def test_train_numpy_integer_seed_matches_int():
    points, seed = make_random_points(4, 1), require_module("numpy").int64(3)
    assert sgd.train(points, 1, 0.1, 0, seed) == sgd.train(points, 1, 0.1, 0, 3)


def test_update_numpy_model_requires_float_dtype():
    numpy = require_module("numpy")
    float_model = numpy.zeros(2)
    sgd.update(float_model, make_point(1, 2), 0.5, 0.5, 0.1)
    assert float_model.tolist() == [0.25, 0.5]
    with pytest.raises(ValueError, match="list of floats"):
        sgd.update(numpy.array([0, 0]), make_point(1, 2), 0.5, 0.5, 0)


@pytest.mark.parametrize("metric", [sgd.accuracy, sgd.log_loss])
def test_accuracy_and_log_loss_mapping_predictions_raises(metric):
    pandas, points = require_module("pandas"), [make_point(1), make_point(1)]
    for invalid in ({0: 0.9, 1: 0.8}, pandas.DataFrame([[0.1, 0.9], [0.2, 0.8]])):
        message = f"expected a list of numbers; got a {type(invalid).__name__}$"
        with pytest.raises(ValueError, match=message):
            metric(points, invalid)
    assert metric(points, pandas.Series([0.9, 0.8])) == metric(points, [0.9, 0.8])


def test_submission_one_override_keeps_other_defaults(monkeypatch):
    calls = []
    monkeypatch.setattr(sgd, "train", lambda _, **kwargs: calls.append(kwargs) or [0.0])
    sgd.submission([make_point(1.0)])
    sgd.submission([make_point(1.0)], rate=7)
    defaults, overridden = calls
    assert overridden == {**defaults, "rate": 7} != defaults


def make_scaled_points(scale, container=list):
    points = make_random_points(3, 0.5)
    for p in points:
        p["features"] = container([1.0, scale * p["features"][0]])
    return points


def test_submission_large_feature_returns_unscaled_weights():
    points, epoch_models = make_scaled_points(1e6), {}
    model = sgd.submission(points, on_epoch=epoch_models.__setitem__)
    assert points == make_scaled_points(1e6)
    assert epoch_models[max(epoch_models)] == model
    intercept, weight = sgd.submission(make_scaled_points(100, tuple))
    assert model == approx([intercept, weight / 1e4]) and 0 < abs(weight) < 0.01


def compute_loss(model, points):
    return sgd.log_loss(points, [sgd.predict(model, p) for p in points])


def make_gaussian_points(offset, scale, intercept=1):
    """Return 300 points with the feature offset + scale * z, and log-odds 2 * z."""
    rng, points = random.Random(0), []
    for _ in range(300):
        z = rng.gauss(0, 1)
        label = rng.random() < sgd.logistic(2 * z)
        points.append(make_point(intercept, offset + scale * z, label=label))
    return points


@pytest.mark.parametrize(
    "offset, scale",
    [(37, 0.6), (5, 2.5), (-500, 3), (1.7e9, 1), (1e-3, 1e-5)]
    + [(0, 1e-100), (0, 0.2), (0, 3), (9, 10), (0, 1e100)],
)
def test_submission_any_offset_and_scale_reaches_optimal_loss(offset, scale):
    standardized = make_gaussian_points(0, 1)
    optimal_loss = compute_loss(
        sgd.train(standardized, 50, 0.04, 0, shuffle=True), standardized
    )
    points, epoch_models = make_gaussian_points(offset, scale), []
    model = sgd.submission(
        points, on_epoch=lambda _, weights: epoch_models.append(weights)
    )
    assert compute_loss(model, points) == approx(optimal_loss, abs=0.005)
    assert epoch_models[-1] == model and points == make_gaussian_points(offset, scale)


def test_submission_separable_data_has_low_loss():
    points = [make_point(1, x, label=x > 0) for x in (-3, -2, 2, 3)] * 25
    assert compute_loss(sgd.submission(points), points) < 0.05


@pytest.mark.parametrize("values", [[0], [1], [0.1], [-1e9], [0.3, 0.1 + 0.2]])
def test_submission_constant_feature_gets_zero_weight(values):
    points = make_gaussian_points(0, 1)
    expected = sgd.submission(points) + [0]
    for p, value in zip(points, values * len(points)):
        p["features"].append(value)
    assert sgd.submission(points) == expected


def capture_train_arguments(monkeypatch, points, **changes):
    """Return the points and the settings that submission passes to train."""
    arguments = []

    def mock_train(data, **settings):
        arguments.extend([data, settings])
        return [0.0] * len(data[0]["features"])

    monkeypatch.setattr(sgd, "train", mock_train)
    sgd.submission(points, **changes)
    return arguments


@pytest.mark.parametrize(
    "value, positive_count, negative_count, expected",
    [(30, 1, 0, 30), (31, 1, 0, 1), (0.21, 9, 9, 0.21), (-0.19, 9, 9, -1)]
    + [(2, 14, 30, 2), (2, 16, 16, 1)],
)
def test_submission_scales_only_features_outside_limits(
    monkeypatch, value, positive_count, negative_count, expected
):
    points = [
        make_point(1, value, label=i < positive_count)
        for i in range(positive_count + negative_count)
    ]
    points += [make_point(1, 0)] * (100 - len(points))
    scaled, _ = capture_train_arguments(monkeypatch, points)
    assert scaled[0]["features"] == approx([1, expected])


@pytest.mark.parametrize(
    "values, expected",
    [
        ([0, 0, 1, 1], [0, 0, 1, 1]),
        ([0, 1, 1], [-1, 0, 0]),
        ([-2, 0, 2], [-1, 0, 1]),
        ([1950, 1960, 1990], [-0.5, 0, 1.5]),
    ],
)
def test_submission_with_intercept_centers_on_median(monkeypatch, values, expected):
    points = [make_point(x, 1, label=i % 2 == 0) for i, x in enumerate(values * 2)]
    scaled, _ = capture_train_arguments(monkeypatch, points)
    assert [p["features"] for p in scaled] == [[x, 1] for x in expected * 2]


@pytest.mark.parametrize("first_column", [[0, 0], [1, 2], [1, 0]])
def test_submission_without_intercept_only_scales(monkeypatch, first_column):
    points = [
        make_point(first_column[0], 700),
        make_point(first_column[1], 100, label=False),
    ]
    scaled, _ = capture_train_arguments(monkeypatch, points)
    assert [p["features"][1] for p in scaled] == [1.75, 0.25]


@pytest.mark.parametrize("sign", [1, -1])
def test_submission_outlier_is_clipped_in_training(monkeypatch, sign):
    points = [make_point(1, x) for x in [sign * 1e9, *range(100)]]
    scaled, _ = capture_train_arguments(monkeypatch, points)
    assert scaled[0]["features"] == [1, sign * 30]


@pytest.mark.parametrize(
    "features, changes, expected_rate",
    [([0.5], {}, 0.36), ([1, 2, 2], {}, 0.04), ([1, 2, 2], {"lam": 27}, 0.01)]
    + [([1, 2, 2], {"rate": 5}, 5)],
)
def test_submission_rate_follows_median_squared_norm(
    monkeypatch, features, changes, expected_rate
):
    points = [make_point(*[x * factor for x in features]) for factor in (0, 1, 1, 1, 9)]
    _, settings = capture_train_arguments(monkeypatch, points, **changes)
    assert settings["rate"] == approx(expected_rate)


@pytest.mark.parametrize("lam", [-1, NAN, INF])
def test_submission_invalid_lam_raises(lam):
    with pytest.raises(ValueError, match=f"lam must be .*; got {lam}"):
        sgd.submission([make_point(1.0)], lam=lam)


def sample_points(rng, point_count, sample_features, compute_score):
    """Return points with an intercept at index 0, and labels from a known model."""
    points = []
    for _ in range(point_count):
        x = sample_features()
        label = rng.random() < sgd.logistic(compute_score(x))
        points.append(make_point(1.0, *x, label=label))
    return points


def compute_base_rate_loss(train, validation):
    base_rate = sum(p["label"] for p in train) / len(train)
    return sgd.log_loss(validation, [base_rate] * len(validation))


@pytest.mark.parametrize(
    "feature_count, intercept, min_improvement", [(500, 0, 0.05), (300, -5, 0.005)]
)
def test_submission_wide_table_beats_base_rate(
    feature_count, intercept, min_improvement
):
    rng = random.Random(1)
    # This gives the scores a standard deviation of 2.
    weight_std = 2 * math.sqrt(12 / feature_count)
    weights = [rng.gauss(0, weight_std) for _ in range(feature_count)]
    points = sample_points(
        rng,
        2000,
        lambda: [rng.random() for _ in weights],
        lambda x: intercept + sgd.dot(weights, x) - sum(weights) / 2,
    )
    train, validation = points[:1000], points[1000:]
    model = sgd.submission(train)
    assert (
        compute_loss(model, validation)
        < compute_base_rate_loss(train, validation) - min_improvement
    )


# The scaler scales 54 of these 80 columns with seed 28, and none with seed 0. With a
# rate from the median norm alone, the losses are 0.51 and 1.65. The base rate: 0.33.
@pytest.mark.parametrize("seed, max_loss", [(28, 0.4), (0, 0.6)])
def test_submission_mostly_empty_rows_limits_loss(seed, max_loss):
    rng, points = random.Random(seed), []
    for _ in range(4000):
        is_empty = rng.random() < 0.85
        x = [0 if is_empty else rng.randint(1, 9) for _ in range(80)]
        points.append(make_point(1, *x, label=rng.random() < 0.1))
    assert compute_loss(sgd.submission(points[:2000]), points[2000:]) < max_loss


@pytest.mark.parametrize("index, value", [(50, 1), (0, 10), (7, -0.01)])
def test_submission_any_intercept_gives_same_fit(index, value):
    rng = random.Random(1)
    weights = [rng.gauss(0, 0.06) for _ in range(50)]
    points = sample_points(
        rng,
        1500,
        lambda: [rng.gauss(100, 5) for _ in weights],
        lambda x: sgd.dot(weights, x) - 100 * sum(weights),
    )
    expected = compute_loss(sgd.submission(points[:500]), points[500:])
    for p in points:
        del p["features"][0]
        p["features"].insert(index, value)
    assert compute_loss(sgd.submission(points[:500]), points[500:]) == approx(expected)
    assert expected < compute_base_rate_loss(points[:500], points[500:]) - 0.15


def test_submission_lognormal_feature_approaches_true_model():
    rng = random.Random(1)
    points = sample_points(
        rng, 4000, lambda: [rng.lognormvariate(0, 2)], lambda x: x[0] - 2
    )
    train, validation = points[:2000], points[2000:]
    assert (
        compute_loss(sgd.submission(train), validation)
        < compute_loss([-2, 1], validation) + 0.04
    )


def test_submission_one_outlier_approaches_true_model():
    rng = random.Random(1)
    points = sample_points(
        rng, 4000, lambda: [rng.uniform(17, 80)], lambda x: 0.15 * x[0] - 7
    )
    train, validation = points[:2000], points[2000:]
    train[0]["features"][1] = 99999
    assert (
        compute_loss(sgd.submission(train), validation)
        < compute_loss([-7, 0.15], validation) + 0.03
    )


def test_submission_rare_class_gets_correct_weight_sign():
    points = [make_point(1, 0, label=i < 20) for i in range(10000)]
    points += [make_point(1, 1, label=i < 40) for i in range(10000)]
    assert sgd.submission(points)[1] > 0


@pytest.mark.parametrize("seed", [0, 1, "text"])
def test_submission_data_from_same_seed_recovers_weights(seed):
    rng = random.Random(seed)
    values = [rng.gauss(0, 1) for _ in range(20000)]
    points = [make_point(1, x, label=rng.random() < sgd.logistic(x)) for x in values]
    assert sgd.submission(points, seed=seed) == approx([0, 1], abs=0.15)


@pytest.mark.filterwarnings("error")
def test_submission_int32_features_do_not_overflow():
    int32 = require_module("numpy").int32
    values = [2_000_000_000, -2_000_000_000, 1_500_000_000, 50_000, 0]
    expected, actual = [
        sgd.submission([make_point(cast(1), cast(x), label=x > 0) for x in values])
        for cast in (float, int32)
    ]
    assert actual == expected


@pytest.mark.parametrize(
    "point_count, expected", [(1, 20), (2400, 20), (8000, 6), (50000, 2)]
)
def test_submission_epochs_depend_on_point_count_unless_overridden(
    monkeypatch, point_count, expected
):
    points = [make_point(1)] * point_count
    assert capture_train_arguments(monkeypatch, points)[1]["epochs"] == expected
    assert capture_train_arguments(monkeypatch, points, epochs=3)[1]["epochs"] == 3


def test_submission_empty_data_or_tiny_scale_raises():
    with pytest.raises(ValueError, match="data must have at least one point; got 0"):
        sgd.submission([])
    with pytest.raises(ValueError, match=r"feature 1 .* from 1e-150 .*; got \S+e-201"):
        sgd.submission(make_gaussian_points(0, 1e-200))


def test_submission_single_nonzero_value_is_scaled():
    points = [make_point(1.0, 0.0, label=i % 2) for i in range(3000)]
    points[1777]["features"][1] = 1e6
    assert 0 < sgd.submission(points)[1] < 1e-5


@pytest.mark.parametrize(
    "features, message",
    [
        ([NAN], "feature 0 must be finite, .*; got nan"),
        ([INF], "feature 0 must be finite, .*; got inf"),
        ([1e200], r"feature 0 must be finite, .*; got 5e\+199"),
        ([None], r"data\[1\] .* with None at index 0"),
        (["39"], r"data\[1\] .* with '39' at index 0"),
        (["Male"], r"data\[1\] .* with 'Male' at index 0"),
        ([], r"data\[1\] must have 1 finite features; got 0"),
        ([1, 0], r"data\[1\] must have 1 finite features; got 2"),
    ],
)
def test_submission_invalid_features_raises(features, message):
    with pytest.raises(ValueError, match=message):
        sgd.submission([make_point(1.0), make_point(*features)])


def test_train_on_epoch_receives_model_copies():
    points, epoch_models = make_random_points(4, 1), {}
    model = sgd.train(points, 3, 0.1, 0.01, on_epoch=epoch_models.__setitem__)
    assert list(epoch_models) == [1, 2, 3]
    assert epoch_models[1] != epoch_models[2] != epoch_models[3] == model
    assert sgd.train(points, 3, 0.1, 0.01, on_epoch=lambda _, m: m.clear()) == model


def test_accuracy_and_log_loss_known_inputs_give_expected_values():
    points = [make_point(label=True), make_point(label=0)]
    assert sgd.accuracy(points, [0.5, 0.5]) == 0.5
    assert sgd.accuracy(points, [0.5, -0.2]) == 1
    assert sgd.log_loss(points, [0.8, 0.4]) == approx(-math.log(0.8 * 0.6) / 2)
    assert sgd.log_loss(points, [1, 0]) == 0
    assert sgd.log_loss(points, [0, 1]) == approx(-math.log(1e-15))


def test_submission_course_split_meets_accuracy_and_loss_thresholds(
    course_split, model
):
    predictions = [sgd.predict(model, p) for p in course_split[1]]
    assert sgd.accuracy(course_split[1], predictions) >= 0.87
    assert sgd.log_loss(course_split[1], predictions) <= 0.28


@pytest.mark.parametrize("zero_count", [0, 30])
@pytest.mark.parametrize(
    "invalid", [[NAN], [INF], [-INF], [None], [""], ["1"], [], [1, 0]]
)
def test_train_invalid_features_error_names_point_index(zero_count, invalid):
    padding = [0.0] * zero_count
    points = [make_point(*padding, 1.0), make_point(*padding, *invalid)]
    with pytest.raises(ValueError, match=r"data\[1\] must have"):
        sgd.train(points, 1, 0.1, 0)


@pytest.mark.parametrize(
    "features, actual",
    [
        ([NAN], "1, with nan at index 0"),
        ([INF], "1, with inf at index 0"),
        ([None], "1, with None at index 0"),
        ([""], "1, with '' at index 0"),
        (["39"], "1, with '39' at index 0"),
        ([], "0"),
        ([1, 0], "2"),
    ],
)
def test_train_invalid_features_raises_for_any_seed_and_shuffle(features, actual):
    message = rf"data\[50\] must have 1 finite features; got {actual}$"
    points = [make_point(1.0)] * 50 + [make_point(*features)]
    for seed in range(10):
        for shuffle in (False, True):
            with pytest.raises(ValueError, match=message):
                sgd.train(points, 1, 0.1, 0, seed, shuffle=shuffle)
    with pytest.raises(ValueError, match=r"data\[0\] must have .* '39' at index 0"):
        sgd.submission([make_point("39")])


@pytest.mark.parametrize("label", [None, "1", ">50K", 2, -1, 0.5, NAN])
def test_train_and_metrics_invalid_label_raises(label):
    points = [make_point(1.0), make_point(1.0, label=label)]
    for function, *arguments in [
        (sgd.train, 1, 0.1, 0),
        (sgd.accuracy, [0, 0]),
        (sgd.log_loss, [0, 0]),
    ]:
        with pytest.raises(ValueError, match=r"data\[1\]'s label"):
            function(points, *arguments)


@pytest.mark.parametrize(
    "epochs, rate, lam",
    [(e, 0.1, 0) for e in (0, -1, 1.5, NAN, INF)]
    + [(1, r, 0) for r in (0, -0.1, NAN, INF)]
    + [(1, 0.1, lam) for lam in (-1, 10, NAN, INF)],
)
def test_train_invalid_hyperparameter_raises(epochs, rate, lam):
    with pytest.raises(ValueError, match="(epochs|rate|lam) must be"):
        sgd.train([make_point(1.0)], epochs, rate, lam)


@pytest.mark.parametrize(
    "call, message",
    [
        (lambda: sgd.dot([1, 2], [1]), "same length; got 2 and 1"),
        (lambda: sgd.predict([1], make_point(1, 0)), "same length; got 1 and 2"),
        (lambda: sgd.predict([0.0], make_point(INF)), "finite; got the score nan"),
        (lambda: sgd.predict([1.0], make_point(NAN)), "finite; got the score nan"),
        (
            lambda: sgd.update([1.0], make_point(1, 2), 0.1, 0.1, 0),
            "same length; got 1 and 2",
        ),
        (
            lambda: sgd.update((1.0,), make_point(1), 0.1, 0.1, 0),
            r"list of floats; got \(1.0,\)",
        ),
        (lambda: sgd.predict([1.0], [1.0]), r"a point must be .*; got \[1.0\]"),
        (
            lambda: sgd.update([1.0], [1.0], 0.1, 0.1, 0),
            r"a point must be .*; got \[1.0\]",
        ),
        (lambda: sgd.train([[1.0]], 1, 0.1, 0), r"data\[0\] must be .*; got \[1.0\]"),
        (lambda: sgd.predict({"constant": 1.0}, make_point(1)), "numbers; got a dict"),
        (lambda: sgd.train([], 1, 0.1, 0), "at least one point; got 0"),
        (
            lambda: sgd.train([make_point(1e300)], 1, 1e300, 0),
            r"overflowed at rate 1e\+300",
        ),
        (lambda: sgd.accuracy([], []), "at least one point; got 0"),
        (
            lambda: sgd.accuracy([make_point(1)], [0, 1]),
            "have 1 finite values, .*; got 2",
        ),
        (lambda: sgd.accuracy([make_point(1)], [NAN]), "finite .*; got 1, with nan at"),
        (lambda: sgd.log_loss([make_point(1)], [1.5]), "from 0 to 1; got 1.5"),
    ],
)
def test_public_functions_invalid_input_raises_with_actual_value(call, message):
    with pytest.raises(ValueError, match=message):
        call()
