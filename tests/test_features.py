"""extract_features: feature rules, saved models and cell parsing."""

import csv
import json
import math
import random
import re
from statistics import mean

import pytest
from conftest import ROOT, SAVED_MODEL, require_module
from pytest import approx

import data
import sgd

NUMERIC_COLUMNS = [
    "age",
    "education_num",
    "capital_gain",
    "capital_loss",
    "hr_per_week",
]
REQUIRED_COLUMNS = [
    c for c in data.COLUMNS if c not in ("fnlwgt", "education", "income")
]


def extract_point(row, **changes):
    return sgd.extract_features([{**row, **changes}])[0]


def extract_nonzeros(row, **changes):
    """Return {feature name: value} for a row's non-zero features."""
    features = extract_point(row, **changes)["features"]
    return {name: x for name, x in zip(sgd.feature_names(), features) if x}


def test_feature_names_align_with_feature_indices(rows):
    assert len(set(sgd.feature_names())) == len(extract_point(rows[0])["features"])
    saved_features = {
        name: x for name, x in extract_nonzeros(rows[0]).items() if name in SAVED_MODEL
    }
    assert saved_features == approx(
        {
            "constant": 1,
            "age near 30": 0.14,
            "education_num above 10": 0.3,
            "education_num is 13": 0.7,
            "marital is Never-married": 1.5,
            "relationship is Not-in-family": 1,
            "occupation is Adm-clerical": 1,
            "occupation is Adm-clerical, no spouse": 1,
            "occupation is Adm-clerical, type_employer is State-gov": 1,
            "capital_gain near 2500": 3 * 2174 / 2500,
            "capital_gain is 2174": 24,
        }
    )


def test_capital_amount_constants_match_adult_data(rows):
    for column, amounts in [
        ("capital_gain", sgd.CAPITAL_GAINS),
        ("capital_loss", sgd.CAPITAL_LOSSES),
    ]:
        assert set(amounts) == {row[column] for row in rows} - {"0"}


def test_extract_features_adult_data_activates_every_rule_and_category(course_split):
    columns = zip(*(point["features"] for point in course_split[0] + course_split[1]))
    all_zero = {name for name, c in zip(sgd.feature_names(), columns) if not any(c)}
    assert [rule.names for rule in sgd.FEATURES if all_zero >= set(rule.names)] == []
    # Only an interaction, whose name contains ", ", may be 0 in every row.
    assert [name for name in all_zero if ", " not in name] == []


def test_load_weights_earlier_release_gives_same_predictions(course_split):
    model = sgd.load_weights(SAVED_MODEL)
    points = course_split[0] + course_split[1]
    predictions = [sgd.predict(model, point) for point in points]
    # The expected values come from the release that saved the model.
    assert sum(predictions) == approx(7686.4508318988455, abs=1e-7)
    assert sgd.log_loss(points, predictions) == approx(0.2733456403233599, abs=1e-11)


def test_predict_unlisted_large_gain_is_accurate(rows, model):
    gain_rows = [row for row in rows if int(row["capital_gain"]) >= 10000]
    points = [
        extract_point(r, capital_gain=int(r["capital_gain"]) + 1) for r in gain_rows
    ]
    assert sgd.accuracy(points, [sgd.predict(model, p) for p in points]) >= 0.97


@pytest.mark.parametrize("gain", [70000, 99998, 100000])
def test_predict_very_large_gain_is_positive(rows, model, gain):
    points = sgd.extract_features([{**row, "capital_gain": gain} for row in rows[:500]])
    assert min(sgd.predict(model, point) for point in points) > 0.5


def test_extract_features_rows_are_independent(rows):
    batch = sgd.extract_features(iter(rows[:200]))
    assert batch == [extract_point(row) for row in rows[:200]]
    duplicates = sgd.extract_features([rows[0]] * 2)
    assert duplicates[0]["features"] is not duplicates[1]["features"]
    assert sgd.extract_features([]) == []


OVERTIME = sgd.feature("test overtime", lambda hours: hours > 39, "hr_per_week")


def test_extract_features_custom_rules_leave_defaults_unchanged(rows):
    defaults, names = extract_point(rows[0])["features"], sgd.feature_names()
    rules = sgd.FEATURES + [OVERTIME]
    assert sgd.extract_features(rows[:1], rules)[0]["features"] == defaults + [1]
    assert sgd.feature_names(rules) == names + ["test overtime"]
    assert sgd.feature_names() == names
    assert extract_point(rows[0])["features"] == defaults
    assert sgd.extract_features(rows[:1], [])[0]["features"] == [1]


def test_extract_features_uses_extended_or_replaced_default_rules(rows):
    sgd.FEATURES += [OVERTIME]
    assert extract_nonzeros(rows[0])["test overtime"] == 1
    sgd.FEATURES = [OVERTIME]
    assert extract_nonzeros(rows[0]) == {"constant": 1, "test overtime": 1}


def test_load_weights_added_rule_gets_zero_and_mismatch_raises(model):
    rules = [OVERTIME] + sgd.FEATURES
    extended = sgd.load_weights(json.loads(json.dumps(sgd.named_weights(model))), rules)
    assert extended == model[:1] + [0] + model[1:]
    with pytest.raises(ValueError, match=r"saved name; missing: test overtime\. "):
        sgd.load_weights(sgd.named_weights(extended, rules))
    message = f"{len(model)} weights, .*; got {len(extended)}. "
    message += "Pass the rules that it was trained with"
    with pytest.raises(ValueError, match=message):
        sgd.named_weights(extended)
    for invalid in (model, {"constant": None}):
        with pytest.raises(ValueError) as error:
            sgd.load_weights(invalid)
        assert "must be a dict of names and finite weights" in str(error.value)
        assert str(error.value).endswith(f"; got {invalid!r:.60}")


def test_extract_features_rule_iterator_is_accepted_unless_exhausted(rows):
    rules = [rule for rule in sgd.FEATURES if "sex" not in rule.columns]
    iterator = filter(lambda rule: "sex" not in rule.columns, sgd.FEATURES)
    expected = sgd.extract_features(rows[:9], rules)
    assert sgd.extract_features(rows[:9], iterator) == expected
    assert sgd.feature_names(iter(rules)) == sgd.feature_names(rules)
    with pytest.raises(ValueError, match="list of rules; got an exhausted iterator"):
        sgd.extract_features(rows[:9], iterator)


def test_named_weights_float32_is_json_serializable():
    numpy = require_module("numpy")
    saved = json.dumps(sgd.named_weights([numpy.float32(0.5)], []))
    assert json.loads(saved) == {"constant": 0.5}


def test_near_fractional_step_gives_exact_centers():
    rules = [sgd.near("ratio", 0, 0.3, 0.1)]
    centers = ["0", "0.1", "0.2", "0.3"]
    assert sgd.feature_names(rules)[1:] == ["ratio near " + c for c in centers]
    (point,) = sgd.extract_features([{"ratio": 0.275}], rules)
    assert point["features"] == approx([1, 0, 0, 0.25, 0.75])
    assert sgd.near("pay", 10**6, 10**6, 5).names == ["pay near 1000000"]
    with pytest.raises(ValueError, match="step must be above 0; got 0"):
        sgd.near("age", 20, 80, 0)


def test_near_center_one_step_away_is_exactly_zero():
    # Otherwise submission's scaling would amplify the rounding error.
    (point,) = sgd.extract_features([{"ratio": 0.2}], [sgd.near("ratio", 0, 0.3, 0.1)])
    assert point["features"] == [1, 0, 0, 1, 0]


def make_raw_rule(column):
    return sgd.feature("raw " + column, float, column)


OCCUPATION = sgd.one_of("occupation", sgd.CATEGORIES["occupation"])
EXTRA_HOURS = sgd.feature("extra", lambda hours: max(hours - 40, 0), "hr_per_week")
UNSCALED_RULES = {
    "extra hours": [EXTRA_HOURS],
    "all numeric columns": [make_raw_rule(column) for column in sgd.NUMERIC_COLUMNS],
    "negative": [sgd.feature("negated", lambda age: -age * age, "age")],
    "occupation x education_num": [
        sgd.cross(OCCUPATION, make_raw_rule("education_num"))
    ],
    "occupation x extra hours": [sgd.cross(OCCUPATION, EXTRA_HOURS)],
    "sparse and large": [
        sgd.cross(sgd.one_of("country", "Peru"), make_raw_rule("fnlwgt"))
    ],
    "one class only": [sgd.feature("top", lambda g: g * (g > 90000), "capital_gain")],
}


@pytest.mark.parametrize("name", UNSCALED_RULES)
def test_submission_unscaled_feature_does_not_degrade_loss(course_split, model, name):
    def compute_loss(model, points):
        return sgd.log_loss(points, [sgd.predict(model, p) for p in points])

    rules = sgd.FEATURES + UNSCALED_RULES[name]
    train = sgd.extract_features(data.load_adult_train_data(), rules)
    validation = sgd.extract_features(data.load_adult_valid_data(), rules)
    assert (
        compute_loss(sgd.submission(train), validation)
        < compute_loss(model, course_split[1]) + 0.002
    )


@pytest.mark.parametrize(
    "rules, row_count, optimal_loss",  # optimal_loss is from scikit-learn
    [
        (
            [
                make_raw_rule("age"),
                make_raw_rule("education_num"),
                make_raw_rule("hr_per_week"),
            ],
            500,
            0.454,
        ),
        ([sgd.feature("born", lambda age: 1994 - age, "age")], None, 0.528),
        ([sgd.feature("tiny", lambda n: n / 1e4, "education_num")], None, 0.504),
        (None, 500, 0.329),
    ],
)
def test_submission_any_scale_or_few_rows_approaches_optimal_loss(
    rows, rules, row_count, optimal_loss
):
    train_rows = [row for i, row in enumerate(rows) if i % 5][:row_count]
    model = sgd.submission(sgd.extract_features(train_rows, rules))
    validation = sgd.extract_features(rows[::5], rules)
    assert (
        sgd.log_loss(validation, [sgd.predict(model, p) for p in validation])
        < optimal_loss + 0.01
    )


def test_submission_built_in_features_are_not_scaled(course_split, monkeypatch):
    points, calls = course_split[0] + course_split[1], []
    monkeypatch.setattr(
        sgd, "train", lambda data, **settings: calls.append((data, settings)) or [1.0]
    )
    assert sgd.submission(points) == [1.0]
    ((train_points, settings),) = calls
    assert train_points is points
    assert settings == dict(epochs=2, rate=approx(0.04, rel=0.1), lam=0, shuffle=True)


def test_extract_features_unused_column_is_not_validated():
    row = {"age": 50, "education": "College", "education_num": 99, "sex": "F"}
    (point,) = sgd.extract_features([row], [sgd.linear("age", 0.1)])
    assert point["features"] == [1, 1]
    row["education"] = "Masters"
    (point,) = sgd.extract_features([row], [sgd.one_of("education", "Masters")])
    assert point["features"] == [1, 1]


@pytest.mark.parametrize("words", [["?"], [40, "NA"], "38 ?", [None]])
def test_one_of_missing_value_in_numeric_column_raises(words):
    with pytest.raises(ValueError, match="words must be numbers for hr_per_week"):
        sgd.one_of("hr_per_week", words)


def test_one_of_custom_column_ignores_case_and_whitespace():
    rules = [sgd.one_of("town", ["New York", "red", 3, "A-"])]
    cells = ["new  york", "NewYork", " Red", "3.0", "a-", "A"]
    points = sgd.extract_features([{"town": cell} for cell in cells], rules)
    names = sgd.feature_names(rules)
    actual = [[n for n, x in zip(names, p["features"]) if x][1:] for p in points]
    expected = ["New York", "New York", "red", "3", "A-"]
    assert actual == [["town is " + value] for value in expected] + [[]]


@pytest.mark.parametrize(
    "column, cell, expected",
    [
        ("age", " 39", 39.0),
        ("age", "?", 40.0),
        ("marital", "MARRIED_CIV_SPOUSE", "Married-civ-spouse"),
        ("occupation", None, "?"),
        ("country", "united states", "United-States"),
        ("country", " New Zealand", "New Zealand"),
        ("custom column", "2.5", 2.5),
        ("custom column", False, 0.0),
        ("custom column", " St Ives ", "St Ives"),
    ],
)
def test_feature_function_receives_parsed_value(rows, column, cell, expected):
    calls = []
    sgd.FEATURES.append(sgd.feature("custom", lambda x: calls.append(x) or 2, column))
    assert extract_nonzeros(rows[0], **{column: cell})["custom"] == 2
    assert calls == [expected] and type(calls[0]) is type(expected)


def test_feature_multiple_columns_are_passed_as_arguments(rows):
    sgd.FEATURES.append(sgd.feature("maximum", max, "age", "hr_per_week"))
    actual = [extract_nonzeros(rows[0], age=age)["maximum"] for age in (20, 50)]
    assert actual == [40, 50]


def test_extract_features_custom_columns_are_encoded(rows):
    sgd.FEATURES[:] = [sgd.linear("tenure", 0.5), sgd.one_of("town", "Bath Ely")]
    assert extract_point(rows[0], tenure="3", town="Ely")["features"] == [1, 1.5, 0, 1]
    assert extract_point(rows[0], tenure="", town="?")["features"] == [1, 0, 0, 0]
    with pytest.raises(ValueError, match="row 1: tenure above 0: "):
        extract_point(rows[0], tenure="long", town="Ely")
    sgd.FEATURES.clear()
    assert extract_point(rows[0])["features"] == [1] == [len(sgd.feature_names())]


def test_extract_features_invalid_rule_error_names_cause(rows):
    with pytest.raises(ValueError, match="one of Preschool, .*; got 'Master'"):
        sgd.one_of("education", "Master")
    sgd.FEATURES.append(sgd.feature("log gain", math.log, "capital_gain"))
    with pytest.raises(ValueError, match="row 2: log gain: "):
        sgd.extract_features(rows[:3])
    sgd.FEATURES[-1] = sgd.FEATURES[0]
    with pytest.raises(ValueError, match=f"'{sgd.FEATURES[0].names[0]}' twice"):
        sgd.extract_features(rows[:3])
    message = r"row 1: ratio: features must be finite; got \[nan\]"
    with pytest.raises(ValueError, match=message):
        sgd.extract_features(
            rows[:3], [sgd.feature("ratio", lambda _: math.nan, "age")]
        )
    message = r"list of rules, .*; got the item \['test overtime'\]"
    with pytest.raises(ValueError, match=message):
        sgd.extract_features(rows[:3], OVERTIME)
    with pytest.raises(ValueError, match="row 1: code: 'Male'"):
        sgd.extract_features(rows[:3], [sgd.feature("code", {}.__getitem__, "sex")])


def test_extract_features_missing_education_num_is_inferred(rows):
    level_rows = list({row["education"]: row for row in rows}.values())
    absent = [{c: r[c] for c in r if c != "education_num"} for r in level_rows]
    missing = [{**r, "education_num": "?"} for r in level_rows]
    assert (
        sgd.extract_features(absent + missing) == sgd.extract_features(level_rows) * 2
    )


def test_extract_features_pandas_na_education_num_is_inferred(rows):
    actual = extract_point(rows[0], education_num=require_module("pandas").NA)
    assert actual == extract_point(rows[0])


def test_extract_features_inconsistent_education_num_raises(rows):
    message = "row 1: education_num must be 16 for the education 'Doctorate'; got '13'"
    with pytest.raises(ValueError, match=message):
        extract_point(rows[0], education="Doctorate")
    features = extract_nonzeros(rows[0], education="Doctorate", education_num="?")
    assert "education_num is 16" in features
    assert "education_num is 13" in extract_nonzeros(rows[0], education="?")


def test_extract_features_single_row_or_frame_raises(rows):
    frame = require_module("pandas").DataFrame(rows[:3])
    for invalid in (rows[0], frame, frame.iloc[0]):
        with pytest.raises(ValueError, match=r"\[row\] or data.load_frame"):
            sgd.extract_features(invalid)


def test_load_adult_data_matches_csv_dict_reader(rows):
    with open(ROOT / "adult.data") as file:
        assert list(csv.DictReader(file)) == rows


@pytest.mark.parametrize("seed", range(5))
def test_extract_features_equivalent_spellings_give_same_points(rows, seed):
    rng = random.Random(seed)

    def sample_spelling(column, text):
        spellings = [text, text.upper(), text.lower(), text.replace("-", " ")]
        if column in NUMERIC_COLUMNS:
            spellings = [text, text + ".0", int(text), float(text)]
        if column == "income":
            label = text == ">50K"
            spellings += [">=50k" if label else "<50k"]
            spellings += [
                text + ".",
                label,
                int(label),
                float(label),
                str(float(label)),
            ]
        value = rng.choice(spellings)
        padding = rng.choice(["{}", " {}", "{} ", "\t{}\r"])
        return padding.format(value) if isinstance(value, str) else value

    canonical = rng.sample(rows, 200)
    variants = [
        {c: sample_spelling(c, text) for c, text in row.items()} for row in canonical
    ]
    assert sgd.extract_features(variants) == sgd.extract_features(canonical)


@pytest.mark.parametrize("column", REQUIRED_COLUMNS)
def test_extract_features_missing_markers_are_equivalent(rows, column):
    missing_values = [" ?", "", " ", None, math.nan, "NA", "NaN"]
    missing_values += ["Côte d'Ivoire"] if column == "country" else []
    expected = extract_point(rows[4], **{column: "?"})
    for value in missing_values:
        assert extract_point(rows[4], **{column: value}) == expected


def test_predict_missing_employer_and_occupation_preserves_mean(course_split, model):
    masked_rows = [
        {**r, "type_employer": "?", "occupation": ""}
        for r in data.load_adult_valid_data()
    ]
    means = [
        mean(sgd.predict(model, p) for p in points)
        for points in (course_split[1], sgd.extract_features(masked_rows))
    ]
    assert means[1] == approx(means[0], abs=0.015)


@pytest.mark.parametrize("column, cap", [("hr_per_week", 99), ("capital_gain", 99999)])
def test_extract_features_value_above_cap_is_clipped(rows, column, cap):
    expected = extract_point(rows[0], **{column: cap})
    assert extract_point(rows[0], **{column: cap + 1}) == expected


def test_extract_features_invalid_category_error_lists_categories(rows):
    with pytest.raises(ValueError) as error:
        sgd.extract_features([rows[0], {**rows[0], "sex": "F"}])
    assert str(error.value) == "row 2: sex must be one of Male, Female, ?; got 'F'"


def test_extract_features_missing_label_allows_predict_but_not_training(rows, model):
    unlabelled = extract_point({c: rows[0][c] for c in rows[0] if c != "income"})
    assert unlabelled == extract_point(rows[0], income="?")
    assert sgd.predict(model, unlabelled) == sgd.predict(model, extract_point(rows[0]))
    with pytest.raises(ValueError, match=r"data\[0\]'s label is missing"):
        sgd.submission([unlabelled])


@pytest.mark.parametrize(
    "column, value",
    [("income", v) for v in ("50K", "rich", 2, -1, "<=5", 0.5)]
    + [("age", v) for v in ("old", 13, 500, "inf", "####", True)]
    + [("education_num", 0), ("education_num", 17), ("hr_per_week", -40)]
    + [("capital_gain", "2,174"), ("capital_gain", "2.174"), ("capital_loss", -5)]
    + [("capital_gain", "7.6848"), ("capital_loss", 0.44), ("capital_gain", "15.000")]
    + [("capital_gain", 1), ("capital_loss", 99), ("hr_per_week", 0.4), ("age", 0)]
    + [("marital", "Married"), ("education", "College"), ("race", "-")]
    + [("relationship", "Spouse"), ("type_employer", "Government")]
    + [("occupation", 3), ("sex", "1"), ("country", 39.0)],
)
def test_extract_features_invalid_cell_error_names_row_column_and_value(
    rows, column, value
):
    with pytest.raises(ValueError) as error:
        sgd.extract_features([rows[0], rows[1], {**rows[0], column: value}])
    assert str(error.value).startswith(f"row 3: {column} must be ")
    assert str(error.value).endswith(f"; got {value!r}")


@pytest.mark.parametrize("column", REQUIRED_COLUMNS)
def test_extract_features_missing_column_error_names_column(rows, column):
    row = {c: text for c, text in rows[0].items() if c not in (column, "education")}
    with pytest.raises(ValueError, match=rf"row 2: missing columns: {column}\. "):
        sgd.extract_features([rows[0], row])


def test_extract_features_partial_row_error_lists_all_missing_columns():
    with pytest.raises(ValueError, match="add it with the value '[?]'") as error:
        sgd.extract_features([{"age": 30, "education": "Masters"}])
    reported_columns = set(re.findall(r"\w+", str(error.value).split(".")[0]))
    expected = set(REQUIRED_COLUMNS) - {"age", "education_num"}
    assert reported_columns & set(REQUIRED_COLUMNS) == expected


def test_extract_features_uci_column_name_error_lists_row_columns(rows):
    message = "missing columns: hours-per-week. The row has age, .*hr_per_week"
    with pytest.raises(ValueError, match=message):
        sgd.extract_features(rows[:1], [make_raw_rule("hours-per-week")])


@pytest.mark.parametrize(
    "column, cell",
    [("capital_gain", x) for x in (100, "594.000", "0.000", 250.5, "2174.000")]
    + [("hr_per_week", x) for x in (0, 1, "37.5")],
)
def test_extract_features_valid_amounts_and_hours_are_parsed(column, cell):
    (point,) = sgd.extract_features([{column: cell}], [make_raw_rule(column)])
    assert point["features"] == [1, float(cell)]
