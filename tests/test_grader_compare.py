"""test.py --compare: verdicts, ranks and the gradebook."""

import os
import re
import subprocess
import sys
from statistics import pstdev

import pytest
from conftest import POSIX_ONLY, ROOT, run_command
from pytest import approx
from solutions import (
    BASE_SOURCE,
    CORRECT_VARIANTS,
    DATA_LINES,
    DECAYED_RATE,
    EXTRA_FEATURES,
    GRADER_COMMAND,
    HEADER,
    INCORRECT_FEATURES,
    make_fixed_model,
    parse_error,
    prepend_to_submission,
    read_gradebook,
)

from examples import experiments


@pytest.fixture
def run_compare(write_solution, tmp_path):
    """Return a function that runs --compare in tmp_path and returns {file: its line}.

    Its `files` maps each file name to a change, or to None to write no file.
    """

    def run_grader(python, files, *arguments):
        for name, change in files.items():
            if change is not None:
                write_solution(change)[1].rename(tmp_path / name)
        command = [python, ROOT / "test.py", "--compare"]
        result = run_command(*command, *files, *arguments, cwd=tmp_path)
        assert result.stderr == ""
        assert result.returncode == ("failed: " in result.stdout)
        header, *table = result.stdout.splitlines()
        assert (
            header.split() == "accuracy log loss difference noise verdict rank".split()
        )
        assert ("grade there too" in table[-1]) == (python == sys.executable)
        return dict(line.split(maxsplit=1) for line in table[: len(files)])

    return run_grader


def test_compare_mixed_files_uses_first_successful_as_baseline(run_compare, python):
    lines = run_compare(
        python,
        {
            "missing.py": None,
            "baseline.py": {"import math": "import math, os; os.chdir('..')"},
            "same.py": CORRECT_VARIANTS["prints output"],
            "low_rate.py": {DECAYED_RATE: "rate / 1000"},
            "extra_feature.py": {
                EXTRA_FEATURES: EXTRA_FEATURES + ' + [int(row["hr_per_week"]) > 40]'
            },
            "label_leakage.py": INCORRECT_FEATURES[0][0],
            "variable_length.py": INCORRECT_FEATURES[1][0],
            "exit.py": {"import math": "exit()"},
        },
    )
    accuracy, loss, verdict, rank = lines["baseline.py"].split()
    assert verdict == "baseline" and 0.82 < float(accuracy) < 0.85
    assert lines["same.py"].split() == [
        accuracy,
        loss,
        "+0.0000",
        "0.0001",
        "no",
        "difference",
        rank,
    ]
    assert lines["low_rate.py"].split()[-2:] == ["worse", "4"]
    # The verdict follows log loss, and the rank follows accuracy.
    assert float(lines["extra_feature.py"].split()[0]) < float(accuracy)
    assert lines["extra_feature.py"].split()[-2:] == ["better", "3"] and rank == "1"
    assert re.match("failed: .*missing.py is not a file", lines["missing.py"])
    assert lines["label_leakage.py"].endswith("use the income for the label alone")
    assert lines["variable_length.py"].endswith("use a fixed list of categories")
    assert re.match("failed: SystemExit.*:3 of exit.py", lines["exit.py"])


def test_compare_on_python2_uses_its_syntax_and_division(run_compare, python2):
    python2_syntax = {
        "range(epochs)": "xrange(epochs)",
        "import math": "import math; print 1",
    }
    integer_division = {" / 20.0": " / 20"}
    lines = run_compare(
        python2, {"syntax.py": python2_syntax, "division.py": integer_division}
    )
    assert [line.split()[-2] for line in lines.values()] == ["baseline", "worse"]


def test_compare_seed_change_matches_experiments_metrics(run_compare, rows, tmp_path):
    source = (ROOT / "sgd.py").read_text()
    (tmp_path / "a.py").write_text(source)
    (tmp_path / "b.py").write_text(source.replace("lam=lam,", "lam=lam, seed=1,"))
    lines = run_compare(sys.executable, {"a.py": None, "b.py": None})
    expected = experiments.compare(rows, {"b": dict(seed=1)})["b"]
    actual = [float(x) for x in lines["b.py"].split()[:4]]
    assert actual == approx(expected[:4], abs=5e-5) and expected.difference != 0


def test_compare_test_file_reimports_and_reseeds_each_run(run_compare, tmp_path):
    (tmp_path / "test_data").write_text("\n".join([HEADER, *DATA_LINES[:4]]))
    log_statement = (
        f"    open({str(tmp_path / 'runs')!r}, 'a')"
        ".write('%d %d %r\\n' % (len(data), next(n), draw()))\n"
    )
    logging_change = {
        "import math": "import math\nfrom random import random as draw\nn = iter([7])",
        "def submission(data):\n": "def submission(data):\n" + log_statement,
        **make_fixed_model(0),
    }
    unbounded_change = {"1 / (1 + math.exp(-x))": "x", **make_fixed_model(0)}
    files = {"a.py": logging_change, "b.py": unbounded_change}
    lines = run_compare(sys.executable, files, "--test", "test_data")
    assert lines["a.py"].split() == ["1.0000", "0.1269", "baseline", "2"]
    assert lines["b.py"].split()[1] == "0.0000"  # the log loss is never negative
    runs = (tmp_path / "runs").read_text().splitlines()
    assert len(set(runs)) == 5 and all(line.startswith("30162 7 ") for line in runs)


@pytest.mark.parametrize(
    "arguments", [["-v"], ["--sgd", "b.py"], ["--test", "x", "b.py"]]
)
def test_compare_unsupported_argument_exits(arguments):
    assert "after --compare" in parse_error(
        run_command(*GRADER_COMMAND, "--compare", "a.py", *arguments)
    )


@pytest.fixture
def holdout_arguments(tmp_path):
    """Write a test file of 3,000 rows, and return the arguments that select it."""
    (tmp_path / "test.csv").write_text("\n".join([HEADER, *DATA_LINES[:3000]]))
    return ["--test", "test.csv"]


def test_compare_monkeypatching_does_not_affect_other_files(
    run_compare, holdout_arguments
):
    patches = "import math, random; math.exp = abs; random.choice = random.seed = 1"
    files = {"a.py": {}, "patches.py": {"import math": patches}, "b.py": {}}
    lines = run_compare(sys.executable, files, *holdout_arguments)
    assert lines["patches.py"].startswith("failed: TypeError")
    assert lines["b.py"].split()[:3] == lines["a.py"].split()[:2] + ["+0.0000"]


def test_compare_seed_change_on_test_file_is_no_difference(
    run_compare, holdout_arguments
):
    files = {
        f"{seed}.py": {
            "import random": f"import random; random = random.Random({seed})",
            "2, 0.05, 0)": "1, 0.05, 0)",
        }
        for seed in range(3)
    }
    _, *lines = run_compare(sys.executable, files, *holdout_arguments).values()
    assert all(re.search("no difference|inconclusive", line) for line in lines)
    assert all(float(line.split()[3]) > 0.0001 for line in lines)


def test_compare_row_and_set_order_do_not_differ_by_file(
    run_compare, holdout_arguments, tmp_path
):
    def make_change(log_path):  # it logs a set's order too, which depends on hashes
        entry = "'%r %r\\n' % (data[:5], set('abcdefghij'))"
        statement = f"open({str(log_path)!r}, 'a').write({entry})"
        return {**prepend_to_submission(statement), **make_fixed_model(0)}

    files = {f"{name}.py": make_change(tmp_path / name) for name in "ab"}
    run_compare(sys.executable, files, *holdout_arguments)
    first, second = [(tmp_path / name).read_text() for name in "ab"]
    assert first == second and len(set(first.splitlines())) == 5


def test_compare_timeout_applies_to_each_run(run_compare, holdout_arguments):
    files = {
        "slow.py": {**prepend_to_submission("time.sleep(2.5)"), **make_fixed_model(0)},
        "hang.py": prepend_to_submission("time.sleep(99)"),
    }
    lines = run_compare(sys.executable, files, *holdout_arguments, "--timeout", 12)
    assert lines["slow.py"].split()[-2:] == ["baseline", "1"]
    assert lines["hang.py"].startswith("failed: timed out after 12 seconds")


def test_compare_reordered_rows_within_margin_is_inconclusive(write_solution, tmp_path):
    shuffle = {"    return points": "    random.shuffle(points)\n    return points"}
    for name, changes in [
        ("shuffled.py", [make_fixed_model(2), shuffle]),
        ("plain.py", [make_fixed_model(2)]),
        ("weak.py", [make_fixed_model(0)]),
    ]:
        write_solution(*changes)[1].rename(tmp_path / name)
    names = ["shuffled.py", "plain.py", "weak.py"]
    output = run_command(*GRADER_COMMAND, "--compare", *names, cwd=tmp_path).stdout
    _, _, plain, weak, note, _ = output.splitlines()
    assert "inconclusive" in plain and "worse" in weak
    assert re.match("plain.py: inconclusive, .* shuffled.py reorders the rows", note)


def test_compare_csv_accuracy_std_is_over_runs(run_compare, tmp_path):
    (tmp_path / "test.csv").write_text("\n".join([HEADER, DATA_LINES[0]]))
    # Of the seeds 0 to 4, three draw a number under 0.5, and predict this row's label.
    change = prepend_to_submission("return [random.random() - 0.5, 0, 0, 0, 0, 0]")
    run_compare(sys.executable, {"a.py": change}, "--test", "test.csv", "--csv", "out")
    (row,) = read_gradebook(tmp_path / "out")
    assert float(row["accuracy_std"]) == approx(pstdev([0, 1, 0, 1, 1]), abs=1e-6)


@POSIX_ONLY
def test_compare_terminal_shows_progress(tmp_path):
    reader, writer = os.openpty()
    subprocess.run(
        [*GRADER_COMMAND, "--compare", "a.py", "b.py"], stderr=writer, cwd=tmp_path
    )
    assert b"1 of 2 files done" in os.read(reader, 1000)
    os.close(reader), os.close(writer)


def test_compare_csv_has_row_for_each_file(
    run_compare, python, holdout_arguments, tmp_path
):
    files = {
        "=é.py": {},
        "weak.py": make_fixed_model(0),
        "crash.py": prepend_to_submission("os._exit(3)"),
        "@syntax.py": {"import math": "import"},
    }
    lines = run_compare(python, files, *holdout_arguments, "--csv", "out.csv")
    correct, weak, crashed, syntax = read_gradebook(tmp_path / "out.csv")
    names = "logistic dot predict accuracy train extract_features submission".split()
    questions = [f"test_{name}" for name in names]
    metrics = "accuracy log_loss difference noise verdict rank".split()
    assert list(correct) == [
        "file",
        "total",
        *questions,
        "accuracy",
        "accuracy_std",
        *metrics[1:],
        "error",
    ]
    assert (correct["file"], syntax["file"]) == ("'=é.py", "'@syntax.py")
    totals = [row["total"] for row in (correct, weak, crashed, syntax)]
    assert totals == ["100", "70", "70", "0"]
    assert [int(crashed[name]) for name in questions] == [10, 5, 5, 10, 20, 20, 0]
    assert (correct["verdict"], correct["rank"]) == ("baseline", "1")
    assert correct["error"] == ""
    printed = [float(x) for x in lines["weak.py"].split()[:4]]
    assert [float(weak[name]) for name in metrics[:4]] == approx(printed, abs=6e-5)
    assert weak["error"].startswith("submission: validation accuracy must be")
    assert "status 3" in crashed["error"] and "SyntaxError" in syntax["error"]
    assert [crashed[name] for name in metrics] == [""] * 6


def test_compare_csv_single_file_without_test_file(run_compare, tmp_path):
    run_compare(sys.executable, {"a.py": {}}, "--csv", "out.csv")
    (row,) = read_gradebook(tmp_path / "out.csv")
    assert (row["total"], row["rank"]) == ("100", "1")


@pytest.mark.parametrize(
    "output_path, expected",
    [(name, "must not be") for name in ["solution", "./test.csv", "link", "other.py"]]
    + [("absent/out.csv", "No such file"), (".", "Is a directory")],
)
def test_compare_csv_invalid_output_exits_before_run(
    python, holdout_arguments, tmp_path, output_path, expected
):
    (tmp_path / "solution").write_text(BASE_SOURCE)
    os.link(tmp_path / "solution", tmp_path / "link")
    original_contents = {path: path.read_bytes() for path in tmp_path.iterdir()}
    arguments = ["--compare", "solution", *holdout_arguments, "--csv", output_path]
    result = run_command(python, ROOT / "test.py", *arguments, cwd=tmp_path)
    assert expected in parse_error(result) and result.stdout == ""
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == original_contents


def test_grader_csv_without_compare_exits():
    assert parse_error(run_command(*GRADER_COMMAND, "--csv", "out.csv")).endswith(
        "needs --compare FILE ..."
    )
