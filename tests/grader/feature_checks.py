"""Check the points from a student's extract_features, and diagnose weak ones."""

import csv
import os
import types
from itertools import islice

from . import PROJECT_DIRECTORY
from .student import CheckFailure, call_seeded, check_numbers

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from . import Points, Rows

# The layout and leakage checks use this many of adult.data's first rows. The first and
# the last of them differ in every categorical column, so reversing the rows changes
# each column's first-seen category, which _check_layout relies on.
SAMPLE_SIZE = 488


def extract_checked_points(sgd, train_rows, test_rows):
    # type: (Any, Rows, Rows) -> tuple[Points, Points]
    """Return the student's points for both sets of rows, if they pass every check."""
    train = _extract_points(sgd, train_rows)
    try:
        test = _extract_points(sgd, test_rows)
    except Exception as error:
        if any("?" in row.values() for row in test_rows):
            hint = "the test file has missing values, written ?, which adult.data lacks"
            vars(error)["grader_hint"] = hint  # for student.diagnose_exception
        raise
    sample_rows = _load_sample_rows()
    sample = _extract_points(sgd, sample_rows)
    reversed_sample = _extract_points(sgd, sample_rows[::-1])
    _check_feature_counts(train + test + sample + reversed_sample)
    _check_layout(sample, reversed_sample)
    _check_label_leakage(sgd, sample_rows, sample)
    return train, test


def _load_sample_rows():
    # type: () -> Rows
    """Return the first SAMPLE_SIZE rows of adult.data, without parsing the others."""
    with open(os.path.join(PROJECT_DIRECTORY, "adult.data")) as file:
        return list(islice(csv.DictReader(file), SAMPLE_SIZE))


def _extract_points(sgd, rows):
    # type: (Any, Rows) -> Points
    """Call extract_features on a copy of the rows, and check its labels and values."""
    result = call_seeded(sgd.extract_features, [[dict(row) for row in rows]])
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
        check_numbers("features", point["features"])
    return points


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


def _check_layout(points, reversed_points):
    # type: (Points, Points) -> None
    """Fail if the layout, which is each feature's index, depends on the row order.

    Each feature's sum must be the same when the same rows are extracted in reverse. It
    differs if categories get their indices in the order in which they are first seen.
    """
    columns = zip(*[point["features"] for point in points])
    reversed_columns = zip(*[point["features"] for point in reversed_points])
    for index, (column, reversed_column) in enumerate(zip(columns, reversed_columns)):
        values = [float(x) for x in filter(None, column)]
        reversed_values = [float(x) for x in filter(None, reversed_column)]
        tolerance = 1e-4 * sum(map(abs, values)) + 1e-9  # enough for float32's rounding
        if abs(sum(values) - sum(reversed_values)) > tolerance:
            raise CheckFailure(
                "the feature layout depends on the rows: features[%d] sums to %g, but "
                "to %g for the same rows in reverse"
                % (index, sum(values), sum(reversed_values)),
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


def diagnose_features(points):
    # type: (Points) -> str
    """Return a hint for weak features, which lists any constant ones."""
    columns = list(zip(*[point["features"] for point in points]))
    indices = [i for i, column in enumerate(columns) if min(column) == max(column)]
    nonzero_indices = [i for i in indices if columns[i][0]]
    # Exclude the presumed intercept: index 0, or else the last non-zero constant.
    if nonzero_indices:
        indices.remove(0 if 0 in nonzero_indices else nonzero_indices[-1])
    if not indices:
        return "add features"
    return (
        "the features at indices %s are constant. On Python 2.7, a string is greater "
        'than any number, as in r["capital_gain"] > 5000, and integer division rounds '
        "down: convert cells with float(). If that is not the cause, add features"
        % indices
    )
