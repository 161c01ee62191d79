"""Run a student's submission once, or several times, and diagnose a low accuracy."""

from collections import namedtuple

import data

from .feature_checks import diagnose_features, extract_checked_points
from .scoring import score_features, score_submission

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Callable

    from . import Rows

RunScores = namedtuple("RunScores", ["train", "valid"])  # a scoring.Score for each


def score_run(sgd, train_rows, valid_rows, seed=0):
    # type: (Any, Rows, Rows, int) -> RunScores
    """Train sgd.submission on train_rows, and score it on both sets of rows."""
    train, valid = extract_checked_points(sgd, train_rows, valid_rows)
    return RunScores(*score_submission(sgd, train, [train, valid], seed))


def score_median_run(import_sgd, train_rows, valid_rows, min_accuracy):
    # type: (Callable[[int], Any], Rows, Rows, float) -> tuple[RunScores, int]
    """Return (the run with the median validation accuracy, the number of runs made).

    There are five runs, each with its own seed and row order, as in --compare --test.
    They stop once three are below min_accuracy, since the median then is too. After
    an even number of runs, the result is the lower of the two middle ones.
    """
    results = []
    for seed, run in enumerate(data.make_holdout_runs(train_rows, valid_rows)):
        shuffled_rows = [train_rows[i] for i in run.train_indices]
        results.append(score_run(import_sgd(seed), shuffled_rows, valid_rows, seed))
        miss_count = sum(
            misses_threshold(r.valid.accuracy, min_accuracy) for r in results
        )
        if miss_count > data.RUN_COUNT // 2:
            break
    results.sort(key=lambda result: result.valid.accuracy)
    return results[(len(results) - 1) // 2], len(results)


def misses_threshold(accuracy, min_accuracy):
    # type: (float, float) -> bool
    """Return True if accuracy is below min_accuracy, with both rounded as printed."""
    return round(accuracy, 4) < round(min_accuracy, 4)


def diagnose_submission(sgd, train_rows, valid_rows, min_accuracy):
    # type: (Any, Rows, Rows, float) -> str
    """Return a hint: do the features or the hyperparameters limit the accuracy?"""
    train, valid = extract_checked_points(sgd, train_rows, valid_rows)
    accuracy = score_features(train, valid).accuracy
    if misses_threshold(accuracy, min_accuracy):
        return diagnose_features(train)
    return "your features reach %.4f, so tune epochs, rate and lam" % accuracy
