"""data.py: the runs and the paired test that every comparison uses."""

import json
import random
from statistics import mean, stdev

import pytest
from conftest import run_command
from pytest import approx

import data

ROWS = [
    {"id": str(i), "income": ">50K" if i % 4 == 0 else "<=50K"} for i in range(2000)
]


def compare_losses_to_zero(losses, runs):
    return data.compare_losses(losses, [[0] * len(x) for x in losses], runs)


def test_make_cross_validation_runs_folds_are_stratified_partition():
    runs = data.make_cross_validation_runs(ROWS)
    assert sorted(i for run in runs for i in run.test_indices) == list(range(2000))
    for run in runs:
        assert sorted(run.train_indices + run.test_indices) == list(range(2000))
        assert sum(i % 4 == 0 for i in run.test_indices) == 100


def test_make_cross_validation_runs_duplicates_share_fold():
    rows = ROWS + [dict(row) for row in ROWS if row["income"] == ">50K"] * 2
    runs = data.make_cross_validation_runs(rows)
    assert sum(len(run.test_indices) for run in runs) == len(rows)
    for run in runs:
        assert len(run.train_indices) + len(run.test_indices) == len(rows)
        train, test = [{str(rows[i]) for i in indices} for indices in run]
        assert not train & test


def test_make_cross_validation_runs_python2_gives_same_runs(python2, rows):
    code = (
        "import data, json; rows = data.load_adult_data()[:500]; "
        "print(json.dumps(data.make_cross_validation_runs(rows)))"
    )
    expected = [list(run) for run in data.make_cross_validation_runs(rows[:500])]
    assert json.loads(run_command(python2, "-c", code).stdout) == expected


def test_make_holdout_runs_training_order_differs():
    runs = data.make_holdout_runs(ROWS, [ROWS[0], ROWS[1], ROWS[0]])
    assert len({tuple(run.train_indices) for run in runs}) == 5
    for run in runs:
        assert sorted(run.train_indices) == list(range(2000))
        assert run.test_indices == [0, 1, 0]


@pytest.mark.parametrize("duplicate_count", [1, 4])
def test_compare_losses_duplicates_do_not_narrow_margin(duplicate_count):
    runs = data.make_cross_validation_runs(ROWS * duplicate_count)
    losses = [[(-1) ** i for i in run.test_indices] for run in runs]
    centered = [
        [x - offset for x in xs] for xs, offset in zip(losses, map(mean, losses))
    ]
    margin = compare_losses_to_zero(centered, runs).margin
    assert margin == approx(1.96 / len(ROWS) ** 0.5, rel=0.01)


def test_compare_losses_same_test_rows_count_once():
    rng = random.Random(0)
    row_effects = [rng.gauss(0, 1) for _ in ROWS]
    losses = [[x + rng.gauss(0, 0.1) for x in row_effects] for _ in range(5)]
    row_means = [mean(row_losses) for row_losses in zip(*losses)]
    result = compare_losses_to_zero(losses, data.make_holdout_runs(ROWS, ROWS))
    assert result.difference == approx(mean(row_means))
    assert result.margin == approx(1.96 * stdev(row_means) / len(ROWS) ** 0.5, rel=1e-2)


def test_compare_losses_same_test_rows_add_margins_in_quadrature():
    run_effects = [-0.06, -0.03, 0, 0.03, 0.06]
    losses = [[(-1) ** i + x for i in range(len(ROWS))] for x in run_effects]
    result = compare_losses_to_zero(losses, data.make_holdout_runs(ROWS, ROWS))
    row_margin = 1.96 / len(ROWS) ** 0.5
    run_margin = 2.78 * stdev(run_effects) / 5**0.5
    assert result.margin == approx((row_margin**2 + run_margin**2) ** 0.5)


@pytest.mark.parametrize(
    "run_losses, margin, verdict",
    [
        ([0.00014] * 5, 0.0001, "no difference"),  # prints as 0.0001
        ([0.00016] * 5, 0.0001, "worse"),
        ([-0.00016] * 5, 0.0001, "better"),
        ([0, 0, 0, 0, 0.017], 0.009452, "no difference"),
        ([0, 0, 0, 0, 0.019], 0.010564, "inconclusive"),
        ([1, 1, 1, 1, 1.5], 0.278, "worse"),
    ],
)
def test_compare_losses_verdict_uses_rounded_values(run_losses, margin, verdict):
    runs = data.make_cross_validation_runs(ROWS)
    losses = [[x] * len(run.test_indices) for x, run in zip(run_losses, runs)]
    expected = (approx(mean(run_losses)), approx(margin), verdict)
    assert compare_losses_to_zero(losses, runs) == expected
