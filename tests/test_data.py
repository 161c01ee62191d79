"""data.py: adult.data, splitting, and loading CSV, ARFF and DataFrames."""

import gzip
import hashlib
import json
import math
import os
import random
import re
import sys
import threading
import zipfile

import pytest
from conftest import ROOT, require_module, run_command

import data
import sgd

UCI_NAMES = (
    "age workclass fnlwgt education education-num marital-status occupation "
    "relationship race sex capital-gain capital-loss hours-per-week native-country "
    "salary"
).split()
KAGGLE_NAMES = [n.replace("-", ".").title().replace("Sex", "gender") for n in UCI_NAMES]
MISSPELLED_NAMES = [
    n.replace("marital", "Martial").replace("capital", "captial") for n in UCI_NAMES
]
GENERIC_NAMES = [f"V{i}" for i in range(15)]
HEADER = ",".join(data.COLUMNS)
ROW = "30,Private,1234,11th,7,Divorced,Sales,Unmarried,Black,Male,0,700,45,Cuba,>50K"
PARSED_ROW = dict(zip(data.COLUMNS, ROW.split(",")))


@pytest.fixture
def load_lines(tmp_path):
    """Return a function that writes lines to rows.csv and loads it."""

    def write_and_load(*lines, end="\n", encoding="utf-8"):
        path = tmp_path / "rows.csv"
        path.write_bytes(end.join(lines).encode(encoding))
        return data.load_csv(path)

    return write_and_load


def test_adult_data_checksum_matches_course_file():
    digest = hashlib.sha256((ROOT / "adult.data").read_bytes()).hexdigest()
    assert digest == "a063886afb8197b2d92cd6d1fb829321756db94ac2e66747c583014b256cc55a"


def test_load_adult_data_any_working_directory_gives_same_rows(
    rows, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    train, validation = data.load_adult_train_data(), data.load_adult_valid_data()
    assert data.load_adult_data() == rows and len(train) + len(validation) == len(rows)


def test_split_adult_data_gives_course_row_counts(rows):
    train, validation = data.split(rows, 0.9)
    assert (len(train), len(validation)) == (27145, 3017)
    assert sum(row["income"] == ">50K" for row in train) == 6757


ITEMS = [{"id": i, "label": i % 4 == 0} for i in range(400)]


def test_split_is_seeded_stratified_partition():
    train, validation = data.split(ITEMS, 0.29)
    assert sorted(train + validation, key=lambda item: item["id"]) == ITEMS
    assert (len(train), sum(item["label"] for item in train)) == (116, 29)
    assert data.split(ITEMS, 0.29)[0] == train != data.split(ITEMS, 0.29, seed=1)[0]


def test_folds_each_item_is_in_one_validation_list():
    folds = data.folds(ITEMS, 5)
    assert sorted(item["id"] for _, validation in folds for item in validation) == list(
        range(400)
    )
    for train, validation in folds:
        assert train == [item for item in ITEMS if item not in validation]
        assert (len(validation), sum(item["label"] for item in validation)) == (80, 20)
    assert data.folds(ITEMS, 5) == folds != data.folds(ITEMS, 5, seed=1)


@pytest.mark.parametrize(
    "function, item_count, argument",
    [(data.split, 9, 1), (data.split, 9, 80), (data.split, 0, 0.5)]
    + [(data.split, 1, 0.5), (data.folds, 9, 1), (data.folds, 3, 5)],
)
def test_split_and_folds_invalid_argument_raises(function, item_count, argument):
    with pytest.raises(ValueError):
        function(ITEMS[:item_count], argument)


def test_split_and_folds_mixed_label_types_give_same_result():
    label_types = [bool, int, float, require_module("numpy").bool_]
    mixed = [
        {**item, "label": label_types[i % 7 % 4](item["label"])}
        for i, item in enumerate(ITEMS)
    ]
    assert data.split(mixed, 0.29) == data.split(ITEMS, 0.29)
    assert data.folds(mixed) == data.folds(ITEMS)


def test_split_income_with_trailing_period_gives_same_split(rows):
    mixed = [{**r, "income": r["income"] + "." * (i % 2)} for i, r in enumerate(rows)]
    assert [r["fnlwgt"] for r in data.split(mixed)[1]] == [
        r["fnlwgt"] for r in data.split(rows)[1]
    ]


def test_split_singleton_class_goes_to_train():
    items = [{"label": False}] * 10 + [{"label": True}]
    assert {"label": True} in data.split(items)[0]


def test_split_numpy_integer_seed_matches_int():
    assert data.split(ITEMS, seed=require_module("numpy").int64(3)) == data.split(
        ITEMS, seed=3
    )


def test_load_adult_valid_data_rows_are_unchanged():
    weights = ",".join(row["fnlwgt"] for row in data.load_adult_valid_data())
    assert hashlib.sha256(weights.encode()).hexdigest()[:16] == "3e6a4557facd3ec8"


@pytest.mark.parametrize("seed", [0, 1, 42, "text"])
def test_split_and_folds_data_from_same_seed_is_unbiased(seed):
    rng = random.Random(seed)
    values = [rng.random() for _ in range(1000)]
    points = [{"features": [x], "label": rng.random() < x} for x in values]
    _, validation = data.split(points, seed=seed)
    assert sum(p["features"][0] < 0.5 for p in validation) in range(35, 66)
    # If the shuffle sorted by x, a fold would be every fifth of the sorted points.
    same_class = [{"features": [x], "label": True} for x in values]
    _, first_fold = data.folds(same_class, seed=seed)[0]
    assert sorted(p["features"][0] for p in first_fold) != sorted(values)[::5]


TEXT_LABELS = [
    ">50K",
    ">=50k",
    "<=50K",
    "<50k",
    "true",
    "FALSE",
    "> 50 K",
    "50K",
    "yes",
]
NUMERIC_LABELS = ["1", "0", "+1", "-0", "1.00", ".0", "1e0", "01", "2", "-1", "0.5"]


@pytest.mark.parametrize("template", ["{}", " {}.", "'{}'", "\t{}\r", ".{}"])
def test_parse_label_agrees_with_extract_features(template):
    cells = [
        template.format(x) for x in TEXT_LABELS + NUMERIC_LABELS + ["?", "", "nan"]
    ]
    for cell in cells + [True, False, 1, 0, 1.0, None, math.nan]:
        try:
            expected = sgd.extract_features([{"income": cell}], [])[0]["label"]
        except ValueError:
            expected = None
        actual = data.parse_label({"income": cell})
        assert (actual if isinstance(actual, bool) else None) is expected, cell


def test_split_row_with_custom_label_is_stratified_by_income(rows):
    _, validation = data.split([{**row, "label": "custom"} for row in rows])
    assert sum(row["income"] == ">50K" for row in validation) == 751


def test_parse_label_point_with_income_uses_label():
    assert data.parse_label({"features": [1], "label": True, "income": 0}) is True


def test_split_other_labels_are_stratified():
    _, validation = data.split([{"label": label} for label in ["a", "b", 2, 1] * 10])
    assert sorted(str(item["label"]) for item in validation) == ["1", "2", "a", "b"]


CUSTOM_VALUES = {
    "veteran": ["0", "1"],
    "case": ["Case A", "Case B", "# 3"],
    "weight_loss": ["", "", "3"],
    "note on age": ["", "moved to a new town"],
}


def make_random_table(rng, rows):
    """Return (header or None, each row's cells, whether load_csv must accept it)."""
    names = rng.choice(
        [None, data.COLUMNS, UCI_NAMES, KAGGLE_NAMES, MISSPELLED_NAMES, GENERIC_NAMES]
    )
    has_known_names = names in (data.COLUMNS, UCI_NAMES, KAGGLE_NAMES)
    headings = dict(zip(data.COLUMNS, names or data.COLUMNS))
    absent = rng.choice([[], [], ["fnlwgt"], ["education"], ["education_num"]])
    columns = [c for c in data.COLUMNS[:-1] if c not in absent]
    if names not in (None, GENERIC_NAMES) and rng.random() < 0.5:
        rng.shuffle(columns)
    is_binary_label, is_unnamed = rng.random() < 0.3, names in (None, GENERIC_NAMES)
    if "income" in rows[0]:
        label_index = rng.choice([len(columns), rng.randrange(len(columns))])
        # An unnamed 0/1 label is recognized only as the last column.
        columns.insert(
            len(columns) if is_binary_label and is_unnamed else label_index, "income"
        )
        if not is_binary_label and rng.random() < 0.3:
            headings["income"] = "bracket"
    custom_columns = rng.sample(sorted(CUSTOM_VALUES), rng.choice([0, 0, 1, 2]))
    if is_unnamed and "income" not in columns:
        custom_columns = []  # load_csv reads an unnamed 15th 0/1 column as the label
    for name in custom_columns:
        columns.insert(rng.choice([0, len(columns), rng.randrange(12)]), name)

    def make_cell(row, column):
        if column == "income" and is_binary_label:
            return str(int(row[column] == ">50K"))
        return (
            rng.choice(CUSTOM_VALUES[column])
            if column in custom_columns
            else row[column]
        )

    table = [[make_cell(row, column) for column in columns] for row in rows]
    header = names and [headings.get(column, column) for column in columns]
    return header, table, has_known_names or columns == data.COLUMNS


def add_index_and_header(rng, header, table):
    """Return the records, randomly adding an index column and a repeated header."""
    if rng.random() < 0.3:
        table = [[str(i)] + cells for i, cells in enumerate(table)]
        header = header and [rng.choice(["", "id", "Unnamed: 0"])] + header
    if header:
        table = [header] + table[:3] + [header] * rng.randrange(2) + table[3:]
    return table


def format_lines(rng, table):
    """Return CSV lines with a random delimiter, quoting, comments and titles."""
    delimiter = rng.choice([",", ", ", ";", "\t"])
    template = rng.choice(["{}", '"{}"', "{} "])
    suffix = rng.choice(["", "", delimiter])
    lines = [delimiter.join(map(template.format, cells)) + suffix for cells in table]
    comments = ["", " ", "|1x3 Cross validator", '% a "note']
    for extra_line in comments + ['# a "note', "Census data, 1994"]:
        if rng.random() < 0.3:
            padding = delimiter * rng.choice([0, len(table[0]) - 1])
            index = rng.randrange(len(lines) + 1) if extra_line in comments else 0
            lines.insert(index, extra_line + padding)
    return lines


def test_load_csv_random_layout_gives_same_points_or_raises(rows, load_lines):
    error_count = 0
    for seed in range(800):
        rng = random.Random(seed)
        sample = [dict(row) for row in rng.sample(rows, 6)]
        missing_column = rng.choice(
            ["age", "type_employer", "occupation", "capital_gain"]
        )
        rng.choice(sample)[missing_column] = rng.choice(["?", "", "NA"])
        if rng.random() < 0.3:
            sample = [{c: row[c] for c in data.COLUMNS[:-1]} for row in sample]
        header, table, must_load = make_random_table(rng, sample)
        lines = format_lines(rng, add_index_and_header(rng, header, table))
        end = rng.choice(["\n", "\r\n", "\r"])
        encoding = rng.choice(["utf-8", "utf-8-sig"])
        try:
            points = sgd.extract_features(
                load_lines(*lines, end=end, encoding=encoding)
            )
        except ValueError as error:
            assert not must_load, f"seed {seed}: {error}"
            error_count += 1
        else:
            assert points == sgd.extract_features(sample), f"seed {seed}"
    assert error_count > 0


@pytest.mark.parametrize(
    "lines",
    [
        [",".join(map(str, range(15))), ROW],
        ["," + ",".join(map(str, range(15))), "0," + ROW],
        [HEADER, "1," + ROW],
        ["row," + HEADER, "1," + ROW],
        ["# " + ",".join(data.COLUMNS[::-1]), ",".join(ROW.split(",")[::-1])],
        ["Adult", "Exported,2024-01-31", HEADER, ROW],
        ["# From UCI, by Becker, Kohavi, 1996, CC BY", HEADER, ROW],
        [HEADER + ",", HEADER + ",", ROW],
        ["\ufeff" + HEADER, "\ufeff" + HEADER, ROW],
        ["sep=;", ROW.replace(",", ";")],
        [HEADER.replace("income", ""), ROW],
        [HEADER.replace("income", "over_50K"), ROW],
        [HEADER.replace("marital", "civil"), ROW],
        ["Adult, from UCI, by Becker, Kohavi, 1996, CC BY, 32561, rows", HEADER, ROW],
        ["Age, sex, race, education, income" + "," * 10, HEADER, ROW],
        ["Adult, from UCI, by Becker, Kohavi, CC BY", ROW],
        [",".join(f"Column{i}" for i in range(15)), HEADER, ROW],
        [",".join(map(str, range(15))), HEADER, ROW],
        [HEADER, "  % a note", "\t| another", ROW],
    ],
)
def test_load_csv_layout_variant_gives_same_row(load_lines, lines):
    assert load_lines(*lines) == [PARSED_ROW]


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_load_csv_non_utf8_encoding_raises(load_lines, encoding):
    with pytest.raises(ValueError, match="rows.csv: the file must be UTF-8 text"):
        load_lines(HEADER + ",Town", ROW + ",São Paulo", encoding=encoding)


def test_load_csv_compressed_file_error_suggests_unpacking(tmp_path):
    (tmp_path / "gzip").write_bytes(gzip.compress(ROW.encode()))
    with zipfile.ZipFile(tmp_path / "zip", "w") as archive:
        archive.writestr("rows.csv", ROW)
    for name in ("gzip", "zip"):
        with pytest.raises(ValueError, match=f"{name}: .* UTF-8 text: unpack it"):
            data.load_csv(tmp_path / name)


@pytest.mark.parametrize("cell", ["Case A", '"% off"', "# 3", "年齢"])
def test_load_csv_text_in_first_column_keeps_rows(load_lines, cell):
    actual = load_lines("事例," + HEADER, *[cell + "," + ROW.replace(",0,", ",,")] * 2)
    assert actual == [{**PARSED_ROW, "capital_gain": "", "事例": cell.strip('"')}] * 2


def test_load_csv_first_row_without_numbers_is_not_header(load_lines):
    assert len(load_lines(re.sub(r"\b\d+\b", "?", ROW), ROW)) == 2


def test_load_csv_binary_column_is_label_only_by_name(load_lines):
    header, row = HEADER.replace("income", "veteran"), ROW.replace(">50K", "0")
    assert load_lines("bracket," + header, ">50K," + row) == [
        {**PARSED_ROW, "veteran": "0"}
    ]
    with pytest.raises(ValueError, match="named (.*)") as error:
        sgd.submission(sgd.extract_features(load_lines(header, row)))
    aliases = re.split(", | or ", str(error.value).split("named ")[1])
    assert len(aliases) == list(data.ALIASES.values()).count("income")
    for name in aliases:
        assert load_lines(header.replace("veteran", name), row)[0]["income"] == "0"
    assert "income" not in load_lines(header.replace("marital", "civil"), row)[0]


def test_load_csv_educationno_and_native_aliases_are_recognized(load_lines):
    header = HEADER.replace("education_num", "educationno").replace("country", "native")
    reversed_lines = [",".join(line.split(",")[::-1]) for line in (header, ROW)]
    assert load_lines(*reversed_lines) == [PARSED_ROW]


def test_load_csv_custom_column_is_kept(load_lines):
    assert load_lines(HEADER + ",Town", ROW + ',"A, B"') == [
        {**PARSED_ROW, "Town": "A, B"}
    ]


def test_load_csv_custom_last_column_is_not_income(load_lines):
    header, row = HEADER.replace("income", "Town"), ROW.replace(">50K", "Ely")
    assert load_lines(header, row) == [dict(zip(header.split(","), row.split(",")))]


def test_load_csv_partial_alias_match_is_custom_column(load_lines):
    actual = load_lines("weight_loss," + HEADER + ",age group", "3," + ROW + ",young")
    assert actual == [{**PARSED_ROW, "weight_loss": "3", "age group": "young"}]


@pytest.mark.parametrize("template", ["cap_{}", "Capital {}", "{}"])
@pytest.mark.parametrize("marital_heading", ["marital", "unrecognized"])
def test_load_csv_known_name_overrides_standard_order(
    load_lines, template, marital_heading
):
    swapped = ",".join(map(template.format, ["loss", "gain"]))
    header = HEADER.replace("capital_gain,capital_loss", swapped)
    lines = header.replace("marital", marital_heading), ROW.replace(",0,700", ",700,0")
    (row,) = load_lines(*lines)
    assert row.pop(marital_heading) == "Divorced"
    assert {**row, "marital": "Divorced"} == PARSED_ROW


@pytest.mark.parametrize("names", [data.COLUMNS, GENERIC_NAMES])
def test_load_csv_swapped_gain_and_loss_headings_raises(load_lines, names):
    def make_header(gain_heading, loss_heading):
        return ",".join([*names[:10], gain_heading, loss_heading, *names[12:]])

    gain, loss = "Capital Gain (USD)", "Capital Loss (USD)"
    assert load_lines(make_header(gain, loss), ROW) == [PARSED_ROW]
    for pair in [(loss, gain), (loss, "other"), ("other", gain)]:
        message = "gain column before the loss column; got %r and %r." % pair
        with pytest.raises(ValueError, match=re.escape(message)):
            load_lines(make_header(*pair), ROW)


@pytest.mark.parametrize(
    "columns",
    [
        [c for c in data.COLUMNS if c not in ("race", "sex")],
        ["age", "marital", "sex", "race", "income"],
        ["income", "age"],
    ],
)
def test_load_csv_column_subset_loads_and_default_rules_raise(load_lines, columns):
    row = {column: PARSED_ROW[column] for column in columns}
    rows = load_lines("Census", ",".join(columns), ",".join(row.values()))
    assert rows == [row] == data.load_frame(require_module("pandas").DataFrame([row]))
    rules = [rule for rule in sgd.FEATURES if set(rule.columns) <= set(columns)]
    expected = sgd.extract_features([PARSED_ROW], rules)
    assert sgd.extract_features(rows, rules) == expected
    required = {column for rule in sgd.FEATURES for column in rule.columns}
    missing = ", ".join(sorted(required - set(columns)))
    with pytest.raises(ValueError, match=rf"missing columns: {missing}\. "):
        sgd.extract_features(rows)


def test_load_csv_narrow_table_allows_empty_cells(load_lines):
    rows = load_lines("age,sex,gain,loss,income", "30,Male,,,>50K")
    assert rows[0]["capital_gain"] == ""


def test_load_csv_categorical_only_table_detects_headers(load_lines):
    assert load_lines("sex,income", "Male,>50K", "Female,<=50K") == [
        {"sex": "Male", "income": ">50K"},
        {"sex": "Female", "income": "<=50K"},
    ]
    with pytest.raises(ValueError, match="line 3: expected a data row; got a header"):
        load_lines("sex,income", "Male,>50K", "gender,pay")


def test_load_csv_empty_headings_get_unique_names(load_lines):
    first, second = load_lines(HEADER + ",,", ROW + ",,", ROW + ",,checked")
    assert first == {**PARSED_ROW, "column 16": "", "column 17": ""}
    assert second == {**first, "column 17": "checked"}


@pytest.mark.parametrize("country", ["Country", "Native"])
def test_load_csv_first_row_containing_alias_is_not_header(load_lines, country):
    assert len(load_lines(ROW.replace("Cuba", country), ROW)) == 2


def test_load_csv_numeric_heading_is_kept(load_lines):
    assert load_lines(HEADER + ",2020", ROW + ",3") == [{**PARSED_ROW, "2020": "3"}]


def test_load_csv_column_with_minority_of_incomes_is_not_label(load_lines):
    lines = [ROW.replace(">50K", note) for note in (">50K", "moved", "retired")]
    rows = load_lines(HEADER.replace("income", "note"), *lines)
    assert rows[0]["note"] == ">50K" and "income" not in rows[0]


def test_load_csv_comment_marker_after_empty_cell_keeps_row(load_lines):
    lines = ["a,b," + HEADER, ",% off," + ROW]
    assert load_lines(*[line.replace(",", "\t") for line in lines])[0]["b"] == "% off"


@pytest.mark.parametrize("step", [1, -1])
def test_load_csv_arff_attributes_name_columns_and_sparse_row_raises(load_lines, step):
    declarations = [f"@attribute '{name}' {{1,2,3,4}}" for name in UCI_NAMES[::step]]
    row = ",".join(ROW.split(",")[::step])
    preamble = ["% 48842 instances, 14 attributes", "% >50K, <=50K."]
    preamble += [f"@relation 'adult-R{list(range(15))}'"]
    assert load_lines(*preamble, *declarations, "@data", row, "%") == [PARSED_ROW]
    message = "line 17: expected dense ARFF; got a sparse row"
    for sparse_row in ("{0 30}", "{%s}" % ",".join(f"{i} 1" for i in range(15))):
        with pytest.raises(ValueError, match=message):
            load_lines(*declarations, "@data", sparse_row, row)


ARFF_HEADER = ["@relation towns", "@attribute 'home town' string"]
ARFF_HEADER += [f"@attribute {name} string" for name in UCI_NAMES] + ["@data"]


@pytest.mark.parametrize(
    "cell, expected",
    [
        ("'New York'", "New York"),
        ("'Paris, TX'", "Paris, TX"),
        (r"'Coeur d\'Alene'", "Coeur d'Alene"),
        (r"'a\\b\tc\n5\%'", "a\\b\tc\n5%"),
        ("""'% "a"'""", '% "a"'),
        ("'{a}'", "{a}"),
        ("''", ""),
        ('"Paris, TX"', "Paris, TX"),
        (r'"a ""b"" \"c\" 5%"', 'a "b" "c" 5%'),
        ("O'Fallon", "O'Fallon"),
    ],
)
def test_load_csv_arff_quoted_value_is_unquoted(load_lines, cell, expected):
    assert load_lines(*ARFF_HEADER, f"{cell},{ROW}") == [
        {**PARSED_ROW, "home town": expected}
    ]
    row = ROW.replace(",Cuba", f", {cell} ")
    assert load_lines(*ARFF_HEADER, "Ely," + row)[0]["country"] == expected


@pytest.mark.parametrize("comment", ["% checked", '% a,"b', "%it's, 'a"])
def test_load_csv_arff_comment_is_ignored(load_lines, comment):
    lines = [
        f"{line} {comment}" for line in [*ARFF_HEADER, "Ely," + ROW, "", "'Ely'," + ROW]
    ]
    assert load_lines(comment, *lines) == [{**PARSED_ROW, "home town": "Ely"}] * 2


@pytest.mark.parametrize("quote", ["'", '"'])
def test_load_csv_arff_unclosed_quote_raises(load_lines, quote):
    with pytest.raises(ValueError, match="line 20: a quote is not closed"):
        load_lines(*ARFF_HEADER, "Ely," + ROW, quote + "Ely," + ROW)


def test_load_csv_arff_below_csv_rows_raises(load_lines):
    with pytest.raises(ValueError, match="rows.csv: line "):
        load_lines(HEADER, ROW, *ARFF_HEADER, "Ely," + ROW)


def test_load_csv_apostrophe_in_csv_stays_text(load_lines):
    assert load_lines(HEADER + ",Town", ROW + ",'s-Hertogenbosch 5%")[0]["Town"] == (
        "'s-Hertogenbosch 5%"
    )


def test_load_frame_byte_strings_are_decoded():
    row = {**PARSED_ROW, "town": "São Paulo"}
    frame = require_module("pandas").DataFrame(
        [{c: text.encode() for c, text in row.items()}]
    )
    assert data.load_frame(frame) == [row]


@pytest.mark.parametrize("end", ["\n", "\r\n"])
def test_load_csv_multiline_quoted_cell_is_parsed(load_lines, end):
    lines = [HEADER + ",Note", ROW + ',"one,', "", '# ""two"""', ROW + ",three"]
    notes = ['one,\n\n# "two"', "three"]
    assert load_lines(*lines, end=end) == [
        {**PARSED_ROW, "Note": note} for note in notes
    ]


@pytest.mark.parametrize(
    "later_lines", [[], [ROW + ",b"], [ROW + ',"b"'], [ROW + ",b"] * 3000]
)
def test_load_csv_unclosed_quote_raises(load_lines, later_lines):
    with pytest.raises(ValueError, match="line 3: a quote is not closed"):
        load_lines(HEADER + ",Note", ROW + ",a", ROW + ',"a', *later_lines)


@pytest.mark.parametrize("header", [[], [HEADER]])
@pytest.mark.parametrize("age", ["####", "#N/A", "#30", "//30"])
def test_load_csv_comment_like_age_keeps_row(load_lines, header, age):
    line = age + ROW[2:]
    actual = [row["age"] for row in load_lines(*header, line, ROW, line)]
    assert actual == [age, "30", age]


def test_load_csv_id_with_hash_prefix_is_not_comment(load_lines):
    assert load_lines("id," + HEADER, "#17," + ROW, "#18," + ROW) == [PARSED_ROW] * 2
    with pytest.raises(ValueError, match="line 3: expected 16 cells; got 3$"):
        load_lines("id," + HEADER, "#17," + ROW, "#18,30,Private")


@pytest.mark.parametrize("header", [[], [HEADER]])
@pytest.mark.parametrize("index", [0, 1, 2])
def test_load_csv_truncated_row_raises_with_line_number(load_lines, header, index):
    for length in range(1, ROW.rindex(",")):
        lines = [ROW, ROW]
        lines.insert(index, ROW[:length])
        line_pattern = "[12]" if index == 0 and not header else len(header) + index + 1
        with pytest.raises(ValueError, match=f"rows.csv: line {line_pattern}: "):
            load_lines(*header, *lines)


def test_load_csv_truncated_row_starting_with_category_raises(load_lines):
    header, row = [",".join(line.split(",")[::-1][1:]) for line in (HEADER, ROW)]
    with pytest.raises(ValueError, match="line 3: expected 14 cells; got 2$"):
        load_lines(header, row, "Cuba,45")


@pytest.mark.parametrize(
    "headings",
    [
        ["height", "width", "depth", "mass"],
        [f"x{i}" for i in range(14)],
        [f"x{i}" for i in range(15)],
        ["age"] + [f"x{i}" for i in range(13)],
    ],
)
def test_load_csv_and_frame_other_table_keeps_columns(load_lines, tmp_path, headings):
    cells = [str(i) for i in range(len(headings) + 1)][::-1]
    expected = [dict(zip(headings + ["income"], cells))]
    assert load_lines(",".join(headings + ["target"]), ",".join(cells)) == expected
    frame = require_module("pandas").read_csv(tmp_path / "rows.csv")
    assert data.load_frame(frame) == expected


def test_load_csv_headerless_census_with_missing_sex_is_named(load_lines):
    assert load_lines(ROW.replace("Male", "?")) == [{**PARSED_ROW, "sex": "?"}]


@pytest.mark.parametrize(
    "lines",
    [
        ['30,Male,"check this', '40,Female,"ok"'],
        ['30,Male,"', '40,Female,"'],
        ['30,Male,"', "", "35,Male,b", '40,Female,"'],
        ['30,",a', '40,",b'],
        ['30,"Male, adult","', '40,Female,"'],
        ['30,Male,"last line'],
    ],
)
def test_load_csv_stray_quote_in_narrow_table_raises(load_lines, lines):
    with pytest.raises(ValueError, match="line 3: a quote is not closed"):
        load_lines("age,sex,note", "20,Male,a", *lines)


@pytest.mark.parametrize(
    "note",
    ["a," * 11 + "\nb", "a\n" + "b," * 11, "a;" * 50, "a\n", "a\n" + "b;c\n" * 9],
)
@pytest.mark.parametrize("padding", ["", " "])
def test_load_csv_quoted_cell_with_delimiters_loads(load_lines, note, padding):
    actual = load_lines("age,sex,note", f'30,Male,"{note}"{padding}')
    assert actual == [{"age": "30", "sex": "Male", "note": note.strip()}]


def test_load_csv_tab_delimited_with_many_commas_loads(load_lines):
    actual = load_lines("age\tnote", *["30\t" + "a," * 20] * 3)
    assert actual == [{"age": "30", "note": "a," * 20}] * 3


@pytest.mark.parametrize(
    "header, row",
    [
        ("ethnicity,town,income", "Native,Ely,<=50K"),
        ("ethnicity,town,age", "Native,Ely,"),
        ("store,town,label", "Target,Ely,yes"),
    ],
)
def test_load_csv_category_that_is_alias_does_not_replace_header(
    load_lines, header, row
):
    last_row = "a,b,30" if header.endswith("age") else "a,b,c"
    with pytest.raises(ValueError, match="line 2: expected a data row; got a header"):
        load_lines(header, row, last_row)


def test_load_csv_sparse_first_row_is_not_dropped_as_title(load_lines):
    with pytest.raises(ValueError, match="line 1: expected a complete data row; got 5"):
        load_lines(",Private,,11th,,Divorced,,,,Male,,,,,>50K", ROW)


def test_load_csv_arff_name_ends_at_brace(load_lines):
    lines = [
        "@attribute sex{Male,Female}",
        "@attribute age numeric",
        "@data",
        "Male,30",
    ]
    assert load_lines(*lines) == [{"sex": "Male", "age": "30"}]


NOT_CENSUS_MESSAGE = "expected census data .*; got no known column name"


@pytest.mark.parametrize(
    "lines, message",
    [
        ([], NOT_CENSUS_MESSAGE),
        ([HEADER], "expected data rows; got only a header"),
        (["<!DOCTYPE html>", "<html><body>Sign in</body></html>"], NOT_CENSUS_MESSAGE),
        (["version https://git-lfs.github.com/spec/v1", "size 39"], NOT_CENSUS_MESSAGE),
        (["length,width,species", "5.1,3.5,setosa"], NOT_CENSUS_MESSAGE),
        ([ROW.replace(",", " ")], "commas, semicolons or tabs"),
        ([ROW, HEADER, ROW], "line 2: expected a data row; got a header"),
        (
            ["?" + ROW[2:30], ROW],
            "line 1: expected a complete data row; got 6 non-empty",
        ),
        (
            [",".join(GENERIC_NAMES[:6]), "1,a,2,b,3,c"],
            "got 6 columns with no known name",
        ),
        (
            [HEADER + ",gender", ROW + ",Male"],
            r"one column for 'sex'; got \['sex', 'gender'\]",
        ),
        (
            [HEADER[:-6] + "real,guess", ROW + ",>50K"],
            r"one column for 'income'; got \['real', 'guess'\]",
        ),
        ([ROW.replace(",1234", "")], "expected headings .*; got 14 columns"),
        ([HEADER, ROW, "End of report"], "line 3: expected 15 cells; got 1$"),
        (
            [HEADER, ROW, "Total" + "," * 14],
            "line 3: expected at least 5 non-empty cells; got 1$",
        ),
        (
            [HEADER, ROW, ",".join(UCI_NAMES[::-1]), ROW],
            "line 3: expected a data row; got a header",
        ),
        ([HEADER, '% a, "b', ROW.replace("30", '"30"')], "line 2: "),
        ([HEADER, ROW, ROW + ",5"], "line 3: expected 15 cells; got 16$"),
        ([HEADER, ROW, ROW.replace(",", ";")], "line 3: expected 15 cells; got 1$"),
        ([HEADER, ROW.replace("Sales", '"Sales'), ROW], "line 2: a quote"),
    ],
)
def test_load_csv_invalid_file_error_names_file_and_cause(load_lines, lines, message):
    with pytest.raises(ValueError, match="rows.csv: .*" + message):
        load_lines(*lines)


def test_load_csv_pipe_over_max_bytes_raises(tmp_path, monkeypatch):
    monkeypatch.setattr(data, "MAX_BYTES", 1000)
    os.mkfifo(tmp_path / "pipe")
    write_text = (tmp_path / "pipe").write_text
    threading.Thread(target=write_text, args=[(ROW + "\n") * 20]).start()
    message = "pipe: the file must be at most 0 MB; got a larger one"
    with pytest.raises(ValueError, match=message):
        data.load_csv(tmp_path / "pipe")


LOAD_WITH_MEMORY_CAP = """
import resource, sys, data
resource.setrlimit(resource.RLIMIT_AS, (250 * 10**6, 250 * 10**6))
data.load_csv(sys.argv[1])
"""


@pytest.mark.skipif(sys.platform != "linux", reason="needs RLIMIT_AS")
@pytest.mark.parametrize("pattern", [b"12,", b"x", b"\0", b"\xff\0"])
def test_load_csv_huge_line_raises_within_memory_cap(python, tmp_path, pattern):
    path = tmp_path / "huge.csv"
    path.write_bytes(HEADER.encode() + b"\n" + pattern * 4 * 10**6)
    result = run_command(python, "-c", LOAD_WITH_MEMORY_CAP, path)
    assert result.stderr.splitlines()[-1].startswith(f"ValueError: {path}: ")


def test_load_csv_python2_gives_same_rows(load_lines, python2, tmp_path):
    lines = ["Données", HEADER + ",Note", ROW + ',"é', 'à"', ROW + ", b"]
    expected = load_lines(*lines, end="\r\n", encoding="utf-8-sig")
    code = "import data, json, sys; print(json.dumps(data.load_csv(sys.argv[1])))"
    assert (
        json.loads(run_command(python2, "-c", code, tmp_path / "rows.csv").stdout)
        == expected
    )


@pytest.mark.parametrize("names", [data.COLUMNS, UCI_NAMES, KAGGLE_NAMES, range(15)])
def test_load_frame_any_header_style_matches_load_csv(rows, names):
    frame = require_module("pandas").read_csv(ROOT / "adult.data", nrows=300)
    frame.columns = names
    assert data.load_frame(frame[::-2]) == rows[:300][::-2]


def test_load_frame_openml_and_shap_formats_are_parsed(rows):
    frame = require_module("pandas").read_csv(ROOT / "adult.data", nrows=50)
    frame.columns = UCI_NAMES[:-1] + ["class"]
    frame = frame.astype({"age": "float32", "occupation": "category"})
    frame.loc[0, ["age", "occupation"]] = math.nan
    expected = [{**rows[0], "age": "", "occupation": ""}] + rows[1:50]
    assert data.load_frame(frame) == expected
    shap_frame = frame.drop(columns=["fnlwgt", "education", "class"])
    shap_frame.columns = [
        c.replace("native-", "").replace("-", " ").title() for c in shap_frame
    ]
    unlabelled = [{**row, "income": "?"} for row in expected]
    points = sgd.extract_features(data.load_frame(shap_frame))
    assert points == sgd.extract_features(unlabelled)


def test_load_frame_keeps_every_row_and_named_index(rows):
    pandas = require_module("pandas")
    frame = pandas.DataFrame([rows[0], {}, dict(zip(data.COLUMNS, data.COLUMNS))])
    assert [row["age"] for row in data.load_frame(frame)] == ["39", "", "age"]
    assert data.load_frame(frame[:0]) == []
    frame = pandas.DataFrame(rows[:2])
    assert data.load_frame(frame.set_index(["sex", "income"])) == rows[:2]
    assert data.load_frame(frame.set_index("age", drop=False)) == rows[:2]
    for name in ("id", "respondent"):
        actual = data.load_frame(frame.rename_axis(name))
        assert actual == [{**rows[i], name: str(i)} for i in range(2)]
    frame.columns = range(15)
    assert data.load_frame(frame.rename_axis("id"))[1] == {**rows[1], "id": "1"}


def test_load_frame_split_and_folds_wrong_type_raises(rows):
    frame = require_module("pandas").DataFrame(rows[:20])
    for invalid in (rows[:2], "adult.data", frame["age"]):
        message = rf"must be a pandas DataFrame, .*; got .*\.{type(invalid).__name__}$"
        with pytest.raises(ValueError, match=message):
            data.load_frame(invalid)
    polars_frame = type("DataFrame", (), {"__module__": "polars.frame"})()
    with pytest.raises(ValueError, match=r"to_pandas\(\); got polars.frame.DataFrame"):
        data.load_frame(polars_frame)
    for function in (data.split, data.folds):
        with pytest.raises(ValueError, match="load_frame"):
            function(frame)
