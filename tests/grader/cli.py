"""The command line: its options, and the report for one file."""

from __future__ import print_function

import argparse
import glob
import os
import sys
import unittest

from . import IS_PYTHON_2, PROJECT_DIRECTORY
from .child import run_child
from .gradebook import check_gradebook_path
from .holdout import load_test_rows
from .marking import collect_marks, submit_questions
from .pool import ProcessPool, count_usable_cpus
from .ranking import compare_files
from .student import append_hint
from .tasks import check_import, report_test_scores, submit_task

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from .marking import Question
    from .pool import Child

CHILD_COMMAND = [sys.executable, os.path.join(PROJECT_DIRECTORY, "test.py"), "--child"]


def main(questions, test_class, description):
    # type: (list[Question], Any, str) -> None
    """Run test.py, given its QUESTIONS, its SGDTest class, and the text for --help."""
    if sys.argv[1:2] == ["--child"]:
        run_child(sys.argv[2], test_class)
    else:
        try:
            _run_command(questions, test_class, description)
        except KeyboardInterrupt as interrupt:
            sys.exit("\nInterrupted%s" % interrupt)
        except (EnvironmentError, ValueError) as error:  # a file cannot be used
            sys.exit("error: %s" % error)


def find_default_sgd():
    # type: () -> str
    """Return the absolute path of ./sgd.py, or else of this project's sgd.py."""
    if os.path.exists("sgd.py"):
        return os.path.abspath("sgd.py")
    return os.path.join(PROJECT_DIRECTORY, "sgd.py")


def _run_command(questions, test_class, description):
    # type: (list[Question], Any, str) -> None
    """Run the command line.

    The exit status is 1 if a question fails. With --compare, it is 1 only if a file is
    not ranked.
    """
    if hasattr(sys.stdout, "reconfigure"):  # escape characters that it cannot encode
        sys.stdout.reconfigure(errors="backslashreplace")
    options, unittest_arguments = _parse_arguments(description)
    path = os.path.abspath(find_default_sgd() if options.sgd is None else options.sgd)
    if not options.compare:
        print("Grading " + path)
        sys.stdout.flush()
    if unittest_arguments:
        return _run_unittest(test_class, path, unittest_arguments)
    test_rows = None if options.test is None else load_test_rows(options.test)
    if options.csv is not None:
        check_gradebook_path(options.csv, options.compare, options.test)
    with ProcessPool(CHILD_COMMAND, options.timeout, options.jobs) as pool:
        if options.compare:
            has_passed = compare_files(
                pool, questions, options.compare, test_rows, options.csv
            )
        elif test_rows is not None:
            (report,) = _wait_or_exit(
                pool, submit_task(pool, report_test_scores, path, test_rows)
            )
            print(report)
            return
        else:
            has_passed = _grade_file(pool, questions, path)
    if not IS_PYTHON_2:
        print("The course grades on Python 2.7, where 1 / 2 is 0: grade there too.")
    if not has_passed:
        sys.exit(1)


def _parse_arguments(description):
    # type: (str) -> tuple[argparse.Namespace, list[str]]
    """Return the grader's options, and the remaining arguments, for unittest."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument(
        "--sgd",
        metavar="FILE",
        help="the file to grade (default: ./sgd.py, or else the one beside test.py)",
    )
    parser.add_argument(
        "--test", metavar="FILE", help="train on all of adult.data, and score on FILE"
    )
    parser.add_argument(
        "--compare",
        metavar="FILE",
        nargs="+",
        help="rank the files, by cross-validation or on --test. The baseline is the "
        "first one that is scored without an error",
    )
    parser.add_argument(
        "--csv",
        metavar="OUT",
        help="with --compare, also run the questions, and write a gradebook to OUT",
    )
    parser.add_argument(
        "--timeout",
        metavar="SECONDS",
        type=float,
        default=600,
        help="the timeout for each question and each training run (default: 600)",
    )
    parser.add_argument(
        "--jobs",
        metavar="N",
        type=int,
        default=count_usable_cpus(),
        help="the number of child processes that run at once (default: one per CPU)",
    )
    options, unittest_arguments = parser.parse_known_args()
    _check_arguments(options, unittest_arguments)
    if options.compare:
        options.compare = _expand_patterns(options.compare)
    return options, unittest_arguments


def _check_arguments(options, unittest_arguments):
    # type: (argparse.Namespace, list[str]) -> None
    """Exit with an error if an option is out of range, or two options conflict."""
    if options.compare and (options.sgd or unittest_arguments):
        sys.exit(
            "error: list every file after --compare, and add only --test, --csv, "
            "--timeout or --jobs; got " + " ".join(unittest_arguments or ["--sgd"])
        )
    if options.test is not None and unittest_arguments:
        sys.exit(
            "error: --test takes no unittest arguments; got " + unittest_arguments[0]
        )
    if options.csv is not None and not options.compare:
        sys.exit("error: --csv needs --compare FILE ...")
    if not options.timeout > 0:
        sys.exit("error: --timeout must be above 0; got %g" % options.timeout)
    if options.jobs < 1:
        sys.exit("error: --jobs must be at least 1; got %d" % options.jobs)
    for argument in unittest_arguments:
        if argument.endswith(".py"):
            sys.exit("error: to grade that file, write --sgd " + argument)


def _expand_patterns(arguments):
    # type: (list[str]) -> list[str]
    """Return the paths, with a pattern such as class/*.py replaced by its matches.

    Windows' shells do not expand patterns. Exits if a pattern matches nothing.
    """
    paths = []
    for argument in arguments:
        is_pattern = glob.has_magic(argument) and not os.path.exists(argument)
        matches = sorted(glob.glob(argument)) if is_pattern else [argument]
        if not matches:
            sys.exit("error: --compare: no file matches " + argument)
        paths += matches
    return paths


def _run_unittest(test_class, path, arguments):
    # type: (Any, str, list[str]) -> None
    """Run SGDTest in this process, and exit."""
    if IS_PYTHON_2:  # where unittest needs its options before the test names
        arguments = sorted(arguments, key=lambda argument: not argument.startswith("-"))
    test_class.sgd_path = path
    del sys.argv[1:]  # the student's file may parse them on import
    unittest.main(argv=sys.argv + arguments)


def _grade_file(pool, questions, path):
    # type: (ProcessPool, list[Question], str) -> bool
    """Print each question's marks and the total. Return True for full marks."""
    import_check = submit_task(pool, check_import, path)
    children = submit_questions(pool, questions, path)
    _wait_or_exit(pool, import_check)  # report an import error once, not seven times
    total, metrics = 0, ""
    for mark in collect_marks(pool, questions, children):
        title, max_marks = mark.question.title, mark.question.max_marks
        status = "FAILED  " + mark.message if mark.message else "ok"
        print("%-17s %2d/%-2d  %s" % (title, mark.earned, max_marks, status))
        sys.stdout.flush()
        total += mark.earned
        metrics += mark.metrics
    print("\n%sTotal: %d/100" % (metrics, total))
    return total == 100


def _wait_or_exit(pool, child):
    # type: (ProcessPool, Child) -> list[Any]
    """Return the values that a child sends. If it fails, exit with its error."""
    values, error, hint = pool.wait(child)
    if error:
        sys.exit("error: " + append_hint(error, hint))
    return list(values)
