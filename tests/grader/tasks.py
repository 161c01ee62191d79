"""The tasks that a child process can run on a student's file.

A task is a function task(send, workspace, *arguments). workspace imports the file, and
send(value) sends a result to the parent, which then restarts the child's timeout.
"""

import os

import data

from .feature_checks import extract_checked_points
from .holdout import count_overlap
from .scoring import score_submission
from .submission_checks import score_run
from .workspace import create_run_directory

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Callable

    from . import Rows
    from .pool import Child, ProcessPool
    from .workspace import Workspace

    Send = Callable[[Any], None]


def submit_task(pool, task, path, *arguments):
    # type: (ProcessPool, Callable[..., None], str, *Any) -> Child
    """In the parent, queue a task on the student's file at path."""
    path = os.path.abspath(path)

    def prepare_task(directory):
        # type: (str) -> Any
        return task.__name__, path, create_run_directory(directory, path), arguments

    return pool.submit(prepare_task)


def check_import(send, workspace):
    # type: (Send, Workspace) -> None
    """Check that adult.data and the student's file both load."""
    data.load_adult_data()
    workspace.import_sgd()


def run_question(test_class, send, workspace, test_name):
    # type: (Any, Send, Workspace, str) -> None
    """Run one test of test.py's SGDTest, and send the text of its metrics.

    child.py supplies test_class, since the parent can send only plain values.
    """

    def import_sgd(seed=0):
        # type: (int) -> Any
        send("")  # restarts the timeout, so that it applies to each run
        return workspace.import_sgd(seed)

    case = test_class(test_name)
    case.import_sgd = import_sgd
    try:
        case.debug()  # runs the test, and lets its exception propagate
    finally:
        send(case.metrics)


def report_test_scores(send, workspace, test_rows):
    # type: (Send, Workspace, Rows) -> None
    """Train on all of adult.data, and send a report of the scores."""
    sgd, train_rows = workspace.import_sgd(), data.load_adult_data()
    train_score, test_score = score_run(sgd, train_rows, test_rows)
    overlap_count = count_overlap(train_rows, test_rows)
    send(
        "Training Accuracy: %.4f (%d rows)\n" % (train_score.accuracy, len(train_rows))
        + "Test Accuracy: %.4f (%d rows)\n" % (test_score.accuracy, len(test_rows))
        + "Test Log Loss: %.4f\n" % test_score.log_loss
        + "Test rows that are also training rows: %d" % overlap_count
    )


def score_comparison_runs(send, workspace, test_rows, runs):
    # type: (Send, Workspace, Rows | None, list[Any]) -> None
    """For each run, send its Score and whether its test labels were reordered.

    runs is a list of (train indices, test indices), and a run's index is its seed.
    The test indices refer to test_rows or, if that is None, to adult.data.
    """
    adult_rows = data.load_adult_data()
    for seed, (train_indices, test_indices) in enumerate(runs):
        sgd = workspace.import_sgd(seed)
        train_rows = [adult_rows[i] for i in train_indices]
        scored_rows = [(test_rows or adult_rows)[i] for i in test_indices]
        train, test = extract_checked_points(sgd, train_rows, scored_rows)
        # The label counts have been checked, so a mismatch means another row order.
        expected_labels = [row["income"] == ">50K" for row in scored_rows]
        is_reordered = [point["label"] for point in test] != expected_labels
        (score,) = score_submission(sgd, train, [test], seed)
        send((tuple(score), is_reordered))
        del train, test  # or two runs' points would be in memory at once
