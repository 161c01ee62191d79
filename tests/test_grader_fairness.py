"""test.py: a mark and a rank depend on the student's file alone."""

import re

import pytest
from conftest import ROOT, require_module, run_command
from grader import holdout, submission_checks
from solutions import (
    DATA_LINES,
    EXTRA_FEATURES,
    GRADER_COMMAND,
    HEADER,
    make_fixed_model,
    make_one_hot,
    parse_error,
    parse_failures,
    prepend_to_submission,
)

import sgd

# On import, this fails unless its directory is new. It then leaves files there.
REQUIRE_NEW_DIRECTORY = """import os, random
assert os.path.samefile(__file__, "sgd.py")
assert sorted(os.listdir(".")) == ["adult.data", "data.py", "sgd.py"]
open("model.json", "w").close()
open(__file__ + ".cache", "w").close()
"""


def make_seed_dependent(max_draw):
    """Return the change for a submission that trains only if a random draw is low.

    The draws for the seeds 0 to 4 are 0.84, 0.13, 0.96, 0.24 and 0.24.
    """
    statement = f"if random.random() > {max_draw}: return [-1, 0, 0, 0, 0, 0]"
    return prepend_to_submission(statement)


def test_grader_each_run_starts_in_new_directory(write_solution, python, tmp_path):
    change = {"import random": REQUIRE_NEW_DIRECTORY}
    write_solution(change, make_seed_dependent(0.5))
    arguments = ["--compare", "sgd.py", "--csv", "out.csv"]
    result = run_command(python, ROOT / "test.py", *arguments, cwd=tmp_path)
    assert result.returncode == 0, result.stdout
    assert "sgd.py,100," in (tmp_path / "out.csv").read_text(encoding="utf-8")
    assert sorted(path.name for path in tmp_path.iterdir()) == ["out.csv", "sgd.py"]


def test_grader_unittest_arguments_keep_written_files(write_solution, tmp_path):
    write_solution({"import math": "import math; open('model.json', 'w').close()"})
    run_command(*GRADER_COMMAND, "-v", "SGDTest.test_dot", cwd=tmp_path)
    assert (tmp_path / "model.json").exists()


@pytest.mark.parametrize("line", ["import", "1 / 0", "x = 'λ' 1"])
def test_grader_error_names_students_file_not_its_copy(
    write_solution, python, tmp_path, line
):
    path = write_solution({"import math": line})[1].rename(tmp_path / "mine.py")
    message = parse_error(run_command(python, "test.py", "--sgd", path))
    assert re.search(r"mine\.py(,| on) line 3|:3 of mine\.py", message)
    assert "sgd.py" not in message


def test_submission_question_first_run_passing_runs_once(run_question, capsys):
    assert run_question("test_submission", prepend_to_submission("print('run')")) == ""
    output = capsys.readouterr().out
    assert output.count("run") == 1 and "median" not in output


@pytest.mark.parametrize(
    "max_draw, run_count, passes", [(0.5, 5, True), (0.2, 4, False), (0, 3, False)]
)
def test_submission_question_first_run_failing_uses_median(
    run_question, capsys, max_draw, run_count, passes
):
    message = run_question("test_submission", make_seed_dependent(max_draw))
    pattern = rf"Validation Accuracy: ((\S+) \(median of {run_count} runs\))"
    description, accuracy = re.search(pattern, capsys.readouterr().out).groups()
    assert (float(accuracy) >= 0.8227) == passes == (message == "")
    assert passes or f"must be at least 0.8227; got {description}" in message


def test_submission_question_timeout_applies_to_each_run(write_solution):
    change = prepend_to_submission("time.sleep(3); return [-1, 0, 0, 0, 0, 0]")
    result = run_command(*GRADER_COMMAND, *write_solution(change), "--timeout", 11)
    assert "(median of 3 runs)" in parse_failures(result)["submission"]


def test_misses_threshold_compares_printed_values():
    assert not submission_checks.misses_threshold(
        0.82267, 0.82273
    )  # both print as 0.8227
    assert submission_checks.misses_threshold(0.82264, 0.82273)


@pytest.mark.parametrize("column", sorted(set(sgd.CATEGORIES) - {"country"}))
def test_layout_check_first_seen_order_fails(run_question, column):
    # Pad the list, so that the number of features is the same for any rows.
    categories = f"(list(dict.fromkeys(r[{column!r}] for r in raw)) + [0] * 20)[:20]"
    message = run_question("test_extract_features", make_one_hot(column, categories))
    assert re.search("layout depends on the rows.*use a fixed list", message)


@pytest.mark.parametrize("column, passes", [("race", True), ("country", False)])
def test_layout_check_sorted_categories_agree_in_marks_and_ranks(
    run_question, tmp_path, column, passes
):
    change = make_one_hot(column, f"sorted(set(r[{column!r}] for r in raw))")
    assert (run_question("test_extract_features", change) == "") == passes
    result = run_command(*GRADER_COMMAND, "--compare", tmp_path / "sgd.py")
    assert (result.returncode == 0) == passes


@pytest.mark.parametrize("dtype", ["float64", "float32"])
def test_layout_check_centered_column_passes(run_question, dtype):
    require_module("numpy")
    hours = f"numpy.array([int(r['hr_per_week']) / 7 for r in raw], '{dtype}')"
    change = {
        "import math": "import math, numpy",
        "    points = []": f"    points, mean = [], {hours}.mean()",
        EXTRA_FEATURES: EXTRA_FEATURES + " + [int(row['hr_per_week']) / 7 - mean]",
    }
    assert run_question("test_extract_features", change) == ""


def test_submission_question_predict_overwriting_labels_gains_nothing(
    run_question, capsys
):
    change = {
        "return logistic(dot(": "point['label'] = False\n    return logistic(dot(",
        **make_fixed_model(0),
    }
    assert "got 0.7511" in run_question("test_submission", change)
    assert "Training Accuracy: 0.7511" in capsys.readouterr().out


@pytest.mark.parametrize("parameter", ["decay", "*, decay"])
def test_train_question_fifth_required_parameter_hints_default(run_question, parameter):
    change = {"epochs, rate, lam):": f"epochs, rate, lam, {parameter}):"}
    assert run_question("test_train", change).endswith("needs a default value")


def test_train_question_fifth_parameter_on_python2_hints_default(
    write_solution, python2
):
    arguments = write_solution({"epochs, rate, lam):": "epochs, rate, lam, decay):"})
    result = run_command(python2, "test.py", *arguments, "SGDTest.test_train")
    assert "needs a default value" in result.stderr


def test_load_test_rows_every_missing_spelling_becomes_question_mark(rows, tmp_path):
    spellings = sgd.MISSING_VALUES + ["NA", " N A "]
    lines = [cell + DATA_LINES[0][2:].replace("Male", cell) for cell in spellings]
    (tmp_path / "test.csv").write_text("\n".join([HEADER, *lines]))
    expected = [{**rows[0], "age": "?", "sex": "?"}] * len(spellings)
    assert holdout.load_test_rows(tmp_path / "test.csv") == expected
