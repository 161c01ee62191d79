"""The machinery behind test.py, which holds the questions. It runs on 2.7 and 3.

`python test.py` is the parent process, and never runs a student's file. For each task,
such as one question, it starts a child process: `test.py --child DIRECTORY`.

In the parent:
    cli                the options, and the report for one file
    marking            turns the questions' results into marks
    ranking            --compare
    gradebook          --csv
    holdout            loads the rows of --test
    pool               starts, times and stops children

In a child:
    child              the entry point, which also ends the process on request
    tasks              what a child can do. The parent queues these with submit_task
    workspace          a new directory for each run. The parent creates the first
    student            imports a student's file, and describes its failures
    training_checks    the checks of update and train
    feature_checks     the checks of extract_features
    submission_checks  one run of submission, or the median of five
    scoring            accuracy, log loss, and the reference model

With unittest's arguments there is no child, and the last five run in the parent.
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
