"""The grader's implementation, for Python 2.7 and 3. test.py defines the questions.

`python test.py` is the parent process. By default it runs no student code, but starts
a child process for each task, such as one question: `test.py --child DIRECTORY`.

In the parent:
    cli                the options, and the report for one file
    marking            turns the questions' results into marks
    ranking            --compare
    gradebook          --csv
    holdout            loads the rows of --test
    pool               starts, times and stops children

In a child:
    child              the entry point; exits when the parent stops it or dies
    tasks              what a child can do. The parent queues these with submit_task
    workspace          a directory for each run (the parent creates the first one)
    student            imports a student's file, and describes its failures
    training_checks    the checks of update and train
    feature_checks     the checks of extract_features
    submission_checks  one run of submission, or the median of five
    scoring            accuracy, log loss, and the reference model

With unittest's arguments there is no child: student, scoring and the *_checks modules
run in the parent.
Imports go one way: test.py imports this package, which imports data.py.
"""

import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:  # in every module, only mypy reads this, for the "type:" comments
    from typing import Any

    Rows = list[dict[str, str]]
    Points = list[dict[str, Any]]
    Vector = list[float]
    Record = dict[str, Any]  # one file's results: see ranking.py

PROJECT_DIRECTORY = os.path.realpath(
    os.path.join(os.path.dirname(__file__), "..", "..")
)
IS_PYTHON_2 = sys.version_info[0] == 2
