"""Write the gradebook, for --csv."""

import csv
import os
import sys

from . import PROJECT_DIRECTORY

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from . import Record
    from .marking import Question


def check_gradebook_path(path, graded_paths, test_path):
    # type: (str, list[str], str | None) -> None
    """Raise an error if path is source code or an input, or cannot be written."""
    inputs = graded_paths + [os.path.join(PROJECT_DIRECTORY, "adult.data")]
    inputs += [test_path] if test_path else []
    if path.endswith(".py") or any(_is_same_file(path, other) for other in inputs):
        raise ValueError("--csv must not be a .py file or an input file; got " + path)
    open(path, "ab").close()  # creates an empty file, but never truncates one


def _is_same_file(first, second):
    # type: (str, str) -> bool
    """Return True if two paths, which need not exist, name one file."""
    try:
        return os.path.samefile(first, second)
    except (OSError, AttributeError):  # 2.7 on Windows has no samefile
        paths = [os.path.normcase(os.path.realpath(path)) for path in (first, second)]
        return paths[0] == paths[1]


def write_gradebook(path, questions, records):
    # type: (str, list[Question], list[Record]) -> None
    """Write the records as UTF-8 CSV."""
    columns = (
        ["file", "total"]
        + [question.test_name for question in questions]
        + ["accuracy", "accuracy_std", "log_loss"]
        + ["difference", "noise", "verdict", "rank", "error"]
    )
    if sys.version_info[0] == 2:  # 2.7's csv module writes bytes
        file = open(path, "wb")
    else:
        file = open(path, "w", encoding="utf-8", errors="replace", newline="")
    with file:
        writer = csv.writer(file)
        writer.writerow(columns)
        for record in records:
            values = [record.get(column, "") for column in columns]
            writer.writerow([_format_gradebook_cell(value) for value in values])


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
