"""Load the rows of --test FILE, in the format that student code expects."""

import re
from operator import itemgetter

import data

TYPE_CHECKING = False
if TYPE_CHECKING:
    from . import Rows

# The same as in this project's own sgd.py, which the grader must not import
MISSING_VALUES = set(["", "?"] + "none nan na n/a #n/a <na> null unknown".split())


def load_test_rows(filename):
    # type: (str) -> Rows
    """Return a file's rows, normalized to the format of adult.data."""
    rows, adult_rows = data.load_csv(filename), data.load_adult_data()
    _normalize_cells(rows, adult_rows)
    _fill_education(rows, adult_rows)
    for row_number, row in enumerate(rows, 1):
        label = data.parse_label(row)
        if not isinstance(label, bool):
            raise ValueError(
                "%s: row %d: income must be >50K, <=50K, 1 or 0; got %r"
                % (filename, row_number, row.get("income", "?"))
            )
        row["income"] = ">50K" if label else "<=50K"
    return rows


def _normalize_cells(rows, adult_rows):
    # type: (Rows, Rows) -> None
    """Normalize the cells in place, so that student code can parse them.

    A missing value becomes "?", "39.0" becomes "39", and a category gets its spelling
    in adult.data.
    """
    cells = {cell for row in adult_rows for cell in row.values()}
    # Exclude the incomes, since >50K and <=50K differ only in punctuation.
    categories = [cell for cell in cells if not cell.isdigit() and "50K" not in cell]
    canonical = {_make_category_key(category): category for category in categories}
    for row in rows:
        for column, cell in row.items():
            if "".join(cell.lower().split()) in MISSING_VALUES:
                row[column] = "?"
            elif re.match(r"\d+\.0*$", cell):  # an integer, written as 39.0
                row[column] = cell.split(".")[0]
            else:
                row[column] = canonical.get(_make_category_key(cell), cell)


def _make_category_key(cell):
    # type: (str) -> str
    """Return a cell's letters and digits, in lower case."""
    return re.sub("[^a-z0-9]", "", cell.lower())


def _fill_education(rows, adult_rows):
    # type: (Rows, Rows) -> None
    """Add whichever of education and education_num the rows lack, from the other."""
    numbers = {row["education"]: row["education_num"] for row in adult_rows}
    categories = {number: category for category, number in numbers.items()}
    for row in rows:
        if "education" in row:
            row.setdefault("education_num", numbers.get(row["education"], "?"))
        elif "education_num" in row:
            row["education"] = categories.get(row["education_num"], "?")


def count_overlap(train_rows, test_rows):
    # type: (Rows, Rows) -> int
    """Count the test rows that equal a training row, in the columns that both have."""
    get_cells = itemgetter(*[name for name in train_rows[0] if name in test_rows[0]])
    train_cells = {get_cells(row) for row in train_rows}
    return sum(get_cells(row) in train_cells for row in test_rows)
