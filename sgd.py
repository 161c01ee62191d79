"""Predict income from census data by logistic regression, trained with SGD.

A row is a dict from column name to cell, such as {'age': '39', 'sex': 'Male', ...}.
A point is {'features': [numbers], 'label': bool}. A model is a list of floats, one
weight for each feature. A rule turns some of a row's cells into features, and a
parameter named `features` is a list of rules. A custom column is one that the census
does not have.

This file runs on Python 2.7 and 3. Parts 1 and 2 can be read without the others.

1. The assignment, then log loss and saved models
2. The feature rules, which are the part to edit
3. The functions that make rules
4. The census columns and their values
5. Parsing cells
6. Optimizations: sparse loops and memoization
7. Feature scaling, the default learning rate, and sampling
8. Input validation
"""

from __future__ import division

import math
import random
from array import array
from collections import namedtuple
from contextlib import contextmanager
from functools import partial
from itertools import compress, count, islice
from numbers import Integral
from operator import itemgetter, mul

TYPE_CHECKING = False
if TYPE_CHECKING:  # only mypy reads this, for the "type:" comments
    from typing import Any, Callable, Iterable, Iterator, Mapping, Sequence

    Vector = Sequence[float]
    Model = list[float]
    Point = Any
    Row = Mapping[str, Any]

__all__ = """
    logistic dot predict accuracy update initialize_model train extract_features
    submission log_loss feature_names named_weights load_weights
    FEATURES feature one_of linear near cross""".split()

INFINITY = float("inf")  # x is finite if abs(x) < INFINITY, which NaN fails too


# ---- 1. The assignment -------------------------------------------------------------


def logistic(x):
    # type: (float) -> float
    """Return 1 / (1 + e^-x) for any number x, without overflow in either tail."""
    if x >= 0.0:
        return 1.0 / (1.0 + math.exp(-x))
    odds = math.exp(x)
    return odds / (1.0 + odds)


def dot(x, y):
    # type: (Vector, Vector) -> float
    """Return the sum of x[i] * y[i]. Zeros in y are skipped, so a sparse y is fast.

    x and y are sequences of numbers. Raises ValueError if their lengths differ.
    """
    x, y = _to_equal_length_lists(x, y)
    total = 0.0
    for i in _find_nonzero_indices(y):
        total += x[i] * y[i]
    return total


def predict(model, point):
    # type: (Vector, Point) -> float
    """Return the probability that a point's label is True (income above 50K).

    model has one weight for each of the point's features. The point needs no label.
    Raises ValueError if the lengths differ, or the dot product is not finite.
    """
    score = dot(model, _get_features(point))
    if not abs(score) < INFINITY:
        raise ValueError(
            "features and weights must be finite; got the score %r" % score
        )
    return logistic(score)


def accuracy(data, predictions):
    # type: (Sequence[Point], Vector) -> float
    """Return the fraction of predictions that are correct. 0.5 or more means True.

    data is a list of labelled points, and predictions has one number for each.
    Raises ValueError if data is empty, or a label or a prediction is missing.
    """
    _check_predictions(data, predictions)
    is_correct = [(p >= 0.5) == point["label"] for point, p in zip(data, predictions)]
    return is_correct.count(True) / len(data)


def update(model, point, delta, rate, lam):
    # type: (Model, Point, float, float, float) -> None
    """Take one SGD step in place: w[i] += rate * (delta * x[i] - lam * w[i]).

    model: the weights w, a list of floats. It is modified, and None is returned.
    point: the point whose features are x.
    delta: its label minus its prediction.
    rate: the learning rate of this step.
    lam: the strength of the L2 penalty.

    The step descends log loss + lam / 2 * ||w||^2. Raises ValueError if the lengths
    of w and x differ.
    """
    if not isinstance(model, list):
        _check_float_array(model)
    _, x = _to_equal_length_lists(model, _get_features(point))
    if lam:  # the L2 penalty shrinks every weight towards 0
        shrink = 1.0 - rate * lam
        model[:] = [shrink * w for w in model]
    step_size = rate * delta
    for i in _find_nonzero_indices(x):
        model[i] += step_size * x[i]


def initialize_model(k):
    # type: (int) -> Model
    """Return k zeros. The loss is convex, so it needs no random initialization."""
    return [0.0] * k


def train(data, epochs, rate, lam, seed=0, on_epoch=None, shuffle=False):
    # type: (Sequence[Point], int, float, float, int, Any, bool) -> Model
    """Return a model fitted by stochastic gradient descent.

    data: a non-empty list of labelled points, which is not modified. train neither
        scales features nor adds an intercept. extract_features adds one.
    epochs: the number of epochs, at least 1. Each has len(data) steps.
    rate: the learning rate of the first step, above 0. It decays linearly to 0 over
        the whole run.
    lam: the strength of the L2 penalty on every weight, from 0 to below 1 / rate.
    seed: fixes the order of the points, the same on 2.7 and 3. The default is 0.
    on_epoch: if given, on_epoch(epoch, copy of the model) is called after each epoch,
        counting from 1.
    shuffle: False, the default, samples points with replacement, as the assignment
        does. True visits each point once per epoch, in a random order.

    Raises ValueError if a parameter or a point is invalid, or the weights overflow.
    """
    _check_hyperparameters(epochs, rate, lam)
    check_labels(data)
    # With shuffle, predict visits and validates every point, so check only the first.
    check_features(data[:1] if shuffle else data)
    model = initialize_model(len(data[0]["features"]))
    draw_uniform = _make_sampler(seed, shuffle)
    step, step_count = 0, epochs * len(data)
    for epoch in range(1, int(epochs) + 1):
        if shuffle:
            points = sorted(data, key=lambda point: draw_uniform())
        else:
            points = [data[int(draw_uniform() * len(data))] for _ in data]
        with _report_invalid_point(data):  # only adds the point's index to an error
            for point in points:
                delta = float(point["label"]) - predict(model, point)
                update(model, point, delta, rate * (1.0 - step / step_count), lam)
                step += 1
        if not _is_all_finite(model):
            raise ValueError(
                "the weights overflowed at rate %r: lower it, or scale the features"
                % rate
            )
        if on_epoch is not None:
            on_epoch(epoch, list(model))
    return model


def extract_features(raw, features=None):
    # type: (Iterable[Row], Iterable[Rule] | None) -> list[Point]
    """Return a point for each row: the intercept 1, then each rule's features.

    raw: the rows, which are not modified. A missing income gives the label None.
    features: a list of rules, FEATURES by default. To try a rule of your own:

        rules = FEATURES + [feature("overtime", lambda h: h > 40, "hr_per_week")]
        points = extract_features(rows, rules)

    Raises ValueError, with the 1-based row number, for an absent column or an
    invalid cell.
    """
    rows = _to_row_list(raw)
    label_cache = _Memo(_parse_label)  # label_cache[cell] is _parse_label(cell)
    append_features = _make_feature_appender(to_rule_list(features))
    # Each point starts with the intercept. Allocating them all first is faster.
    points = [{"features": [1.0]} for row in rows]  # type: list[Point]
    for row_number, (row, point) in enumerate(zip(rows, points), 1):
        try:
            append_features(point, row)  # features += each rule's values, in order
            point["label"] = label_cache[row.get("income")]
        except (TypeError, ValueError) as error:
            raise ValueError("row %d: %s" % (row_number, error))
    return points


def submission(data, **changes):
    # type: (Sequence[Point], **Any) -> Model
    """Return a model from train, with tuned hyperparameters and feature scaling.

    data is a list of labelled points, which is not modified. `changes` overrides any
    parameter of train, as in submission(data, rate=0.01). The defaults were chosen by
    cross-validation on adult.data:

    epochs: 48,000 // len(data), limited to the range 2 to 20. adult.data gets 2.
    rate: 0.36 / (max(m, 1) + lam), where m is the median squared norm of the scaled
        points or, if larger, half the largest sum(min(x * x, 1)) in a sample of them.
        That is about 0.04 for the built-in features.
    lam: 0. So short a run does not overfit if there are many points for each feature.
        With few, raise lam.
    shuffle: True. Sampling with replacement misses over a third of the points in
        each epoch, so two shuffled epochs reach a lower loss than three sampled ones.

    Features may be in any units. One with a very small or large magnitude, or a
    non-zero median, is trained as (x - median) / scale, clipped to [-30, 30]. scale is
    the mean absolute non-zero deviation, so an extreme outlier shrinks the other values
    to almost 0: remove it first. The median is subtracted only if there is an
    intercept, which is a feature with the same non-zero value in every point.

    The returned weights apply to the original features. lam penalizes every weight
    that train fits, including the intercept's. For a scaled feature, that is the
    weight of its scaled values.

    Raises ValueError as train does.
    """
    scaler = _fit_scaler(data)
    points = _transform_points(data, scaler)

    epochs = min(max(48000 // len(data), 2), 20)
    lam = changes.get("lam", 0)
    rate = _choose_rate(points, lam)
    settings = dict(epochs=epochs, rate=rate, lam=lam, shuffle=True)  # type: Any
    settings.update(changes)

    on_epoch = settings.get("on_epoch")
    if on_epoch is not None:  # it must get weights for the original features too
        settings["on_epoch"] = lambda i, w: on_epoch(i, _unscale_weights(w, scaler))

    model = train(points, **settings)
    return _unscale_weights(model, scaler)


def log_loss(data, predictions):
    # type: (Sequence[Point], Vector) -> float
    """Return the mean of -log(the probability predicted for the true label).

    data is a list of labelled points, and predictions has a probability of True for
    each. A probability under 1e-15 counts as 1e-15. Raises ValueError as accuracy
    does, and for a prediction outside 0 to 1.
    """
    _check_predictions(data, predictions)
    total = 0.0
    for point, p in zip(data, predictions):
        if not 0 <= p <= 1:
            raise ValueError("predictions must be from 0 to 1; got %r" % p)
        likelihood = p if point["label"] else 1 - p
        total -= math.log(max(likelihood, 1e-15))
    return total / len(data)


def feature_names(features=None):
    # type: (Iterable[Rule] | None) -> list[str]
    """Return the name of each feature, in order. The intercept is "constant".

    features is a list of rules, FEATURES by default.
    """
    names = ["constant"]
    for rule in to_rule_list(features):
        names += rule.names
    return names


def named_weights(model, features=None):
    # type: (Vector, Iterable[Rule] | None) -> dict[str, float]
    """Return a model as {feature name: weight}, to save as JSON.

    features is the list of rules that model was trained with, FEATURES by default.
    Raises ValueError if model does not have one weight for each feature.
    """
    names, weights = feature_names(features), _to_list(model)
    if len(weights) != len(names):
        raise ValueError(
            "model must have %d weights, one per feature; got %d. Pass the rules that "
            "it was trained with" % (len(names), len(weights))
        )
    return {name: float(weight) for name, weight in zip(names, weights)}


def load_weights(saved, features=None):
    # type: (Mapping[str, float], Iterable[Rule] | None) -> Model
    """Return the model for saved, a dict {feature name: weight} from named_weights.

    features is a list of rules, FEATURES by default. A feature that is not in saved
    gets the weight 0. Raises ValueError if saved has a name that no rule gives.
    """
    if not isinstance(saved, dict) or not _is_all_finite(list(saved.values())):
        raise ValueError(
            "saved must be a dict of names and finite weights, as from json.load; "
            "got %.60r" % (saved,)
        )
    names = feature_names(features)
    unknown_names = sorted(set(saved) - set(names))
    if unknown_names:
        raise ValueError(
            "features must include every saved name; missing: %s. Pass the rules that "
            "the model was trained with" % "; ".join(unknown_names)
        )
    return [float(saved.get(name, 0.0)) for name in names]


# ---- 2. The feature rules -----------------------------------------------------------


def _build_feature_rules():
    # type: () -> list[Rule]
    """Return the rules that become FEATURES. To add a feature, add a line.

    Each rule makes one or more features from the columns in NUMERIC_COLUMNS and
    CATEGORIES (part 4), or from a custom column. Part 3 has the details.

        feature(name, f, column)   one feature: f(the column's value)
        feature(name, f, a, b)     one feature: f(column a's value, column b's value)
        linear(column, scale)      one feature: scale * (the value - a reference value)
        one_of(column, values)     one-hot encoding: a feature for each listed value
        near(column, 20, 80, 10)   soft bins: age 23 is 0.7 near 20 and 0.3 near 30
        cross(rule, rule)          interactions: the product of each pair of features

    `scale` multiplies a feature's value. A larger value gives larger gradients, which
    helps a rare feature, whose weight is seldom updated. It has no effect if submission
    rescales the feature, as it does one whose non-zero values average under 0.2 or over
    30. _fit_scaler has the other conditions.

    Most columns have a reference value (Private, Husband, White, 40 hours) with no
    feature. The other weights are relative to it, and the points stay sparse. A
    missing value, or a category that no rule lists, is encoded like the reference. Rare
    features come last, since dot and update stop at the last non-zero value.
    """
    # Rules that are used only inside a cross.
    female = one_of("sex", ["Female"])
    wife = one_of("relationship", ["Wife"])
    no_spouse = feature(
        "no spouse", lambda relationship: relationship in NO_SPOUSE, "relationship"
    )
    main_occupation = one_of("occupation", MAIN_OCCUPATIONS)
    return [
        # Age and education. education_num is from 1 (Preschool) to 16 (Doctorate).
        near("age", first=20, last=80, step=10, scale=1.4),
        cross(female, linear("age", scale=0.04)),
        linear("education_num", scale=0.1),
        one_of("education_num", [9, 11, 12, 13, 14, 15, 16], scale=0.7),
        # Family
        one_of("marital", CATEGORIES["marital"], scale=1.5),  # no reference value
        one_of("relationship", NO_SPOUSE + ["Wife"]),
        cross(female, one_of("relationship", NO_SPOUSE + ["Wife"], scale=1.3)),
        # Work
        near("hr_per_week", first=20, last=60, step=10, scale=1.2),
        cross(no_spouse, near("hr_per_week", first=20, last=60, step=10)),
        cross(wife, linear("hr_per_week", scale=0.1)),
        one_of("occupation", MAIN_OCCUPATIONS + OTHER_OCCUPATIONS),
        cross(main_occupation, linear("hr_per_week", scale=0.03)),
        cross(main_occupation, no_spouse),
        cross(main_occupation, one_of("type_employer", EMPLOYERS)),
        # Origin
        one_of("race", "Black Asian-Pac-Islander Amer-Indian-Eskimo Other", scale=1.2),
        one_of("country", COUNTRIES, scale=1.3),
        # Capital gains and losses. Each amount is rare, so these scales are large.
        near("capital_gain", first=0, last=10000, step=2500, scale=3.0),
        near("capital_loss", first=0, last=3000, step=1000, scale=4.0),
        feature("high gain", _encode_high_gain, "capital_gain"),
        one_of("capital_gain", CAPITAL_GAINS, scale=24.0),
        one_of("capital_loss", CAPITAL_LOSSES, scale=16.0),
    ]


def _encode_high_gain(gain):
    # type: (float) -> float
    """Return 0 for a gain of up to $5,000, 8.3 for $10,000, 16.6 for $20,000, ..."""
    return 12 * math.log(max(gain / 5000, 1))


# ---- 3. The functions that make rules -----------------------------------------------

# A rule makes one or more features. encode(record) returns a value for each of its
# names, where a record is a dict of the rule's parsed cells, such as {'age': 39.0}.
Rule = namedtuple("Rule", ["names", "columns", "encode"])


def feature(name, function, column, *more_columns):
    # type: (str, Callable[..., float], str, *str) -> Rule
    """Return a rule with one feature: function(the value in each of the columns).

    name: the feature's name, unique among the rules.
    function: returns a number or a bool. It receives a numeric column as a float (its
        default if missing), a category as CATEGORIES spells it ('?' if missing), and a
        custom column as a float if it is numeric, or else as a string.
    column, more_columns: the columns whose values are function's arguments.

    If a custom column's value is missing, the feature is 0 and function is not called.
    """
    columns = [column] + list(more_columns)

    def encode(record):
        # type: (Row) -> Vector
        values = [record[c] for c in columns]
        return [function(*values)]

    return Rule([name], columns, encode)


def one_of(column, words, scale=1.0):
    # type: (str, str | Iterable[object], float) -> Rule
    """Return a rule that one-hot encodes a column, with a feature for each value.

    column: the column's name.
    words: the values, as a list such as ["New York", "Boston"], or as one string such
        as "red green". A cell matches in any case and spacing.
    scale: the feature's value for a match, 1 by default. Otherwise it is 0.

    Raises ValueError for a value that is invalid in a census column. Any country is
    valid, but a missing value in a numeric column is not, since it becomes the default.
    In a custom column, a spelling in MISSING_VALUES never matches.
    """
    values = words.split() if hasattr(words, "split") else list(words)
    if column in NUMERIC_COLUMNS and "?" in map(normalize_cell, values):
        raise ValueError(
            "words must be numbers for %s, whose missing values become %d; got %r"
            % (column, NUMERIC_COLUMNS[column].default, words)
        )
    names = ["%s is %s" % (column, value) for value in values]
    categories = [normalize_cell(_parse_cell(column, value)) for value in values]

    def encode(record):
        # type: (Row) -> Vector
        actual = normalize_cell(record[column])
        return [scale if actual == category else 0 for category in categories]

    return Rule(names, [column], encode)


def linear(column, scale):
    # type: (str, float) -> Rule
    """Return a rule with one feature: scale * (a numeric column's value - default).

    The default is that of NUMERIC_COLUMNS, such as 40 for age. A custom column's is 0.
    """
    default = NUMERIC_COLUMNS[column].default if column in NUMERIC_COLUMNS else 0
    name = "%s above %d" % (column, default)
    return feature(name, lambda value: scale * (value - default), column)


def near(column, first, last, step, scale=1.0):
    # type: (str, float, float, float, float) -> Rule
    """Return a rule of soft bins (a linear spline), with a feature for each center.

    With centers 20 and 30, age 23 gives 0.7 for "age near 20" and 0.3 for "age near
    30". A center at the column's default value is the reference, and gets no feature.

    column: the name of a numeric column.
    first, last, step: the centers are first, first + step, and so on up to last.
        Values are clipped to the range from first to last.
    scale: multiplies each feature. The default is 1.

    Raises ValueError unless step is above 0.
    """
    if not step > 0:
        raise ValueError("step must be above 0; got %r" % step)
    default = NUMERIC_COLUMNS[column].default if column in NUMERIC_COLUMNS else None
    step_count = int((last - first) / step + 1e-9)  # in floats, 0.3 / 0.1 is under 3
    centers = [round(first + i * step, 9) for i in range(step_count + 1)]
    centers = [center for center in centers if center != default]
    names = ["%s near %.15g" % (column, center) for center in centers]

    def encode(record):
        # type: (Row) -> Vector
        value = min(max(record[column], first), last)
        distances = [abs(value - center) / step for center in centers]
        # A distance of 1 must give 0, but in floats (0.3 - 0.2) / 0.1 is under 1.
        return [scale * (1 - d) if d < 1 - 1e-9 else 0 for d in distances]

    return Rule(names, [column], encode)


def cross(a, b):
    # type: (Rule, Rule) -> Rule
    """Return a rule of interactions: each feature of rule a times each of rule b."""
    names = ["%s, %s" % (first, second) for first in a.names for second in b.names]

    def encode(record):
        # type: (Row) -> Vector
        xs, ys = a.encode(record), b.encode(record)
        return [x * y for x in xs for y in ys]

    return Rule(names, a.columns + b.columns, encode)


# ---- 4. The census columns and their values -----------------------------------------

# Every amount that occurs in adult.data. The labels were not used to select them.
CAPITAL_GAINS = """
    114 401 594 914 991 1055 1086 1151 1173 1409 1424 1455 1471 1506 1639 1797 1831
    1848 2009 2036 2050 2062 2105 2174 2176 2202 2228 2290 2329 2346 2354 2387 2407
    2414 2463 2538 2580 2597 2635 2653 2829 2885 2907 2936 2961 2964 2977 2993 3103
    3137 3273 3325 3411 3418 3432 3456 3464 3471 3674 3781 3818 3887 3908 3942 4064
    4101 4386 4416 4508 4650 4687 4787 4865 4931 4934 5013 5060 5178 5455 5556 5721
    6097 6360 6418 6497 6514 6723 6767 6849 7298 7430 7443 7688 7896 7978 8614 9386
    9562 10520 10566 10605 11678 13550 14084 14344 15020 15024 15831 18481 20051
    22040 25124 25236 27828 34095 41310 99999""".split()
CAPITAL_LOSSES = """
    155 213 323 419 625 653 810 880 974 1092 1138 1258 1340 1380 1408 1411 1485 1504
    1539 1564 1573 1579 1590 1594 1602 1617 1628 1648 1651 1668 1669 1672 1719 1721
    1726 1735 1740 1741 1755 1762 1816 1825 1844 1848 1876 1887 1902 1944 1974 1977
    1980 2001 2002 2042 2051 2057 2080 2129 2149 2174 2179 2201 2205 2206 2231 2238
    2246 2258 2267 2282 2339 2352 2377 2392 2415 2444 2457 2467 2472 2547 2559 2603
    2754 2824 3004 3683 3770 3900 4356""".split()
# The countries with 50 or more rows, other than the United States.
COUNTRIES = """
    Mexico Philippines Germany Puerto-Rico Canada India El-Salvador Cuba England Jamaica
    South Italy China Dominican-Republic Vietnam Guatemala Japan Poland Columbia
    """.split()
OTHER_COUNTRIES = """
    Taiwan Iran Haiti Portugal Nicaragua Peru Greece France Ecuador Ireland Hong
    Trinadad&Tobago Cambodia Thailand Laos Yugoslavia Hungary Honduras Scotland
    Outlying-US(Guam-USVI-etc) Holand-Netherlands""".split()
MAIN_OCCUPATIONS = """
    Prof-specialty Craft-repair Exec-managerial Adm-clerical Sales Farming-fishing
    Protective-serv""".split()
OTHER_OCCUPATIONS = """
    Other-service Machine-op-inspct Transport-moving Handlers-cleaners Tech-support
    Priv-house-serv""".split()
EMPLOYERS = [
    "Self-emp-not-inc",
    "Self-emp-inc",
    "Local-gov",
    "State-gov",
    "Federal-gov",
]
NO_SPOUSE = ["Not-in-family", "Own-child", "Unmarried", "Other-relative"]
# In order: education_num is 1 for the first of these, and 16 for the last.
EDUCATION_LEVELS = """
    Preschool 1st-4th 5th-6th 7th-8th 9th 10th 11th 12th HS-grad Some-college
    Assoc-voc Assoc-acdm Bachelors Masters Prof-school Doctorate""".split()
MARITAL_STATUSES = """
    Married-civ-spouse Married-AF-spouse Married-spouse-absent Never-married Divorced
    Separated Widowed""".split()

CATEGORIES = {
    "type_employer": ["Private", "Without-pay", "Never-worked"] + EMPLOYERS,
    "education": EDUCATION_LEVELS,
    "marital": MARITAL_STATUSES,
    "occupation": MAIN_OCCUPATIONS + OTHER_OCCUPATIONS + ["Armed-Forces"],
    "relationship": ["Husband", "Wife"] + NO_SPOUSE,
    "race": ["White", "Black", "Asian-Pac-Islander", "Amer-Indian-Eskimo", "Other"],
    "sex": ["Male", "Female"],
    "country": ["United-States"] + COUNTRIES + OTHER_COUNTRIES,
}

# A value outside minimum to maximum is an error, as it is probably in other units.
# A valid value above cap is clipped to it, as in the census: 120 hours become 99.
# A missing value becomes default, which is also the column's reference value.
Limits = namedtuple("Limits", ["minimum", "maximum", "default", "cap"])
NUMERIC_COLUMNS = {
    "age": Limits(minimum=14, maximum=120, default=40, cap=120),
    "fnlwgt": Limits(minimum=100, maximum=10**9, default=180000, cap=10**9),
    "education_num": Limits(minimum=1, maximum=16, default=10, cap=16),
    "hr_per_week": Limits(minimum=1, maximum=999, default=40, cap=99),
    "capital_gain": Limits(minimum=100, maximum=10**9, default=0, cap=99999),
    "capital_loss": Limits(minimum=100, maximum=10**9, default=0, cap=99999),
}
# In these columns 0 is valid too, although it is below the minimum.
ZERO_ALLOWED_COLUMNS = ["fnlwgt", "hr_per_week", "capital_gain", "capital_loss"]

MISSING_VALUES = ["", "?"] + "none nan na n/a #n/a <na> null unknown".split()
TRUE_VALUES = {">50k", ">=50k", "true"}
FALSE_VALUES = {"<=50k", "<50k", "false"}


# ---- 5. Parsing cells ---------------------------------------------------------------


def _parse_cell(column, cell):
    # type: (str, object) -> Any
    """Return a cell's value, parsed according to its column's type."""
    if column in NUMERIC_COLUMNS:
        return _parse_number(column, cell)
    if column in CATEGORIES:
        return _parse_category(column, cell)
    return _parse_custom_value(cell)


def _parse_number(column, cell):
    # type: (str, object) -> float
    """Return a numeric column's cell as a float, or its default if it is missing."""
    limits, text = NUMERIC_COLUMNS[column], normalize_cell(cell)
    if text == "?":
        return float(limits.default)
    number = _parse_float(text)
    if number == 0 and column in ZERO_ALLOWED_COLUMNS:
        return 0.0
    if number is None or not limits.minimum <= number <= limits.maximum:
        or_zero = "0 or " if column in ZERO_ALLOWED_COLUMNS else ""
        raise ValueError(
            "%s must be %sa number from %d to %d; got %r"
            % (column, or_zero, limits.minimum, limits.maximum, cell)
        )
    return min(number, float(limits.cap))


def _parse_category(column, cell):
    # type: (str, object) -> str
    """Return a category as the census spells it, or '?'. Any country is allowed."""
    allowed = CATEGORIES[column] + ["?"]
    if _to_text(cell) in allowed:
        return _to_text(cell)
    normalized = _remove_separators(normalize_cell(cell))
    for category in allowed:
        if _remove_separators(category.lower()) == normalized:
            return category
    if column == "country" and _parse_float(normalize_cell(cell)) is None:
        return _to_text(cell)
    raise ValueError(
        "%s must be one of %s; got %r" % (column, ", ".join(allowed), cell)
    )


def _resolve_education_num(cells):
    # type: (tuple[object, object]) -> str
    """Return education_num as text, given the cells (education, education_num).

    The two columns are redundant, so either may be missing, and they must agree.
    """
    education, education_num = cells
    category = _parse_category("education", education)
    actual_level = _parse_number("education_num", education_num)
    if category == "?":
        return normalize_cell(education_num)
    level = EDUCATION_LEVELS.index(category) + 1
    if normalize_cell(education_num) != "?" and actual_level != level:
        raise ValueError(
            "education_num must be %d for the education %r; got %r. Change both, or "
            "set one to '?'" % (level, education, education_num)
        )
    return str(level)


def _parse_label(cell):
    # type: (object) -> bool | None
    """Return True if an income is above 50K, False if not, or None if it is missing."""
    value = _parse_custom_value(cell)  # >50K becomes 1, and <=50K becomes 0
    if value not in (None, 0, 1):
        raise ValueError("income must be >50K, <=50K, 1 or 0; got %r" % (cell,))
    return None if value is None else value == 1


def _parse_custom_value(cell):
    # type: (object) -> float | str | None
    """Return a custom column's cell as a float or text, or None if it is missing."""
    text = normalize_cell(cell)
    if text == "?":
        return None
    if text in TRUE_VALUES:
        return 1.0
    if text in FALSE_VALUES:
        return 0.0
    number = _parse_float(text)
    return _to_text(cell) if number is None else number


def normalize_cell(cell):
    # type: (object) -> str
    """Return a cell in lower case, without whitespace, ' or a final period.

    Every spelling in MISSING_VALUES becomes '?'.
    """
    text = "".join(_to_text(cell).lower().split()).replace("'", "").rstrip(".")
    return "?" if text in MISSING_VALUES else text


def _to_text(cell):
    # type: (object) -> str
    """Return any cell as stripped text. Unlike str(), this accepts 2.7's unicode."""
    return ("%s" % (cell,)).strip()


def _remove_separators(text):
    # type: (str) -> str
    """Return text without -, _ and ., so that never-married equals never_married."""
    return text.replace("-", "").replace("_", "").replace(".", "")


def _parse_float(text):
    # type: (str) -> float | None
    """Return float(text), or None if text is not a number."""
    try:
        return float(text)
    except ValueError:
        return None


# ---- 6. Optimizations: sparse loops and memoization ---------------------------------

ZERO = 0.0  # shared by all points, which saves memory and speeds up list.count


def _find_nonzero_indices(x):
    # type: (Vector) -> Iterable[int]
    """Return [i for i in range(len(x)) if x[i] != 0]. Most features are 0."""
    if all(x):
        return range(len(x))
    nonzero_count = len(x) - x.count(ZERO)
    all_indices = compress(count(), x)  # lazily, each i in 0, 1, 2, ... with x[i] true
    indices = list(islice(all_indices, nonzero_count))  # skips the trailing zeros
    if len(indices) < nonzero_count:  # None and '' are falsy, but are not equal to 0
        invalid = [value for value in x if not value and value != 0]
        raise ValueError("features must be numbers; got %r" % (invalid[0],))
    return indices


class _Memo(dict):  # type: ignore[type-arg]
    """A cache: memo[x] is function(x), computed only on the first lookup.

    Cells repeat: the 30,162 rows have 72 ages, so a rule on age runs only 72 times.
    """

    def __init__(self, function):
        # type: (Callable[[Any], Any]) -> None
        self.function = function

    def __missing__(self, x):  # dict calls this on a cache miss
        # type: (Any) -> Any
        result = self[x] = self.function(x)
        return result


def _make_feature_appender(rules):
    # type: (list[Rule]) -> Callable[[Point, Row], None]
    """Return append_features(point, row), which appends each rule's features."""
    columns = {column for rule in rules for column in rule.columns}
    education_cache = _Memo(_resolve_education_num)
    encoders = []
    for rule in rules:
        get_cells = itemgetter(*rule.columns)
        value_cache = _Memo(partial(_apply_rule, rule))
        encoders.append((get_cells, value_cache))

    def append_features(point, row):
        # type: (Point, Row) -> None
        if "education_num" in columns and "education" in row:
            cell = row.get("education_num")
            resolved = education_cache[row["education"], cell]
            if resolved != str(cell):  # fill it in from education, on a copy of the row
                row = dict(row, education_num=resolved)
        features = point["features"]
        try:
            for get_cells, value_cache in encoders:
                features += value_cache[get_cells(row)]  # _apply_rule(rule, cells)
        except KeyError:
            raise ValueError(_describe_missing_columns(row, columns))

    return append_features


def _apply_rule(rule, cells):
    # type: (Rule, Any) -> list[float]
    """Return a rule's features, given a row's cell for each of the rule's columns."""
    if len(rule.columns) == 1:  # itemgetter returns a tuple only for several columns
        cells = [cells]
    record = {c: _parse_cell(c, cell) for c, cell in zip(rule.columns, cells)}
    if None in record.values():  # a missing value in a custom column
        return [ZERO] * len(rule.names)
    try:
        values = [ZERO if x == 0 else float(x) for x in rule.encode(record)]
    except (ArithmeticError, LookupError, TypeError, ValueError) as error:
        raise ValueError("%s: %s" % (rule.names[0], error))
    if not _is_all_finite(values):
        raise ValueError(
            "%s: features must be finite; got %r" % (rule.names[0], values)
        )
    return values


# ---- 7. Feature scaling, the default learning rate, and sampling --------------------

# All weights share one learning rate, so SGD needs features that are near 0 and of
# similar magnitude. submission trains on (x - center) / scale for any other feature x.
Scaling = namedtuple("Scaling", ["center", "scale"])
# scalings is {feature index: Scaling}. intercept_index is None without an intercept.
Scaler = namedtuple("Scaler", ["scalings", "intercept_index", "intercept_value"])
# One feature's non-zero values in the points labelled True, and in the others
ValuesByClass = namedtuple("ValuesByClass", ["positive_class", "negative_class"])

# The limits lie just outside the built-in features' range, which trains well unscaled.
MIN_SCALE = 0.2
MAX_SCALE = 30.0
MAX_SECOND_MOMENT = 0.6
CLIP_LIMIT = 30.0  # of a scaled value, so that one outlier cannot cause a huge step


def _fit_scaler(data):
    # type: (Sequence[Point]) -> Scaler
    """Find the intercept, and a Scaling for each feature that needs one."""
    columns, point_count = _collect_nonzeros_by_class(data), len(data)
    intercept_index, intercept_value = _find_intercept(columns, point_count)
    scalings = {}
    for index, column in enumerate(columns):
        nonzeros = column.positive_class + column.negative_class
        if not nonzeros or index == intercept_index:
            continue
        center = 0.0
        if intercept_index is not None:  # centering needs one: see _unscale_weights
            center = _compute_median(nonzeros, point_count)
        scale = _compute_scale(nonzeros, point_count, center)
        if scale < 1e-12 * abs(center):  # constant, except for rounding errors
            scalings[index] = Scaling(center, INFINITY)  # x, and so its weight, is 0
        elif not 1e-150 <= scale <= 1e150:  # NaN fails too
            raise ValueError(
                "feature %d must be finite, with a scale from 1e-150 to 1e150; got %g"
                % (index, scale)
            )
        elif center != 0 or _needs_scaling(scale, column, point_count):
            scalings[index] = Scaling(center, scale)
    if intercept_index is not None:
        # Each scaled feature adds about 1 to ||x||^2, which lowers the default rate. A
        # larger intercept feature compensates, so that its weight still converges.
        scaled_value = min(max(math.sqrt(len(scalings) / 10), 1), CLIP_LIMIT)
        if intercept_value != scaled_value:
            scalings[intercept_index] = Scaling(0.0, intercept_value / scaled_value)
    return Scaler(scalings, intercept_index, intercept_value)


def _collect_nonzeros_by_class(data):
    # type: (Sequence[Point]) -> list[ValuesByClass]
    """Return each feature's ValuesByClass, as floats, since int32 would overflow."""
    check_labels(data[:1])  # train checks the others
    check_features(data[:1])
    positive_class = [[] for _ in data[0]["features"]]  # type: Any
    negative_class = [[] for _ in data[0]["features"]]  # type: Any
    with _report_invalid_point(data):
        for point in data:
            _, x = _to_equal_length_lists(positive_class, _get_features(point))
            values = positive_class if point.get("label") else negative_class
            for i in _find_nonzero_indices(x):
                values[i].append(x[i])
        for values in positive_class + negative_class:
            values[:] = array("d", values)  # unlike float(), this rejects "39"
    return [ValuesByClass(*pair) for pair in zip(positive_class, negative_class)]


def _find_intercept(columns, point_count):
    # type: (list[ValuesByClass], int) -> tuple[int | None, float]
    """Return the index and value of the first constant non-zero feature, if any."""
    for index, column in enumerate(columns):
        nonzeros = column.positive_class + column.negative_class
        if nonzeros and nonzeros.count(nonzeros[0]) == point_count:
            return index, nonzeros[0]
    return None, 0.0


def _compute_median(nonzeros, point_count):
    # type: (list[float], int) -> float
    """Return the median of point_count values, of which all but nonzeros are 0."""
    zero_count = point_count - len(nonzeros)
    if zero_count >= point_count / 2:  # 0 is a median, and preserves sparsity
        return 0.0
    return sorted(nonzeros + [0.0] * zero_count)[point_count // 2]


def _compute_scale(nonzeros, point_count, center):
    # type: (list[float], int, float) -> float
    """Return the mean absolute value of a feature's non-zero deviations from center."""
    deviations = nonzeros
    if center != 0:
        zeros = [0.0] * (point_count - len(nonzeros))
        deviations = [x - center for x in nonzeros + zeros if x != center]
    return sum(map(abs, deviations)) / max(len(deviations), 1)


def _needs_scaling(scale, column, point_count):
    # type: (float, ValuesByClass, int) -> bool
    """Return True if an uncentered feature is too small or too large to train on.

    A step changes a weight in proportion to x, and so the score in proportion to x^2.
    The two classes have gradients of opposite sign, so a weight oscillates if the sum
    of x^2 is large in both of them.
    """
    second_moments = (_sum_squares(values) / point_count for values in column)
    oscillates = all(moment > MAX_SECOND_MOMENT for moment in second_moments)
    return oscillates or not MIN_SCALE <= scale <= MAX_SCALE


def _transform_points(data, scaler):
    # type: (Sequence[Point], Scaler) -> Sequence[Point]
    """Return scaled and clipped copies of the points, or data if none is needed."""
    if not scaler.scalings:
        return data
    points = []
    for point in data:
        x = _to_list(point["features"])  # a copy
        for i, (center, scale) in scaler.scalings.items():
            scaled = (float(x[i]) - center) / scale
            x[i] = min(max(scaled, -CLIP_LIMIT), CLIP_LIMIT) if scaled else ZERO
        points.append(dict(point, features=x))
    return points


def _unscale_weights(model, scaler):
    # type: (Vector, Scaler) -> Model
    """Return weights for the original features. Unclipped points score the same.

    w * (x - center) / scale is (w / scale) * x - (w / scale) * center. The last term
    is the same for every point, so it is added to the intercept's weight.
    """
    weights, offset = _to_list(model), 0.0
    for i, (center, scale) in scaler.scalings.items():
        weights[i] /= scale
        offset -= weights[i] * center
    if scaler.intercept_index is not None:
        weights[scaler.intercept_index] += offset / scaler.intercept_value
    return weights


def _choose_rate(points, lam):
    # type: (Sequence[Point], float) -> float
    """Return the default learning rate, from about 200 evenly spaced points.

    A step changes a point's own score by rate * delta * ||x||^2, so the rate is
    inversely proportional to the median ||x||^2. Adding lam keeps rate * lam below 1.

    If most points are nearly all zeros, the median misses the dense ones. So half the
    largest ||x||^2 is a floor, with each x^2 capped at 1 to ignore outliers.
    """
    _check_lam(lam)
    sample = points[:: max(len(points) // 200, 1)]
    vectors = [[float(x) for x in point["features"] if x] for point in sample]
    median_squared_norm = sorted(map(_sum_squares, vectors))[len(vectors) // 2]
    max_capped_sum = max(sum(min(x * x, 1) for x in vector) for vector in vectors)
    return 0.36 / (max(median_squared_norm, max_capped_sum / 2, 1) + lam)


def _sum_squares(x):
    # type: (Vector) -> float
    """Return dot(x, x), more quickly."""
    return sum(map(mul, x, x))  # type: ignore[no-any-return]


def _make_sampler(seed, shuffle):
    # type: (Any, bool) -> Callable[[], float]
    """Return a function that draws uniformly from 0 to 1, the same on 2.7 and 3.

    random.choice and random.shuffle differ between the two, so train uses neither.
    """
    if isinstance(seed, Integral):
        seed = int(seed)  # random rejects NumPy's integers
    generator = random.Random(seed)
    if shuffle:
        # If the caller generated the labels after random.seed(seed), train's sort keys
        # would be the same numbers, and would order the points by label. So reseed.
        generator.seed(int(generator.random() * 2**53))
    return generator.random


# ---- 8. Input validation -----------------------------------------------------------


def _to_list(vector):
    # type: (Any) -> list[float]
    """Return a list, tuple, NumPy array or pandas Series as a new list."""
    if hasattr(vector, "tolist"):
        return list(vector.tolist())
    is_mapping = hasattr(vector, "keys")  # a dict or DataFrame, which iterates its keys
    if is_mapping or not hasattr(vector, "__getitem__"):
        raise ValueError("expected a list of numbers; got a %s" % type(vector).__name__)
    return list(vector)


def _to_equal_length_lists(x, y):
    # type: (Any, Any) -> tuple[list[float], list[float]]
    """Return x and y as lists. Raise ValueError if their lengths differ."""
    if type(x) is not list or type(y) is not list:
        x, y = _to_list(x), _to_list(y)
    if len(x) != len(y):
        raise ValueError(
            "x and y, or model and features, must have the same length; got %d and %d"
            % (len(x), len(y))
        )
    return x, y


def _is_all_finite(values):
    # type: (Vector) -> bool
    """Return True if the values are numbers whose sum is finite, so none is NaN."""
    try:
        return abs(sum(values)) < INFINITY
    except TypeError:
        return False


INVALID_POINT_MESSAGE = (
    "%s must be {'features': [numbers], 'label': bool}; got %.60r. For rows, call "
    "extract_features"
)


def _get_features(point):
    # type: (Point) -> Any
    """Return point["features"]. Raise ValueError if this is not a point."""
    try:
        return point["features"]
    except (LookupError, TypeError):
        raise ValueError(INVALID_POINT_MESSAGE % ("a point", point))


def _check_float_array(model):
    # type: (Any) -> None
    """Raise ValueError unless model's dtype is float: integers truncate steps."""
    if "float" not in str(getattr(model, "dtype", "")):
        raise ValueError("model must be a list of floats; got %.60r" % (model,))


def _to_row_list(raw):
    # type: (Iterable[Row]) -> list[Row]
    """Return the rows as a list. Raise ValueError unless each is dict-like."""
    rows = list(raw)
    for row in rows:
        if not hasattr(row, "get"):
            raise ValueError(
                "raw must be a list of dicts, such as [row] or data.load_frame(frame); "
                "got the item %.60r" % (row,)
            )
    return rows


def _describe_missing_columns(row, required):
    # type: (Row, set[str]) -> str
    """Return an error message for a row that lacks some required columns."""
    missing = sorted(column for column in required if column not in row)
    return (
        "missing columns: %s. The row has %s. Rename a column, or add it with the "
        "value '?'" % (", ".join(missing), ", ".join(map(_to_text, row)))
    )


def to_rule_list(features):
    # type: (Iterable[Rule] | None) -> list[Rule]
    """Return features, FEATURES by default, as a list of rules.

    Raises ValueError if an item is not a rule, or two features have the same name.
    """
    iterable = FEATURES if features is None else features
    rules = list(iterable)
    if not rules and iter(iterable) is iterable:  # such as filter(...), used twice
        raise ValueError("features must be a list of rules; got an exhausted iterator")
    names = {"constant"}
    for rule in rules:
        if not hasattr(rule, "names"):
            raise ValueError(
                "features must be a list of rules, such as FEATURES + [rule]; got the "
                "item %.60r" % (rule,)
            )
        for name in rule.names:
            if name in names:
                raise ValueError("feature names must be unique; got %r twice" % name)
            names.add(name)
    return rules


def _check_hyperparameters(epochs, rate, lam):
    # type: (int, float, float) -> None
    """Raise ValueError if epochs, rate or lam is out of range."""
    if not (epochs >= 1 and epochs % 1 == 0):
        raise ValueError("epochs must be an integer of at least 1; got %r" % epochs)
    if not 0 < rate < INFINITY:
        raise ValueError("rate must be a finite number above 0; got %r" % rate)
    _check_lam(lam)
    if rate * lam >= 1:  # the penalty would shrink the weights past 0
        raise ValueError("lam must be below 1 / rate = %g; got %r" % (1 / rate, lam))


def _check_lam(lam):
    # type: (float) -> None
    """Raise ValueError unless lam is finite and non-negative."""
    if not 0 <= lam < INFINITY:
        raise ValueError("lam must be a finite number of at least 0; got %r" % lam)


def check_labels(data):
    # type: (Sequence[Point]) -> None
    """Raise ValueError unless data has points, each labelled True or False."""
    if len(data) == 0:
        raise ValueError("data must have at least one point; got 0")
    for i, point in enumerate(data):
        if not hasattr(point, "get") or "label" not in point:
            raise ValueError(INVALID_POINT_MESSAGE % ("data[%d]" % i, point))
        if point["label"] is None:
            raise ValueError(
                "data[%d]'s label is missing: its row must have an 'income'. data.py "
                "reads it from a column named income, salary, class, target or label"
                % i
            )
        if point["label"] not in (False, True):
            raise ValueError(
                "data[%d]'s label must be a bool; got %r" % (i, point["label"])
            )


def check_features(data):
    # type: (Sequence[Point]) -> None
    """Raise ValueError unless data's points have equally many features, all finite."""
    feature_count = len(_get_features(data[0]))
    for i, point in enumerate(data):
        x = _get_features(point)
        if len(x) != feature_count or not _is_all_finite(x):
            raise ValueError(
                "data[%d] must have %d finite features; got %s"
                % (i, feature_count, _describe_values(x))
            )


@contextmanager
def _report_invalid_point(data):
    # type: (Sequence[Point]) -> Iterator[None]
    """If the block raises and a point is invalid, raise check_features' error instead.

    That error names the point's index, and valid data is not scanned an extra time.
    """
    try:
        yield
    except (TypeError, ValueError):
        check_features(data)
        raise


def _check_predictions(data, predictions):
    # type: (Sequence[Point], Vector) -> None
    """Raise ValueError unless each point has a label and a finite prediction."""
    check_labels(data)
    predictions = _to_list(predictions)
    if len(predictions) != len(data) or not _is_all_finite(predictions):
        raise ValueError(
            "predictions must have %d finite values, one per point; got %s"
            % (len(data), _describe_values(predictions))
        )


def _describe_values(values):
    # type: (Vector) -> str
    """Return the number of values and the first non-finite one, for an error."""
    for i, value in enumerate(values):
        if not _is_all_finite([value]):
            return "%d, with %r at index %d" % (len(values), value, i)
    return str(len(values))


FEATURES = _build_feature_rules()  # last, since it calls the functions above
