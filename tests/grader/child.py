"""The child process, which runs one task on a student's file.

A task is a function task(send, path, *arguments). path is the student's file, and
send(value) sends a result to the parent. pool.py defines the message format.
"""

import marshal
import os
import shutil
import signal
import sys
import traceback
from functools import partial

import data

from . import PROJECT_DIRECTORY
from .feature_checks import extract_checked_points
from .holdout import count_overlap
from .pool import STOP_SIGNAL
from .scoring import score_submission
from .student import (
    CheckFailure,
    describe_exception,
    describe_location,
    diagnose_exception,
    import_student,
)

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Callable

    from . import Rows

    Send = Callable[[Any], None]


def check_import(send, path):
    # type: (Send, str) -> None
    """Task: check that adult.data and the student's file both load."""
    data.load_adult_data()
    import_student(path, "sgd")


def run_question(test_class, send, path, test_name):
    # type: (Any, Send, str, str) -> None
    """Task: run one test of SGDTest, and send its metrics."""
    case = test_class(test_name)
    case.sgd_path, case.module_name = path, "sgd"
    try:
        case.debug()  # runs the test, and lets its exception propagate
    finally:
        send(case.metrics)


def score_test_rows(send, path, test_rows):
    # type: (Send, str, Rows) -> None
    """Task: train on all of adult.data, and send a report of the scores."""
    sgd, train_rows = import_student(path, "sgd"), data.load_adult_data()
    train, test = extract_checked_points(sgd, train_rows, test_rows)
    train_score, test_score = score_submission(sgd, train, [train, test])
    overlap_count = count_overlap(train_rows, test_rows)
    send(
        "Training Accuracy: %.4f (%d rows)\n" % (train_score.accuracy, len(train))
        + "Test Accuracy: %.4f (%d rows)\n" % (test_score.accuracy, len(test))
        + "Test Log Loss: %.4f\n" % test_score.log_loss
        + "Test rows that are also training rows: %d" % overlap_count
    )


def score_runs(send, path, test_rows, runs):
    # type: (Send, str, Rows | None, list[Any]) -> None
    """Task: send the Score of each data.Run, from a new import and a new seed."""
    adult_rows, directory = data.load_adult_data(), os.getcwd()
    for seed, (train_indices, test_indices) in enumerate(runs):
        os.chdir(directory)  # the previous import may have changed it
        sgd = import_student(path, "sgd", seed)
        train, test = extract_checked_points(
            sgd,
            [adult_rows[i] for i in train_indices],
            [(test_rows or adult_rows)[i] for i in test_indices],
        )
        (score,) = score_submission(sgd, train, [test], seed)
        send(tuple(score))
        del train, test  # or two runs' points would be in memory at once


def run_child(directory, test_class):
    # type: (str, Any) -> None
    """Run the task in directory, and write its messages there."""
    with open(os.path.join(directory, "task"), "rb") as file:
        task_name, path, arguments = marshal.load(file)

    def write_message(kind, content):
        # type: (str, Any) -> None
        with open(os.path.join(directory, "messages"), "ab") as file:
            marshal.dump((kind, content), file)

    def handle_stop_signal(signal_number, frame):
        # type: (int, Any) -> None
        location = describe_location(traceback.extract_stack(frame), path)
        write_message("location", location)
        os._exit(1)  # the student's code could catch an exception

    signal.signal(STOP_SIGNAL, handle_stop_signal)
    error, hint = "", ""
    try:
        _isolate_student(path, directory)
        task = globals()[task_name]
        if task is run_question:
            task = partial(run_question, test_class)
        task(lambda value: write_message("value", value), path, *arguments)
    except CheckFailure as failure:
        error, hint = failure.error, failure.hint
    except BaseException as exception:  # which includes the SystemExit of exit()
        error = describe_exception(exception, path)
        hint = diagnose_exception(exception, error, path)
    write_message("end", (error, hint))
    os._exit(0)  # a normal exit would wait for any threads of the student's


def _isolate_student(path, directory):
    # type: (str, str) -> None
    """Give the student's file no arguments, and no local module but `data`."""
    sys.argv = [path]
    sys.dont_write_bytecode = True
    sys.modules["data"] = _CourseDataModule()  # type: ignore[assignment]
    excluded = [PROJECT_DIRECTORY, os.getcwd(), os.path.dirname(os.path.realpath(path))]
    sys.path[:] = [
        entry for entry in sys.path if os.path.realpath(entry) not in excluded
    ]
    # The workers of multiprocessing import `sgd` and `data` by name, from sys.path.
    sys.path.insert(0, directory)
    if os.path.isfile(path):
        shutil.copyfile(path, os.path.join(directory, "sgd.py"))
    for name in ["data.py", "adult.data"]:
        shutil.copy(os.path.join(PROJECT_DIRECTORY, name), directory)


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
