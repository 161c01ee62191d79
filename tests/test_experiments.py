"""Tests of compare and explain in examples/experiments.py."""

import random
import sys
from contextlib import redirect_stderr
from statistics import mean

import pytest
from conftest import ROOT, require_module
from pytest import approx

import data
import sgd
from examples.experiments import compare, explain

SMALL_RULES = [sgd.linear("age", 0.04), sgd.one_of("relationship", "Husband Wife")]
EDUCATION_RULE = sgd.linear("education_num", 0.2)


@pytest.fixture
def sample_rows(rows):
    """Return 2,000 rows, and set sgd.FEATURES to SMALL_RULES, so trials are fast."""
    sgd.FEATURES = list(SMALL_RULES)
    return rows[:2000]


def test_compare_several_trials_returns_verdicts_and_table(sample_rows):
    misspelled_rule = sgd.one_of("country", "Canda Mexico")
    result = compare(
        sample_rows,
        {
            "education": dict(features=SMALL_RULES + [EDUCATION_RULE]),
            "slow": dict(rate=1e-4),
            "same": {},
            "typo": dict(features=SMALL_RULES + [misspelled_rule]),
        },
    )
    verdicts = [result[name].verdict for name in ("education", "slow", "same")]
    assert verdicts == ["better", "worse", "no difference"]
    assert result["same"] == result["submission"]
    assert result["typo"].always_zero == ["country is Canda"]
    slow = result["slow"]
    assert slow.difference == approx(slow.log_loss - result["submission"].log_loss)
    lines = repr(result).splitlines()
    assert lines[3].split() == [
        "slow",
        *(f"{x:.4f}" for x in (slow.accuracy, slow.log_loss)),
        f"{slow.difference:+.4f}",
        f"{slow.noise:.4f}",
        "worse",
    ]
    assert "country is Canda" in lines[5] and str(result) == repr(result)


def test_compare_terminal_shows_progress(sample_rows, capsys, monkeypatch):
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    compare(sample_rows, {"slow": dict(rate=1e-4)})
    assert "\rslow: fold 5 of 5" in capsys.readouterr().err


def test_compare_redirected_stderr_writes_no_carriage_return(sample_rows, tmp_path):
    log_path = tmp_path / "stderr.log"
    with log_path.open("w") as log, redirect_stderr(log):
        compare(sample_rows[:200], {})
    assert b"\r" not in log_path.read_bytes()


def test_compare_notebook_shows_progress():
    nbclient, nbformat = require_module("nbclient"), require_module("nbformat")
    require_module("ipykernel")
    cell = nbformat.v4.new_code_cell(
        "import data\n"
        "from examples.experiments import compare\n"
        "compare(data.load_adult_data()[:200], {})"
    )
    notebook = nbformat.v4.new_notebook(cells=[cell])
    nbclient.NotebookClient(notebook, resources={"metadata": {"path": ROOT}}).execute()
    outputs = notebook.cells[0].outputs
    stderr = "".join(o.text for o in outputs if o.get("name") == "stderr")
    assert "\rsubmission: fold 5 of 5" in stderr


def test_compare_log_loss_equals_manual_cross_validation(sample_rows):
    points, losses = sgd.extract_features(sample_rows), []
    for run in data.make_cross_validation_runs(sample_rows):
        train, validation = [[points[i] for i in indices] for indices in run]
        model = sgd.submission(train, epochs=1)
        predictions = [sgd.predict(model, point) for point in validation]
        losses.append(sgd.log_loss(validation, predictions))
    result = compare(sample_rows, {"short": dict(epochs=1)})
    assert result["short"].log_loss == approx(mean(losses))


def test_compare_seed_or_random_feature_has_low_false_positive_rate(sample_rows):
    rng, trials = random.Random(0), {}
    noisy_rows = [
        {**row, **{f"n{i}": rng.random() for i in range(10)}} for row in sample_rows
    ]
    for i in range(10):
        trials[f"seed {i}"] = dict(seed=i + 1)
        trials[f"noise {i}"] = dict(features=SMALL_RULES + [sgd.linear(f"n{i}", 1)])
    verdicts = [outcome.verdict for outcome in compare(noisy_rows, trials).values()]
    assert verdicts.count("better") <= 2 and verdicts.count("no difference") >= 15


@pytest.mark.parametrize(
    "trials, message",
    [
        (
            {"fast": dict(rat=1)},
            "fast: a trial's keys must be among features, epochs, rate.*; got 'rat'",
        ),
        ({"mine": SMALL_RULES}, r"mine: a trial must be a dict.*; got \[Rule"),
        ({"file": "sgd.py"}, "file: .*; got 'sgd.py'.* run python test.py --compare"),
        ([dict(rate=1)], r"trials must be a dict of named trials; got \[{'rate'"),
        (
            {"same": dict(features=SMALL_RULES)},
            "same: features must differ from sgd.FEATURES.*; got equivalent rules",
        ),
        ({"submission": {}}, "must not use the baseline's name; got 'submission'"),
        (
            {"custom": dict(features=[sgd.linear("pets", 1)])},
            "custom: row 1: missing columns: pets",
        ),
    ],
)
def test_compare_invalid_trial_raises_with_trial_name(sample_rows, trials, message):
    with pytest.raises(ValueError, match=message):
        compare(sample_rows, trials)


def test_compare_rules_equal_to_modified_default_raises(sample_rows):
    sgd.FEATURES += [EDUCATION_RULE]
    equal_rules = SMALL_RULES + [sgd.linear("education_num", 0.2)]
    with pytest.raises(ValueError, match="the baseline uses too"):
        compare(sample_rows, {"a": dict(features=equal_rules)})
    rescaled = iter(SMALL_RULES + [sgd.linear("education_num", 0)])
    trials = {"a": dict(features=rescaled), "b": dict(features=sgd.FEATURES, lam=0)}
    result = compare(sample_rows, trials)
    assert (result["a"].verdict, result["b"].verdict) == ("worse", "no difference")


def test_compare_numeric_trial_names_appear_in_table(sample_rows):
    table = repr(compare(sample_rows, {rate: dict(rate=rate) for rate in (0.001, 1)}))
    assert [line.split()[0] for line in table.splitlines()[2:]] == ["0.001", "1"]


def test_compare_missing_income_raises(sample_rows):
    with pytest.raises(ValueError, match=r"data\[2000\]'s label is missing"):
        compare(sample_rows + [{**sample_rows[0], "income": "?"}], {})


def test_compare_invalid_cell_raises_with_input_row_number(sample_rows):
    message = "submission: row 2001: age must be a number from 14 to 120; got 'old'"
    with pytest.raises(ValueError, match=message):
        compare(sample_rows + [{**sample_rows[0], "age": "old"}], {})


def test_compare_numeric_incomes_give_same_result(sample_rows):
    numeric_labels = {">50K": "1.00", "<=50K": "0.00"}
    rows = [
        {**row, "income": numeric_labels[row["income"]], "label": "mine"}
        for row in sample_rows
    ]
    assert compare(rows, {}) == compare(sample_rows, {})


def test_compare_points_instead_of_rows_raises(sample_rows):
    with pytest.raises(ValueError, match="rows must be raw rows.*; got points"):
        compare(sgd.extract_features(sample_rows), {})


@pytest.mark.parametrize("top", [0, 3, 99, None])
def test_explain_any_top_contributions_sum_to_log_odds(rows, model, top):
    for row, point in zip(rows, sgd.extract_features(rows[:30])):
        explanation = explain(model, row, top=top)
        total = sum(explanation.parts.values()) + explanation.rest
        assert total == approx(explanation.log_odds)
        assert len(explanation.parts) <= (99 if top is None else top) + 1
        assert sgd.logistic(total) == approx(sgd.predict(model, point))
        _, *magnitudes = map(abs, explanation.parts.values())
        assert magnitudes == sorted(magnitudes, reverse=True) and 0 not in magnitudes


def test_explain_census_row_describes_its_cells(rows, model):
    row = {**rows[0], "age": 25, "sex": "Female", "education_num": "?"}
    _, *descriptions = explain(model, row, top=99).parts
    expected = {"age is 25 and sex is Female", "education is Bachelors"}
    assert expected <= set(descriptions)
    for clause in " and ".join(descriptions).split(" and "):
        column, cell = clause.split(" is ")
        assert str(row[column]) == cell


def test_explain_custom_rules_returns_expected_table():
    rules = [sgd.linear("tenure", 0.5), sgd.one_of("town", "Ely")]
    explanation = explain([-1, 2, 3], {"tenure": 4, "town": "Ely"}, iter(rules), top=1)
    assert repr(explanation).splitlines() == [
        " -1.00  intercept",
        " +4.00  tenure is 4",
        " +3.00  the rest",
        " +6.00  log-odds in all, so P(income > 50K) = 0.998",
    ]
    message = "model must have 3 weights, one per feature; got 2. Pass the rules"
    with pytest.raises(ValueError, match=message):
        explain([-1, 2], {"tenure": 4, "town": "Ely"}, rules)
