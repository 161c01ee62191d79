"""test.py: the marks and messages for correct and incorrect solutions."""

import re
import shutil
import sys

import pytest
from conftest import ROOT, require_module, run_command
from grader import holdout
from solutions import (
    BASE_SOURCE,
    CORRECT_TRAINING,
    CORRECT_VARIANTS,
    DATA_LINES,
    EXTRA_FEATURES,
    GRADER_COMMAND,
    HEADER,
    INCORRECT_FEATURES,
    INCORRECT_TRAINING,
    RANDOM_SAMPLE,
    UPDATE_STATEMENT,
    parse_error,
    parse_failures,
)


def copy_grader(directory):
    shutil.copytree(ROOT / "tests/grader", directory / "tests/grader")
    for name in ("test.py", "data.py", "adult.data"):
        shutil.copy(ROOT / name, directory)


@pytest.mark.parametrize("name", CORRECT_TRAINING)
def test_grader_correct_training_passes(run_question, name):
    assert run_question("test_train", CORRECT_TRAINING[name]) == ""


@pytest.mark.parametrize("name", CORRECT_VARIANTS)
def test_grader_correct_variant_scores_100_in_14_lines(write_solution, name):
    result = run_command(*GRADER_COMMAND, *write_solution(CORRECT_VARIANTS[name]))
    assert parse_failures(result) == {} and len(result.stdout.splitlines()) == 14


def test_grader_squared_error_with_per_step_decay_passes(run_question):
    changes = CORRECT_TRAINING["squared error"], CORRECT_TRAINING["rate decay per step"]
    assert run_question("test_train", *changes) == ""


def test_grader_combined_variants_score_100(write_solution, python):
    names = [
        "no delta parameter",
        "update returns a new model",
        "doubled lam",
        "squared error",
        "unpenalized intercept",
        "in-place shuffle",
        "weights initialized in train",
        "constant rate",
    ]
    changes = [CORRECT_TRAINING[name] for name in names]
    changes += [CORRECT_VARIANTS[name] for name in ("strict threshold", "mutates rows")]
    assert (
        parse_failures(run_command(python, "test.py", *write_solution(*changes))) == {}
    )


@pytest.mark.parametrize("change, pattern", INCORRECT_TRAINING)
def test_grader_incorrect_training_reports_cause(run_question, change, pattern):
    assert re.search(pattern, run_question("test_train", change))


@pytest.mark.parametrize("change, pattern", INCORRECT_FEATURES)
@pytest.mark.parametrize("test_name", ["test_extract_features", "test_submission"])
def test_grader_incorrect_features_report_cause(
    run_question, test_name, change, pattern
):
    assert re.search(pattern, run_question(test_name, change))


def test_grader_incorrect_features_fail_only_last_two_questions(write_solution):
    arguments = write_solution(INCORRECT_FEATURES[0][0])
    messages = parse_failures(run_command(*GRADER_COMMAND, *arguments))
    assert list(messages) == ["extract_features", "submission"]


@pytest.mark.parametrize(
    "change, question",
    [
        ({"p >= 0.5": "p >= 0.7"}, "accuracy"),
        ({RANDOM_SAMPLE: "data"}, "update"),
        ({"2, 0.05, 0)": "2, 0.05, 1)"}, "submission"),
    ],
)
def test_grader_single_bug_fails_only_its_question(write_solution, change, question):
    messages = parse_failures(run_command(*GRADER_COMMAND, *write_solution(change)))
    assert list(messages) == [question]


@pytest.mark.parametrize("comparison", ["p >= 0.6", "p > 0.4"])
def test_grader_wrong_accuracy_threshold_fails(run_question, comparison):
    message = run_question("test_accuracy", {"p >= 0.5": comparison})
    assert "accuracy of the predictions" in message


@pytest.mark.parametrize("call", ["exit()", "exit(0)", "1 / 0"])
def test_grader_exception_or_exit_reports_line_number(write_solution, python, call):
    line_number = BASE_SOURCE.splitlines().index("def dot(x, y):") + 2
    change = {"return sum(a * b for a, b in zip(x, y))": call}
    messages = parse_failures(run_command(python, "test.py", *write_solution(change)))
    assert list(messages) == ["dot", "predict", "update", "submission"]
    assert all(
        f"dot:{line_number} of sgd.py" in message for message in messages.values()
    )


def test_grader_overflow_reports_call_stack_and_hint(write_solution):
    messages = parse_failures(
        run_command(*GRADER_COMMAND, *write_solution({" / 100.0": " * -1000.0"}))
    )
    calls = r"submission:\d+ > train:\d+ > predict:\d+ > logistic:\d+"
    assert re.search(calls + ".* unscaled feature", messages["submission"])


def test_grader_broken_update_hints_to_fix_training_first(write_solution):
    messages = parse_failures(
        run_command(*GRADER_COMMAND, *write_solution({UPDATE_STATEMENT: "pass"}))
    )
    assert messages["submission"].endswith(
        'fix "update, train" first, as it fails its own question'
    )


@pytest.mark.parametrize("decimals", [2, 6])
def test_grader_fewer_than_seven_decimal_places_fails(run_question, decimals):
    change = {"1 / (1 + math.exp(-x))": f"round(1 / (1 + math.exp(-x)), {decimals})"}
    assert "expected 0.7310585786, got 0.73" in run_question("test_logistic", change)


def test_grader_train_question_imports_file_once(write_solution):
    change = {"import random": "import random; print('imported')"}
    result = run_command(*GRADER_COMMAND, *write_solution(change), "SGDTest.test_train")
    assert result.stdout.count("imported") == 1


def test_grader_non_ascii_output_in_posix_locale_passes(
    write_solution, python, monkeypatch
):
    monkeypatch.setenv("LC_ALL", "POSIX")
    monkeypatch.setenv("PYTHONUTF8", "0")
    logging_setup = "import logging, sys; logging.basicConfig(stream=sys.stdout)"
    print_statements = r"print(u'\u2713'); print('\xe2\x9c\x93'); logging.error('x')"
    change = {
        "import random": "import random\n" + logging_setup,
        "    return model": f"    {print_statements}\n    return model",
    }
    assert parse_failures(run_command(python, "test.py", *write_solution(change))) == {}


def test_grader_bad_hyperparameters_hint_to_tune(run_question):
    message = run_question("test_submission", {"2, 0.05, 0)": "2, 0.05, 1)"})
    assert re.search(r"must be at least 0.8227; got 0.7\d+ .* tune", message)


@pytest.mark.parametrize(
    "exponent, name", [("x", "predictions"), ("max(-30, min(30, x))", "weights")]
)
def test_grader_nan_in_submission_is_reported(run_question, exponent, name):
    change = {"exp(-x)": f"exp(-{exponent})", "2, 0.05, 0)": "1, math.nan, 0)"}
    assert f"{name} must be numbers; got NaN" in run_question("test_submission", change)


@pytest.mark.parametrize(
    "line, pattern",
    [
        ("import", r"SyntaxError: .*\(sgd.py, line 3\)$"),
        ("import os; os._exit(0)", "exited with status 0"),
        (r"raise ValueError(u'caf\xe9')", "ValueError: .*caf.*:3 of sgd.py"),
        (r"raise ValueError('caf\xc3\xa9')", "ValueError: caf.*:3 of sgd.py"),
        ("import helpers", ":3 of sgd.py.*sgd.py alone"),
        ("import no_such_library", "module is not installed[^:]*: remove it$"),
        ("from data import folds", "the course's data.py has no folds"),
        ("import data; data.folds", "the course's data.py has no folds"),
    ],
)
def test_grader_import_failure_prints_one_error(
    write_solution, python, tmp_path, line, pattern
):
    write_solution({"import math": line})
    copy_grader(tmp_path)
    (tmp_path / "helpers.py").touch()
    assert re.search(pattern, parse_error(run_command(python, "test.py", cwd=tmp_path)))


def test_grader_import_of_course_loaders_passes(write_solution, python):
    change = {"import math": "import math\nfrom data import *\nload_adult_data()[0]"}
    assert parse_failures(run_command(python, "test.py", *write_solution(change))) == {}


def test_grader_non_ascii_source_on_python2_requires_encoding_declaration(
    write_solution, python2
):
    non_ascii_change = {"import math": "import math  # λ"}
    assert "Non-ASCII" in parse_error(
        run_command(python2, "test.py", *write_solution(non_ascii_change))
    )
    declaration = {'"""A minimal': '# coding: utf-8\n"""A minimal'}
    arguments = write_solution(non_ascii_change, declaration)
    assert parse_failures(run_command(python2, "test.py", *arguments)) == {}


def test_grader_positional_file_suggests_sgd_option():
    assert parse_error(run_command(*GRADER_COMMAND, "my.py")).endswith("--sgd my.py")


@pytest.mark.parametrize("name", ["absent.py", "tests"])
def test_grader_missing_file_or_directory_exits(name):
    assert f"{name} is not a file" in parse_error(
        run_command(*GRADER_COMMAND, "--sgd", name)
    )


def test_grader_integer_division_on_python2_fails(write_solution, python2):
    arguments = write_solution({"float(correct)": "correct"})
    result = run_command(python2, "test.py", *arguments, "SGDTest.test_accuracy")
    assert result.returncode == 1
    assert "every prediction 0: expected 0.7510775148, got 0\n" in result.stderr


def test_grader_numpy_random_gives_reproducible_report(write_solution):
    require_module("numpy")
    change = {
        "import random": "import random, numpy",
        "random.gauss": "numpy.random.normal",
    }
    arguments = write_solution(change, {"2, 0.05, 0)": "1, 0.001, 0)"})
    first, second = [run_command(*GRADER_COMMAND, *arguments).stdout for _ in range(2)]
    assert first == second and "Validation Log Loss" in first


def test_grader_other_directory_and_split_grades_local_file(write_solution, tmp_path):
    write_solution()
    course_directory = tmp_path / "course"
    copy_grader(course_directory)
    shutil.copy(ROOT / "sgd.py", course_directory)
    with open(course_directory / "data.py", "a") as file:
        file.write("def load_adult_train_data(): return load_adult_data()[:20000]\n")
        file.write("def load_adult_valid_data(): return load_adult_data()[20000:]\n")
    result = run_command(sys.executable, course_directory / "test.py", cwd=tmp_path)
    assert parse_failures(result) == {}
    assert result.stdout.startswith(f"Grading {tmp_path.resolve() / 'sgd.py'}\n")


def test_grader_unittest_arguments_run_unittest(write_solution, python):
    verbose = run_command(python, "test.py", "-v", *write_solution())
    assert verbose.returncode == 0 and verbose.stderr.count("... ok") == 7
    assert "Validation Accuracy: 0.8" in verbose.stdout
    for arguments in (["SGDTest.test_dot", "-v"], ["-v", "SGDTest.test_dot"]):
        assert "... ok\n\n-----" in run_command(python, "test.py", *arguments).stderr
    assert "Ran 1 test" in run_command(python, "test.py", "SGDTest.test_dot").stderr


def test_grader_unittest_discovery_runs_only_the_questions(python):
    result = run_command(python, "-m", "unittest", "discover")
    assert result.returncode == 0 and "Ran 7 tests" in result.stderr


OWN_MODULES_SCRIPT = """
import runpy, sys
import grader, tests
sys.path.append(sys.argv.pop(1))
runpy.run_path(sys.path[-1] + "/test.py", run_name="__main__")
import grader, tests
print(grader.owner + tests.owner)
"""


def test_grader_ignores_callers_tests_package_and_grader_module(
    write_solution, python, tmp_path, monkeypatch
):
    write_solution()
    (tmp_path / "tests").mkdir()
    for name in ("tests/__init__.py", "grader.py"):
        (tmp_path / name).write_text("owner = 'caller'")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    result = run_command(python, "-c", OWN_MODULES_SCRIPT, ROOT, cwd=tmp_path)
    assert parse_failures(result) == {} and result.stdout.endswith("callercaller\n")


def test_grader_test_file_reports_scores_and_overlap(write_solution, python, tmp_path):
    unseen_line = DATA_LINES[0].replace("77516", "77517")
    lines = [
        line.replace(",", ", ") + "." for line in [unseen_line, *DATA_LINES[1:2000]]
    ]
    (tmp_path / "test_data").write_text("\n".join(lines))
    arguments = [*write_solution(), "--test", tmp_path / "test_data"]
    report = run_command(python, "test.py", *arguments).stdout
    assert re.search(
        r"\(30162 rows\)\nTest Accuracy: 0.8[234]\d+ \(2000 rows\)", report
    )
    assert report.endswith("also training rows: 1999\n")


def test_load_test_rows_other_formats_give_same_rows(rows, tmp_path):
    def load_lines(*lines):
        (tmp_path / "test_data").write_text("\n".join(lines))
        return holdout.load_test_rows(tmp_path / "test_data")

    lines, expected = DATA_LINES[:2000], rows[:2000]
    assert load_lines(*[line.replace(",", ", ") + "." for line in lines]) == expected
    binary_label_lines = [
        line.replace("<=50K", "0").replace(">50K", "1") for line in lines
    ]
    float_lines = [
        re.sub(r"\b(\d+)(,|$)", r"\1.0\2", line).upper() for line in binary_label_lines
    ]
    assert load_lines(HEADER, *float_lines) == expected
    alias_lines = [
        line.replace("<=50K", "<50k").replace(">50K", ">=50k") for line in lines
    ]
    table = [line.split(",") for line in [HEADER, *alias_lines]]
    without_education_num = [",".join(cells[:4] + cells[5:]) for cells in table]
    assert load_lines(*without_education_num) == expected


@pytest.mark.parametrize(
    "last_line, expected",
    [
        (DATA_LINES[0][:30], "bad.csv: line 3: expected 15 cells; got 5"),
        (
            DATA_LINES[0].replace("<=50K", "?"),
            "row 2: income must be >50K, <=50K, 1 or 0; got '?'",
        ),
        ("-" + DATA_LINES[0], "row 2: age must be a number from 14 to 120; got '-39'"),
        (None, "No such file"),
    ],
)
def test_grader_invalid_test_file_prints_one_error(
    python, tmp_path, last_line, expected
):
    if last_line:
        (tmp_path / "bad.csv").write_text("\n".join([HEADER, DATA_LINES[0], last_line]))
    result = run_command(python, "test.py", "--test", tmp_path / "bad.csv")
    (line,) = result.stderr.splitlines()
    assert result.returncode == 1 and expected in line


@pytest.mark.parametrize("slicing, indices", [("", [4, 5]), ("[::-1]", [0, 1])])
def test_grader_constant_features_are_listed(write_solution, python2, slicing, indices):
    change = {
        EXTRA_FEATURES: '[row["capital_gain"] > 5000, int(row["hr_per_week"]) / 100]',
        '"features": x,': f'"features": x{slicing},',
    }
    messages = parse_failures(run_command(python2, "test.py", *write_solution(change)))
    assert list(messages) == ["extract_features", "submission"]
    for message in messages.values():
        assert f"indices {indices} are constant" in message
        assert "a string is greater" in message and "integer division" in message


@pytest.mark.parametrize("feature, value", [('row["sex"]', "'Male'"), ("None", "None")])
def test_grader_non_numeric_feature_is_named(run_question, feature, value):
    message = run_question("test_extract_features", {EXTRA_FEATURES: f"[0, {feature}]"})
    assert message == f"CheckFailure: features[5] must be a number; got {value}"


@pytest.mark.parametrize(
    "change, function",
    [
        ({"exp(-x)": "exp(x)"}, "logistic"),
        ({"sum(a * b": "sum(-a * b"}, "dot"),
        ({"return logistic(dot": "return logistic(-dot"}, "predict"),
    ],
)
def test_grader_later_questions_name_first_failing_function(
    write_solution, change, function
):
    messages = parse_failures(run_command(*GRADER_COMMAND, *write_solution(change)))
    assert "first" not in messages.pop(function)
    assert {"update", "submission"} <= set(messages)
    assert all(
        f'Hint: fix "{function}" first' in message for message in messages.values()
    )


def test_grader_missing_value_in_test_file_is_explained(
    write_solution, python, tmp_path
):
    (tmp_path / "test.csv").write_text(
        "\n".join([HEADER, DATA_LINES[0].replace("Male", "")])
    )
    arguments = write_solution(
        {EXTRA_FEATURES: '[{"Male": 0, "Female": 1}[row["sex"]]]'}
    )
    message = parse_error(
        run_command(python, "test.py", *arguments, "--test", tmp_path / "test.csv")
    )
    assert re.search(r"KeyError: '\?', in extract_features:\d+ of sgd.py", message)
    assert message.endswith("missing values, written ?, which adult.data lacks")


@pytest.mark.parametrize(
    "python3_line, python2_line, has_hint",
    [
        ("def f(x)", "def f(x)", False),
        ("def f(x:", "def f(x:", False),
        ("if x == 'f' print(1)", "if x == 'f' print(1)", False),
        ("print 'a'", "x = f'{1}'", True),
        ("raise ValueError, 'a'", "def f(x: int): pass", True),
    ],
)
def test_grader_version_hint_needs_version_specific_syntax(
    write_solution, python, python3_line, python2_line, has_hint
):
    line = python3_line if python == sys.executable else python2_line
    message = parse_error(
        run_command(python, "test.py", *write_solution({"import math": line}))
    )
    assert "SyntaxError" in message and ("on Python 2.7" in message) == has_hint


def test_grader_wrong_direction_names_one_weight(run_question):
    expected = (
        "model[2] in training, with features[2] = -0.5 and the label True: expected "
        "decrease, got increase"
    )
    assert expected in run_question("test_train", {"delta * x": "delta * abs(x)"})
