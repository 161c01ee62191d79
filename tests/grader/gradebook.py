"""Write the gradebook, for --csv."""

import codecs
import csv
import os
import sys

from . import PROJECT_DIRECTORY

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from . import Record
    from .marking import Question

RANKING_COLUMNS = "accuracy accuracy_std log_loss difference noise verdict rank".split()


def check_gradebook_path(path, graded_paths, test_path):
    # type: (str, list[str], str | None) -> None
    """Raise an error if path ends in .py, names an input file, or is not writable."""
    inputs = graded_paths + [os.path.join(PROJECT_DIRECTORY, "adult.data")]
    inputs += [test_path] if test_path else []
    for output in [path, _get_partial_path(path)]:
        is_input = any(_is_same_file(output, input_path) for input_path in inputs)
        if is_input or output.lower().endswith(".py"):
            raise ValueError(
                "--csv must not be a .py file or an input file; got " + output
            )
    is_new = not os.path.exists(path)
    open(path, "ab").close()  # creates an empty file, but never truncates one
    if is_new:
        os.remove(os.path.realpath(path))  # for a symlink, only its new target


def _is_same_file(first, second):
    # type: (str, str) -> bool
    """Return True if two paths, which need not exist, name one file."""
    try:
        return os.path.samefile(first, second)
    except (OSError, AttributeError):  # 2.7 on Windows has no samefile
        paths = [os.path.normcase(os.path.realpath(path)) for path in (first, second)]
        return paths[0] == paths[1]


def _get_partial_path(path):
    # type: (str) -> str
    """Return grades.partial.csv for grades.csv."""
    stem, extension = os.path.splitext(path)
    return stem + ".partial" + extension


def write_partial_gradebook(path, questions, records):
    # type: (str, list[Question], list[Record]) -> None
    """Write the finished records to path's .partial file, and say so on stderr."""
    partial_path = _get_partial_path(path)
    write_gradebook(partial_path, questions, records)
    sys.stderr.write(
        "Wrote the %d finished file(s) to %s, ranked among themselves.\n"
        % (len(records), partial_path)
    )


def write_gradebook(path, questions, records):
    # type: (str, list[Question], list[Record]) -> None
    """Write the records as UTF-8 CSV, with the byte order mark that Excel needs."""
    question_columns = [question.test_name for question in questions]
    columns = ["file", "total"] + question_columns + RANKING_COLUMNS + ["error"]
    rows = [_build_row(record, columns) for record in records]
    if sys.version_info[0] == 2:  # 2.7's csv module writes bytes
        file = open(path, "wb")
        file.write(codecs.BOM_UTF8)
    else:
        file = open(path, "w", encoding="utf-8-sig", errors="replace", newline="")
    with file:
        csv.writer(file).writerows([columns] + rows)


def _build_row(record, columns):
    # type: (Record, list[str]) -> list[Any]
    """Return a record's cell for each column. `error` has a line for each failure."""
    values = dict(record, total=sum(mark.earned for mark in record["marks"]))
    failures = [record["run_error"]] if record["run_error"] else []
    for mark in record["marks"]:
        values[mark.question.test_name] = mark.earned
        if mark.message:
            failures.append("%s: %s" % (mark.question.title, mark.message))
    values["error"] = "\n".join(" ".join(text.splitlines()) for text in failures)
    return [_format_gradebook_cell(values.get(column, "")) for column in columns]


def _format_gradebook_cell(value):
    # type: (Any) -> Any
    """Round a float, and escape text that a spreadsheet would take for a formula."""
    if isinstance(value, float):
        return "%.6f" % value
    if isinstance(value, str):
        if sys.version_info[0] == 2:  # where a str may hold any bytes
            value = value.decode("utf-8", "replace").encode("utf-8")
        return "'" + value if value.startswith(("=", "+", "-", "@")) else value
    return value
