"""Read census files and DataFrames into rows, and split rows or points.

A row is a dict from column name to the cell's text. sgd.extract_features parses that
text, and turns a row into a point: {'features': [numbers], 'label': bool}. An item is
a row or a point. Its class is True for the income >50K, and False for <=50K.

This file runs on Python 2.7 and 3. Part 1 is all that the assignment needs.

1. The course's loaders, and splitting
2. Cross-validation and the paired test
3. Loading a file or a DataFrame
4. Parsing CSV into a header and records
5. Parsing ARFF into a header and records
6. Naming the columns, and building rows
"""

from __future__ import division

import codecs
import csv
import io
import math
import os
import random
import re
import string
import sys
from collections import Counter, defaultdict, namedtuple
from numbers import Integral

TYPE_CHECKING = False
if TYPE_CHECKING:  # only mypy reads this, for the "type:" comments
    from typing import Any, Callable, Iterable, Mapping, Sequence, TypeVar

    Row = dict[str, str]
    Cells = Sequence[str]
    Record = tuple[int, Cells]  # a CSV record's first line number, and its cells
    Item = TypeVar("Item", bound=Mapping[str, Any])
    Element = TypeVar("Element")

MAX_BYTES = 130 * 10**6  # about a million rows
MAX_LINE_LENGTH = 10**6  # characters

# The course's column names, in the standard order.
COLUMNS = """
    age type_employer fnlwgt education education_num marital occupation relationship
    race sex capital_gain capital_loss hr_per_week country income""".split()

# {known name, in lower case and without punctuation: the course's column name}
ALIASES = {
    "age": "age",
    "typeemployer": "type_employer",
    "workclass": "type_employer",
    "fnlwgt": "fnlwgt",
    "finalweight": "fnlwgt",
    "education": "education",
    "educationlevel": "education",
    "educationnum": "education_num",
    "educationalnum": "education_num",
    "educationno": "education_num",
    "marital": "marital",
    "maritalstatus": "marital",
    "martialstatus": "marital",  # a common misspelling
    "occupation": "occupation",
    "relationship": "relationship",
    "race": "race",
    "sex": "sex",
    "gender": "sex",
    "capitalgain": "capital_gain",
    "capgain": "capital_gain",
    "gain": "capital_gain",
    "capitalloss": "capital_loss",
    "caploss": "capital_loss",
    "loss": "capital_loss",
    "hrperweek": "hr_per_week",
    "hoursperweek": "hr_per_week",
    "country": "country",
    "native": "country",
    "nativecountry": "country",
    "income": "income",
    "salary": "income",
    "class": "income",
    "target": "income",
    "label": "income",
}
INDEX_NAMES = ["", "id", "index", "row", "unnamed0"]
HIGH_INCOMES = [">50k", ">=50k"]
LOW_INCOMES = ["<=50k", "<50k"]
# In a table without known names, either of these columns identifies the census.
SEXES = ["male", "female"]
RELATIONSHIPS = "husband wife own-child not-in-family unmarried other-relative".split()

MIN_NONEMPTY_CELLS = 5  # in a data row; column_count // 2 if that is smaller
WIDE_RECORD_CELLS = 12  # enough for a header or a data row, in any table


# ---- 1. The course's loaders, and splitting ----------------------------------------


def load_adult_data():
    # type: () -> list[Row]
    """Return all 30,162 rows of adult.data."""
    directory = os.path.dirname(os.path.abspath(__file__))
    if os.path.isdir(os.path.join(directory, "census_sgd_data")):  # installed by pip
        directory = os.path.join(directory, "census_sgd_data")
    return load_csv(os.path.join(directory, "adult.data"))


def load_adult_train_data():
    # type: () -> list[Row]
    """Return the 27,145 training rows: 90% of each class, always the same ones."""
    return _split_adult_data()[0]


def load_adult_valid_data():
    # type: () -> list[Row]
    """Return the 3,017 validation rows: those not in load_adult_train_data()."""
    return _split_adult_data()[1]


def _split_adult_data():
    # type: () -> tuple[list[Row], list[Row]]
    """Return the fixed split that grading results and saved models depend on."""
    return _split_stratified(load_adult_data(), 0.9, random.Random(0))


def split(items, share=0.9, seed=0):
    # type: (Iterable[Item], float, int) -> tuple[list[Item], list[Item]]
    """Return a stratified random split, as two lists: (train, validation).

    items: rows or points. Both lists keep their order.
    share: the fraction of each class that goes to train, between 0 and 1. The count
        is rounded down, but is at least 1. The default is 0.9.
    seed: the random seed, 0 by default. The result is identical on 2.7 and 3.

    Raises ValueError if share is out of range, or a list would be empty.
    """
    if not 0 < share < 1:
        raise ValueError("share must be between 0 and 1; got %r" % (share,))
    return _split_stratified(_to_item_list(items), share, _make_generator(seed))


def folds(items, k=5, seed=0):
    # type: (Iterable[Item], int, int) -> list[tuple[list[Item], list[Item]]]
    """Return k stratified folds, as a list of (train, validation) pairs of lists.

    items: rows or points. Each is in exactly one validation list.
    k: the number of folds, at least 2. The default is 5.
    seed: the random seed, 0 by default. The result is identical on 2.7 and 3.

    Raises ValueError if k is below 2, or above the number of items.
    """
    items = _to_item_list(items)
    if not 2 <= k <= len(items):
        raise ValueError(
            "k must be from 2 to len(items) = %d; got %r" % (len(items), k)
        )
    classes = _shuffle_by_class(items, _make_generator(seed))
    order = [i for indices in classes for i in indices]
    return [_partition_items(items, order[fold::k]) for fold in range(k)]


def _to_item_list(items):
    # type: (Iterable[Item]) -> list[Item]
    """Return the items as a list. Raise ValueError unless each is dict-like."""
    items = list(items)
    for item in items:
        if not hasattr(item, "get"):
            raise ValueError(
                "items must be a list of rows or points, such as load_frame(frame); "
                "got the item %.60r" % (item,)
            )
    return items


def _split_stratified(items, fraction, generator):
    # type: (list[Item], float, random.Random) -> tuple[list[Item], list[Item]]
    """Return (train, validation), with that fraction of each class in train."""
    validation_indices = []  # type: list[int]
    for indices in _shuffle_by_class(items, generator):
        train_count = int(len(indices) * fraction + 1e-9)  # in floats, 100 * .29 < 29
        validation_indices += indices[max(train_count, 1) :]
    return _partition_items(items, validation_indices)


def _shuffle_by_class(items, generator):
    # type: (list[Item], random.Random) -> list[list[int]]
    """Return the indices of each class's items, in a random order."""
    classes = defaultdict(list)
    for i in _shuffle_elements(range(len(items)), generator):
        classes[parse_label(items[i])].append(i)
    return [classes[label] for label in sorted(classes, key=repr)]


def _make_generator(seed):
    # type: (Any) -> random.Random
    """Return a seeded generator whose sequence differs from random.seed(seed)'s.

    If the caller generated the items after random.seed(seed), sort keys from that same
    sequence would order the items by value instead of shuffling them.
    """
    if isinstance(seed, Integral):
        seed = int(seed)  # random rejects NumPy's integers
    return random.Random(int(random.Random(seed).random() * 2**53))


def _shuffle_elements(elements, generator):
    # type: (Iterable[Element], random.Random) -> list[Element]
    """Return a shuffled list. Unlike random.shuffle, this is the same on 2.7 and 3."""
    return sorted(elements, key=lambda _: generator.random())


def is_point(item):
    # type: (Mapping[str, Any]) -> bool
    """Return True for a point, and False for a row."""
    return "features" in item and "label" in item


def parse_label(item):
    # type: (Mapping[str, Any]) -> bool | str
    """Return the class of a point, from its label, or of a row, from its income.

    The class is True or False for each spelling that sgd.extract_features accepts.
    Any other value is returned as normalized text, and so forms a class of its own.
    """
    key = "label" if is_point(item) or "income" not in item else "income"
    text = _normalize_label(item.get(key))
    if text in HIGH_INCOMES or text == "true":
        return True
    if text in LOW_INCOMES or text == "false":
        return False
    try:
        return {1.0: True, 0.0: False}.get(float(text), text)
    except ValueError:
        return text


def _normalize_label(label):
    # type: (object) -> str
    """Return a label in lower case, without whitespace, ' or a final period."""
    return "".join(("%s" % (label,)).lower().split()).replace("'", "").rstrip(".")


def _partition_items(items, indices):
    # type: (list[Item], list[int]) -> tuple[list[Item], list[Item]]
    """Return (the items not at the indices, the items at them), both in order."""
    validation_indices = set(indices)
    if not 0 < len(validation_indices) < len(items):
        raise ValueError(
            "train and validation must be non-empty; got %d validation items of %d"
            % (len(validation_indices), len(items))
        )
    train = [item for i, item in enumerate(items) if i not in validation_indices]
    return train, [items[i] for i in sorted(validation_indices)]


# ---- 2. Cross-validation and the paired test ---------------------------------------

RUN_COUNT = 5
Z_CRITICAL = 1.96  # two-sided 95% critical value of the normal distribution
T_CRITICAL = 2.78  # the same for Student's t, with RUN_COUNT - 1 degrees of freedom
MIN_MARGIN = 0.0001  # results are printed to four decimal places
MAX_CONCLUSIVE_MARGIN = 0.01

# The indices of the rows that one run trains on, in order, and of those that it scores.
# A duplicate row may be represented by the index of its first occurrence. In
# test_indices it always is, so that the index identifies its group of duplicates.
Run = namedtuple("Run", ["train_indices", "test_indices"])
PairedTest = namedtuple("PairedTest", ["difference", "margin", "verdict"])


def make_cross_validation_runs(rows):
    # type: (Sequence[Item]) -> list[Run]
    """Return a Run for each of five stratified folds, which score each row once.

    Duplicate rows share a fold, so that no row is both trained on and scored.
    """
    indices = _find_first_occurrences(rows)
    groups = [{"index": i, "label": parse_label(rows[i])} for i in sorted(set(indices))]
    runs = []
    for seed, (_, test_groups) in enumerate(folds(groups, RUN_COUNT)):
        test_group_ids = {group["index"] for group in test_groups}
        train_indices = [i for i in indices if i not in test_group_ids]
        test_indices = [i for i in indices if i in test_group_ids]
        runs.append(
            Run(_shuffle_elements(train_indices, _make_generator(seed)), test_indices)
        )
    return runs


def make_holdout_runs(train_rows, test_rows):
    # type: (Sequence[Item], Sequence[Item]) -> list[Run]
    """Return five Runs that train on all of train_rows and score all of test_rows.

    The training order differs, so the runs vary even if training has a fixed seed.
    """
    test_indices = _find_first_occurrences(test_rows)
    return [
        Run(
            _shuffle_elements(range(len(train_rows)), _make_generator(seed)),
            test_indices,
        )
        for seed in range(RUN_COUNT)
    ]


def _find_first_occurrences(rows):
    # type: (Sequence[Item]) -> list[int]
    """Return the index of each row's first occurrence: A, B, A gives [0, 1, 0]."""
    first_indices = {}  # type: dict[object, int]
    indices = []
    for index, row in enumerate(rows):
        key = frozenset((column, "%s" % (cell,)) for column, cell in row.items())
        indices.append(first_indices.setdefault(key, index))
    return indices


def compare_losses(losses, baseline_losses, runs):
    # type: (list[list[float]], list[list[float]], list[Run]) -> PairedTest
    """Test whether two models' log losses differ significantly.

    runs is the five Runs from make_cross_validation_runs or make_holdout_runs.
    losses[r][i] is one model's loss on the row runs[r].test_indices[i], and
    baseline_losses[r][i] is the other's. The result has these fields:

    difference: the mean of loss - baseline loss, so below 0 is better.
    margin: its 95% margin of error, printed as `noise`, and at least MIN_MARGIN. If
        all runs score the same rows, the margins over rows (sampling variance) and over
        runs (training variance) are independent, and add in quadrature. Over folds,
        the margin over runs includes sampling variance too, so the larger one is used.
    verdict: "better" or "worse" if abs(difference) exceeds the margin. Otherwise "no
        difference", or "inconclusive" if the margin is over 0.01.
    """
    run_differences = [
        [loss - baseline for loss, baseline in zip(run_losses, run_baseline_losses)]
        for run_losses, run_baseline_losses in zip(losses, baseline_losses)
    ]
    difference = compute_pooled_mean(run_differences)
    row_margin = _compute_row_margin(run_differences, runs)
    run_margin = _compute_run_margin(run_differences)
    if all(run.test_indices == runs[0].test_indices for run in runs):
        margin = max(math.hypot(row_margin, run_margin), MIN_MARGIN)
    else:
        margin = max(row_margin, run_margin, MIN_MARGIN)
    if round(abs(difference), 4) > round(margin, 4):  # rounded as they are printed
        verdict = "better" if difference < 0 else "worse"
    elif round(margin, 4) > MAX_CONCLUSIVE_MARGIN:
        verdict = "inconclusive"
    else:
        verdict = "no difference"
    return PairedTest(difference, margin, verdict)


def compute_pooled_mean(run_values):
    # type: (Sequence[Sequence[float]]) -> float
    """Return the mean of all the values of all the runs."""
    return sum(map(sum, run_values)) / sum(map(len, run_values))


def _compute_row_margin(run_differences, runs):
    # type: (list[list[float]], list[Run]) -> float
    """Return the margin of error over rows, from the cluster-robust standard error.

    A cluster is a row with its duplicates, in every run that scores it. So a row that
    all the runs score counts once, with its mean difference.
    """
    mean = compute_pooled_mean(run_differences)
    deviations = defaultdict(float)  # type: dict[int, float]
    for run, differences in zip(runs, run_differences):
        for index, difference in zip(run.test_indices, differences):
            deviations[index] += difference - mean
    sum_of_squares = sum(deviation**2 for deviation in deviations.values())
    return Z_CRITICAL * math.sqrt(sum_of_squares) / sum(map(len, run_differences))


def _compute_run_margin(run_differences):
    # type: (list[list[float]]) -> float
    """Return the margin of error over runs, as in a paired t-test."""
    run_means = [sum(differences) / len(differences) for differences in run_differences]
    mean = sum(run_means) / RUN_COUNT
    variance = sum((run_mean - mean) ** 2 for run_mean in run_means) / (RUN_COUNT - 1)
    return T_CRITICAL * math.sqrt(variance / RUN_COUNT)


# ---- 3. Loading a file or a DataFrame ----------------------------------------------


def load_csv(filename):
    # type: (str | os.PathLike[str]) -> list[Row]
    """Return the rows of the UTF-8 file at filename, which is CSV or dense ARFF.

    The delimiter is a comma, a semicolon or a tab. A file may have up to 130 MB, a line
    a million characters, and a cell 131,072.

    1. Blank lines, and lines that start with | or %, are ignored. The header, which is
       optional, is the first full-length line of names, unless a later line above the
       data has the same known names or more. Lines before it, such as a title, are a
       preamble, and are ignored too.
    2. Each later line must be a data row or a repeat of the header. A data row has a
       cell for each column, of which at least five are non-empty (half, in a table of
       under ten columns). A quoted cell may span lines, unless each of those lines
       has the delimiters of a whole row.
    3. Each heading is looked up in ALIASES, ignoring case and punctuation. Any other
       column is a custom column and keeps its heading, unless rule 4 or 5 names it. A
       first column is dropped as an index if its heading is in INDEX_NAMES, or if rule
       4 names the others by their cells. Any column may be absent.
    4. Columns are named by position if there are 14 besides the label, each known name
       is in the order of COLUMNS, and two feature names or the cells (such as Male and
       Female at sex's position) show that the table is the census. This is skipped if
       the header lacks only fnlwgt or one education column. It is an error if the
       heading at capital_gain's position contains "loss", or the reverse. Any other
       table must have at least one known name.
    5. The label, `income`, is the column with one of its aliases, or else the column
       whose cells are mostly >50K and <=50K. A column of 0 and 1 is the label only
       by its name, or as the 15th column of a table that has no known name.

    In ARFF, the @attribute lines are the header, values may have single quotes and
    backslash escapes, and % starts a comment anywhere outside quotes.

    Raises ValueError, with the filename and any line number, if a rule is violated.
    """
    with open(filename, "rb") as file:
        content = file.read(MAX_BYTES + 1)  # the extra byte detects an oversized file
    try:
        lines = _decode_lines(content)
        if _is_arff(lines):
            header, records = _parse_arff(lines)
        else:
            header, records = _find_table(_parse_records(lines))
        column_count = _count_columns(header, records)
        table = _validate_records(header, records, column_count)
        return _build_rows(_name_columns(header[:column_count], table), table)
    except ValueError as error:
        raise ValueError("%s: %s" % (filename, error))


def load_frame(frame):
    # type: (Any) -> list[Row]
    """Return a row for each row of frame, a pandas DataFrame, in the same order.

    Columns are named by rules 3 to 5 of load_csv. A named index is kept as a column,
    and a missing value becomes "". Raises ValueError if frame is not a DataFrame, or
    its columns cannot be named.
    """
    pandas = sys.modules.get("pandas")  # already imported, if frame is a DataFrame
    if pandas is None or not isinstance(frame, pandas.DataFrame):
        type_name = "%s.%s" % (type(frame).__module__, type(frame).__name__)
        raise ValueError(
            "frame must be a pandas DataFrame, as from to_pandas(); got " + type_name
        )
    index_names = [
        name
        for name in frame.index.names
        if name is not None and name not in frame.columns
    ]
    frame = frame.reset_index(index_names)  # which makes them the first columns
    header = [_to_text(name) for name in frame.columns]
    table = list(zip(*_convert_columns(frame)))  # type: list[Cells]
    names = _name_columns(header, table)
    if index_names and len(names) < len(header):  # a named index is not dropped
        names.insert(0, header[0])
    return _build_rows(names, table)


def _convert_columns(frame):
    # type: (Any) -> list[Cells]
    """Return the cells of each column of a DataFrame, with "" for a missing value."""
    columns = []  # type: list[Cells]
    for _, column in frame.items():
        values = zip(column.tolist(), column.isna().tolist())
        columns.append(["" if missing else _to_text(x) for x, missing in values])
    return columns


def _to_text(value):
    # type: (object) -> str
    """Return a value as a CSV file would have it: 39.0 becomes "39"."""
    if isinstance(value, bytes) and not isinstance(value, str):  # from scipy.io.arff
        value = value.decode("utf-8")
    return "%.15g" % value if isinstance(value, float) else ("%s" % (value,)).strip()


# ---- 4. Parsing CSV into a header and records ---------------------------------------

NUMBER_PATTERN = re.compile(r"[-+]?\d+(\.\d*)?$")
PUNCTUATION_PATTERN = re.compile(
    "[%s]" % re.escape(string.punctuation + string.whitespace)
)
COMMENT_MARKERS = ("|", "%")
UNCLOSED_QUOTE_MESSAGE = "line %d: a quote is not closed"


def _decode_lines(content):
    # type: (bytes) -> list[str]
    """Return a file's lines, in the string type that the csv module takes."""
    if len(content) > MAX_BYTES:
        raise ValueError(
            "the file must be at most %d MB; got a larger one: split it"
            % (MAX_BYTES / 1e6)
        )
    content = content.replace(codecs.BOM_UTF8, b"")  # concatenated files have several
    text = io.TextIOWrapper(io.BytesIO(content), "utf-8")
    try:  # bounded reads, as csv needs 20 times a line's size in memory to split it
        lines = list(iter(lambda: text.readline(MAX_LINE_LENGTH), ""))
    except UnicodeDecodeError:
        raise ValueError(
            "the file must be UTF-8 text: unpack it, or save it as CSV (UTF-8)"
        )
    if sys.version_info[0] == 2:  # 2.7's csv module reads bytes
        return [line.encode("utf-8") for line in lines]
    return lines


class _StripCache(dict):  # type: ignore[type-arg]
    """cache[cell] is cell.strip(). Equal cells share one string, to save memory."""

    def __missing__(self, cell):  # dict calls this on a cache miss
        # type: (str) -> str
        text = self[cell] = cell.strip()
        return text


def _parse_records(lines):
    # type: (list[str]) -> list[Record]
    """Return a Record for each CSV record that is neither blank nor a comment."""
    delimiter = _detect_delimiter(lines)
    # After an unclosed quote, csv reads the following lines into one cell, so check
    # multi-line records. An extra blank line makes that work for the last line too.
    lines = lines + ["\n"]
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
    strip = _StripCache().__getitem__  # a memoized str.strip
    records = []  # type: list[Record]
    first_line = 1  # of the current record
    try:
        for raw_cells in reader:
            cells = tuple(map(strip, raw_cells))
            is_multiline = reader.line_num > first_line
            if is_multiline:
                record_lines = lines[first_line - 1 : reader.line_num]
                _check_quotes(record_lines, delimiter, first_line)
            has_marker = cells and cells[0][:1] in COMMENT_MARKERS and not is_multiline
            is_comment = has_marker and lines[first_line - 1].lstrip()[0] != '"'
            if any(cells) and not is_comment:
                records.append((first_line, cells))
            first_line = reader.line_num + 1
    except csv.Error as error:
        message = UNCLOSED_QUOTE_MESSAGE % first_line
        raise ValueError("%s, or this is not CSV text (%s)" % (message, error))
    return records


def _detect_delimiter(lines):
    # type: (list[str]) -> str
    """Return the delimiter that gives the records the most consistent cell count."""
    sample = [line for line in lines[:1000] if not line.startswith(COMMENT_MARKERS)]
    return max(
        [",", ";", "\t"], key=lambda delimiter: _score_delimiter(sample, delimiter)
    )


def _score_delimiter(lines, delimiter):
    # type: (list[str], str) -> tuple[float, int]
    """Return (fraction of records, cell count) for the commonest count of 2 or more.

    The number of such records would favor a wrong delimiter, which splits a multi-line
    cell into several records.
    """
    counts = Counter()  # type: Counter[int]
    try:
        for cells in csv.reader(lines, delimiter=delimiter, skipinitialspace=True):
            counts[len(cells)] += 1
    except csv.Error:  # _parse_records reports it, if this delimiter is chosen
        pass
    record_count = sum(counts.values())
    scores = [
        (counts[length] / record_count, length) for length in counts if length > 1
    ]
    return max(scores or [(0.0, 0)])


def _check_quotes(lines, delimiter, line_number):
    # type: (list[str], str, int) -> None
    """Raise ValueError if a record's lines may be rows, merged by stray quotes."""
    message = UNCLOSED_QUOTE_MESSAGE % line_number
    # Strict parsing would also refuse a space after a closing quote, so remove those.
    lines = [re.sub('" +(?=%s|$)' % delimiter, '"', line) for line in lines]
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True)
    try:
        cells = next(reader)
    except csv.Error:
        raise ValueError(message)
    if _has_row_on_each_line(cells, delimiter):  # as between two ditto marks
        raise ValueError(message + " on that line, and each quoted line is a whole row")


def _has_row_on_each_line(cells, delimiter):
    # type: (Cells, str) -> bool
    """Return True if each line of a multi-line record has a whole row's delimiters."""
    # Delimiters in a single-line cell were properly quoted, so do not count them.
    text = delimiter.join('"%s"' % cell if "\n" in cell else "" for cell in cells)
    counts = {line.count(delimiter) for line in text.split("\n") if line.strip()}
    return len(cells) > 1 and counts == {len(cells) - 1}


def _find_table(records):
    # type: (list[Record]) -> tuple[Cells, list[Record]]
    """Return the header, of empty strings if there is none, and the later records."""
    # The last records are data rows, so they show how many cells a row has.
    max_count = max([0] + [_count_nonempty(cells) for _, cells in records[-20:]])
    min_cells = min(max_count, WIDE_RECORD_CELLS)
    has_numbers = any(_has_number(cells) for _, cells in records[-20:])
    header, start = (), 0  # type: tuple[Cells, int]
    for i, (_, cells) in enumerate(records):
        if _is_preamble(cells, min_cells):
            continue
        if not _is_header(cells):
            break  # at the first data row, whose i and cells are used below
        if not header or _replaces_header(cells, header, has_numbers):
            header, start = cells, i + 1
    if min_cells < MIN_NONEMPTY_CELLS and not _find_known_names(header):
        raise ValueError(
            "expected census data delimited by commas, semicolons or tabs; got no "
            "known column name and no row of %d cells" % MIN_NONEMPTY_CELLS
        )
    if header:
        return _add_index_heading(header, records[start:]), records[start:]
    _check_preamble(records[:i], len(cells))
    return [""] * len(cells), records[i:]


def _replaces_header(cells, header, has_numbers):
    # type: (Cells, Cells, bool) -> bool
    """Return True if cells is the real header, and the earlier header only a title.

    It must have all of header's known names. If has_numbers is False, data rows
    resemble headers, so cells needs two known names: a value such as Native is one.
    """
    names, header_names = _find_known_names(cells), _find_known_names(header)
    return set(names) >= set(header_names) and (has_numbers or len(names) >= 2)


def _check_preamble(preamble, row_length):
    # type: (list[Record], int) -> None
    """Raise ValueError if a headerless file's preamble may have an incomplete row."""
    for line_number, cells in preamble:
        cell_count = _count_nonempty(cells)
        is_long = cell_count >= MIN_NONEMPTY_CELLS and not cells[0].startswith("#")
        is_row_like = _has_number(cells) or len(cells) >= row_length
        if NUMBER_PATTERN.match(cells[0]) or (is_long and is_row_like):
            raise ValueError(
                "line %d: expected a complete data row; got %d non-empty cells"
                % (line_number, cell_count)
            )


def _count_nonempty(cells):
    # type: (Cells) -> int
    """Count the cells that are not empty."""
    return len(cells) - cells.count("")


def _find_known_names(cells):
    # type: (Cells) -> list[str]
    """Return the course's column name for each cell that is in ALIASES."""
    return [ALIASES[name] for name in map(_normalize_name, cells) if name in ALIASES]


def _has_number(cells):
    # type: (Cells) -> bool
    """Return True if any cell is a number."""
    return any(NUMBER_PATTERN.match(cell) for cell in cells)


def _is_preamble(cells, min_cells):
    # type: (Cells, int) -> bool
    """Return True if a record has under min_cells cells, or too few non-empty ones."""
    return len(cells) < min_cells or _count_nonempty(cells) <= min_cells / 2


def _is_header(cells):
    # type: (Cells) -> bool
    """Return True if a full-length record is a header, and False for a data row."""
    nonempty = [cell for cell in cells if cell]
    if nonempty[:5] in (list("01234"), list("12345")):  # pandas' default headings
        return True
    if _has_number(cells):  # a data row, unless many cells are names: age,...,2020
        return len(_find_known_names(cells)) >= MIN_NONEMPTY_CELLS
    if _find_known_names(cells):
        return True
    # There are no names and no numbers. Headings are unique, as in V1,V2,V3. A data row
    # whose numbers are all missing repeats one marker, as in ?,Private,?,Masters.
    later_cells = cells[1:]  # an empty first heading may match an empty last one
    return len(set(later_cells)) == len(later_cells)


def _add_index_heading(header, records):
    # type: (Cells, list[Record]) -> Cells
    """Add the heading of the index column, if it is omitted as by R's write.table."""
    if not records:
        return header
    _, first_cells = records[0]
    is_one_longer = len(first_cells) == len(header) + 1 and first_cells[-1] != ""
    if (
        is_one_longer
        and NUMBER_PATTERN.match(first_cells[0])
        and NUMBER_PATTERN.match(first_cells[1])
    ):
        return [""] + list(header)
    return header


def _count_columns(header, records):
    # type: (Cells, list[Record]) -> int
    """Count the columns, excluding the empty ones that trailing delimiters add."""
    for index in reversed(range(len(header))):
        values = (cells[index] for _, cells in records if index < len(cells))
        if header[index] or any(values):
            return index + 1
    return 0


def _validate_records(header, records, column_count):
    # type: (Cells, list[Record], int) -> list[Cells]
    """Return the cells of each data row. Raise ValueError by rule 2 of load_csv."""
    table = []
    min_count = min(MIN_NONEMPTY_CELLS, column_count // 2)
    for line_number, cells in records:
        if cells == header:
            continue
        if len(cells) < column_count or any(cells[column_count:]):
            raise ValueError(
                "line %d: expected %d cells; got %d"
                % (line_number, column_count, len(cells))
            )
        if not all(cells) and _count_nonempty(cells) < min_count:
            raise ValueError(
                "line %d: expected at least %d non-empty cells; got %d"
                % (line_number, min_count, _count_nonempty(cells))
            )
        # isdigit is a fast path: most data rows start with an age.
        if not cells[0].isdigit() and _is_extra_header(cells):
            raise ValueError("line %d: expected a data row; got a header" % line_number)
        table.append(cells[:column_count])
    if not table:
        raise ValueError("expected data rows; got only a header")
    return table


def _is_extra_header(cells):
    # type: (Cells) -> bool
    """Return True if a record below the header has column names too."""
    return not _has_number(cells) and bool(_find_known_names(cells))


# ---- 5. Parsing ARFF into a header and records --------------------------------------

# ARFF is Weka's format: @attribute lines, then @data, then rows much like CSV's.
ARFF_QUOTED = r"'(?:\\.|[^\\'])*'" + "|" + r'"(?:\\.|""|[^\\"])*"'
ARFF_ATTRIBUTE = re.compile(
    r"\s*@attribute\s+(%s|[^\s{]+)" % ARFF_QUOTED, re.IGNORECASE
)
# A comment, or a delimiter and the quoted value or unclosed single quote after it
ARFF_TOKEN = re.compile(r"%%.*|((?:^|[,;\t]) *)(%s|')" % ARFF_QUOTED)
ARFF_ESCAPES = {
    r"\n": "\n",
    r"\r": "\r",
    r"\t": "\t",
    r"\\": "\\",
    r"\%": "%",
    r"\'": "'",
    r"\"": '"',
    '""': '"',
}


def _is_arff(lines):
    # type: (list[str]) -> bool
    """Return True if an @attribute line comes before any CSV header or data row."""
    for line in lines:
        if ARFF_ATTRIBUTE.match(line):
            return True
        cell_count = _count_nonempty(re.split("[,;\t]", line.strip()))
        if cell_count >= MIN_NONEMPTY_CELLS and line.lstrip()[0] not in "%|#@":
            break
    return False


def _parse_arff(lines):
    # type: (list[str]) -> tuple[Cells, list[Record]]
    """Return the names on the @attribute lines, and the records below @data."""
    header = []  # type: list[str]
    for line_number, line in enumerate(lines, 1):
        attribute = ARFF_ATTRIBUTE.match(line)
        keyword = line.partition("%")[0].strip().lower()
        if attribute:
            header.append(_unquote_arff(attribute.group(1)))
        elif keyword == "@data":
            break
        elif header and keyword:
            raise ValueError(
                "line %d: expected @attribute or @data; got %.60r"
                % (line_number, line.strip())
            )
    csv_lines = ["\n"] * line_number  # blank up to @data, to preserve line numbers
    for line in lines[line_number:]:
        csv_lines.append(_convert_arff_line(line, len(csv_lines) + 1))
    return header, _parse_records(csv_lines)


def _convert_arff_line(line, line_number):
    # type: (str, int) -> str
    """Return an ARFF data line with CSV's quoting, and without its comment."""
    if line.lstrip().startswith("{"):
        raise ValueError("line %d: expected dense ARFF; got a sparse row" % line_number)

    def convert_token(match):
        # type: (re.Match[str]) -> str
        delimiter, quoted = match.groups()
        if quoted is None:  # a comment
            return ""
        if quoted == "'":
            raise ValueError(UNCLOSED_QUOTE_MESSAGE % line_number)
        return '%s"%s"' % (delimiter, _unquote_arff(quoted).replace('"', '""'))

    return ARFF_TOKEN.sub(convert_token, line)


def _unquote_arff(text):
    # type: (str) -> str
    """Return a name or a value without its quotes and backslash escapes, if any."""
    if text[0] not in "'\"":
        return text
    escape = r"\\.|" + text[0] * 2  # a doubled quote is an escape too, as in CSV
    return re.sub(escape, lambda m: ARFF_ESCAPES.get(m.group(), m.group()), text[1:-1])


# ---- 6. Naming the columns, and building rows ---------------------------------------


def _name_columns(header, table):
    # type: (Cells, list[Cells]) -> list[str]
    """Return the columns' names, by rules 3 to 5 of load_csv.

    A leading row index is omitted, and the result is then one shorter than header.
    """
    # For the header Age, Gender, town, this gives ["age", "sex", ""].
    names = [ALIASES.get(_normalize_name(heading), "") for heading in header]
    if "income" not in names:
        for index in range(len(header)):
            if not names[index] and _majority_matches(_is_income, table, index):
                names[index] = "income"
    if _starts_with_index(header, names, table):
        header, names = header[1:], names[1:]
    standard_names = _match_standard_order(header, names, table)
    if standard_names:
        _check_gain_loss_order(dict(zip(standard_names, header)))
        names = standard_names
    elif not _find_known_names(header):
        raise ValueError(
            "expected headings such as age, sex or label, or the census's 14 columns "
            "in order besides any label; got %d columns with no known name" % len(names)
        )
    for index, heading in enumerate(header):  # the remaining columns are custom
        names[index] = names[index] or heading or "column %d" % (index + 1)
    _check_unique_names(names, header)
    return names


def _check_unique_names(names, header):
    # type: (Cells, Cells) -> None
    """Raise ValueError if two columns have the same name."""
    for name in names:
        if names.count(name) > 1:
            headings = [
                heading for heading, other in zip(header, names) if other == name
            ]
            raise ValueError(
                "expected one column for %r; got %r. Rename one" % (name, headings)
            )


def _normalize_name(name):
    # type: (str) -> str
    """Return a column name in lower case, without whitespace or punctuation."""
    return PUNCTUATION_PATTERN.sub("", name.lower())


def _is_income(cell):
    # type: (str) -> bool
    """Return True if a cell is a spelling of >50K or <=50K."""
    return _normalize_label(cell) in HIGH_INCOMES + LOW_INCOMES


def _majority_matches(predicate, table, index):
    # type: (Callable[[str], object], list[Cells], int) -> bool
    """Return True if predicate holds for most of a column's non-missing cells."""
    counts = Counter(cells[index] for cells in table)
    del counts[""], counts["?"]
    match_count = sum(count for cell, count in counts.items() if predicate(cell))
    return match_count > sum(counts.values()) / 2


def _starts_with_index(header, names, table):
    # type: (Cells, Cells, list[Cells]) -> bool
    """Return True if the first column is a row index."""
    if len(header) < 2 or names[0]:
        return False
    if any(header) and _normalize_name(header[0]) in INDEX_NAMES:
        return True
    # Without names, it is an index only if the columns after it are the census's.
    is_unnamed = set(names) <= {"", "income"}
    return is_unnamed and bool(_match_standard_order(header[1:], names[1:], table))


def _match_standard_order(header, names, table):
    # type: (Cells, Cells, list[Cells]) -> list[str] | None
    """Return the standard names if rule 4 of load_csv applies, or else None."""
    standard_names = COLUMNS[:-1]  # all but the label
    known_features = set(standard_names) & set(names)
    # Tables often omit fnlwgt and one education column. If no other name is missing,
    # the columns at those positions may be custom columns, so do not rename them.
    missing = set(standard_names) - known_features - {"fnlwgt"}
    if missing in [set(), {"education"}, {"education_num"}]:
        return None
    if "income" in names:
        standard_names.insert(names.index("income"), "income")
    elif len(names) == len(COLUMNS) and not _find_known_names(header):
        standard_names.append("income")
    is_aligned = len(names) == len(standard_names) and all(
        name in ("", expected) for name, expected in zip(names, standard_names)
    )
    if not is_aligned:
        return None
    is_census = len(known_features) >= 2 or _has_census_cells(standard_names, table)
    return standard_names if is_census else None


def _has_census_cells(names, table):
    # type: (Cells, list[Cells]) -> bool
    """Return True if the table's cells are the census's, were its columns so named."""
    # Count from the last column, since names omits a leading index.
    indices = {name: index - len(names) for index, name in enumerate(names)}
    if _majority_matches(NUMBER_PATTERN.match, table, indices["type_employer"]):
        return False  # that column is categorical, so the names are misaligned

    def has_categories(name, categories):
        # type: (str, list[str]) -> bool
        return _majority_matches(
            lambda cell: _normalize_label(cell) in categories, table, indices[name]
        )

    return has_categories("sex", SEXES) or has_categories("relationship", RELATIONSHIPS)


def _check_gain_loss_order(headings):
    # type: (dict[str, str]) -> None
    """Raise ValueError if the headings of gain and loss suggest they are swapped."""
    gain, loss = headings["capital_gain"], headings["capital_loss"]
    if "loss" in gain.lower() or "gain" in loss.lower():
        raise ValueError(
            "expected the gain column before the loss column; got %r and %r. Name them "
            "capital_gain and capital_loss" % (gain, loss)
        )


def _build_rows(names, table):
    # type: (Cells, list[Cells]) -> list[Row]
    """Return a dict for each row of the table."""
    named_cells = slice(-len(names), None)  # skips a leading index, which has no name
    return [dict(zip(names, cells[named_cells])) for cells in table]
